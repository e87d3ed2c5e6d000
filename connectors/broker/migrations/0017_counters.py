"""Counters for budgets and hourly limits, which start from the calls that are stored."""

from datetime import timedelta
from typing import Any

import django.db.models.deletion
from django.db import migrations, models
from django.db.models.functions import TruncDate
from django.utils import timezone

import audit.ids

# Calls that were sent together share their time, and so take the lowest of their numbers.
NUMBER_CALLS = """
    UPDATE broker_call SET hourly_number = numbered.number FROM (
        SELECT id, RANK() OVER (PARTITION BY hourly_counter ORDER BY sent_at) AS number
        FROM broker_call WHERE sent_at > %s
    ) AS numbered WHERE numbered.id = broker_call.id"""

# Django gives each text key a second index, for LIKE. No query uses these, and every call paid for them.
UNUSED_INDEXES = r"""
    SELECT indexname FROM pg_indexes WHERE schemaname = current_schema() AND indexname LIKE '%\_like'
    AND tablename IN ('broker_call', 'broker_payload', 'audit_event', 'audit_unchained', 'audit_link')"""


def count_stored_calls(apps: Any, schema_editor: Any) -> None:
    calls, counter = apps.get_model("broker", "Call")._base_manager, apps.get_model("broker", "Counter")
    now = timezone.now()
    hour_ago, midnight = now - timedelta(hours=1), now.replace(hour=0, minute=0, second=0, microsecond=0)
    totals = {"calls": models.Count("pk"), "last_at": models.Max("sent_at")}
    hourly = calls.filter(sent_at__gt=hour_ago).values("organisation_id", name=models.F("hourly_counter"))
    rows = list(hourly.annotate(**totals))
    today = calls.filter(sent_at__gte=midnight).exclude(delegation_id="")
    for row in today.values("organisation_id", "delegation_id", day=TruncDate("sent_at")).annotate(**totals):
        rows.append({"name": f"{row.pop('delegation_id')} {row.pop('day')}", **row})
    counter._base_manager.bulk_create([counter(**row) for row in rows], batch_size=1000)
    schema_editor.execute(NUMBER_CALLS, [schema_editor.connection.ops.adapt_datetimefield_value(hour_ago)])


def drop_unused_indexes(apps: Any, schema_editor: Any) -> None:
    if schema_editor.connection.vendor == "postgresql":
        with schema_editor.connection.cursor() as cursor:
            for (name,) in cursor.execute(UNUSED_INDEXES).fetchall():
                schema_editor.execute(f"DROP INDEX {schema_editor.quote_name(name)}")


class Migration(migrations.Migration):
    dependencies = [("audit", "0002_chain"), ("broker", "0016_health")]

    operations = [
        migrations.CreateModel(
            name="Counter",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=audit.ids.new_id, editable=False, max_length=29, primary_key=True, serialize=False
                    ),
                ),
                ("name", models.CharField(max_length=58, unique=True)),
                ("calls", models.BigIntegerField()),
                ("last_at", models.DateTimeField()),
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
            options={"abstract": False, "base_manager_name": "objects"},
        ),
        migrations.AddField(
            model_name="call",
            name="hourly_number",
            field=models.BigIntegerField(blank=True, help_text="Its place among that counter's calls.", null=True),
        ),
        migrations.RemoveIndex(model_name="call", name="call_daily"),
        migrations.RunPython(drop_unused_indexes, migrations.RunPython.noop),
        migrations.RunPython(count_stored_calls, migrations.RunPython.noop),
    ]
