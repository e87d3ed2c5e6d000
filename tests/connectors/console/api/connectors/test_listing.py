import asyncio
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from connectors.registry.actions.tools import switch_tools
from tests.connectors.registry.samples import real_servers
from tests.fakes import network
from tests.fakes.mcp import HANG, Status, tool
from tests.fakes.server import free_port, wait_until
from tests.support.connectors import add_connector
from tests.support.managing import CRM, key_owners, ok, tools_of


def try_address(admin, address, **body):
    ok(admin.post("/api/connectors", json={"name": "Acme CRM", "address": address}))
    return ok(admin.post(f"{CRM}/test", json=body))


@pytest.mark.parametrize(
    ("fault", "key", "words"),
    [
        (None, "", "needs a key"),
        (None, "wrong-key", "refused the key"),
        (Status(401, {"result": {"tools": [tool("find")]}}), "company-key", "refused the key"),
        (Status(200, "<html>Welcome</html>", {"content-type": "text/html"}), "company-key", "not an MCP server"),
        (Status(308, headers={"location": "https://new.example/mcp"}), "company-key", "moved to https://new.example"),
        (Status(500, "Out of order. " * 99), "company-key", "Out of order."),
        (HANG, "company-key", "timed out"),
    ],
)
def test_a_failed_test_says_why_and_saves_nothing(acme, admin, server, settings, fault, key, words):
    if fault is HANG:
        settings.MAX_LISTING_SECONDS = 0.2
    if fault:
        server.fail("*", fault, times=None)
    outcome = try_address(admin, server.url, key=key)
    assert (outcome["ok"], words in outcome["message"], len(outcome["message"]) < 500) == (False, True, True)
    assert (key_owners(acme), tools_of(admin), admin.post(f"{CRM}/live").status_code) == (set(), {}, 409)


@pytest.mark.parametrize("words", ["was not found", "private address", "TLS", "Could not connect"])
def test_a_server_that_cannot_be_reached_says_why(admin, server, monkeypatch, words):
    monkeypatch.setitem(network.names, "inside.example", ["10.0.0.5"])
    address = {
        "was not found": "nowhere.example",
        "private address": "inside.example",
        "TLS": server.url.replace("http:", "https:"),
        "Could not connect": f"http://127.0.0.1:{free_port()}",
    }[words]
    assert words in try_address(admin, address)["message"]


def test_a_header_that_the_server_names_is_offered(admin, server):
    server.fail("*", Status(401, {"error": "Send X-API-Key."}), times=None)
    assert try_address(admin, server.url)["suggested_header"] == "x-api-key"


def test_every_page_is_read_and_a_broken_listing_changes_nothing(acme, admin, server):
    server.tools, server.page_size = [tool(f"tool_{number}") for number in range(5)], 2
    add_connector(acme, server.url)
    server.fail("tools/list", Status(500), after=1, times=None)
    assert not ok(admin.post(f"{CRM}/refresh"))["ok"]
    assert [entry["state"] for entry in tools_of(admin).values()] == ["ok"] * 5


def test_definitions_are_kept_whole_and_only_a_malformed_one_is_left_out(admin, server):
    tree = {"type": "object", "properties": {"a": {"$ref": "#/$defs/a"}, "b": {"$ref": "#"}}, "$defs": {"a": {}}}
    words = "a | b; <script> **bold**"
    server.tools = [tool("odd", description=words, title="Odd", inputSchema=tree, outputSchema=tree), tool("no good")]
    outcome = try_address(admin, server.url, key="company-key")
    assert ([entry["name"] for entry in outcome["left_out"]], "left out" in outcome["message"]) == (["no good"], True)
    odd = tools_of(admin)["odd"]
    assert (odd["description"], odd["title"], odd["input_schema"], odd["output_schema"]) == (words, "Odd", tree, tree)
    assert odd["annotations"] == {"readOnlyHint": True}


def test_a_listing_of_an_endpoint_that_changed_meanwhile_is_dropped(acme, admin, server):
    ok(admin.post("/api/connectors", json={"name": "Acme CRM", "address": server.url}))
    answer, released = server._result, []

    async def held(request, session):
        await asyncio.to_thread(wait_until, lambda: released)
        return await answer(request, session)

    server._result = held
    with ThreadPoolExecutor() as pool:
        testing = pool.submit(acme.api(acme.ada).post, f"{CRM}/test", json={"key": "company-key"})
        wait_until(lambda: server.requests)
        ok(admin.patch(CRM, json={"address": f"{server.url}/other"}))
        released.append(True)
    assert "changed during the test" in ok(testing.result())["message"]
    assert (key_owners(acme), tools_of(admin)) == (set(), {})


def test_five_hundred_tools_switch_in_as_many_queries_as_two(acme, admin, server):
    server.tools = [tool(f"tool_{number}") for number in range(503)]
    connector = add_connector(acme, server.url, tools=[])
    assert len(ok(admin.post(f"{CRM}/test"))["left_out"]) == 3
    counts, by = [], acme.principal(acme.ada)
    for numbers in (range(2), range(2, 500)):
        with CaptureQueriesContext(connection) as queries:
            switch_tools(connector, {f"tool_{number}": True for number in numbers}, by=by)
        counts.append(len(queries))
    assert (counts[1], ok(admin.get(CRM))["tools_in_use"]) == (counts[0], 500)


@pytest.mark.slow
def test_every_real_definition_is_imported(admin, server):
    imported = 0
    for number, server.tools in enumerate(real_servers()):
        ok(admin.post("/api/connectors", json={"name": f"Real {number}", "address": server.url}))
        outcome = ok(admin.post(f"/api/connectors/real-{number}/test", json={"key": "company-key"}))
        for_its_app = ["ui_get"] if number == 0 else []  # GitHub says that no model may be offered it.
        assert (outcome["ok"], [it["name"] for it in outcome["left_out"]]) == (True, for_its_app)
        names = tools_of(admin, f"/api/connectors/real-{number}").keys()
        assert names == {entry["name"] for entry in server.tools} - set(for_its_app)
        imported += len(names)
    assert imported == 643
