from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [("audit", "0004_readable_names")]

    operations = [
        # On SQLite, AddField would rebuild the table and lose its triggers.
        migrations.RunSQL(
            "ALTER TABLE audit_chain ADD COLUMN removed_id varchar(29) NOT NULL DEFAULT ''",
            "ALTER TABLE audit_chain DROP COLUMN removed_id",
            state_operations=[
                migrations.AddField(
                    model_name="chain",
                    name="removed_id",
                    field=models.CharField(blank=True, help_text="The highest that retention removed.", max_length=29),
                )
            ],
        )
    ]
