import json
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import reduce

import orjson
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.broker.arguments.checker import ArgumentChecker
from connectors.registry.kinds import allowed_risks
from connectors.registry.schemas.portable import portable
from connectors.registry.tools.definitions import Definition, read_listing
from connectors.registry.tools.truncation import Caps, serve
from tests.connectors.registry.samples import arguments, obj, read_one, real_definitions, real_servers, seeded, values
from tests.support.vendor_rules import faults_of


def test_every_real_tool_imports():
    assert len(real_definitions()) == 644
    github, _ = read_listing(real_servers()[0], in_use=set())
    assert Counter(tool.kind for tool in github) == {"read": 58, "write": 49, "destructive": 10}


@pytest.mark.parametrize(
    ("annotations", "kind", "hintless"),
    [
        (None, "write", True),
        ({"title": "Tool"}, "write", True),
        ({"openWorldHint": False, "readOnlyHint": None}, "write", True),
        ({"readOnlyHint": "true"}, "write", True),
        ({"readOnlyHint": False}, "write", False),
        ({"destructiveHint": False}, "write", False),
        ({"destructiveHint": True}, "destructive", False),
        ({"readOnlyHint": True}, "read", False),
        ({"readOnlyHint": True, "destructiveHint": True}, "read", False),
    ],
)
def test_kind_comes_from_the_hints(annotations, kind, hintless):
    tool = read_one(annotations=annotations)
    assert (tool.kind, tool.hintless) == (kind, hintless)


def test_risk_moves_one_step_from_the_kind():
    assert allowed_risks("read") == ["low", "medium"]
    assert allowed_risks("write") == ["low", "medium", "high"]
    assert allowed_risks("destructive") == ["medium", "high", "critical"]


def chain(length, link):
    definitions = {f"d{n}": link({"$ref": f"#/$defs/d{n + 1}"}) for n in range(length)}
    return {**obj(a={"$ref": "#/$defs/d0"}), "$defs": {**definitions, f"d{length}": {}}}


def marked(name, kind="string"):
    return {"type": kind, "x-mcp-header": name}


BAD_SCHEMAS = [
    ("text", "not an object"),
    ({"type": "array"}, "does not describe an object"),
    (obj(a={"type": "strng"}), "not valid JSON Schema"),
    (obj(a={"required": True}), "malformed"),
    (obj(a={"$ref": "https://example.invalid/a.json"}), "never fetched"),
    (obj(a={"$ref": "other.json#/a"}), "never fetched"),
    (obj(a={"$ref": "#/$defs/absent"}), "does not hold"),
    ({"$ref": "#"}, "circle"),
    (obj(a={"anyOf": [{"$ref": "#/properties/a"}]}), "circle"),
    (chain(30, lambda ref: {"allOf": [ref, ref]}), "too many checks"),
    (chain(400, lambda ref: ref), "too many checks"),
    (chain(600, lambda ref: obj(a=ref)), "definitions"),
    (obj(**{f"p{n}": {"pattern": rf"\p{{L}}{{150}}{n}"} for n in range(300)}), "patterns"),
    (reduce(lambda inner, _: obj(a=inner), range(2000), {}), "nested"),
    (obj(a={"enum": ["x" * 1000] * 1000}), "larger"),
    (obj(a={"pattern": "(a{1000}){1000}"}), "patterns"),
    (
        {"$schema": "http://json-schema.org/draft-07/schema#", **obj(a={"minimum": 0, "exclusiveMinimum": True})},
        "valid",
    ),
    (obj(a=marked("A b")), "not a header name"),
    (obj(a=marked("A", "number")), "x-mcp-header"),
    (obj(a={"items": marked("A")}), "x-mcp-header"),
    (obj(a=marked("A"), b=marked("a")), "twice"),
]


@pytest.mark.parametrize(("schema", "reason"), BAD_SCHEMAS, ids=[reason for _, reason in BAD_SCHEMAS])
def test_a_bad_schema_leaves_out_its_tool_alone(schema, reason):
    kept, left_out = read_listing([{"name": "bad", "inputSchema": schema}, {"name": "good"}], in_use=set())
    assert [tool.name for tool in kept] == ["good"]
    assert left_out[0].name == "bad"
    assert reason in left_out[0].reason


