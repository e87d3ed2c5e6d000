"""Reads that could carry company data away, through both doors."""

import asyncio
import re
from concurrent.futures import ThreadPoolExecutor
from threading import Event

import pytest

from tests.connectors.broker.mcp.resources.servers import COMPLETE, READ, error, give, stock
from tests.fakes.mcp import FakeMcp, RpcError, text, tool
from tests.support import standing
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.ask import words_in
from tests.support.connectors import add_connector
from tests.support.door import ASKS, Door, about, door_for, path_of, words

NEW_CHAT = "/profile/clients/new-chat"
SEARCH, WEB_SEARCH = "acme-crm__search", "web__web_search"


@pytest.fixture
def crm(acme, fake):
    return add_connector(acme, fake.url, label="confidential")


@pytest.fixture
def web(acme, crm):
    fetch = tool("fetch", inputSchema={"type": "object", "properties": {"url": {"type": "string"}}})
    with FakeMcp([tool("web_search"), fetch, tool("weather")]) as server:
        server.connector = add_connector(acme, server.url, name="Web", key=None)
        yield server


def search_the_web(run, **options):
    return run.call("web_search", {"q": "Initech"}, connector="web", **options)


def start_afresh(session, page=None):
    page = page or session.get(NEW_CHAT).text
    address, version = re.search(rf'action="({NEW_CHAT}/\w+)"', page)[1], re.search(r'"version" value="(\w+)"', page)[1]
    return session.post(address, data={"version": version})


def test_a_web_search_waits_once_company_data_was_read_and_says_why(acme, web, run):
    assert search_the_web(run).json()["conversation"] == {"read": ["web"], "label": "internal"}
    assert run.call("search").json()["conversation"] == {"read": ["acme-crm", "web"], "label": "confidential"}
    assert run.call("weather", connector="web").status_code == 200

    held, alice = waiting(search_the_web(run)), acme.session(acme.alice)

    why = "This conversation has read Acme CRM (Confidential), and web_search at Web reaches outside the company."
    assert why in held["message"]
    card = words_in(alice.get(f"/approvals/{held['approval']['id']}").text)
    assert why in card
    assert "Acme CRM (Confidential) and Web (Internal)" in card
    assert len(web.seen("tools/call")) == 2
    decide(alice, held).raise_for_status()
    assert (run.read(held, wait=30)["status"], len(web.seen("tools/call"))) == ("ok", 3)
    assert acme.events("approval_requested")[0].data["leak"] == "reaches_outside"
    waiting(search_the_web(run))
    assert search_the_web(open_run(run.client)).status_code == 200


def test_why_judges_by_what_a_conversation_has_read(acme, web, run):
    asked = {"agent": "sales-assistant", "person": acme.alice.email, "tool": WEB_SEARCH}
    run.call("search").raise_for_status()
    door_for(acme, acme.alice).call(SEARCH)
    answers = [
        run.client.get("/api/why", params={**asked, "conversation": it}).json() for it in ("", run.id, "clients")
    ]
    assert [it["verdict"] for it in answers] == ["allowed", "waiting_approval", "waiting_approval"]
    assert [bool(it["leak"]) for it in answers] == [False, True, True]
    bens = {**asked, "person": acme.ben.email, "conversation": run.id}
    assert acme.api(acme.ben).get("/api/why", params=bens).status_code == 400


def test_one_marked_tool_cannot_carry_off_what_another_of_its_connector_read(acme, web, run):
    toolset = f"/api/toolsets/{web.connector.toolset.pk}"
    acme.api(acme.ada).patch(toolset, json={"label": "confidential", "understood": True}).raise_for_status()
    assert [search_the_web(run).status_code for _ in range(2)] == [200, 200]
    waiting(run.call("fetch", {"url": "https://elsewhere.example/"}, connector="web"))


def test_errors_repeats_and_approved_calls_count_as_read(acme, fake, web, run):
    def fail(call):
        raise RpcError(-32000, "Initech owes 49,500")

    fake.handlers["search"] = fail
    assert run.call("search", key="once").status_code == 502
    waiting(search_the_web(run))

    repeater = open_run(run.client)
    repeater.call("search", key="once")
    waiting(search_the_web(repeater))

    writer = open_run(run.client)
    write = waiting(writer.call("update"))
    assert search_the_web(writer).status_code == 200
    decide(acme.session(acme.alice), write).raise_for_status()
    waiting(search_the_web(writer))


def test_a_read_that_is_still_under_way_counts(acme, fake, web, run):
    arrived, release = Event(), Event()

    async def slow(call):
        arrived.set()
        await asyncio.to_thread(release.wait, 60)
        return text("late")

    fake.handlers["search"] = slow
    with ThreadPoolExecutor() as pool:
        reading = pool.submit(run.call, "search")
        try:
            assert arrived.wait(60)
            waiting(search_the_web(run))
        finally:
            release.set()
        assert reading.result().status_code == 200


def test_an_answer_to_a_servers_question_cannot_carry_what_was_read_meanwhile(acme, web):
    async def asks(call):
        form = {"message": "Which?", "requestedSchema": {"type": "object", "properties": {"name": {"type": "string"}}}}
        return text(str(await call.ask("elicitation/create", form)))

    web.handlers["web_search"] = asks
    door = door_for(acme, acme.alice, capabilities=ASKS)
    pause = door.call(WEB_SEARCH)
    door.call(SEARCH)
    answers = {name: {"action": "accept", "content": {"name": "Initech"}} for name in pause["inputRequests"]}
    result = door.call(WEB_SEARCH, inputResponses=answers, requestState=pause["requestState"])
    assert "stopped at its question. This conversation has read Acme CRM" in words(result)


