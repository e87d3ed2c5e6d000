"""Large results and arguments get all that small ones do, though this process never looks inside them."""

import json
import signal

import pytest

from audit.types import EventType
from audit.writer import digest
from connectors.broker.arguments.checker import ArgumentChecker
from connectors.broker.calls import cuts
from connectors.upstream import payload
from people import offload
from people.packed import LARGE_BYTES
from tests.fakes.mcp import text
from tests.support.agents import decide, refusal, waiting
from tests.support.door import ERAS, about, door_for, words

ROWS = [{"id": 2**70 + number, "name": "Zoë", "boss": None} for number in range(2000)]
LONG = "né " * LARGE_BYTES


@pytest.fixture(autouse=True)
def _nothing_large_is_parsed_here(monkeypatch):
    decode = payload.decode
    monkeypatch.setattr(payload, "decode", lambda data: decode(data if len(data) <= LARGE_BYTES else b""))


def large(echo=""):
    return {
        "content": [{"type": "text", "text": LONG, "annotations": None}],
        "structuredContent": {"rows": ROWS, "echo": echo},
        "_meta": {"widget": LONG},
    }


def test_a_result_is_masked_and_whole_when_given_and_when_read_back(fake, run):
    fake.handlers["search"] = lambda call: large("company-key")
    first = run.call("search", key="once").json()
    assert first["result"]["structuredContent"] == {"rows": ROWS, "echo": "[hidden]"}
    assert first["result"]["content"][0] == large()["content"][0]
    assert "repeated a secret" in first["result"]["content"][1]["text"]
    assert first["result"]["_meta"]["widget"] == LONG
    assert run.read(first)["result"] == run.call("search", key="once").json()["result"] == first["result"]
    assert len(fake.calls) == 1


@pytest.mark.parametrize("era", ERAS)
def test_the_mcp_door_fits_a_large_result_and_takes_large_arguments(acme, fake, crm, era):
    fake.handlers["search"] = lambda call: large()
    result = door_for(acme, acme.alice, era).call("acme-crm__search", {"name": LONG})
    assert result["content"] == [{"type": "text", "text": LONG}]
    assert result["structuredContent"] == large()["structuredContent"]
    assert (result["_meta"]["widget"], about(result)["status"]) == (LONG, "ok")
    assert [call.arguments for call in fake.calls] == [{"name": LONG}]


def test_a_large_result_is_still_judged(acme, fake, crm, run):
    deep = json.loads('{"a":' * 700 + "1" + "}" * 700)
    answers = [{"content": LONG}, {**text(LONG), "structuredContent": deep}, text(" " * 2 * LARGE_BYTES)]
    fake.handlers["search"] = lambda call: answers.pop(0) if answers else {**text(LONG), "isError": True}
    misshapen, too_deep, blank, failed = (run.call("search").json() for _ in range(4))
    assert "not a list of blocks" in misshapen["message"]
    assert too_deep["code"] == "result_too_large"
    assert "Nothing was found" in words(blank["result"])
    assert (failed["status"], words(failed["result"])) == ("tool_error", LONG)


def test_a_side_process_that_dies_fails_one_call_which_is_recorded(acme, fake, run, monkeypatch):
    fake.handlers["search"] = lambda call: large()
    with monkeypatch.context() as patch:
        patch.setattr(cuts, "with_whole", lambda *_: offload.offload(signal.raise_signal, signal.SIGKILL))
        lost = run.call("search", key="first")
    assert (lost.status_code, "ended early" in lost.json()["message"]) == (502, True)
    assert [event.outcome for event in acme.events("connector_called")] == ["result_too_large"]
    assert run.call("search").json()["status"] == "ok"


def test_arguments_are_checked_mended_and_digested_as_small_ones_are(acme, fake, run, monkeypatch):
    with monkeypatch.context() as patch:
        patch.delattr(ArgumentChecker, "check")
        assert refusal(run.call("update", {"lead_id": "seven", "note": LONG})) == (422, "invalid_arguments")
        call = waiting(run.call("update", json.dumps({"note": LONG, "lead_id": "7"})))
    assert decide(acme.session(acme.alice), call).status_code == 200
    assert run.read(call, wait=30)["status"] == "ok"
    assert [call.arguments for call in fake.calls] == [{"lead_id": 7, "note": LONG}]
    [asked] = acme.events(EventType.APPROVAL_REQUESTED)
    assert asked.data["arguments_digest"] == digest(acme.organisation.pk, fake.calls[0].arguments)


def test_a_rule_sees_inside_a_large_argument(acme, fake, run):
    rule = {"name": "No", "when": "arguments.name.endsWith('secret')", "effect": "deny"}
    assert acme.api(acme.ada).post("/api/rules", json=rule).status_code == 201
    padding = "x" * (LARGE_BYTES + 1)
    assert refusal(run.call("search", {"name": f"{padding}secret"})) == (403, "policy_denied")
    assert run.call("search", {"name": padding}).json()["status"] == "ok"
