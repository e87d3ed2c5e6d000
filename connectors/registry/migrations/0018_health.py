import django.db.models.deletion
from django.db import migrations, models

import audit.ids


class Migration(migrations.Migration):
    dependencies = [
        ("people", "0015_alerts"),
        ("registry", "0017_redact"),
    ]

    operations = [
        migrations.AddField(
            model_name="connectorstatus",
            name="alerted",
            field=models.BooleanField(default=False, help_text="The last that admins heard is that it is failing."),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="alerted_at",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="answered_at",
            field=models.DateTimeField(blank=True, help_text="Failures before this no longer count.", null=True),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="calls_failing_since",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="checks_failing_since",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="health_due_at",
            field=models.DateTimeField(blank=True, db_index=True, help_text="Set while it is watched.", null=True),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="health_endpoint",
            field=models.CharField(blank=True, help_text="The endpoint that it was seen at.", max_length=64),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="health_since",
            field=models.DateTimeField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="health_why",
            field=models.TextField(blank=True, help_text="Why it is failing, in Patchbay's own words."),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="relapsed",
            field=models.BooleanField(default=False, help_text="It failed again soon after it was said to be back."),
        ),
        migrations.AddField(
            model_name="connectorstatus",
            name="seen_health",
            field=models.CharField(
                choices=[("working", "Working"), ("failing", "Failing"), ("unknown", "Unknown")],
                default="unknown",
                max_length=8,
            ),
        ),
        migrations.CreateModel(
            name="KeyWait",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=audit.ids.new_id, editable=False, max_length=29, primary_key=True, serialize=False
                    ),
                ),
                (
                    "subject",
                    models.CharField(
                        help_text="The key's id or, without a key, the endpoint's fingerprint.", max_length=64
                    ),
                ),
                ("until", models.DateTimeField()),
                ("upstream_status", models.PositiveSmallIntegerField(blank=True, null=True)),
                (
                    "connector",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE, related_name="+", to="registry.connector"
                    ),
                ),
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
                "constraints": [models.UniqueConstraint(fields=("connector", "subject"), name="key_wait_once")],
            },
        ),
    ]