def test_the_longest_chain_of_references_compiles_in_a_thread():
    schema = chain(490, lambda ref: reduce(lambda inner, _: obj(a=inner), range(19), ref))
    with ThreadPoolExecutor() as pool:
        checker = pool.submit(ArgumentChecker, schema).result()
    assert checker.check({"a": {"a": 1}}).fields == {"a.a": "Must be of type object."}


@pytest.mark.parametrize("entry", [None, 7, [], {}, {"name": 7}, {"name": "a b"}, {"name": "a\n"}, {"name": "a" * 129}])
def test_a_bad_entry_is_left_out(entry):
    kept, left_out = read_listing([entry, {"name": "good"}], in_use=set())
    assert ([tool.name for tool in kept], len(left_out)) == (["good"], 1)


def test_of_two_namesakes_the_one_that_does_more_is_kept():
    listed = [{"name": "a", "annotations": {hint: True}} for hint in ("readOnlyHint", "destructiveHint")]
    kept, left_out = read_listing(listed, in_use=set())
    assert ([tool.kind for tool in kept], len(left_out)) == (["destructive"], 1)


def test_the_limit_spares_tools_in_use():
    kept, left_out = read_listing([{"name": name} for name in "abcd"], in_use={"d"}, max_tools=2)
    assert ([tool.name for tool in kept], [tool.name for tool in left_out]) == (["a", "b", "d"], ["c"])


def test_costly_schemas_cannot_add_up_and_never_crowd_out_a_tool_in_use():
    listed = [{"name": f"t{n}", "inputSchema": obj(a={"pattern": "a{40000}"})} for n in range(40)]
    kept, left_out = read_listing(listed, in_use={"t39"})
    assert (kept[0].name, kept[-1].name, left_out[-1].name) == ("t0", "t39", "t38")
    assert "taken together" in left_out[-1].reason


def test_nulls_and_a_bad_output_schema_do_not_lose_the_tool():
    tool = read_one(description=None, inputSchema={"type": "object", "required": None}, outputSchema={"type": 7})
    assert tool == Definition("tool")


def test_a_definition_is_storable_and_keeps_its_order():
    schema = obj(z={"maximum": float("inf"), "default": float("nan")}, a={"maximum": 10**30, "title": "\ud800"})
    tool = read_one(description="a\x00b", inputSchema=schema)
    stored = orjson.dumps(tool.to_json())
    assert b"\\u0000" not in stored
    again = Definition.from_json(json.loads(stored))
    assert (again.digest, list(again.input_schema["properties"])) == (tool.digest, ["z", "a"])


def test_the_digest_is_blind_to_key_order_only():
    digest = read_one(inputSchema=obj(a={"const": 1}, b={})).digest
    assert digest == read_one(inputSchema=obj(b={}, a={"const": 1})).digest
    assert digest != read_one(inputSchema=obj(a={"const": True}, b={})).digest


_keywords = st.sampled_from(
    [
        "type",
        "properties",
        "patternProperties",
        "required",
        "enum",
        "const",
        "items",
        "prefixItems",
        "anyOf",
        "if",
        "then",
        "pattern",
        "$ref",
        "$id",
        "id",
        "$defs",
        "$anchor",
        "dependencies",
        "additionalProperties",
        "description",
        "exclusiveMinimum",
        "x-mcp-header",
        "a",
    ]
)
_junk = st.recursive(
    values | st.sampled_from(["#", "#/a", "#a", "object", "(", "http://["]),
    lambda inner: st.dictionaries(_keywords, inner, max_size=3) | st.lists(inner, max_size=2),
    max_leaves=5,
)


@seeded
@given(st.dictionaries(_keywords, _junk, max_size=2), st.sampled_from([None, "draft-04", "draft-07"]), arguments)
def test_whatever_is_kept_can_be_served_and_checked(junk, draft, sent):
    schema = {**obj(a=junk), "$schema": draft and f"http://json-schema.org/{draft}/schema#"}
    kept, left_out = read_listing([{"name": "a", "inputSchema": schema, "outputSchema": junk}], in_use=set())
    assert len(kept) + len(left_out) == 1
    for tool in kept:
        served = serve(tool, Caps(description=60, string=60, levels=4, schema_bytes=200))
        assert faults_of(portable(served.input_schema)) == []
        checked = ArgumentChecker(tool.input_schema).check(sent)
        assert bool(checked.problem) == bool(checked.fields)
