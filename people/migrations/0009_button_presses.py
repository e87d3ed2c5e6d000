from django.core.management import call_command
from django.db import migrations


def make_table(apps, schema_editor):
    call_command("createcachetable", "button_presses", database=schema_editor.connection.alias, verbosity=0)


class Migration(migrations.Migration):
    dependencies = [("people", "0008_readable_names")]

    operations = [migrations.RunPython(make_table, migrations.RunPython.noop)]
