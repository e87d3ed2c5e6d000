"""Sessions with a server are replaced when lost, never shared, and few."""

import pytest

from connectors.upstream import connector_pool
from connectors.upstream.http import client
from tests.cases.steps import ask, connect, done, outcome, said
from tests.fakes.mcp import Status, text, tool
from tests.fakes.server import wait_until
from tests.support.agents import open_run


def bad_request(message):
    return Status(400, {"jsonrpc": "2.0", "error": {"code": -32000, "message": message}})


@pytest.mark.parametrize("lost", [Status(404), bad_request("No valid session ID provided")], ids=["404", "400"])
def test_a_forgotten_session_is_replaced_and_the_write_runs_once(acme, start_fake, lost):
    fake = start_fake()
    connect(acme, fake.url)
    run = ask(acme)
    done(run.call("echo"))
    fake.lost_session = lost
    fake.sessions.clear()
    assert outcome(acme, run, "write")["status"] == "ok"
    assert [call.name for call in fake.calls] == ["echo", "write"]
    assert len(fake.seen("tools/call")) == 3


def test_any_other_400_repeats_no_write(acme, start_fake):
    fake = start_fake()
    connect(acme, fake.url)
    fake.fail("tools/call", bad_request("Not like that"))
    call = outcome(acme, ask(acme), "write")
    assert (call["status"], call["code"], len(fake.seen("tools/call"))) == ("failed", "upstream_error", 1)


@pytest.mark.parametrize("acting_for", [False, True])
def test_callers_on_one_company_key_do_not_see_each_others_notes(acme, start_fake, acting_for):
    fake = start_fake([tool("note")], key="company-key")
    fake.handlers["note"] = lambda call: text(call.session.setdefault("note", call.arguments["note"]))
    connect(acme, fake.url, company_key="company-key", acting_for=acting_for)
    trigger = open_run(acme.token_client("agent", agent=acme.agent))
    runs = {"alice": ask(acme), "ben": ask(acme, acme.ben), "trigger": trigger}
    for name, run in runs.items():
        assert said(run.call("note", {"note": name}).json()) == name
    assert said(runs["alice"].call("note", {"note": "again"}).json()) == "alice"


def test_a_replaced_key_is_used_at_once_on_a_new_session(acme, start_fake):
    fake = start_fake(key={"first-key", "second-key"})
    path, _ = connect(acme, fake.url, company_key="first-key")
    run = ask(acme)
    done(run.call("echo"))
    done(acme.api(acme.ada).patch(path, json={"company_key": "second-key"}))
    done(run.call("echo"))
    assert [call.request.key for call in fake.calls] == ["first-key", "second-key"]
    assert len({call.headers["mcp-session-id"] for call in fake.calls}) == 2


@pytest.mark.slow
def test_sessions_stay_bounded_and_idle_ones_are_closed(acme, start_fake, monkeypatch):
    monkeypatch.setattr(connector_pool, "_SWEEP_SECONDS", 0.05)
    fake = start_fake()
    path, _ = connect(acme, fake.url)
    admin, front_end = acme.api(acme.ada), acme.token_client("vouch", agents=[acme.agent])
    for number in range(200):
        done(open_run(front_end, person=acme.add_person(f"Person{number}").email).call("echo"))
    for _ in range(50):
        assert done(admin.post(f"{path}/refresh", json={}))["ok"]
    wait_until(lambda: len(fake.sessions) == 100)

    class AnHourLater:
        monotonic = staticmethod(lambda now=connector_pool.time.monotonic: now() + 3600)

    monkeypatch.setattr(connector_pool, "time", AnHourLater)
    wait_until(lambda: not fake.sessions)


def test_a_goodbye_takes_no_connection_that_the_server_may_be_closing(acme, start_fake, monkeypatch):
    monkeypatch.setattr(client, "WRITE_REUSE_SECONDS", 0)
    fake = start_fake()
    connect(acme, fake.url)
    wait_until(lambda: not fake.sessions)
    connections = [request.client for request in fake.requests]
    assert {connections.count(goodbye.client) for goodbye in fake.seen("DELETE")} == {1}


@pytest.mark.parametrize("era", ["legacy", "sse"])
def test_a_notice_takes_no_connection_that_the_server_may_be_closing(acme, start_fake, monkeypatch, era):
    monkeypatch.setattr(client, "WRITE_REUSE_SECONDS", 0)
    fake = start_fake(era=era)
    connect(acme, fake.url)
    first_on_its_connection = {request.client: request for request in reversed(fake.requests)}
    notices = fake.seen("notifications/initialized")
    assert {first_on_its_connection[notice.client] is notice for notice in notices} == {True}
