"""Adds the bounds of a standing approval. Their defaults are the narrow meaning of one given by the hour."""

from typing import Any

import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

COVERS = [
    ("me", "What its giver asks for"),
    ("approver", "The approver's part of what others ask for"),
    ("triggers", "The agent's triggers"),
]
ADDED: dict[str, dict[str, Any]] = {
    "approval": {
        "covered": models.JSONField(blank=True, default=list, help_text="The places that standing approvals fill."),
        "not_covered": models.TextField(
            blank=True, help_text="Which bound of a standing approval the call is outside."
        ),
    },
    "standingapproval": {
        "connector": models.ForeignKey(
            null=True, on_delete=django.db.models.deletion.CASCADE, related_name="+", to="registry.connector"
        ),
        "covers": models.CharField(choices=COVERS, default="me", max_length=16),
        "tools": models.JSONField(
            default=dict, help_text="By name, digests of the definition, endpoint, key and account."
        ),
        "sealed_limits": models.BinaryField(default=b"", help_text="On each argument. They hold values from a call."),
        "when": models.TextField(blank=True, help_text="In CEL."),
        "after_reading": models.JSONField(blank=True, default=list, help_text="The ids of connectors."),
        "after_webhooks": models.BooleanField(default=False),
        "calls_per_day": models.PositiveIntegerField(
            blank=True, help_text="Empty if it was given by the hour.", null=True
        ),
        "used": models.PositiveIntegerField(default=0),
        "used_on": models.DateField(blank=True, null=True),
        "given_at": models.DateTimeField(default=django.utils.timezone.now),
        "warned": models.BooleanField(default=False, help_text="Its giver has heard that it ends soon."),
    },
}


def name_the_tool(apps: Any, schema_editor: Any) -> None:
    rows = apps.get_model("broker", "StandingApproval")._base_manager.using(schema_editor.connection.alias)
    for pk, binding, name, connector in list(rows.values_list("pk", "binding", "tool__name", "tool__connector_id")):
        rows.filter(pk=pk).update(connector_id=connector, tools={name: [binding]})
    # PostgreSQL alters no table whose constraints are still to be checked.
    schema_editor.connection.check_constraints(["broker_standingapproval"])


class Migration(migrations.Migration):
    dependencies = [("broker", "0011_seal_hidden_values")]

    operations = [
        *(migrations.AddField(model, name, field) for model, its in ADDED.items() for name, field in its.items()),
        migrations.RunPython(name_the_tool),
        migrations.RemoveConstraint("standingapproval", "standing_once"),
        migrations.RemoveField("standingapproval", "tool"),
        migrations.RemoveField("standingapproval", "binding"),
        migrations.AlterField(
            "standingapproval",
            "connector",
            models.ForeignKey(on_delete=django.db.models.deletion.CASCADE, related_name="+", to="registry.connector"),
        ),
    ]
