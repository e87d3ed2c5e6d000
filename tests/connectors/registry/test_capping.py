import json
from functools import reduce

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

from connectors.registry.schemas.tree import depth, longest_string, size, walk
from connectors.registry.tools.truncation import RAISED_CAPS, STANDARD_CAPS, Caps, serve
from tests.connectors.registry.samples import arguments, obj, read_one, real_definitions, schemas, seeded


def sound(schema, caps=STANDARD_CAPS):
    """An independent validator for a served schema, having checked its caps and its references."""
    assert size(schema) <= caps.schema_bytes
    assert depth(schema) <= caps.levels
    assert longest_string(schema) <= caps.string
    for node in walk(schema):
        if "$ref" in node:
            steps = node["$ref"].split("/")[1:]
            found = reduce(lambda part, step: part[int(step) if isinstance(part, list) else step], steps, schema)
            assert isinstance(found, dict | bool)
    validator = jsonschema.validators.validator_for(schema)
    validator.check_schema(schema)
    return validator(schema)


def test_real_tools_are_served_sound_with_all_their_arguments():
    for tool in real_definitions():
        served = serve(tool, STANDARD_CAPS)
        sound(served.input_schema)
        assert list(served.input_schema.get("properties", ())) == list(tool.input_schema.get("properties", ()))
        assert len(served.description) <= 1000
        assert served.cuts or served.description == tool.description


def test_a_tool_within_the_caps_is_served_as_written():
    schema = {**obj(a={"$ref": "#/definitions/A"}, b={"$ref": "#"}), "definitions": {"A": {"type": "string"}, "B": {}}}
    tool = read_one(title="T", description="<b>|;", inputSchema=schema, outputSchema=schema, annotations={"title": "A"})
    assert serve(tool, STANDARD_CAPS).to_json() == {
        "title": "T",
        "description": "<b>|;",
        "input_schema": schema,
        "output_schema": schema,
        "annotations": {"title": "A"},
        "cuts": [],
    }


def test_raised_caps_keep_a_longer_description():
    tool = read_one(description="d" * 3000)
    assert serve(tool, STANDARD_CAPS).cuts == ["The description was cut from 3,000 to 1,000 characters."]
    assert serve(tool, RAISED_CAPS).description == tool.description


def test_prose_goes_before_structure():
    schema = obj(**{f"p{n}": {"type": "string", "enum": ["a"], "description": "d" * 900} for n in range(60)})
    served = serve(read_one(inputSchema=schema), STANDARD_CAPS)
    assert not sound(served.input_schema).is_valid({"p59": "b"})
    assert served.input_schema["properties"]["p59"]["description"].startswith("d" * 90)


def test_with_too_many_arguments_the_required_ones_stay():
    schema = {**obj("p2999", **{f"p{n}": {"type": "string"} for n in range(3000)}), "additionalProperties": False}
    validator = sound(serve(read_one(inputSchema=schema), STANDARD_CAPS).input_schema)
    assert validator.is_valid({"p2998": "a", "p2999": "a"})
    assert not validator.is_valid({"p2999": 1})


def test_a_reference_into_a_part_that_was_cut_still_resolves():
    deep = reduce(lambda inner, _: obj(a=inner), range(10), {"type": "integer"})
    schema = obj(a=deep, b={"$ref": "#" + "/properties/a" * 11})
    served = serve(read_one(inputSchema=schema), STANDARD_CAPS)
    assert not sound(served.input_schema).is_valid({"b": "text"})
    assert served.cuts


def test_an_unused_definition_that_refers_to_nothing_is_not_served():
    schema = {**obj(a={}), "$defs": {"A": {"$ref": "#/$defs/absent"}}}
    assert serve(read_one(inputSchema=schema), STANDARD_CAPS).input_schema == obj(a={})


def test_a_draft_4_schema_that_names_no_draft_is_served_in_today_s_spelling():
    tool = read_one(inputSchema=obj(a={"minimum": 0, "exclusiveMinimum": True}))
    assert serve(tool, STANDARD_CAPS).input_schema == obj(a={"exclusiveMinimum": 0})


def test_header_marks_are_kept_from_agents():
    tool = read_one(inputSchema=obj(a={"type": "string", "x-mcp-header": "A"}))
    assert "x-mcp-header" not in json.dumps(serve(tool, STANDARD_CAPS).to_json())
    assert tool.input_schema["properties"]["a"]["x-mcp-header"] == "A"


@pytest.mark.parametrize("keyword", ["oneOf", "not"])
def test_a_cut_inside_a_negation_or_a_choice_refuses_nothing_new(keyword):
    long = {"const": "x" * 2000}
    schema = obj(a={"oneOf": [long, {"const": "a"}]} if keyword == "oneOf" else {"not": long})
    assert sound(serve(read_one(inputSchema=schema), STANDARD_CAPS).input_schema).is_valid({"a": "a"})


@seeded
@given(schemas, st.lists(arguments, min_size=5, max_size=5), st.integers(3, 8), st.integers(30, 400))
def test_a_capped_schema_is_sound_and_accepts_what_the_uncut_one_does(schema, samples, levels, schema_bytes):
    caps = Caps(description=30, string=30, levels=levels, schema_bytes=schema_bytes)
    served = serve(read_one(inputSchema=schema), caps)
    capped, uncut = sound(served.input_schema, caps), jsonschema.Draft202012Validator(schema)
    assert bool(served.cuts) == (served.input_schema != schema)
    assert all(capped.is_valid(sample) for sample in samples if uncut.is_valid(sample))
