"""Approvals and missing keys."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone
from mcp.types import ElicitResult

from tests.fakes.server import wait_until
from tests.support.agents import decide
from tests.support.connectors import add_connector
from tests.support.door import ASKS, LEGACY, MODERN, about, door_for, with_sdk, words

UPDATE = {"name": "acme-crm__update", "arguments": {"lead_id": 1}}


def card(url):
    return {"approval": {"id": url.split("/approvals/")[1].split("?")[0]}}


def test_a_repeated_write_joins_the_first_until_its_outcome_is_collected(acme, door, fake):
    first = door.call(**UPDATE)
    assert "isError" not in first
    assert about(first)["approval"]["url"] in words(first)
    assert about(door.call("acme-crm__update", {"lead_id": 2}))["id"] != about(first)["id"]
    assert about(door_for(acme, acme.ben).call(**UPDATE))["id"] != about(first)["id"]
    alice = acme.session(acme.alice)
    decide(alice, about(first))
    collected = door_for(acme, acme.alice).call("conn.acme-crm.update", {"lead_id": "1"})
    assert (about(collected)["id"], collected["content"][0]["text"]) == (about(first)["id"], '{"lead_id": 1}')
    assert f"sent at {about(collected)['carried_out_at'][:19].replace('T', ' ')} UTC" in words(collected)
    again = about(door.call(**UPDATE))
    assert (again["status"], again["id"] == about(first)["id"]) == ("waiting_approval", False)
    assert len(fake.calls) == 1


def test_on_off_and_on_again_are_three_writes(acme, door, fake):
    alice, calls = acme.session(acme.alice), []
    for note in ("on", "off", "on"):
        calls.append(about(door.call("acme-crm__update", {"note": note})))
        assert calls[-1]["status"] == "waiting_approval"
        assert ("The same call was sent before" in alice.get(calls[-1]["approval"]["url"]).text) == (len(calls) == 3)
        decide(alice, calls[-1])
    assert [call.arguments["note"] for call in fake.calls] == ["on", "off", "on"]
    assert about(door.call("acme-crm__update", {"note": "on"}))["id"] == calls[-1]["id"]


def test_only_a_later_write_by_that_person_at_that_connector_makes_a_repeat_new(acme, crm, fake):
    add_connector(acme, fake.url, name="Other")
    door, alice = door_for(acme, acme.alice), acme.session(acme.alice)
    first = about(door.call(**UPDATE))
    decide(alice, about(door.call("acme-crm__update", {"lead_id": 2})))
    assert about(door.call(**UPDATE))["id"] == first["id"]
    decide(alice, first)
    door.call("acme-crm__search")
    decide(alice, about(door.call("other__update")))
    decide(acme.session(acme.ben), about(door_for(acme, acme.ben).call(**UPDATE)))
    assert (len(fake.calls), about(door.call(**UPDATE))["id"]) == (5, first["id"])


def test_an_overtaken_repeat_waits_despite_a_standing_approval(acme, crm, fake):
    door, alice = door_for(acme, acme.alice), acme.session(acme.alice)
    decide(alice, about(door.call(**UPDATE)))
    terms = {"tools": ["update"], "covers": "me", "calls_per_day": 9, "after_reading": ["acme-crm"]}
    terms.update(agent="sales-assistant", connector="acme-crm", expires_at=str(timezone.now() + timedelta(days=1)))
    alice.post("/api/standing-approvals", json=terms).raise_for_status()
    assert about(door.call("acme-crm__update", {"lead_id": 2}))["status"] == "ok"
    assert (about(door.call(**UPDATE))["status"], len(fake.calls)) == ("waiting_approval", 2)


def test_a_rejection_is_collected_once_too(acme, door, fake):
    decide(acme.session(acme.alice), about(door.call(**UPDATE)), "reject", reason="Wrong lead.")
    assert "Wrong lead." in words(door.call(**UPDATE))
    assert about(door.call(**UPDATE))["status"] == "waiting_approval"
    assert not fake.calls


@pytest.mark.parametrize("action", ["accept", "decline"])
def test_a_client_that_can_open_a_link_is_given_the_approval(acme, door, fake, action):
    alice = acme.session(acme.alice)

    async def open_link(context, question):
        assert "Acme CRM · update" in question.message
        if action == "accept":
            await asyncio.to_thread(decide, alice, card(question.url))
        return ElicitResult(action=action)

    result = with_sdk(door, lambda client: client.call_tool(**UPDATE), elicitation_callback=open_link)
    assert (result.is_error, len(fake.calls)) == (False, int(action == "accept"))
    assert ("/approvals/" in result.content[0].text) == (action == "decline")


def test_a_client_that_waits_in_vain_ends_with_the_link(acme, door, settings):
    async def accept(context, question):
        return ElicitResult(action="accept")

    settings.MCP_WAIT_SECONDS = 0.01
    result = with_sdk(door, lambda client: client.call_tool(**UPDATE), elicitation_callback=accept)
    assert "/approvals/" in result.content[0].text
    assert len(acme.events("approval_requested")) == 1


def test_the_newest_client_is_never_sent_away_without_a_question(acme, crm, settings):
    door, settings.MCP_WAIT_SECONDS = door_for(acme, acme.alice, MODERN, ASKS), 0.01
    state = door.call(**UPDATE)["requestState"]
    result = door.call(**UPDATE, requestState=state, inputResponses={"approval": {"action": "accept"}})
    assert (result["resultType"], "isError" in result, "/approvals/" in words(result)) == ("complete", False, True)


def test_a_state_is_bound_to_its_call_and_never_sends_it_again(acme, crm, fake, settings):
    door = door_for(acme, acme.alice, MODERN, ASKS)
    paused = door.call(**UPDATE)
    state = {"requestState": paused["requestState"], "inputResponses": {"approval": {"action": "accept"}}}
    decide(acme.session(acme.alice), card(paused["inputRequests"]["approval"]["params"]["url"]))
    assert [about(door.call(**UPDATE, **state))["status"] for _ in range(2)] == ["ok", "ok"]

    def refused(door, **changes):
        return door.post("tools/call", {**UPDATE, **state, **changes}).json()["error"]["code"] == -32602

    assert refused(door, arguments={"lead_id": 2})
    assert refused(door, name="acme-crm__erase")
    assert refused(door, requestState="x" + state["requestState"])
    assert refused(door_for(acme, acme.ben, MODERN, ASKS))
    settings.CALL_TOTAL_SECONDS = 0
    assert refused(door)
    assert len(fake.calls) == 1


def test_an_outcome_given_to_a_client_that_has_cancelled_is_not_collected(acme, crm, fake):
    door, alice = door_for(acme, acme.alice, LEGACY), acme.session(acme.alice)
    first = about(door.call(**UPDATE))
    decide(alice, first)
    door.tell(method="notifications/cancelled", params={"requestId": "late"})
    door.post("tools/call", UPDATE, id="late")
    assert about(door.call(**UPDATE))["id"] == first["id"]
    assert len(fake.calls) == 1


def test_hanging_up_leaves_the_approval_open(acme, crm, fake):
    door = door_for(acme, acme.alice, LEGACY, ASKS)
    with door.http.stream("POST", **door.request("tools/call", UPDATE)) as reply:
        asked = next(line for line in reply.iter_lines() if "elicitation/create" in line)
    assert decide(acme.session(acme.alice), card(asked)).is_success
    assert [about(door.call(**UPDATE))["status"], len(fake.calls)] == ["ok", 1]


def test_a_missing_key_is_asked_for_by_link(acme, fake, era):
    add_connector(acme, fake.url, key_mode="each_person")
    door, links = door_for(acme, acme.alice, era), []
    assert "/profile/connections" in words(door.call("acme-crm__search"))

    async def accept(context, question):
        links.append(question.url)
        return ElicitResult(action="accept")

    with ThreadPoolExecutor(1) as thread:
        calling = thread.submit(
            with_sdk, door, lambda it: it.call_tool("acme-crm__search"), elicitation_callback=accept
        )
        wait_until(lambda: links or calling.done())
        acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"}).raise_for_status()
        assert not calling.result().is_error
    assert links == [f"{acme.url}/profile/connections?org={acme.organisation.slug}#key-acme-crm"]
    assert [call.request.key for call in fake.calls] == ["key-alice"]
