"""What is listed, under which names, and what comes back."""

import re
from itertools import product

import pytest

from connectors.registry.actions.tools import switch_tools
from tests.connectors.broker.mcp.conformance_server import AUDIO, IMAGE, RESOURCE
from tests.fakes.mcp import FakeMcp, text, tool
from tests.support.agents import decide
from tests.support.connectors import add_connector
from tests.support.door import ERAS, LEGACY, MODERN, about, door_for, with_sdk, words

TOTAL = {"type": "object", "properties": {"total": {"type": "integer"}}, "required": ["total"]}
LINK = {"type": "resource_link", "uri": "https://files.sample.example/a", "name": "a", "mimeType": "text/csv"}


def own_part(result):
    """Without what the protocol and Patchbay add."""
    meta = {name: it for name, it in result["_meta"].items() if not name.startswith(("patchbay/", "io.modelcontext"))}
    rest = {name: it for name, it in result.items() if name not in ("_meta", "resultType")}
    return {**rest, "_meta": meta} if meta else rest


def test_the_official_client_lists_and_calls(acme, door, fake):
    async def work(client):
        return (await client.list_tools()).tools, await client.call_tool("acme-crm__search", {"q": "x"})

    tools, result = with_sdk(door, work)
    hints = {tool.name: (tool.annotations.read_only_hint, tool.annotations.destructive_hint) for tool in tools}
    assert hints == {
        "acme-crm__search": (True, False),
        "acme-crm__update": (False, False),
        "acme-crm__erase": (False, True),
    }
    assert not result.is_error
    assert [(call.name, call.arguments) for call in fake.calls] == [("search", {"q": "x"})]
    [event] = acme.events("connector_called")
    assert (event.outcome, event.door, event.credential) == ("ok", "mcp", door.http.token.pk)
    assert door.http.headers["Authorization"].split()[1] not in repr([request.headers for request in fake.requests])


def test_title_output_schema_hints_and_notes_reach_the_client(acme):
    add = tool("add", None, title="Add up", outputSchema=TOTAL, annotations={"openWorldHint": False})
    odd = {"properties": {"any": True, "region": {"type": "string", "x-mcp-header": "Region"}}}
    others = [tool("odd", inputSchema=odd, outputSchema={"type": "array"}), tool("total", outputSchema=TOTAL)]
    with FakeMcp([add, *others]) as fake:
        add_connector(acme, fake.url, note_for_agents="Amounts are in euros.")
    acme.api(acme.max).patch("/api/agents/sales-assistant", json={"instructions": "Be brief."})

    async def work(client):
        return client.instructions, (await client.list_tools()).tools

    for era in ERAS:
        instructions, (add, odd, total) = with_sdk(door_for(acme, acme.alice, era), work)
        assert instructions == "Be brief.\n\nAcme CRM: Amounts are in euros."
        assert (add.title, add.output_schema, total.output_schema) == ("Add up", None, TOTAL)
        assert (add.annotations.read_only_hint, add.annotations.open_world_hint) == (False, False)
        region = {"type": "string", **({"x-mcp-header": "Region"} if era == MODERN else {})}
        assert odd.input_schema == {"type": "object", "properties": {"any": {}, "region": region}}
        assert odd.output_schema is None


def test_long_names_are_distinct_and_stable_and_a_namesake_takes_nothing(acme, era):
    names = ["x" * 69 + "a", "x" * 69 + "b"]
    with FakeMcp([*map(tool, names)]) as first, FakeMcp([tool(names[0])]) as second:
        add_connector(acme, first.url, name="A connector with a very long name indeed, as some have")
        door = door_for(acme, acme.alice, era)
        before = list(door.tools())
        add_connector(acme, second.url, name="A connector with a very long name indeed, as others have")
        after = list(door.tools())
        for name in after:
            door.call(name)
    assert (after[:2], len(set(after))) == (before, 3)
    assert all(re.fullmatch(r"[A-Za-z0-9_-]{1,50}", name) for name in after)
    assert [[call.name for call in fake.calls] for fake in (first, second)] == [names, names[:1]]


WHOLE_RESULTS = [
    {"content": [], "structuredContent": {"total": 3, "nothing": None}},
    text("That lead is locked.", isError=True),
    {
        "content": [{"type": "text", "text": "Ünï\u2028", "new": 1}, IMAGE, AUDIO, RESOURCE, LINK],
        "structuredContent": {"total": 2**60},
        "_meta": {"sample.example/trace": 1},
        "fieldFromTheFuture": [None],
    },
]


