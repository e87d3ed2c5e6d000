"""A request that is held while a person acts, at both doors."""

import asyncio
import socket
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import pytest
from django.utils import timezone

from connectors.broker.runtime import wakeups
from people.models import Token
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.door import LEGACY, MODERN, about, door_for, with_sdk, words
from tests.support.waiters import Held, asleep, queries_of

UPDATE = {"name": "acme-crm__update", "arguments": {"lead_id": 1}}


def the_card(session):
    wait_until(lambda: session.get("/api/approvals").json()["results"])
    [approval] = session.get("/api/approvals").json()["results"]
    return {"approval": approval}


def test_a_write_is_held_until_it_is_approved_and_progress_gives_the_link(acme, door, fake):
    alice, door.query = acme.session(acme.alice), ""
    approved = set()

    async def approve(progress, total, message):
        if (card := message.split("/approvals/")[1].split("?")[0]) not in approved:
            approved.add(card)
            await asyncio.to_thread(decide, alice, {"approval": {"id": card}})

    async def work(client):
        return [await client.call_tool(**UPDATE, progress_callback=approve) for _ in range(2)]

    for result in with_sdk(door, work):
        assert (result.is_error, [block.text for block in result.content]) == (False, ['{"lead_id": 1}'])
    assert (len(approved), len(fake.calls)) == (2, 2)


def test_a_hold_that_runs_out_is_no_error_and_the_address_can_ask_for_longer(acme, door, fake, settings):
    alice, door.query, settings.MCP_WAIT_SECONDS = acme.session(acme.alice), "", 0.01
    first = door.call(**UPDATE)
    assert ("isError" in first, about(first)["approval"]["url"] in words(first)) == (False, True)
    door.query = "?wait=600"
    with ThreadPoolExecutor(1) as thread:
        held = thread.submit(door.call, **UPDATE)
        wait_until(lambda: about(first)["id"] in wakeups._waiters or held.done())
        decide(alice, about(first), "reject", reason="Wrong lead.")
        assert (held.result()["isError"], "Wrong lead." in words(held.result())) == (True, True)
    door.query = "?wait=soon"
    assert "`wait` is a number of seconds" in door.post("tools/call", UPDATE).json()["error"]["message"]
    assert not fake.calls


def test_a_missing_key_holds_a_client_that_can_be_told(acme, fake, era):
    add_connector(acme, fake.url, key_mode="each_person")
    door, alice = door_for(acme, acme.alice, era), acme.session(acme.alice)
    door.query = ""
    assert about(door.call("acme-crm__search"))["code"] == "personal_key_missing"

    async def add_key(progress, total, message):
        assert "/profile/connections" in message
        await asyncio.to_thread(alice.put, "/api/me/connector-keys/acme-crm", json={"key": "key-alice"})

    assert not with_sdk(door, lambda client: client.call_tool("acme-crm__search", progress_callback=add_key)).is_error
    assert [call.request.key for call in fake.calls] == ["key-alice"]


def test_a_hold_for_a_key_makes_no_queries_and_ends_with_its_token(acme, fake):
    add_connector(acme, fake.url, key_mode="each_person")
    door = door_for(acme, acme.alice, MODERN)
    door.query = "?wait=600"
    held = Held(door.http, "POST", **door.request("tools/call", {"name": "acme-crm__search"}))
    wait_until(lambda: asleep(acme.organisation.pk))
    with queries_of(acme) as queries:
        wait_until(lambda: not queries.over(rounds=3))
    with acme.scope():
        Token.objects.update(revoked_at=timezone.now())
    assert "revoked" in held.reply()[1]


@pytest.mark.parametrize("credential", ["api", "session"])
def test_placing_a_call_over_rest_can_wait_for_its_approval(acme, crm, fake, credential):
    alice, run = acme.session(acme.alice), open_run(getattr(acme, credential)(acme.alice))

    def place(wait, **headers):
        return run.client.post(f"{run.path}/calls?wait={wait}", json={"tool": "acme-crm__update"}, headers=headers)

    assert refusal(place("soon"))[0] == 400
    first = waiting(place(0.01, **{"Idempotency-Key": "a"}))
    with ThreadPoolExecutor(1) as thread:
        held = thread.submit(place, 60, **{"Idempotency-Key": "a"})
        wait_until(lambda: first["id"] in wakeups._waiters or held.done())
        decide(alice, first, "reject")
        assert refusal(held.result()) == (403, "approval_rejected")
        held = thread.submit(place, 60)
        decide(alice, the_card(alice))
        assert (held.result().status_code, held.result().json()["status"], len(fake.calls)) == (200, "ok", 1)


@pytest.mark.parametrize("way", [MODERN, LEGACY, "rest"])
def test_hanging_up_ends_the_hold_and_leaves_the_approval(acme, crm, fake, way):
    alice = acme.session(acme.alice)
    if way == "rest":
        run = open_run(acme.api(acme.alice))
        request = run.client.build_request("POST", f"{run.path}/calls?wait=60", json={"tool": "acme-crm__update"})
    else:
        door = door_for(acme, acme.alice, way)
        door.query = "?wait=600"
        request = door.http.build_request("POST", **door.request("tools/call", UPDATE))
    head = [b"POST %s HTTP/1.1" % request.url.raw_path, *(b"%s: %s" % it for it in request.headers.raw)]
    with socket.create_connection(("127.0.0.1", urlsplit(acme.url).port)) as connection:
        connection.sendall(b"\r\n".join([*head, b"", request.content]))
        card = the_card(alice)
        wait_until(lambda: card["approval"]["call"] in wakeups._waiters)
    wait_until(lambda: card["approval"]["call"] not in wakeups._waiters)
    assert (decide(alice, card).json()["status"], len(fake.calls)) == ("ok", 1)
