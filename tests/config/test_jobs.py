import os
import socket
import time
from datetime import timedelta

import pytest
import time_machine
from celery.beat import Scheduler
from django.contrib.sessions.models import Session
from django.db import transaction
from django.utils import timezone
from django.utils.module_loading import autodiscover_modules

from config.celery import SWEEPS, app
from people import tasks
from people.models import Person
from people.scope import ScopeError, tenant_filter
from tests.support.metrics import TOKEN, scrape
from tests.support.processes import Site


@tasks.tenant_task
def list_people(organisation_id):
    return sorted(Person.objects.values_list("name", flat=True))


def test_a_tenant_task_sees_only_its_organisation(acme, globex):
    assert list_people.apply([globex.organisation.pk]).get() == ["Gus"]
    with pytest.raises(ScopeError):
        tenant_filter()
    with pytest.raises(ScopeError):
        list_people("")


def test_a_task_is_queued_only_once_its_change_commits(database, monkeypatch):
    sent = []
    monkeypatch.setattr(list_people, "apply_async", sent.append)
    with transaction.atomic():
        tasks.queue(list_people, "undone")
        transaction.set_rollback(True)
    with transaction.atomic():
        tasks.queue(list_people, "kept")
        assert sent == []
    assert sent == [("kept",)]


def test_every_scheduled_task_exists():
    autodiscover_modules("tasks")
    assert {entry["task"] for entry in app.conf.beat_schedule.values()} <= set(app.tasks)


def test_beat_keeps_its_pace_when_the_clock_is_put_forward_and_back(monkeypatch):
    sent, elapsed, steady = [], 0, time.monotonic
    monkeypatch.setattr(time, "monotonic", lambda: steady() + elapsed)
    beat = Scheduler(app)
    beat.producer, beat.apply_entry = None, lambda entry, producer: sent.append(entry.task)
    for hours_ahead in (1, 0, 0):
        sent.clear()
        elapsed += 61
        with time_machine.travel(timezone.now() + timedelta(hours=hours_ahead)):
            while not beat.tick():
                pass
        assert set(sent) >= {task for task, seconds in SWEEPS.items() if seconds <= 60}


def test_only_expired_sessions_are_forgotten(acme):
    live, expired = (acme.session(person).cookies["sessionid"] for person in (acme.ada, acme.ben))
    Session.objects.filter(pk=expired).update(expire_date=timezone.now() - timedelta(seconds=1))
    tasks.forget_expired_sessions()
    assert list(Session.objects.filter(pk__in=[live, expired]).values_list("pk", flat=True)) == [live]


def queue_from_a_shell(site, times, **environment):
    code = f"from people.tasks import *\nfor _ in range({times}): queue(forget_expired_sessions)"
    return site.run("shell", "--no-imports", "-c", code, **environment)


@pytest.mark.slow
@pytest.mark.parametrize("broker", ["folder", "redis"])
def test_a_real_worker_does_each_queued_job_and_can_be_watched(tmp_path, broker):
    redis_url = os.environ.get("TEST_REDIS_URL", "") if broker == "redis" else ""
    if broker == "redis" and not redis_url:
        pytest.skip("TEST_REDIS_URL is not set")
    with Site(tmp_path, REDIS_URL=redis_url) as site:
        worker = site.start("worker", "--port", 0, PATCHBAY_LOG_LEVEL="info", PATCHBAY_METRICS_TOKEN=TOKEN)
        assert queue_from_a_shell(site, 50) == (0, "")
        worker.wait_for_output(r"(?s)\A(?>.*?forget_expired_sessions\S+ succeeded){50}")
        paths = ("/healthz", "/readyz", "/metrics", "/api/me")
        assert [worker.client().get(path).status_code for path in paths] == [200, 200, 401, 404]
        assert {"patchbay_upstream_seconds_count", "patchbay_database_up"} <= scrape(worker.client(TOKEN)).keys()
        assert worker.stop() == 0
        assert worker.output.count("succeeded") == 50


@pytest.mark.slow
def test_a_broker_that_hangs_is_tried_once_and_fails_nobody(tmp_path):
    with Site(tmp_path) as site, socket.create_server(("127.0.0.1", 0)) as silent:
        status, output = queue_from_a_shell(site, 50, REDIS_URL=f"redis://127.0.0.1:{silent.getsockname()[1]}/0")
    assert status == 0
    assert output.count("was not queued") == 1
