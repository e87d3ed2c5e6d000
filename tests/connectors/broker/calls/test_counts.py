"""Counters agree with counting the calls, whatever the clocks do and whatever was stored before them."""

import random
from datetime import UTC, datetime, timedelta
from importlib import import_module
from types import SimpleNamespace

import pytest
from django.apps import apps
from django.db import connection, transaction
from django.utils import timezone

from audit.ids import new_id
from audit.rows import execute
from connectors.broker.calls.expiry import sweep
from connectors.broker.models import Call, Counter
from connectors.broker.store.counts import Counts, day_name
from connectors.registry.models import Connector
from people.models import Delegation
from people.scope import all_tenants
from tests.support.agents import decide, refusal, waiting
from tests.support.cast import let_outcomes_land

HOUR = timedelta(hours=1)


@pytest.mark.parametrize("seed", range(3))
def test_counts_are_those_of_the_calls_though_clocks_differ(acme, seed):
    chance, clock, sent = random.Random(seed), datetime(2030, 1, 1, 22, tzinfo=UTC), []
    a, b, x, y = (new_id() for _ in range(4))
    with acme.scope(), transaction.atomic():
        for _ in range(60):
            clock += timedelta(seconds=chance.choice([0, 0, 0, 1, 600, 1800, 3600]))
            now = clock + timedelta(seconds=chance.choice([0, 0, -2]))
            counts, rows = Counts(now), []
            for _ in range(chance.randint(1, 4)):
                hourly, delegation = chance.choice([a, b]), chance.choice([x, y, ""])
                if chance.random() < 0.6:  # A call is counted whether or not a limit is set.
                    in_hour = [it for it, _ in sent if it["hourly_counter"] == hourly and it["sent_at"] > now - HOUR]
                    assert counts.this_hour(hourly) == len(in_hour)
                    assert counts.today(x) == sum(it["delegation_id"] == x and day == now.date() for it, day in sent)
                rows.append(counts.add(acme.organisation.pk, hourly, delegation))
                sent.append((rows[-1], now.date()))
            Call.objects.bulk_create(Call(run_id=new_id(), about={}, created_at=now, **row) for row in rows)
            execute(*counts.storing())
        transaction.set_rollback(True)


def test_a_large_budget_has_its_last_call_and_an_approved_call_counts(acme, run):
    with acme.scope():
        Delegation.objects.update(daily_budget=1_000_002)
        now = timezone.now()
        Counter.objects.create(name=day_name(acme.delegation.pk, now), calls=1_000_000, last_at=now)
    assert decide(acme.session(acme.alice), waiting(run.call("update"))).json()["status"] == "ok"
    assert [refusal(run.call("search")) for _ in range(2)] == [(200, None), (403, "budget_spent")]


@pytest.mark.parametrize(
    ("model", "limit", "code"),
    [(Connector, "hourly_limit", "hourly_limit"), (Delegation, "daily_budget", "budget_spent")],
)
def test_calls_from_before_the_counters_are_counted(acme, run, model, limit, code):
    first, *_ = [run.call("search").json()["id"] for _ in range(4)]
    let_outcomes_land()
    with all_tenants():
        Counter.objects.all().delete()
    with acme.scope():
        Call.objects.update(hourly_number=None, sent_at=timezone.now())
        Call.objects.filter(pk=first).update(sent_at=timezone.now() - timedelta(days=1))
        editor = SimpleNamespace(connection=connection, execute=lambda *statement: execute(statement))
        import_module("connectors.broker.migrations.0017_counters").count_stored_calls(apps, editor)
        model.objects.update(**{limit: 5})
    assert [refusal(run.call("search")) for _ in range(3)] == [(200, None), (200, None), (403, code)]


def test_the_sweep_removes_only_counters_that_are_long_unused(acme, run):
    run.call("search")
    with acme.scope():
        in_use = set(Counter.objects.values_list("name", flat=True))
        Counter.objects.create(name="old", calls=1, last_at=timezone.now() - timedelta(days=8))
        sweep()
        assert set(Counter.objects.values_list("name", flat=True)) == in_use
    assert len(in_use) == 2