def test_results_pass_whole_at_once_and_after_an_approval(acme):
    with FakeMcp([tool("read", outputSchema=TOTAL), tool("write", "write", outputSchema=TOTAL)]) as fake:
        add_connector(acme, fake.url)
        alice = acme.session(acme.alice)
        for door, result in product([door_for(acme, acme.alice, era) for era in ERAS], WHOLE_RESULTS):
            fake.handlers = dict.fromkeys(("read", "write"), lambda call, result=result: result)
            decide(alice, about(door.call("acme-crm__write")))
            read, collected = (own_part(door.call(f"acme-crm__{name}")) for name in ("read", "write"))
            assert "not sent again" in collected["content"].pop()["text"]
            assert [read, collected] == [result, result]
            checked = with_sdk(door, lambda client: client.call_tool("acme-crm__read"))
            assert checked.is_error == result.get("isError", False)


def test_structured_content_that_an_older_client_cannot_take_becomes_text(acme, crm, fake):
    fake.handlers["search"] = lambda call: {"content": [], "structuredContent": [1, 2]}
    assert own_part(door_for(acme, acme.alice, LEGACY).call("acme-crm__search")) == text("[1,2]")
    assert door_for(acme, acme.alice, MODERN).call("acme-crm__search")["structuredContent"] == [1, 2]


def test_nothing_that_patchbay_says_breaks_a_clients_output_check(acme):
    strict = {"type": "object", "properties": {"a": {"type": "integer"}}}
    tools = [tool("read", outputSchema=TOTAL, inputSchema=strict), tool("write", "write", outputSchema=TOTAL)]

    async def work(client):
        calls = [("read", {}), ("read", {"b": 1}), ("write", {})]
        return [await client.call_tool(f"acme-crm__{name}", arguments) for name, arguments in calls]

    with FakeMcp(tools, handlers={"read": lambda call: {"content": []}}) as fake:
        add_connector(acme, fake.url)
        results = [result for era in ERAS for result in with_sdk(door_for(acme, acme.alice, era), work)]
    for result, said in zip(results, ("Nothing was found", "invalid_arguments", "Not done yet") * 2, strict=True):
        assert (result.is_error, result.structured_content) == (said != "Not done yet", None)
        assert said in result.content[0].text


def test_the_official_client_takes_an_empty_write_and_a_cut_read_despite_their_schemas(acme, era):
    long = {"total": 1, "notes": "x" * 200_000}
    handlers = {"write": lambda call: {"content": []}, "read": lambda call: text("See:", structuredContent=long)}
    with FakeMcp([tool("write", "write", outputSchema=TOTAL)], handlers=handlers) as fake:
        add_connector(acme, fake.url)
        fake.tools = [*fake.tools, tool("read", outputSchema=TOTAL)]
        add_connector(acme, fake.url, name="Capped", text_cap=2000)
        door = door_for(acme, acme.alice, era)
        decide(acme.session(acme.alice), about(door.call("acme-crm__write")))

        async def work(client):
            return await client.call_tool("acme-crm__write"), await client.call_tool("capped__read")

        done, cut = with_sdk(door, work)
    assert (done.is_error, done.content[0].text[:5]) == (False, "Done:")
    assert (cut.is_error, cut.structured_content, cut.content[-1].text[:5]) == (False, None, "[Cut:")
    assert sum(len(block.text) for block in cut.content[:-1]) == 804  # Its words, and a sample of its data.


def test_a_refusal_is_a_tool_error_with_its_link(acme, door, crm, fake):
    assert not door.call("acme-crm__search").get("isError")
    with acme.scope():
        switch_tools(crm, {"search": False}, by=acme.principal(acme.ada))
    refused = door.call("acme-crm__search")
    assert (refused["isError"], about(refused)["code"]) == (True, "tool_off")
    assert f"{acme.url}/connectors/acme-crm/tools" in words(refused)
    assert about(door.call("no_such_tool"))["code"] == "tool_not_given"
    assert "acme-crm__search" not in door.tools()
    assert len(fake.calls) == 1


@pytest.mark.slow
def test_a_real_server_behind_the_door(acme, everything):
    async def work(client):
        steps = []

        async def note(progress, total, message):
            steps.append((progress, total))

        await client.call_tool(slow, {"duration": 0.2, "steps": 2}, progress_callback=note)
        return steps, await client.call_tool("all__get-structured-content", {"location": "Chicago"})

    slow = "all__trigger-long-running-operation"
    add_connector(acme, everything, name="All", key=None)
    for era in (MODERN, LEGACY):
        steps, weather = with_sdk(door_for(acme, acme.alice, era), work)
        assert steps == [(1, 2), (2, 2)]
        assert "temperature" in weather.structured_content
