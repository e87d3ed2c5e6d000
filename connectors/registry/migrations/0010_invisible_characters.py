"""Takes invisible characters out of what agents are shown of the tools that are stored already."""

import json
from typing import Any

from django.db import migrations

from connectors.registry.schemas.invisible import hides_text
from connectors.registry.tools.definitions import Definition
from connectors.registry.tools.truncation import RAISED_CAPS, STANDARD_CAPS, serve


def serve_again(apps: Any, schema_editor: object) -> None:
    tools = apps.get_model("registry", "Tool")._base_manager
    for pk in [pk for pk, served in tools.values_list("pk", "served").iterator() if hides_text(json.loads(served))]:
        definition, raised = tools.values_list("definition", "connector__raised_caps").get(pk=pk)
        served = serve(Definition.from_json(json.loads(definition)), RAISED_CAPS if raised else STANDARD_CAPS)
        tools.filter(pk=pk).update(served=json.dumps(served.to_json()))


class Migration(migrations.Migration):
    dependencies = [("registry", "0009_google_api")]

    operations = [migrations.RunPython(serve_again, migrations.RunPython.noop)]
