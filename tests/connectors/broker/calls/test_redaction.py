"""Markers that a server sends by every route reach no agent, stored result, event or log."""

import json
import logging

import pytest
from mcp.types import ElicitResult

from connectors.broker.calls import payloads
from connectors.broker.models import Failure, Payload
from connectors.registry.redaction.redactor import KINDS
from people.packed import unpack
from tests.connectors.broker.mcp.resources.servers import COMPLETE, GET, READ, give, stock
from tests.fakes.mcp import FakeMcp, RpcError, Status, text, tool
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.door import ERAS, about, door_for, messages_in, with_sdk
from vault.sealing import load_keyring

CRM = "/api/connectors/acme-crm"
MAIL, CARD = "marker@x.example", 4111111111111111
SETTING = {"kinds": list(KINDS), "fields": ["salary"], "patterns": [r"marker-\d+"]}
ROW = {"to": MAIL, "card": CARD, "staff": [{"Salary": 98765}], "id": "marker-7", "team": "Sales"}
HIDDEN = {
    "to": "[redacted email]",
    "card": "[redacted card]",
    "staff": [{"Salary": "[redacted]"}],
    "id": "[redacted]",
    "team": "Sales",
}
COUNTS = {"emails": 1, "cards": 1, "fields": 1, "patterns": 1}


def row(call):
    return text(json.dumps(ROW), structuredContent=ROW)


def is_clean(*things):
    return not any(marker in repr(things) for marker in ("marker", str(CARD), "98765,", "98765}"))


def turn_on(acme, setting=SETTING):
    acme.api(acme.ada).patch(CRM, json={"redact": setting}).raise_for_status()


def ended(acme):
    wait_until(lambda: len(acme.events("connector_called")) == len(acme.events("connector_call_started")))
    return acme.events("connector_called")


def stored(acme):
    with acme.scope():
        keyring, calls = load_keyring(), list(Payload.objects.values_list("call_id", flat=True))
        sentences = [keyring.open(bytes(it.sealed), "failure", it.call_id) for it in Failure.objects.all()]
        return [*payloads.fetch(keyring, calls, Payload.Part.RESULT).values(), *sentences]


def test_results_and_errors_are_redacted_counted_and_stored_so(acme, run, fake, caplog):
    def fail(call):
        raise RpcError(-32000, f"{'x' * 389} {MAIL} is not known")  # The cut would leave half of it.

    caplog.set_level(logging.INFO)
    turn_on(acme)
    fake.handlers["update"] = fake.handlers["search"] = row
    body = run.call("search").json()
    assert (json.loads(body["result"]["content"][0]["text"]), body["result"]["structuredContent"]) == (HIDDEN, HIDDEN)
    assert body["redacted"] == ended(acme)[0].data["redacted"] == COUNTS
    held = waiting(run.call("update"))
    decide(acme.session(acme.alice), held)
    later = run.read(held, 30)
    assert (later["result"]["structuredContent"], later["redacted"]) == (HIDDEN, COUNTS)

    for handler in (fail, lambda call: Status(500, {"error": f"No {MAIL}"}), lambda call: text(MAIL, isError=True)):
        fake.handlers["search"] = handler
        reply = run.call("search")
        assert (is_clean(reply.text), reply.json()["redacted"]) == (True, {"emails": 1})
    events = [event.data for event in ended(acme)]
    assert len(stored(acme)) == 4
    assert is_clean(stored(acme), events, caplog.text)


def test_a_large_result_is_redacted_before_it_is_cut(acme, run, fake):
    fake.handlers["search"] = lambda call: text(json.dumps([ROW] * 1000))
    turn_on(acme)
    body = run.call("search").json()
    assert (json.loads(body["result"]["content"][0]["text"]), body["redacted"]["cards"]) == ([HIDDEN] * 1000, 1000)
    acme.api(acme.ada).patch(CRM, json={"text_cap": 16}).raise_for_status()
    cut = run.call("search").json()
    acme.api(acme.ada).patch(CRM, json={"text_cap": 10**6}).raise_for_status()
    assert run.client.get(f"/api/calls/{cut['id']}/result", params={"select": "[999]"}).json()["result"] == text(
        json.dumps(HIDDEN, separators=(",", ":"))
    )
    assert is_clean(cut)


def test_large_errors_logs_and_stored_results_are_redacted_too(acme, run, fake):
    def fail(call):
        raise RpcError(-32000, said)

    async def large(call):
        await call.request.emit({"method": "notifications/message", "params": {"level": "error", "data": [ROW] * 500}})
        return text(json.dumps([ROW] * 500), structuredContent={"rows": [ROW] * 500}, _meta={"rows": [ROW] * 500})

    said = f"{'x' * 389} {MAIL} is not known {'y ' * 20_000}"
    turn_on(acme)
    for handler in (fail, lambda call: Status(500, {"error": said}), lambda call: text(said, isError=True)):
        fake.handlers["search"] = handler
        assert is_clean(run.call("search").text)
    fake.handlers["update"] = fake.handlers["search"] = large
    held = waiting(run.call("update"))
    decide(acme.session(acme.alice), held)
    assert run.read(held, 30)["result"]["structuredContent"] == {"rows": [HIDDEN] * 500}
    asked = {"name": "acme-crm__search", "_meta": {"io.modelcontextprotocol/logLevel": "info"}}
    door = door_for(acme, acme.alice)
    door.post("logging/setLevel", {"level": "info"})
    heard = messages_in(door.post("tools/call", asked))
    assert heard[-1]["result"]["_meta"]["rows"] == [HIDDEN] * 500
    assert is_clean(heard, [event.data for event in ended(acme)], list(map(unpack_result, stored(acme))))


