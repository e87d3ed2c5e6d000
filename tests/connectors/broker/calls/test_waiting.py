"""Waiting costs nothing until something happens, and a crowd costs few queries."""

import threading
from datetime import timedelta

import pytest
from django.utils import timezone

from connectors.broker import runs
from connectors.broker.api import opening
from connectors.broker.calls import waiting as waits
from connectors.broker.models import Call, Conversation, Run
from connectors.broker.runtime import wakeups
from people.models import Token
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, waiting
from tests.support.waiters import Held, asleep, queries_of


def poll(client, call):
    return Held(client, "GET", f"/api/calls/{call['id']}?wait=60")


def settled_poll(client, call):
    held = poll(client, call)
    wait_until(lambda: asleep(call["id"]))
    return held


def test_a_crowd_waits_without_queries_and_is_told_together(acme, run):
    calls = [waiting(run.call("update", {"lead_id": number})) for number in range(2)]
    crowd = [poll(run.client, call) for call in calls * 60]
    wait_until(lambda: sum(asleep(call["id"]) for call in calls) == len(crowd))
    acme.api(acme.ben)  # A change that is nothing to them.
    with queries_of(acme) as queries:
        assert queries.over(rounds=11) == []
        run.client.delete(run.path)
        assert {held.json()["code"] for held in crowd} == {"run_ended"}
    assert len(queries.by_the_tenant) < len(crowd) / 2


def test_while_nothing_is_written_the_watcher_reads_no_call(acme, run, monkeypatch):
    held, asked = settled_poll(run.client, waiting(run.call("update"))), []
    monkeypatch.setattr(waits._CALLS, "marks", lambda ids: asked.append(ids) or {})
    versions = []
    monkeypatch.setattr(wakeups, "_database_version", lambda: versions.append(1) or ["unchanged"])
    wait_until(lambda: len(versions) > 4)
    held.hang_up()
    assert len(asked) <= 2


def test_a_wait_by_session_holds_no_thread_and_ends_on_hanging_up(acme, crm):
    alice = acme.session(acme.alice)
    call = waiting(open_run(alice).call("update"))
    before = threading.active_count()
    crowd = [poll(alice, call) for _ in range(20)]
    wait_until(lambda: asleep(call["id"]) == len(crowd))
    wait_until(lambda: threading.active_count() < before + len(crowd) / 2)
    for held in crowd[1:]:
        held.hang_up()
    wait_until(lambda: asleep(call["id"]) == 1)
    decide(alice, call)
    assert crowd[0].json()["status"] == "ok"


def test_callers_that_are_read_together_each_get_their_own_answer(acme, globex, run):
    call, ben, gus = waiting(run.call("update")), acme.api(acme.ben), globex.api(globex.gus)
    crowd = [Held(client, "GET", f"/api/calls/{call['id']}") for client in (run.client, ben, gus) * 5]
    assert [held.reply()[0] for held in crowd] == [200, 404, 404] * 5


def test_a_wake_up_that_is_lost_only_delays(acme, run, monkeypatch):
    monkeypatch.setattr(wakeups, "wake", lambda key: None)
    held = settled_poll(run.client, call := waiting(run.call("update")))
    decide(acme.session(acme.alice), call, "reject")
    assert held.json()["status"] == "rejected"


@pytest.mark.parametrize("what", ["token", "agent", "account", "password"])
def test_a_revocation_ends_the_wait(acme, crm, what):
    run = open_run(acme.session(acme.alice) if what == "password" else acme.api(acme.alice))
    held = settled_poll(run.with_own_token(acme).client, waiting(run.call("update")))
    user = acme.alice.user
    with acme.scope():  # Behind the actions' backs, so that nothing is announced.
        if what == "token":
            Token.objects.update(revoked_at=timezone.now())
        elif what == "agent":
            acme.agent.active = False
            acme.agent.save()
        else:
            user.is_active, user.password = what != "account", "another" if what == "password" else user.password
            user.save()
    assert held.json()["code"] == "run_ended"


@pytest.mark.parametrize(("what", "code"), [("call", "approval_expired"), ("run", "run_ended")])
def test_the_clock_ends_the_wait(acme, run, what, code):
    call, soon = waiting(run.call("update")), timezone.now() + timedelta(seconds=0.4)
    with acme.scope():
        Call.objects.update(deadline=soon) if what == "call" else Run.objects.update(expires_at=soon)
        Token.objects.update(name="Drops the cached run")
    assert poll(run.client, call).json()["code"] == code


def test_runs_that_wait_to_be_opened_take_one_thread_and_delay_no_other_tenant(acme, globex, monkeypatch):
    entered, go_on, open_runs = [], threading.Event(), runs.open_runs

    def slowly(requests, *, by):
        if by.organisation == acme.organisation:
            entered.append(len(requests))
            go_on.wait(60)
        return open_runs(requests, by=by)

    monkeypatch.setattr(runs, "open_runs", slowly)
    alice, agent = acme.api(acme.alice), {"agent": "sales-assistant"}
    bodies = [agent, {**agent, "conversation": "a"}, {"agent": "nobody", "conversation": "b"}, {"agnet": ""}] * 6
    crowd = [Held(alice, "POST", "/api/runs", json=agent)]
    try:
        wait_until(lambda: entered)
        crowd += [Held(alice, "POST", "/api/runs", json=body) for body in bodies]
        wait_until(lambda: len(opening._opening._queues[acme.organisation.pk]) == len(bodies))
        open_run(globex.api(globex.gus), "assistant")
        assert entered == [1]
    finally:
        go_on.set()
    assert [held.reply()[0] for held in crowd] == [201] + [201, 201, 404, 400] * 6
    with acme.scope():
        assert (Run.objects.count(), len(acme.events("run_opened")), Conversation.objects.count()) == (13, 13, 8)
    assert len(entered) == 4
