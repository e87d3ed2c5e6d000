import json
from typing import Any

from django.db import migrations, models

from connectors.registry.tools.definitions import Definition
from connectors.registry.tools.outside import is_public_and_keyless, looks_outside


def mark_tools(apps: Any, schema_editor: Any) -> None:
    def rows(name: str) -> Any:
        return apps.get_model("registry", name)._base_manager.using(schema_editor.connection.alias)

    endpoints = rows("Connector").values_list("pk", "organisation_id", "connection__address", "connection__key_format")
    for connector_id, organisation_id, address, key_format in list(endpoints):
        allowed = set(rows("NetworkAllowance").filter(organisation_id=organisation_id).values_list("target", flat=True))
        public = is_public_and_keyless(address, key_format, allowed)
        tools = rows("Tool").filter(connector_id=connector_id).values_list("pk", "definition")
        marked = [pk for pk, text in tools if public or looks_outside(Definition.from_json(json.loads(text)))]
        rows("Tool").filter(pk__in=marked).update(outside=True)


class Migration(migrations.Migration):
    dependencies = [("registry", "0011_sealed_values")]

    operations = [
        migrations.AddField(
            model_name="tool",
            name="outside",
            field=models.BooleanField(default=False, help_text="Its arguments can get to someone beyond the company."),
        ),
        migrations.RunPython(mark_tools, migrations.RunPython.noop),
    ]
