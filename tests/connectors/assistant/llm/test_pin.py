"""A marker in a sensitive result never reaches the hosted model."""

from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from connectors.broker.models import Conversation
from tests.fakes.mcp import FakeMcp, text, tool
from tests.fakes.models import FakeOpenAi, Status
from tests.support.agents import Run, decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.door import about, door_for, words
from tests.support.models import answer, chat, connect_model, failure

MARKER = "salary-90210"
CRM, AGENT = "/api/connectors/acme-crm", "/api/agents/sales-assistant"
LOCAL_REQUIRED = (403, "local_model_required")


@pytest.fixture
def world(acme):
    """`pay` and `adjust` are sensitive. The sales assistant is routed to the hosted model."""
    handlers = dict.fromkeys(("pay", "adjust"), lambda call: text(MARKER))
    handlers["note"] = lambda call: text(str(call.arguments))
    tools = [tool("pay"), tool("adjust", "write"), tool("search"), tool("note", "write")]
    with FakeMcp(tools, handlers=handlers) as crm, FakeOpenAi("hosted") as hosted, FakeOpenAi("local") as local:
        connector, ada = add_connector(acme, crm.url, key=None, label="confidential"), acme.api(acme.ada)
        connect_model(acme, hosted, agents=[acme.agent])
        target = connect_model(acme, local, "Local", local=True, pin_target=True)

        def change(path, **fields):
            return ada.patch(path, json=fields).raise_for_status().json()

        def add_agent(name, **fields):
            ada.post("/api/agents", json={"name": name, **fields}).raise_for_status()
            slugs = [agent["slug"] for agent in ada.get("/api/agents").json()["results"]]
            change(f"/api/toolsets/{connector.toolset.pk}", agents=slugs)

        for name in ("pay", "adjust"):
            assert change(f"{CRM}/tools/{name}", sensitive=True)["sensitive"]
        yield SimpleNamespace(
            crm=crm,
            local=local,
            target=f"/api/models/{target.pk}",
            toolset=f"/api/toolsets/{connector.toolset.pk}",
            change=change,
            add_agent=add_agent,
            alice=acme.api(acme.alice),
        )
        assert not hosted.saw(MARKER)


def handed_on(run, agent):
    return Run(run.client, run.hand_off(agent).raise_for_status().json())


def test_the_pin_holds_in_every_later_turn_and_hand_off(acme, world):
    world.add_agent("Helper", model="Hosted", routed=True)
    world.change(AGENT, hands_on_to=["helper"])
    run = open_run(world.alice, conversation="thread")
    earlier_helper = handed_on(run, "helper")
    assert (run.call("search").json()["pinned"], answer(chat(run))) == (False, "hosted")

    call = run.call("pay").json()
    assert (call["pinned"], words(call["result"])) == (True, MARKER)
    world.change(f"{CRM}/tools/pay", sensitive=False)
    later = open_run(acme.api(acme.alice), conversation="thread")
    for each in (run, later, earlier_helper, handed_on(later, "helper")):
        reply = chat(each, call, model="hosted-1")
        assert (answer(reply), reply.headers["patchbay-pinned"]) == ("local", "true")
    assert "local" in chat(run, call, stream=True).text
    assert {body["model"] for body in world.local.bodies} == {"local-1"}
    held = waiting(later.call("search"))
    assert held["pinned"] is later.call("nothing").json()["pinned"] is True
    decide(acme.session(acme.alice), held).raise_for_status()
    assert answer(chat(open_run(world.alice, conversation="another"))) == "hosted"

    [pinned] = acme.events("conversation_pinned")
    assert (pinned.tool, pinned.run, pinned.data["call"]) == ("pay", run.id, call["id"])
    for type in ("connector_call_started", "connector_called"):
        assert [event.data.get("pinned") for event in acme.events(type)] == [None, True, True]


def test_there_is_no_fallback_whatever_becomes_of_the_local_model(acme, world):
    run = open_run(world.alice)
    call = run.call("pay").json()
    world.local.script.append(Status(503))
    assert failure(chat(run, call)) == (502, "model_error")
    assert answer(chat(run, call)) == "local"
    world.local.stop()
    assert failure(chat(run, call)) == (502, "model_unreachable")

    world.change(world.target, clearance="internal")
    assert failure(chat(run, call)) == refusal(open_run(world.alice).call("pay")) == (403, "model_not_cleared")
    assert list(acme.api(acme.ada).patch(world.target, json={"local": False}).json()["fields"]) == ["pin_target"]
    world.change(world.target, local=False, pin_target=False, clearance="restricted")
    fresh = open_run(world.alice)
    assert failure(chat(run, call)) == refusal(fresh.call("pay")) == LOCAL_REQUIRED
    assert (fresh.offered(), answer(chat(fresh))) == ({"search", "note"}, "hosted")
    assert len(world.crm.calls) == 1


def test_the_pin_is_committed_before_the_call_is_sent(acme, world):
    """So a request that races the call, even one made by the connected system, cannot hold the result too early."""
    run = open_run(world.alice)
    with ThreadPoolExecutor(1) as pool:
        world.crm.handlers["pay"] = lambda call: text(answer(pool.submit(chat, run, MARKER).result()))
        assert words(run.call("pay").json()["result"]) == "local"


def test_a_write_pins_when_it_is_approved_by_the_flag_of_that_moment(acme, world):
    run = open_run(world.alice)
    call = waiting(run.call("note", {"text": "x"}))
    assert (call["pinned"], answer(chat(run))) == (False, "hosted")
    world.change(CRM, sensitive=True)
    decide(acme.session(acme.alice), call).raise_for_status()
    assert (answer(chat(run)), run.read(call)["pinned"]) == ("local", True)


