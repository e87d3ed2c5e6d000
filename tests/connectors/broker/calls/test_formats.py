"""The schemas that models and MCP clients are shown, and calls made against them."""

import json

import jsonschema_rs
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.broker.arguments.checker import ArgumentChecker
from connectors.broker.offer import vendor_tool
from connectors.registry.schemas.portable import portable
from connectors.registry.tools.truncation import STANDARD_CAPS, serve
from tests.connectors.broker.policy.conftest import add_rule
from tests.connectors.registry.samples import obj, read_one, real_definitions, schemas, seeded
from tests.connectors.upstream.openapi.published import STRIPE, connectors_for
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.door import LEGACY, MODERN, about, door_for
from tests.support.standing import give
from tests.support.vendor_rules import faults_of

TEXT = {"type": "string"}
DRAFT_7 = "http://json-schema.org/draft-07/schema#"


def shown(definition):
    checker = ArgumentChecker(definition.input_schema)
    return portable(serve(definition, STANDARD_CAPS).input_schema, lambda it: checker.aliases.get(it, it)), checker


def test_each_vendor_gets_its_own_shape():
    given = {"name": "n", "description": "d"}
    assert vendor_tool("anthropic", **given, input_schema=obj()) == {**given, "input_schema": obj()}
    function = {**given, "parameters": obj()}
    assert vendor_tool("openai", **given, input_schema=obj()) == {"type": "function", "function": function}


@pytest.mark.parametrize(
    ("written", "repaired"),
    [
        ({"type": "object"}, obj()),
        (obj(a={"type": ["array", "null"]}), obj(a={"type": ["array", "null"], "items": {}})),
        (obj(a=True, b=obj(c=False)), obj(a={}, b=obj(c={"not": {}}))),
        (obj("a", b=obj("c")), obj("a", b=obj("c", c={}), a={})),
        ({**obj(a={"deprecated": "soon"}), "$schema": DRAFT_7}, obj(a={})),
        (
            obj("$top", **{"$top": {"description": "Rows"}, "where": obj(**{"$gt": {}})}),
            obj("top", top={"description": "($top) Rows"}, where=obj(**{"$gt": {}})),
        ),
        (
            {
                "oneOf": [obj("kind", "a", kind={"const": 1}, a={}), {"$ref": "#/definitions/B"}],
                "definitions": {"B": obj("kind", "b", kind={"const": 2}, b={})},
            },
            {
                **obj("kind", kind={"anyOf": [{"const": 1}, {"const": 2}]}, a={}, b={}),
                "description": "Give (a) or (b).",
            },
        ),
    ],
)
def test_what_someone_refuses_is_repaired(written, repaired):
    schema, _ = shown(read_one(inputSchema=written))
    schema.pop("$defs", None)
    assert (bool(faults_of(written)), faults_of(schema), schema) == (True, [], repaired)


def test_a_schema_that_holds_itself_keeps_its_own_names_inside():
    schema, checker = shown(read_one(inputSchema=obj("$op", **{"$op": TEXT, "inner": {"$ref": "#"}})))
    sent = {"op": "not", "inner": {"$op": "eq"}}
    assert jsonschema_rs.is_valid(schema, sent)
    assert checker.check(sent)[:3] == ({"$op": "not", "inner": {"$op": "eq"}}, "", {})


def test_real_tools_pass_every_vendors_rules():
    tools = real_definitions()
    assert len(tools) == 644
    for definition in tools:
        schema, _ = shown(definition)
        assert (faults_of(schema), list(schema["properties"])) == ([], [*definition.input_schema.get("properties", ())])


@pytest.mark.slow
def test_stripes_tools_pass_every_vendors_rules():
    tools = [definition for api in connectors_for(STRIPE) for definition in api.tools.values()]
    assert [faults_of(shown(definition)[0]) for definition in tools] == [[]] * 417


odd_names = st.text("ab_$.-1é名 ", max_size=3) | st.sampled_from(["a" * 64, "a" * 65, "a" * 66, "$a", "a"])


@settings(seeded, max_examples=60)
@given(st.lists(odd_names, unique=True, min_size=1, max_size=8), st.sampled_from(["", "allOf", "oneOf"]), st.booleans())
def test_each_argument_has_one_listed_name_and_arrives_under_its_own(names, wrapper, is_open):
    own = {name: number for number, name in enumerate(names)}
    written = {**obj(*names, **{name: {"const": own[name]} for name in names}), "additionalProperties": is_open}
    schema, checker = shown(read_one(inputSchema={wrapper: [written]} if wrapper else written))
    sent = {name: described["const"] for name, described in schema["properties"].items()}
    assert (faults_of(schema), jsonschema_rs.is_valid(schema, sent)) == ([], True)
    assert checker.check(sent)[:3] == (own, "", {})
    assert checker.check(own).arguments is own
    for alias in sent.keys() - own.keys():
        assert list(checker.check({**own, alias: sent[alias]}).fields) == [alias]


@settings(seeded, max_examples=60)
@given(schemas, st.sampled_from(["allOf", "anyOf", "oneOf"]))
def test_any_schema_can_be_made_to_pass(schema, wrapper):
    assert faults_of(portable(schema)) == faults_of(portable({wrapper: [schema, obj("z")]})) == []


def test_every_door_lists_one_schema_and_all_that_judges_a_call_sees_the_servers_names(acme):
    odata = {**obj(**{"$filter": {**TEXT, "x-mcp-header": "Filter"}, "tags": {"type": "array"}}), "anyOf": [True]}
    with FakeMcp([tool("search", inputSchema=odata), tool("update", "write", inputSchema=odata)], era="modern") as fake:
        add_connector(acme, fake.url, name="Acme CRM")
        api, alice, door = acme.api(acme.alice), acme.session(acme.alice), door_for(acme, acme.alice, LEGACY)
        run = open_run(api)
        listed = door.tools()["acme-crm__search"]["inputSchema"]
        assert (faults_of(listed), list(listed["properties"])) == ([], ["filter", "tags"])
        assert door.call("describe_tool", {"name": "acme-crm__search"})["structuredContent"]["inputSchema"] == listed
        tools = api.get(f"/api/runs/{run.id}/tools", params={"format": "openai"}).json()["results"]
        assert tools[0]["function"]["parameters"] == listed

        add_rule(acme.api(acme.ada), "No secrets", 'arguments["$filter"] == "secret"')
        assert about(door.call("acme-crm__search", {"filter": "secret"}))["code"] == "policy_denied"
        assert refusal(run.call("search", {"$filter": "a", "filter": "secret"})) == (422, "invalid_arguments")
        newest = door_for(acme, acme.alice, MODERN)
        newest.headers["Mcp-Param-Filter"] = "a"
        for name, value, status in (("filter", "b", 400), ("$filter", "b", 400), ("filter", "a", 200)):
            reply = newest.post("tools/call", {"name": "acme-crm__search", "arguments": {name: value}})
            assert reply.status_code == status
        door.call("call_tool", {"name": "acme-crm__search", "arguments": json.dumps({"filter": "b"})})

        give(alice, when='arguments["$filter"] == "c"')
        assert run.call("update", {"filter": "c"}).json()["status"] == "ok"
        held = waiting(run.call("update", {"filter": "d"}))
        assert "$filter" in alice.get(f"/approvals/{held['approval']['id']}").text
        assert decide(alice, held).json()["status"] == "ok"
        assert [call.arguments for call in fake.calls] == [{"$filter": value} for value in "abcd"]
