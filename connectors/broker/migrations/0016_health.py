import django.db.models.deletion
from django.db import migrations, models

import audit.ids


class Migration(migrations.Migration):
    dependencies = [
        ("broker", "0015_uncut_results"),
        ("people", "0015_alerts"),
    ]

    operations = [
        migrations.AddField(
            model_name="approval",
            name="send_at",
            field=models.DateTimeField(
                blank=True,
                db_index=True,
                help_text="Set while it is approved, but its server has asked for a wait.",
                null=True,
            ),
        ),
        migrations.CreateModel(
            name="Failure",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=audit.ids.new_id, editable=False, max_length=29, primary_key=True, serialize=False
                    ),
                ),
                ("call_id", models.CharField(max_length=29, unique=True)),
                ("connector_id", models.CharField(max_length=29)),
                ("person_id", models.CharField(blank=True, max_length=29)),
                ("event_id", models.CharField(max_length=29)),
                ("tool", models.TextField()),
                ("reason", models.CharField(max_length=40)),
                ("upstream_status", models.PositiveSmallIntegerField(blank=True, null=True)),
                ("sealed", models.BinaryField(help_text="The server's sentence.")),
                ("private", models.BooleanField(help_text="Admins may not read the sentence.")),
                (
                    "to_weigh",
                    models.BooleanField(help_text="It may show ill health, and the sweep has not yet seen it."),
                ),
                ("at", models.DateTimeField()),
                (
                    "organisation",
                    models.ForeignKey(
                        editable=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="people.organisation",
                    ),
                ),
            ],
            options={
                "abstract": False,
                "base_manager_name": "objects",
                "indexes": [
                    models.Index(fields=["connector_id", "id"], name="failure_by_connector"),
                    models.Index(fields=["person_id", "connector_id", "id"], name="failure_by_person"),
                    models.Index(condition=models.Q(("to_weigh", True)), fields=["id"], name="failure_to_weigh"),
                ],
            },
        ),
    ]
