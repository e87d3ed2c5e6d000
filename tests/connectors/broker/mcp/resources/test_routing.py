import random

import pytest

from connectors.broker.mcp.resources.entries import door_prompt, door_uri, place_of_prompt, place_of_uri
from tests.connectors.broker.mcp.resources.servers import GET, READ, URI, add_giving, error, stock, text_of
from tests.fakes.mcp import HANG, FakeMcp, Status
from tests.support.connectors import add_connector
from tests.support.door import LEGACY, door_for

LINK = {"content": [{"type": "resource_link", "uri": URI, "name": "plan"}]}


@pytest.fixture
def wiki():
    with FakeMcp(era="modern", handlers={"echo": lambda call: LINK}) as server:
        yield stock(server, "The wiki")


def uris(result):
    return [resource["uri"] for resource in result["resources"]]


def test_two_servers_may_use_one_uri_and_one_name(acme, fake, given, wiki):
    add_giving(acme, wiki.url, name="Wiki", key=None)
    assert [text_of(given, uri) for uri in uris(given.result("resources/list"))] == ["The plan", "The wiki"]
    prompts = [given.result("prompts/get", {"name": it["name"]}) for it in given.result("prompts/list")["prompts"]]
    assert [it["messages"][0]["content"]["text"] for it in prompts] == ["The plan", "The wiki"]
    assert "cannot tell" in error(given, "resources/read", {"uri": URI})["message"]
    assert error(given, "prompts/get", {"name": "greet"})["code"] == -32602
    assert [len(it.seen(method)) for it in (fake, wiki) for method in ("resources/read", "prompts/get")] == [1] * 4
    assert wiki.seen("resources/read")[0].headers["mcp-name"] == URI


def test_a_link_in_a_result_is_read_from_the_server_that_gave_it(acme, fake, given, wiki):
    add_giving(acme, wiki.url, name="Wiki", key=None)
    assert given.call("wiki__echo")["content"] == LINK["content"]
    assert given.result("resources/read", {"uri": URI})["contents"] == [{"uri": URI, "text": "The wiki"}]
    assert "cannot tell" in error(door_for(acme, acme.ben), "resources/read", {"uri": URI})["message"]
    fake.handlers["search"] = lambda call: LINK
    given.call("acme-crm__search")
    assert "patchbay:acme-crm:URI or patchbay:wiki:URI" in error(given, "resources/read", {"uri": URI})["message"]
    assert not fake.seen("resources/read")


def test_a_link_from_a_connector_without_resources_goes_nowhere(acme, fake, given, wiki):
    add_connector(acme, wiki.url, name="Wiki", key=None)
    given.call("wiki__echo")
    assert error(given, "resources/read", {"uri": URI})["data"]["code"] == "tool_not_given"
    assert fake.seen("resources/read") == wiki.seen("resources/read") == []


def test_a_failing_server_does_not_hide_the_others(acme, given, wiki, settings):
    add_giving(acme, wiki.url, name="Wiki", key=None)
    given.result(*READ)
    for lists, fault in enumerate([Status(500), {"resources": "none"}, None, HANG], start=1):
        settings.MCP_LIST_SECONDS = 1 if fault is HANG else 30
        wiki.methods = {"resources/list": lambda call, fault=fault: fault} if fault else {}
        result = given.result("resources/list")
        assert uris(result) == [READ[1]["uri"]]
        assert list(result["_meta"].get("patchbay/left-out", {})) == (["wiki"] if fault else [])
        assert len(acme.events("connector_called")) == 1 + 2 * lists


def test_each_server_gets_only_its_own_cursor(acme, fake, given, wiki):
    wiki.era = "modern"
    add_giving(acme, wiki.url, name="Wiki", key=None)
    pages = {None: {"nextCursor": ""}, "": {"nextCursor": "last"}, "last": {"nextCursor": "last"}}
    wiki.methods["resources/list"] = lambda call: {
        "resources": [{"uri": f"page:{call.arguments.get('cursor')}", "name": "page"}],
        **pages[call.arguments.get("cursor")],
    }
    results = [given.result("resources/list")]
    while cursor := results[-1].get("nextCursor"):
        results.append(given.result("resources/list", {"cursor": cursor}))
    assert [len(uris(result)) for result in results] == [2, 1, 1]
    assert uris(results[2]) == ["patchbay:wiki:page:last"]
    assert len(fake.seen("resources/list")) == 1
    stray = {"cursor": results[0]["nextCursor"]}
    assert error(given, "prompts/list", stray)["code"] == -32602
    assert error(door_for(acme, acme.ben), "resources/list", stray)["code"] == -32602


def test_a_servers_list_is_capped_and_cleaned(fake, given):
    wordy = {"name": "a", "description": "x" * 5000, "icons": [{"src": "https://example.com/a.png"}], "more": "x"}
    fake.methods["prompts/list"] = lambda call: {"prompts": [7, {}, {**wordy, "arguments": [wordy]}]}
    [prompt] = given.result("prompts/list")["prompts"]
    assert set(prompt) == {"name", "description", "arguments"}
    assert len(prompt["description"]) == len(prompt["arguments"][0]["description"]) == 1000


def test_errors_are_the_protocols_own(acme, fake, given):
    older = door_for(acme, acme.alice, LEGACY)
    missing = {"uri": "patchbay:acme-crm:notes://none"}
    assert [error(door, "resources/read", missing)["code"] for door in (given, older)] == [-32602, -32002]
    assert error(given, "resources/read", missing)["data"]["uri"] == missing["uri"]
    assert error(older, "resources/read", {"uri": 7})["code"] == -32602
    assert error(older, "resources/subscribe", missing)["code"] == -32002
    fake.methods["prompts/get"] = lambda call: {"messages": [7]}
    assert error(given, *GET)["code"] == -32603


def test_any_spelling_comes_back_whole():
    chance = random.Random(5)
    for _ in range(500):
        slug = "".join(chance.choices("ab-é営1", k=chance.randint(1, 6)))
        name = "".join(chance.choices(["_", "__", ":", "%41", "/", "{id}", "patchbay:", "é"], k=chance.randint(0, 6)))
        assert place_of_uri(door_uri(slug, name)) == place_of_prompt(door_prompt(slug, name)) == (slug, name)
