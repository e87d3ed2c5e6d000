from typing import Any

from django.db import migrations, models


def keep_the_longest_lasting(apps: Any, schema_editor: Any) -> None:
    """Of those that last equally long, the newest."""
    delegations, seen = apps.get_model("people", "Delegation").objects, set()
    ordered = delegations.order_by(models.F("expires_at").desc(nulls_first=True), "-created_at")
    for pk, *whom in list(ordered.values_list("pk", "agent_id", "person_id", "team_id")):
        if tuple(whom) in seen:
            delegations.filter(pk=pk).delete()
        seen.add(tuple(whom))


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0010_sealed_values"),
    ]

    operations = [
        migrations.RunPython(keep_the_longest_lasting),
        migrations.AddConstraint(
            model_name="delegation",
            constraint=models.UniqueConstraint(fields=("agent", "person"), name="delegation_once_for_person"),
        ),
        migrations.AddConstraint(
            model_name="delegation",
            constraint=models.UniqueConstraint(fields=("agent", "team"), name="delegation_once_for_team"),
        ),
        migrations.AddConstraint(
            model_name="delegation",
            constraint=models.UniqueConstraint(
                condition=models.Q(("person", None), ("team", None)),
                fields=("agent",),
                name="delegation_once_for_everybody",
            ),
        ),
    ]
