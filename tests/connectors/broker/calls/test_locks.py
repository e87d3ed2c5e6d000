"""An organisation's lock or burst delays only its own calls. On SQLite, with one writer, all wait and none fails."""

import asyncio
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest
from django.db import connection, transaction

from config.sqlite import base as sqlite
from connectors.broker.api import fast_path
from connectors.broker.calls import pipeline
from connectors.broker.gate.snapshot import cached_run
from connectors.broker.models import Call
from connectors.broker.store import group_commit
from connectors.upstream import loop
from people import locks
from people.models import Revision
from tests.fakes.mcp import text
from tests.support.agents import open_run, refusal
from tests.support.connectors import add_connector
from tests.support.processes import wait_for


@pytest.fixture
def bystander(globex, fake):
    add_connector(globex, fake.url, name="Acme CRM")
    run = open_run(globex.api(globex.gus), globex.agent.slug)
    assert run.call("search", key="warm").status_code == 200
    return run


@pytest.fixture
def waits(monkeypatch):
    """Each time that a wait for a lock ran out. They are short here, so a moment stands for a long change."""
    seen, is_lock_wait = [], locks.is_lock_wait
    monkeypatch.setattr(locks, "longest_wait", lambda: 0.02)
    monkeypatch.setattr(sqlite, "_FIRST_WAITS_SECONDS", 0.02)
    monkeypatch.setattr(locks, "is_lock_wait", lambda error: is_lock_wait(error) and not seen.append(error))
    return seen


@contextmanager
def holding(take):
    with transaction.atomic():
        take()
        yield


def is_served(bystander):
    return not locks.has_row_locks() or bystander.call("search", key="meanwhile").status_code == 200


@pytest.mark.parametrize("spare_threads", [5, 0])
def test_a_locked_organisations_calls_wait_by_themselves(acme, run, bystander, waits, monkeypatch, spare_threads):
    put_back, returned = group_commit._Lines._put_back, []
    monkeypatch.setattr(group_commit, "_most_apart", lambda: spare_threads if locks.has_row_locks() else 0)
    monkeypatch.setattr(group_commit._Lines, "_put_back", lambda *it: returned.append(put_back(*it)))
    assert run.call("search", key="warm").status_code == 200
    with ThreadPoolExecutor() as pool:
        with holding(lambda: Revision.lock(acme.organisation.pk)):
            replies = [pool.submit(run.call, "search") for _ in range(3)]
            wait_for(lambda: len(waits) > 2 or len(returned) > 2)
            assert is_served(bystander)
            assert not any(reply.done() for reply in replies)
        assert [reply.result().status_code for reply in replies] == [200] * 3
    assert len(acme.events("connector_call_started")) == 4


def test_an_outcome_whose_row_is_locked_waits_by_itself(acme, fake, run, bystander, waits):
    arrived, answer = threading.Event(), threading.Event()

    async def search(call):
        if call.arguments:
            arrived.set()
            await asyncio.to_thread(answer.wait, 60)
        return text("found")

    fake.handlers["search"] = search
    with ThreadPoolExecutor() as pool, acme.scope():
        reply = pool.submit(run.call, "search", {"q": "slow"}, key="kept")
        assert arrived.wait(60)
        with holding(lambda: list(Call.objects.select_for_update())):
            answer.set()
            wait_for(lambda: len(waits) > 2)
            assert is_served(bystander)
            assert not reply.done()
        assert reply.result().status_code == 200
    assert [event.outcome for event in acme.events("connector_called")] == ["ok"]


def test_a_call_gives_up_on_a_lock_at_the_limit_of_a_whole_call(acme, fake, run, waits, settings):
    assert run.call("search", key="warm").status_code == 200
    settings.CALL_TOTAL_SECONDS = 0.1
    with holding(lambda: Revision.lock(acme.organisation.pk)):
        reply = run.call("search")
    assert (refusal(reply), "long change" in reply.text, len(fake.calls)) == ((503, "unavailable"), True, 1)


def test_a_burst_does_not_keep_another_organisation_out_of_the_next_batch(database):
    busy, go_on, batches = threading.Event(), threading.Event(), []

    def queue(whose, write=lambda batch: batch):
        return asyncio.ensure_future(group_commit.commit(write, whose))

    async def burst():
        blocker = queue("busy", lambda batch: (busy.set(), go_on.wait(60)))
        await asyncio.to_thread(busy.wait, 60)
        queued = [*(queue("busy") for _ in range(300)), queue("quiet")]
        await asyncio.to_thread(wait_for, group_commit._queue().qsize)
        go_on.set()
        batches.extend((await asyncio.gather(blocker, *queued))[1:])

    loop.run(burst())
    assert batches[-1] is batches[0]
    assert batches.count(batches[0]) == 33


def test_calls_get_in_between_short_changes_that_leave_no_gap(acme, run):
    def change_until(replies):
        try:
            while not all(reply.done() for reply in replies):
                with holding(lambda: Revision.lock(acme.organisation.pk)):
                    threading.Event().wait(0.01)
        finally:
            connection.close()

    with ThreadPoolExecutor() as pool:
        replies = [pool.submit(lambda: [run.call("search", key=key).status_code for key in "abc"])]
        change_until(replies)
    assert replies[0].result() == [200] * 3


def test_a_deleted_organisation_is_not_taken_for_a_locked_one(acme, run, monkeypatch, settings):
    monkeypatch.setattr(group_commit, "_most_apart", lambda: 0)
    assert run.call("search", key="warm").status_code == 200
    known = cached_run(run.id)
    acme.organisation.delete()
    monkeypatch.setattr(pipeline, "cached_run", lambda _: known)  # As in a process that has not heard.
    monkeypatch.setattr(fast_path, "cached_run", lambda _: known)
    settings.CALL_TOTAL_SECONDS = 0
    assert run.call("search").status_code == 404
