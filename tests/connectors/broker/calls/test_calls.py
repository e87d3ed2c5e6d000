import asyncio
import json
import threading
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import OperationalError
from django.utils import timezone

from audit import writer
from connectors.broker.calls.expiry import sweep
from connectors.broker.models import Call, Payload, Run
from connectors.broker.store import batch
from connectors.registry.models import Connector
from people.models import Organisation, Revision
from tests.fakes.mcp import DROP, RpcError, text
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, refusal, waiting


@pytest.fixture
def held(fake):
    """Makes `search` wait until the event is set."""
    release = threading.Event()

    async def search(call):
        while not release.is_set():  # noqa: ASYNC110 - the event is another thread's
            await asyncio.sleep(0.01)
        return text("late")

    fake.handlers["search"] = search
    yield release
    release.set()


@pytest.mark.parametrize("credential", ["api", "session"])
def test_a_read_is_answered_and_recorded_twice(acme, fake, crm, credential):
    fake.handlers["search"] = lambda call: text(f"Found {call.arguments['name']}")
    run = open_run(getattr(acme, credential)(acme.alice))

    reply = run.call("search", {"name": "Initech"}).json()

    assert reply == {
        "id": reply["id"],
        "status": "ok",
        "result": text("Found Initech"),
        "details": "Acme CRM · search · for Alice · company key",
        "connector": "acme-crm",
        "tool": "search",
        "review_mode": True,
        "conversation": {"read": ["acme-crm"], "label": "internal"},
        "pinned": False,
    }
    started, called = acme.events(run=run.id)[1:]
    assert (started.type, called.type, called.outcome) == ("connector_call_started", "connector_called", "ok")
    assert (called.connector, called.tool, called.agent) == ("acme-crm", "search", "sales-assistant")
    assert called.person == called.actor == acme.alice.email
    assert {"key_kind": "company", "account": "company", "risk": "low"}.items() <= called.data.items()
    assert min(called.data[measure] for measure in ("duration_ms", "bytes_sent", "bytes_received")) > 0
    assert "Initech" not in json.dumps([started.data, called.data])
    assert run.read(reply) == {**reply, "result": None}


def test_either_name_and_either_form_of_arguments_work(fake, run):
    name = next(tool["function"]["name"] for tool in run.tools(format="openai") if "search" in tool["function"]["name"])
    reply = run.client.post(f"{run.path}/calls", json={"tool": name, "arguments": '{"n": 12345678901234567890123}'})
    assert reply.status_code == 200
    assert fake.calls[0].arguments == {"n": 12345678901234567890123}


def test_the_offer_is_searched_and_carries_the_admins_note(acme, run):
    with acme.scope():
        Connector.objects.update(note_for_agents="Search before you update.")
    offer = run.client.get(f"{run.path}/tools", params={"q": " UPDATE "}).json()
    assert [tool["name"] for tool in offer["results"]] == ["conn.acme-crm.update"]
    assert offer["instructions"] == "Acme CRM: Search before you update."
    assert offer["agent_instructions"] == ""
    acme.api(acme.max).patch("/api/agents/sales-assistant", json={"instructions": "Be brief."})
    later = run.client.get(f"{run.path}/tools").json()
    assert (later["agent_instructions"], later["instructions"]) == ("Be brief.", offer["instructions"])
    assert run.client.get(f"{run.path}/tools", params={"format": "other"}).status_code == 400


@pytest.mark.parametrize("credential", ["api", "session"])
@pytest.mark.parametrize(
    ("body", "status", "code"),
    [
        (b"", 400, "invalid_json"),
        (b'{"tool": ', 400, "invalid_json"),
        (b"[]", 400, "invalid_json"),
        (b"\xff\xfe", 400, "invalid_json"),
        (b'{"tool": "x", "arguments": {"a": NaN}}', 400, "invalid_json"),
        (b'{"tool": "x", "arguments": {"a": 1e999}}', 400, "invalid_json"),
        (b'{"tool": "x", "arguments": {"a": "\\ud800"}}', 400, "invalid_json"),
        pytest.param(b'{"tool": "x", "arguments": ' + b"[" * 64 + b"]" * 64 + b"}", 400, "too_deep", id="deep"),
        pytest.param(b"[" * 100_000, 400, "too_deep", id="deeper"),
        (b'{"tool": 7}', 400, "invalid"),
        (b'{"tool": "x", "argument": {}}', 400, "invalid"),
        (b'{"tool": "x", "arguments": [1]}', 422, "invalid_arguments"),
        (b'{"tool": "x", "arguments": "{broken"}', 422, "invalid_arguments"),
        pytest.param(b" " * (4 * 1024 * 1024 + 1), 413, "body_too_large", id="large"),
    ],
)
def test_a_bad_body_gets_the_contracts_error(acme, fake, crm, credential, body, status, code):
    run = open_run(getattr(acme, credential)(acme.alice))
    reply = run.client.post(f"{run.path}/calls", content=body)
    assert refusal(reply) == (status, code)
    assert {"error", "code", "message"} <= reply.json().keys()
    assert fake.calls == []


def test_a_tool_error_is_a_failure_on_the_record(acme, fake, run):
    fake.handlers["search"] = lambda call: text("No such lead.", isError=True)
    assert run.call("search").json()["status"] == "tool_error"
    assert acme.events("connector_called")[0].outcome == "tool_error"