def unpack_result(kept):
    return unpack(kept["result"]) if isinstance(kept, dict) else kept


@pytest.mark.parametrize("query", ["state=abc123", f"login_hint={MAIL}", "token=marker0123456789"])
def test_a_link_to_open_comes_whole_or_the_call_says_why_not(acme, crm, fake, query):
    async def sign_in(call):
        await call.ask("elicitation/create", {"mode": "url", "message": "Sign in", "url": link, "elicitationId": "a"})
        return text("Signed in")

    async def hear(context, question):
        heard.append(question.url)
        return ElicitResult(action="accept")

    heard, link = [], f"https://crm.example/sign-in?{query}"
    fake.handlers["search"] = sign_in
    turn_on(acme)
    door = door_for(acme, acme.alice)
    result = with_sdk(door, lambda client: client.call_tool("acme-crm__search"), elicitation_callback=hear)
    if is_clean(link):
        assert (heard, result.content[0].text) == ([link], "Signed in")
    else:
        assert (heard, result.is_error, is_clean(result)) == ([], True, True)
        assert "The link holds a value that this connector redacts" in result.content[0].text


def test_what_was_stored_earlier_is_redacted_as_it_is_read(acme, run, fake):
    fake.handlers["update"] = row
    held = waiting(run.call("update"))
    decide(acme.session(acme.alice), held)
    before = run.read(held, 30)
    assert (before["result"]["structuredContent"], "redacted" in before) == (ROW, False)
    turn_on(acme)
    after = run.read(held, 30)
    assert (after["result"]["structuredContent"], after["redacted"]) == (HIDDEN, COUNTS)


def test_a_result_that_cannot_be_redacted_is_withheld(acme, run, fake, caplog):
    nested = MAIL + "\n"
    for _ in range(14):
        nested = json.dumps(nested).replace("\\\\", "\\u005c").replace('\\"', "\\u0022")
    fake.handlers["update"] = fake.handlers["search"] = lambda call: text(nested)
    turn_on(acme)
    held = waiting(run.call("update"))
    decide(acme.session(acme.alice), held)
    for body in (run.call("search").json(), run.read(held, 30)):
        assert (body["status"], body["code"], body["result"]) == ("ok", "redaction_failed", None)
        assert "was carried out, but its result is withheld" in body["message"]
    assert refusal(run.call("search")) == (502, "redaction_failed")
    result = door_for(acme, acme.alice).call("acme-crm__search")
    assert (result["isError"], about(result)["code"]) == (True, "redaction_failed")
    assert {event.outcome for event in ended(acme)} == {"redaction_failed"}
    assert is_clean(result, stored(acme), caplog.text)


@pytest.mark.parametrize("era", ERAS)
def test_the_official_client_takes_it_and_hears_no_marker_on_the_way(acme, era):
    async def chatty(call):
        await call.progress(1, message=f"Reading {MAIL}")
        await call.request.emit({"method": "notifications/message", "params": {"level": "error", "data": ROW}})
        form = {"type": "object", "properties": {"salary": {"type": "integer", "default": 98765}}}
        await call.ask("elicitation/create", {"message": f"Is it {MAIL}?", "requestedSchema": form})
        return {**row(call), "_meta": {"for": MAIL}}

    async def hear(*said):
        heard.append(said[-1])
        return ElicitResult(action="decline")

    async def work(client):
        await client.list_tools()
        return await client.call_tool("acme-crm__read", progress_callback=hear)

    heard, strict = [], {"type": "object", "properties": {"card": {"type": "integer"}}, "required": ["card"]}
    with FakeMcp([tool("read", outputSchema=strict)], handlers={"read": chatty}) as fake:
        give(acme, add_connector(acme, stock(fake, MAIL).url, redact=SETTING))
        door = door_for(acme, acme.alice, era)
        result = with_sdk(door, work, elicitation_callback=hear)
        assert (result.is_error, result.structured_content) == (False, HIDDEN)
        assert ("Reading [redacted email]" in heard, "Is it [redacted email]?" in repr(heard)) == (True, True)
        assert open_run(acme.api(acme.alice)).tools()[0]["output_schema"] is None

        async def logs(call):
            await call.request.emit({"method": "notifications/message", "params": {"level": "error", "data": ROW}})
            return row(call)

        fake.handlers["read"] = logs
        door.post("logging/setLevel", {"level": "info"})
        asked = {"name": "acme-crm__read", "_meta": {"io.modelcontextprotocol/logLevel": "info"}}
        logged, answer = messages_in(door.post("tools/call", asked))
        assert (logged["params"]["data"], about(answer["result"])["redacted"]["cards"]) == (HIDDEN, 2)

        fake.methods["resources/list"] = lambda call: {"resources": [{"uri": "a:b", "name": MAIL}]}
        materials = [door.result(*request) for request in (READ, GET, COMPLETE, ("resources/list",))]
        assert all("[redacted email]" in repr(it) for it in materials)
    assert is_clean(result, heard, materials, stored(acme))
