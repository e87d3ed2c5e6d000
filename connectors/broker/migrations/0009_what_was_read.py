from typing import Any

from django.db import migrations, models

UNKNOWN = {
    "connector_id": "",
    "slug": "(unknown)",
    "name": "something that Patchbay has no record of",
    "label": "personal",
    "outside_tool": "",
}


def note_unknown_reading(apps: Any, schema_editor: Any) -> None:
    conversations = apps.get_model("broker", "Conversation")._base_manager.using(schema_editor.connection.alias)
    approvals = apps.get_model("broker", "Approval")._base_manager.using(schema_editor.connection.alias)
    for sensitive, stored in ((False, {"review_mode": True}), (True, {"pinned": True})):
        read = [{**UNKNOWN, "sensitive": sensitive}]
        conversations.filter(**stored).update(read=read)
        approvals.filter(run__conversation__in=conversations.filter(**stored)).update(read=read)


class Migration(migrations.Migration):
    dependencies = [("broker", "0008_unfinished_by_organisation")]

    operations = [
        migrations.AddField(
            model_name="conversation",
            name="read",
            field=models.JSONField(blank=True, default=list, help_text="Where all that it holds came from."),
        ),
        migrations.AddField(
            model_name="approval",
            name="read",
            field=models.JSONField(blank=True, default=list, help_text="What its conversation had read by then."),
        ),
        migrations.AddField(
            model_name="approval",
            name="leak",
            field=models.TextField(blank=True, help_text="How the call could carry that away, if it could."),
        ),
        migrations.RunPython(note_unknown_reading),
    ]