def test_a_servers_sentence_reaches_the_caller_and_is_not_stored(acme, fake, run):
    def search(call):
        raise RpcError(-32000, "Cannot find Initech")

    fake.handlers["search"] = search
    reply = run.call("search")
    assert refusal(reply) == (502, "upstream_error")
    assert "Cannot find Initech" in reply.json()["message"]
    assert "Initech" not in str(run.read(reply.json()))


def test_a_repeated_key_gets_the_first_call(acme, fake, run):
    first = run.call("search", {"a": 1, "b": 2}, key="k1").json()
    later_run = open_run(acme.api(acme.alice))
    assert later_run.call("search", {"b": 2, "a": 1}, key="k1").json() == first
    assert waiting(later_run.call("update"))["review_mode"] is True
    assert refusal(run.call("search", {"a": 2}, key="k1")) == (409, "idempotency_conflict")
    assert refusal(run.call("erase", {"a": 1, "b": 2}, key="k1")) == (409, "idempotency_conflict")
    assert len(fake.calls) == 1

    assert open_run(acme.api(acme.ben)).call("search", {"a": 1, "b": 2}, key="k1").json()["id"] != first["id"]
    with acme.scope():
        Call.objects.update(created_at=timezone.now() - timedelta(hours=25))
    assert run.call("search", {"a": 2}, key="k1").json()["id"] != first["id"]


def test_racing_repeats_share_one_call(fake, run, held):
    with ThreadPoolExecutor(8) as pool:
        replies = [pool.submit(run.call, "search", key="k1") for _ in range(8)]
        wait_until(lambda: fake.calls)
        held.set()
    assert len({reply.result().text for reply in replies}) == 1
    assert replies[0].result().json()["result"] == text("late")
    assert len(fake.calls) == 1


def test_a_write_whose_answer_is_lost_is_never_resent(acme, fake, run):
    fake.handlers["update"] = lambda call: DROP
    call = waiting(run.call("update", key="k1"))
    assert waiting(run.call("update", key="k1"))["id"] == call["id"]
    decide(acme.session(acme.alice), call)

    assert (run.read(call, 10)["status"], run.read(call)["code"]) == ("failed", "outcome_unknown")
    assert refusal(run.call("update", key="k1")) == (502, "outcome_unknown")
    assert len(fake.calls) == 1


def test_nothing_is_sent_when_the_intent_cannot_be_recorded(fake, run, monkeypatch):
    def broken(events, **others):
        raise OperationalError("disk full")

    monkeypatch.setattr(writer, "write", broken)
    assert refusal(run.call("search")) == (503, "unavailable")
    assert fake.calls == []


def test_one_bad_entry_does_not_fail_its_neighbours(acme, run, monkeypatch):
    inserts = batch.inserts

    def picky(model, rows):
        if any(row["about"]["tool"].endswith("poison") for row in rows):
            raise ValueError("bad row")
        return inserts(model, rows)

    monkeypatch.setattr(batch, "inserts", picky)
    with ThreadPoolExecutor(12) as pool:
        statuses = [reply.status_code for reply in pool.map(run.call, ["search", "search", "poison"] * 8)]
    assert statuses == [200, 200, 500] * 8
    assert len(acme.events("connector_called")) == 16


def test_calls_go_through_while_the_organisation_keeps_changing(acme, run, monkeypatch):
    read = batch.CallBatch._read

    def changed_meanwhile(self, *asked):
        Revision.advance([acme.organisation.pk])
        read(self, *asked)

    monkeypatch.setattr(batch.CallBatch, "_read", changed_meanwhile)
    assert run.call("search").status_code == 200


def test_the_sweep_ends_an_orphan_and_a_late_outcome_adds_nothing(acme, fake, run, held):
    with ThreadPoolExecutor() as pool:
        pool.submit(run.call, "search")
        wait_until(lambda: fake.calls)
        with acme.scope():
            Call.objects.update(deadline=timezone.now())
        sweep()
        held.set()
    assert [event.outcome for event in acme.events("connector_called")] == ["outcome_unknown"]


def test_a_long_call_keeps_moving_its_deadline(acme, fake, run, held, settings):
    settings.CALL_LEASE_SECONDS = 0.3
    with ThreadPoolExecutor() as pool, acme.scope():
        reply = pool.submit(run.call, "search")
        wait_until(lambda: fake.calls)
        first = Call.objects.get().deadline
        wait_until(lambda: Call.objects.get().deadline > first)
        held.set()
    assert reply.result().status_code == 200


def test_the_sweep_destroys_what_is_no_longer_kept(acme, run):
    Organisation.objects.filter(pk=acme.organisation.pk).update(keep_arguments_days=30)
    decide(acme.session(acme.alice), waiting(run.call("update")))
    with acme.scope():
        soon = Payload.objects.filter(expires_at__lt=timezone.now() + timedelta(hours=25))
        assert soon.update(expires_at=timezone.now()) == 2
        Run.objects.update(expires_at=timezone.now() - timedelta(days=8))
        sweep()
        assert list(Payload.objects.values_list("part", flat=True)) == ["for_auditors"]
        assert not Run.objects.exists()


def test_a_runs_calls_are_listed_in_order(run):
    run.call("search"), run.call("nothing"), run.call("update")
    listed = run.client.get(f"{run.path}/calls").json()["results"]
    assert [call["status"] for call in listed] == ["ok", "refused", "waiting_approval"]


@pytest.mark.parametrize("wait", ["soon", "-1", "nan"])
def test_a_bad_wait_is_refused(run, wait):
    call = run.call("search").json()
    assert "wait" in run.client.get(f"/api/calls/{call['id']}", params={"wait": wait}).json()["fields"]