def test_an_agent_whose_model_may_be_hosted_gets_nothing_sensitive(acme, world):
    world.add_agent("Outsider", model="Hosted", hands_on_to=["sales-assistant"])
    world.add_agent("Insider", model="Local")
    world.change(AGENT, hands_on_to=["outsider", "insider"])
    outsider = open_run(world.alice, "outsider")
    assert outsider.offered() == {"search", "note"}
    assert refusal(outsider.call("pay")) == LOCAL_REQUIRED
    delegate = handed_on(outsider, "sales-assistant")
    assert refusal(delegate.call("pay")) == refusal(handed_on(delegate, "insider").call("pay")) == LOCAL_REQUIRED
    assert world.crm.calls == []

    run = open_run(world.alice, conversation="thread")
    earlier = handed_on(run, "outsider")
    assert handed_on(run, "insider").call("pay").json()["pinned"]
    joining = world.alice.post("/api/runs", json={"agent": "outsider", "conversation": "thread"})
    assert refusal(run.hand_off("outsider")) == refusal(joining) == refusal(earlier.call("search")) == LOCAL_REQUIRED


def test_a_stored_result_pins_whichever_conversation_reads_it(acme, world):
    first, second, third = (open_run(world.alice) for _ in range(3))
    call = first.call("pay", key="once").json()
    assert third.with_own_token(acme).client.get(f"/api/calls/{call['id']}").status_code == 404
    world.change(f"{CRM}/tools/pay", sensitive=False)
    replay = second.call("pay", key="once").json()
    assert (replay["id"], replay["pinned"], answer(chat(second, replay))) == (call["id"], True, "local")

    # Marked only afterwards, and read with the opener's token, which could be either run's.
    fourth = open_run(world.alice)
    before = third.call("pay", key="twice").json()
    assert fourth.call("pay", key="twice").json()["pinned"] is False
    world.change(f"{CRM}/tools/pay", sensitive=True)
    assert third.read(before)["pinned"]
    assert answer(chat(third, before)) == answer(chat(fourth, before)) == "local"

    world.change(AGENT, routed=False)
    assert refusal(open_run(world.alice).call("pay", key="once")) == LOCAL_REQUIRED
    for shown in (first.read(call), world.alice.get(f"{first.path}/calls").json()["results"][0]):
        assert (shown["status"], shown["result"], shown["code"]) == ("ok", None, "local_model_required")
    assert len(world.crm.calls) == 2


@pytest.mark.parametrize("marked", [CRM, f"{CRM}/tools/pay"])
def test_a_later_mark_covers_a_stored_result_whenever_the_agent_has_its_tool(acme, world, marked):
    world.change(f"{CRM}/tools/pay", sensitive=False)
    first, second = open_run(world.alice), open_run(world.alice)
    call = first.call("pay", key="once").json()
    assert call["pinned"] is False
    world.change(marked, sensitive=True)
    world.change(world.toolset, agents=[])
    assert (first.read(call)["result"], refusal(second.call("pay", key="once"))) == (None, (403, "tool_not_given"))

    world.change(world.toolset, agents=["sales-assistant"], understood=True)
    assert first.read(call)["pinned"]
    assert second.call("pay", key="once").json()["pinned"]
    assert answer(chat(first, call)) == answer(chat(second, call)) == "local"


def test_the_door_serves_sensitive_tools_only_to_a_client_marked_as_local(acme, world):
    local, hosted, alice = door_for(acme, acme.alice), door_for(acme, acme.alice), acme.session(acme.alice)
    token = f"/api/tokens/{local.http.token.pk}"
    assert about(local.call("acme-crm__pay"))["code"] == "local_model_required"
    assert refusal(alice.patch(token, json={"local": True})) == (403, "admin_required")
    assert alice.post(f"{token.removeprefix('/api')}/local").status_code == 403
    acme.session(acme.ada).post(f"{token.removeprefix('/api')}/local")
    assert local.tools().keys() - hosted.tools().keys() == {"acme-crm__pay", "acme-crm__adjust"}
    result = local.call("acme-crm__pay")
    assert (words(result), about(result)["pinned"]) == (MARKER, True)

    # The same write from another client would join this one and collect its result.
    for name in ("acme-crm__adjust", "acme-crm__note"):
        decide(alice, about(local.call(name, {"to": 1}))).raise_for_status()
        assert about(hosted.call(name, {"to": 1}))["code"] == "local_model_required"
        assert about(local.call(name, {"to": 1}))["status"] == "ok"
    decide(alice, about(hosted.call("acme-crm__note", {"to": 2}))).raise_for_status()
    assert words(hosted.call("acme-crm__note", {"to": 2})).startswith("{'to': 2}\n")

    world.change(token, local=False)
    assert about(local.call("acme-crm__pay"))["code"] == "local_model_required"
    assert about(door_for(acme, acme.alice).call("acme-crm__search"))["pinned"]
    with acme.scope():
        assert list(Conversation.objects.values_list("pinned", flat=True)) == [True]


def test_only_an_admin_marks_or_routes(acme, world):
    max = acme.api(acme.max)
    assert refusal(max.patch(AGENT, json={"routed": False})) == (403, "admin_required")
    assert max.patch(AGENT, json={"routed": True, "instructions": "Be brief."}).json()["routed"]
    own = max.post("/api/connectors", json={"name": "Own", "address": world.crm.url + "?own", "key_format": "none"})
    assert max.post("/api/connectors/own/test").json()["ok"], own.text
    for path in ("/api/connectors/own", "/api/connectors/own/tools/pay"):
        assert max.patch(path, json={"sensitive": True}).status_code == 403
