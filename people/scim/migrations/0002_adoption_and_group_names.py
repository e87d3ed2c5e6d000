from typing import Any

from django.db import migrations, models


def mark_unclaimed(apps: Any, schema_editor: Any) -> None:
    """Those who bear no mark of a directory's: neither its id nor a userName of its own."""
    users = apps.get_model("scim", "ScimUser")._base_manager.using(schema_editor.connection.alias)
    users.filter(external_id="", user_name=models.F("address"), switched_off=False).update(unclaimed=True)


class Migration(migrations.Migration):
    dependencies = [
        ("scim", "0001_initial"),
    ]

    operations = [
        migrations.AddField(
            model_name="scimgroup",
            name="display_name",
            field=models.CharField(blank=True, help_text="As it was sent.", max_length=256),
        ),
        migrations.AddField(
            model_name="scimuser",
            name="unclaimed",
            field=models.BooleanField(default=False, help_text="They joined another way, and were only listed so far."),
        ),
        migrations.AlterField(
            model_name="scimgroup",
            name="external_id",
            field=models.CharField(blank=True, max_length=254),
        ),
        migrations.RunPython(mark_unclaimed, migrations.RunPython.noop),
    ]
