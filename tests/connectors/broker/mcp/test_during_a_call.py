"""Progress, cancellation and a server's own questions."""

import asyncio
import json
from itertools import product

import pytest
from mcp.types import ElicitResult

from connectors.registry.actions.tools import switch_tools
from tests.connectors.broker.mcp.conformance_server import STRING, asks, form
from tests.fakes.mcp import HANG, FakeMcp, text, tool
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, waiting
from tests.support.connectors import add_connector
from tests.support.door import ASKS, ERAS, LEGACY, MODERN, about, door_for, messages_in, with_sdk, words

NAME = {"action": "accept", "content": {"name": "Sample"}}


@pytest.fixture(params=["legacy", "modern"])
def asker(acme, request):
    handlers = dict.fromkeys(("read", "write"), asks({"who": form(name=STRING)}))
    with FakeMcp([tool("read"), tool("write", "write")], era=request.param, handlers=handlers) as fake:
        fake.connector = add_connector(acme, fake.url)
        yield fake


def outcomes(acme):
    wait_until(lambda: len(acme.events("connector_called")) == len(acme.events("connector_call_started")))
    return [event.outcome for event in acme.events("connector_called")]


def begun(fake):
    """A stateless server is called again with the answers, which is still the same call."""
    return [call for call in fake.calls if "requestState" not in call.request.params]


async def cancel_once(call, condition):
    calling = asyncio.create_task(call)
    await asyncio.to_thread(wait_until, condition)
    calling.cancel()
    await asyncio.wait([calling])


def test_progress_comes_under_the_clients_own_token_and_only_if_asked_for(door, fake):
    async def slow(call):
        await call.progress(1, total=2, message="Half")
        await call.progress("nonsense")
        return text("Done")

    fake.handlers["search"] = slow
    progress, result = messages_in(
        door.post("tools/call", {"name": "acme-crm__search", "_meta": {"progressToken": "t"}})
    )
    assert progress["params"] == {"progressToken": "t", "progress": 1, "total": 2, "message": "Half"}
    assert words(result["result"]) == "Done"
    assert len(messages_in(door.post("tools/call", {"name": "acme-crm__search"}))) == 1


@pytest.mark.parametrize(("name", "outcome"), [("search", "cancelled"), ("update", "outcome_unknown")])
def test_a_cancellation_reaches_the_server_and_the_record(acme, door, fake, name, outcome):
    decide(acme.session(acme.alice), waiting(open_run(acme.api(acme.alice)).call("update")), standing_hours=1)
    fake.handlers[name] = lambda call: HANG

    async def work(client):
        await cancel_once(client.call_tool(f"acme-crm__{name}"), lambda: len(fake.calls) == 2)
        return await asyncio.to_thread(outcomes, acme)

    assert with_sdk(door, work) == ["ok", outcome]
    wait_until(lambda: fake.seen("notifications/cancelled"))
    if name == "update":
        assert about(door.call("acme-crm__update"))["code"] == "outcome_unknown"
    assert len(fake.calls) == 2


def test_nobody_cancels_another_clients_call(acme, crm, fake):
    door, strangers = door_for(acme, acme.alice, LEGACY), [door_for(acme, it, LEGACY) for it in (acme.alice, acme.ben)]
    strangers[1].headers = door.headers

    async def slow(call):
        for stranger in strangers:
            await asyncio.to_thread(stranger.tell, method="notifications/cancelled", params={"requestId": "mine"})
        await asyncio.sleep(0.1)
        return text("Done")

    fake.handlers["search"] = slow
    assert words(door.post("tools/call", {"name": "acme-crm__search"}, id="mine").json()["result"]) == "Done"


def test_a_servers_question_reaches_the_person_between_any_two_eras(acme, asker):
    async def answer(context, question):
        if question.mode == "url":
            [approval] = alice.get("/api/approvals").json()["results"]
            approving.append(asyncio.ensure_future(asyncio.to_thread(decide, alice, {"approval": approval})))
            return ElicitResult(action="accept")
        asked.append(question.message)
        return ElicitResult(**NAME)

    alice, approving, asked = acme.session(acme.alice), [], []
    doors = [door_for(acme, acme.alice, era) for era in ERAS]
    for calls, (door, name) in enumerate(product(doors, ("acme-crm__read", "acme-crm__write")), start=1):
        result = with_sdk(door, lambda client, name=name: client.call_tool(name), elicitation_callback=answer)
        assert result.content[0].text == f"Done {json.dumps({'who': NAME})}"
        assert asked == ["Acme CRM asks: Please fill this in."] * calls
        assert (outcomes(acme), len(begun(asker))) == (["ok"] * calls, calls)


def test_only_the_first_answer_counts(acme, asker):
    door = door_for(acme, acme.alice, MODERN, ASKS)
    paused = door.call("acme-crm__read")
    [name] = paused["inputRequests"]
    for answer in (NAME, {"action": "decline"}):
        result = door.call("acme-crm__read", requestState=paused["requestState"], inputResponses={name: answer})
        assert "Sample" in words(result)
    assert len(begun(asker)) == 1


def test_an_answer_goes_through_the_gate(acme, asker):
    door = door_for(acme, acme.alice, MODERN, ASKS)
    paused = door.call("acme-crm__read")
    with acme.scope():
        switch_tools(asker.connector, {"read": False}, by=acme.principal(acme.ada))
    answers = dict.fromkeys(paused["inputRequests"], NAME)
    assert "switched off" in words(
        door.call("acme-crm__read", requestState=paused["requestState"], inputResponses=answers)
    )
    assert "Sample" not in repr([request.body for request in asker.requests])


def test_a_call_can_be_cancelled_after_its_question(acme, crm, fake):
    async def ask_and_hang(call):
        answered.append(await call.ask(**form(name=STRING)))
        return HANG

    async def answer(context, question):
        return ElicitResult(**NAME)

    fake.handlers["search"], answered = ask_and_hang, []
    door = door_for(acme, acme.alice)
    with_sdk(
        door, lambda it: cancel_once(it.call_tool("acme-crm__search"), lambda: answered), elicitation_callback=answer
    )
    assert outcomes(acme) == ["cancelled"]


def test_a_question_that_nobody_answers_is_dismissed(acme, asker, settings):
    settings.QUESTION_SECONDS = 0.05
    door = door_for(acme, acme.alice, LEGACY, ASKS)
    assert '"action": "cancel"' in words(door.call("acme-crm__read"))


def test_a_client_that_cannot_be_asked_gets_an_answer_at_once(acme, asker):
    for era in ERAS:
        said = words(door_for(acme, acme.alice, era).call("acme-crm__read"))
        assert ("cannot pass on" if asker.era == "modern" else '"who": null') in said


def test_what_is_not_a_fit_question_is_not_passed_on(acme, asker):
    door = door_for(acme, acme.alice, MODERN, {**ASKS, "sampling": {}})
    for request in (
        {"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 1}},
        {"method": "elicitation/create", "params": {"mode": "url", "message": "Go", "url": "javascript:void(0)"}},
        {"method": "roots/list"},
    ):
        asker.handlers["read"] = asks({"who": request})
        assert door.call("acme-crm__read")["resultType"] == "complete"
