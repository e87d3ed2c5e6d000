"""Slow and broken servers, and broken requests."""

import asyncio
import socket
import threading
from base64 import b64encode
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from connectors.broker.calls import expiry
from connectors.broker.models import Call, Payload
from tests.cases.steps import ask, connect, done, outcome, said
from tests.fakes.mcp import DROP, HANG, text, tool
from tests.fakes.server import wait_until
from tests.support.agents import decide, refusal, waiting


def working(steps):
    async def handler(call):
        for step in range(steps):
            await call.progress(step)
            await asyncio.sleep(0.05)
        return text("done")

    return handler


def test_progress_carries_a_call_past_the_idle_limit(acme, start_fake):
    connect(acme, start_fake(handlers={"echo": working(50)}).url, timeout_seconds=2)
    assert said(ask(acme).call("echo").json()) == "done"


def test_endless_progress_ends_at_the_total_limit(acme, start_fake, settings):
    settings.CALL_TOTAL_SECONDS = 0.5
    connect(acme, start_fake(handlers={"echo": working(10**6)}).url)
    reply = ask(acme).call("echo")
    assert refusal(reply) == (504, "upstream_timeout")
    assert "total limit" in reply.json()["message"]
    assert [event.outcome for event in acme.events("connector_called")] == ["upstream_timeout"]


def test_a_dropped_write_is_not_sent_again_from_any_run(acme, start_fake):
    fake = start_fake(handlers={"write": lambda call: DROP})
    connect(acme, fake.url)
    assert outcome(acme, ask(acme), "write", key="once")["code"] == "outcome_unknown"
    assert refusal(ask(acme).call("write", key="once")) == (502, "outcome_unknown")
    assert len(fake.calls) == 1


def test_a_restarted_agent_can_wait_for_the_call_that_it_repeats(acme, start_fake):
    fake = start_fake()
    connect(acme, fake.url)
    first = waiting(ask(acme).call("write", {"n": 1}, key="once"))
    opener, bystander = ask(acme), ask(acme)
    restarted = opener.with_own_token(acme)
    assert waiting(restarted.call("write", {"n": 1}, key="once"))["id"] == first["id"]
    done(decide(acme.session(acme.alice), first))
    assert [said(run.read(first, wait=30)) for run in (restarted, opener)] == ['{"n": 1}'] * 2
    assert bystander.read(first)["code"] == bystander.with_own_token(acme).read(first)["code"] == "not_found"
    assert len(fake.calls) == 1


def test_a_hung_connector_holds_up_neither_the_offer_nor_another_connector(acme, start_fake):
    hung, healthy = start_fake([tool("stall")], handlers={"stall": lambda call: HANG}), start_fake()
    connect(acme, hung.url, "Hung")
    connect(acme, healthy.url)
    run = ask(acme)
    with ThreadPoolExecutor(50) as pool:
        stalled = [pool.submit(run.call, "stall", connector="hung") for _ in range(50)]
        try:
            wait_until(lambda: len(hung.calls) == 50)
            hung.fail("*", HANG, times=None)
            assert run.offered() == {"stall", "echo", "write"}
            assert [outcome(acme, run, name)["status"] for name in ("echo", "write")] == ["ok", "ok"]
            assert not any(call.done() for call in stalled)
        finally:
            hung.stop()
    assert {refusal(call.result()) for call in stalled} == {(502, "upstream_unreachable")}
    assert len(acme.events("connector_call_started")) == len(acme.events("connector_called")) == 52


def test_a_call_given_up_for_lost_still_says_so_after_a_late_answer(acme, start_fake):
    answer = threading.Event()

    async def late(call):
        await asyncio.to_thread(answer.wait, 30)
        return text("late")

    fake = start_fake(handlers={"echo": late})
    connect(acme, fake.url)
    run = ask(acme)
    with ThreadPoolExecutor() as pool, acme.scope():
        placed = pool.submit(run.call, "echo", key="once")
        wait_until(lambda: fake.calls)
        Call.objects.update(deadline=timezone.now())
        expiry.sweep()
        answer.set()
    call = run.read(placed.result().json())
    assert call["code"] == "outcome_unknown"
    assert "Check before repeating it." in call["message"]


def test_the_sweep_goes_on_past_an_organisation_that_fails(acme, start_fake, monkeypatch):
    connect(acme, start_fake().url)
    waiting(ask(acme).call("write"))
    monkeypatch.setattr(expiry, "settle", lambda calls, by: 1 / 0)
    with acme.scope():
        assert Payload.objects.update(expires_at=timezone.now() - timedelta(seconds=1)) == 1
        expiry.sweep()
        assert not Payload.objects.exists()


@pytest.mark.parametrize("body", [b"", b'{"agent": ', b"\xff\xfe", b"[]", b"[" * 100_000], ids=lambda body: body[:9])
def test_an_empty_or_broken_body_is_a_400_at_every_door(acme, body):
    run = ask(acme)
    for client in (run.client, acme.session(acme.alice)):
        for path in ("/api/runs", f"{run.path}/calls", f"{run.path}/handoff"):
            reply = client.post(path, content=body)
            assert reply.status_code == 400, (path, reply.text)
            assert reply.json().keys() >= {"error", "code", "message"}


@pytest.mark.parametrize("cursor", ["nonsense", "é", b64encode(b"p=%00").decode(), b64encode(b"o=-1").decode()])
def test_a_made_up_cursor_is_a_400(acme, cursor):
    run = ask(acme)
    reply = run.client.get(f"{run.path}/calls", params={"cursor": cursor})
    assert (reply.status_code, list(reply.json()["fields"])) == (400, ["cursor"])


def test_an_unknown_token_is_refused_before_its_request_is_read(acme):
    assert acme.client("pbp_unknown").get("/api/calls/any?wait=soon").status_code == 401


def test_a_body_that_never_arrives_is_not_waited_for(acme, settings):
    settings.MAX_BODY_SECONDS = 0.2
    with socket.create_connection(("127.0.0.1", acme.client().base_url.port), timeout=30) as client:
        client.sendall(b"POST /api/runs HTTP/1.1\r\nHost: localhost\r\nContent-Length: 20\r\n\r\n{")
        assert client.recv(1000).startswith(b"HTTP/1.1 408")