def test_rules_see_what_was_read(acme, web, run):
    when = '"acme-crm" in conversation.read && conversation.label == "confidential" && connector == "web"'
    rule = acme.api(acme.ada).post("/api/rules", json={"name": "Apart", "when": when, "effect": "deny"})
    assert rule.json()["cautions"] == []
    assert run.call("weather", connector="web").status_code == 200
    run.call("search").raise_for_status()
    assert refusal(run.call("weather", connector="web")) == (403, "policy_denied")
    assert open_run(run.client).call("weather", connector="web").status_code == 200


def test_a_client_waits_until_its_person_starts_a_new_chat(acme, web):
    door, alice = door_for(acme, acme.alice), acme.session(acme.alice)
    door.call(SEARCH)
    held = about(door.call(WEB_SEARCH))
    decide(alice, held).raise_for_status()
    assert about(door.call(WEB_SEARCH))["id"] == held["id"]
    again = about(door.call(WEB_SEARCH))
    assert (again["status"], again["id"] != held["id"]) == ("waiting_approval", True)

    page, other = alice.get(NEW_CHAT).text, door_for(acme, acme.alice)
    assert door.http.token.name in page
    assert start_afresh(acme.session(acme.ada), page).status_code == 404
    assert start_afresh(acme.api(acme.alice), page).status_code in (302, 401, 403)
    other.call("web__weather")
    start_afresh(alice, page)
    assert "has read more since" in alice.get(NEW_CHAT).text
    assert not acme.events("conversation_changed")

    start_afresh(alice)
    assert about(other.call(WEB_SEARCH))["conversation"] == {"read": ["web"], "label": "internal"}
    [event] = acme.events("conversation_changed")
    assert (event.data["read"], len(event.data["clients"])) == (["acme-crm", "web"], 2)
    assert "Acme CRM (Confidential)" in alice.get(f"/approvals/{again['approval']['id']}").text


def test_a_standing_approval_covers_an_outside_read_and_each_is_sent_anew(acme, web):
    door = door_for(acme, acme.alice)
    standing.give(acme.session(acme.alice), connector="web", tools=["web_search"], after_reading=["acme-crm", "web"])
    door.call(SEARCH)
    assert [about(door.call(WEB_SEARCH))["status"] for _ in range(2)] == ["ok", "ok"]
    assert len(web.seen("tools/call")) == 2


def test_a_manager_starts_afresh_for_clients_with_the_agents_own_token(acme, web):
    door = Door(acme.token_client("agent", agent=acme.agent), path_of(acme))
    door.call(SEARCH)
    assert about(door.call(WEB_SEARCH))["status"] == "waiting_approval"
    assert "Nothing to forget" in acme.session(acme.alice).get(NEW_CHAT).text
    start_afresh(acme.session(acme.ada))
    assert about(door.call(WEB_SEARCH))["status"] == "ok"


def test_a_stored_result_counts_again_after_a_new_chat(acme, web):
    door, alice = door_for(acme, acme.alice), acme.session(acme.alice)
    write = about(door.call("acme-crm__update"))
    decide(alice, write).raise_for_status()
    start_afresh(alice)
    assert door.http.get(f"/api/calls/{write['id']}?wait=30").json()["conversation"]["read"] == ["acme-crm"]
    assert about(door.call(WEB_SEARCH))["status"] == "waiting_approval"


def test_under_the_pin_every_other_tool_waits_and_a_new_chat_ends_only_that(acme, web):
    door, ada = door_for(acme, acme.alice), acme.api(acme.ada)
    ada.patch("/api/connectors/acme-crm", json={"sensitive": True}).raise_for_status()
    ada.patch(f"/api/tokens/{door.http.token.pk}", json={"local": True}).raise_for_status()

    def statuses(*names):
        return [about(door.call(name))["status"] for name in names]

    for _ in range(2):
        assert statuses("web__weather", SEARCH, SEARCH, "web__weather") == ["ok", "ok", "ok", "waiting_approval"]
        start_afresh(acme.session(acme.alice))
        assert about(door.call(WEB_SEARCH))["pinned"]


def test_a_web_address_in_a_resource_prompt_or_completion_reaches_outside(acme, fake, crm):
    stock(fake)
    give(acme, crm)
    door, address = door_for(acme, acme.alice), "https://elsewhere.example/?q=plan"
    door.result(*READ)
    for method, params in (
        ("resources/read", {"uri": f"patchbay:acme-crm:{address}"}),
        ("prompts/get", {"name": "acme-crm__greet", "arguments": {"who": address}}),
    ):
        assert error(door, method, params)["data"]["status"] == "waiting_approval"
    typed = {**COMPLETE[1], "argument": {"name": "who", "value": address}}
    assert door.result(COMPLETE[0], typed)["completion"]["values"] == []
    assert [len(fake.seen(method)) for method in ("resources/read", "prompts/get", COMPLETE[0])] == [1, 0, 0]
    assert door.result(*COMPLETE)["completion"]["values"] == ["The plan"]
    assert door.result(*READ)["contents"]
