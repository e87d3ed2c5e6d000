import copy
from functools import reduce

import jsonschema
import pytest
from hypothesis import given

from connectors.broker.arguments.checker import ArgumentChecker
from tests.connectors.registry.samples import arguments, obj, real_definitions, schemas, seeded

INTEGER, STRING = {"type": "integer"}, {"type": "string"}
PETS = {
    "oneOf": [obj("kind", kind={"const": "cat"}, lives=INTEGER), obj("kind", kind={"const": "dog"}, tricks=INTEGER)]
}
TREE = obj(size=INTEGER, children={"type": "array", "items": {"$ref": "#"}})


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        ({"type": "object"}, {"any": 1}),
        (obj(a=obj()), {"a": {"any": 1}}),
        (obj(a={"type": ["string", "integer"]}), {"a": "7"}),
        (obj("b", a=INTEGER), {"b": 1}),
        ({**obj(user_id=INTEGER), "additionalProperties": True}, {"userId": "7"}),
        ({**obj(a=INTEGER), "patternProperties": {"^x-": STRING}}, {"x-b": "b"}),
        ({"allOf": [obj(a=INTEGER), obj(b=INTEGER)]}, {"a": 1, "b": 2}),
        ({"anyOf": [obj("a", a=INTEGER), obj("b", b=INTEGER)]}, {"a": 1, "b": 2}),
        (obj(a={"anyOf": [obj(b=INTEGER), {"type": "object"}]}), {"a": {"c": 1}}),
        ({**obj(a=INTEGER), "if": {"required": ["a"]}, "then": obj(b=INTEGER)}, {"a": 1, "b": 2}),
        (PETS, {"kind": "dog", "tricks": 2}),
    ],
)
def test_valid_arguments_pass_untouched(schema, sent):
    checked = ArgumentChecker(schema).check(sent)
    assert checked.arguments is sent
    assert (checked.problem, checked.fields) == ("", {})


@pytest.mark.parametrize(
    ("schema", "sent", "mended"),
    [
        (obj(a=INTEGER, b=STRING), {"a": " 7", "b": "7"}, {"a": 7, "b": "7"}),
        (obj(a={"type": "number"}, b={"type": "boolean"}), {"a": "1.5", "b": "False"}, {"a": 1.5, "b": False}),
        (obj(a={"anyOf": [INTEGER, {"const": "all"}]}), {"a": "7"}, {"a": 7}),
        ({"allOf": [obj(a=INTEGER), obj(a={})]}, {"a": "7"}, {"a": 7}),
        (obj(a=obj(user_id=INTEGER)), {"a": '{"userId": "7"}'}, {"a": {"user_id": 7}}),
        (obj(perPage=INTEGER), {"per_page": 5}, {"perPage": 5}),
        (TREE, {"children": '[{"size": "1"}]'}, {"children": [{"size": 1}]}),
        (PETS, {"kind": "cat", "lives": "9"}, {"kind": "cat", "lives": 9}),
        (obj(limit=INTEGER, due={"type": ["string", "null"]}), {"limit": None, "due": None}, {"due": None}),
        (obj(userId=INTEGER, state={"enum": ["open"]}), {"user_id": None, "state": None}, {}),
        (TREE, {"children": [{"size": None}]}, {"children": [{}]}),
        ({**obj(a=INTEGER, b=INTEGER), "oneOf": [obj("a"), obj("b")]}, {"a": None, "b": 1}, {"b": 1}),
    ],
)
def test_slips_are_mended(schema, sent, mended):
    assert ArgumentChecker(schema).check(sent)[:3] == (mended, "", {})


@pytest.mark.parametrize(
    ("schema", "sent", "field", "words"),
    [
        (obj("query", query=STRING), {}, "query", "Required"),
        (obj(query=STRING), {"qurey": "a"}, "qurey", 'Did you mean "query"?'),
        ({**obj(query=STRING), "additionalProperties": False}, {"qurey": "a"}, "qurey", 'Did you mean "query"?'),
        (obj(a={"enum": ["open", "closed"]}), {"a": "OPEN"}, "a", 'Did you mean "open"?'),
        (obj(a={"anyOf": [{"enum": ["open"]}, {"type": "null"}]}), {"a": "opne"}, "a", 'Did you mean "open"?'),
        (obj(a={"anyOf": [{"const": "up"}, {"const": "down"}]}), {"a": "x"}, "a", '"up", "down"'),
        (obj(a={"anyOf": [INTEGER, {"type": "null"}]}), {"a": "x"}, "a", "integer or null"),
        (obj(a={"anyOf": [obj(b=INTEGER), {"type": "null"}]}), {"a": {"c": 1}}, "a.c", "Not a known field"),
        (obj(a={**INTEGER, "maximum": 5}), {"a": "7"}, "a", "maximum of 5"),
        (obj("userId", userId=INTEGER), {"user_id": None}, "userId", "integer"),
        (obj(labels={"additionalProperties": STRING}), {"labels": {"old": None}}, "labels.old", "string"),
        (obj(a=INTEGER), {"a": "007"}, "a", "integer"),
        (obj(a={"type": "number"}), {"a": "NaN"}, "a", "number"),
        (obj(a={"type": "number"}), {"a": "1e999"}, "a", "number"),
        (obj(user_id=INTEGER), {"user_id": 1, "userId": 2}, "userId", "Not a known field"),
        ({"allOf": [obj(a=INTEGER), obj(b=INTEGER)]}, {"c": 1}, "c", "Not a known field"),
        (PETS, {"kind": "cat", "tricks": 2}, "tricks", "Not a known field"),
        (PETS, {"kind": "dog", "tricks": []}, "tricks", "integer"),
        (TREE, {"children": [{}, {"sise": 1}]}, "children[1].sise", 'Did you mean "size"?'),
        ({**obj(a={"$ref": "#A"}), "$defs": {"A": {"$anchor": "A", **INTEGER}}}, {"a": []}, "a", "integer"),
        (obj(a={"pattern": "a"}), {"a": "\ud800"}, "arguments", "Not valid JSON"),
    ],
)
def test_a_refusal_names_the_field(schema, sent, field, words):
    checked = ArgumentChecker(schema).check(sent)
    assert list(checked.fields) == [field]
    assert words in checked.fields[field]
    assert f"{field}: " in checked.problem
    assert checked.arguments is sent


def test_a_refusal_stays_short_and_repeats_no_value():
    sent = {"a": ["private" * 100] * 5000, **{f"{n}" * 500: 1 for n in range(50)}}
    problem = ArgumentChecker(obj(a={"items": {"maxLength": 1}})).check(sent).problem
    assert "a[0]" in problem
    assert len(problem) < 1000
    assert "private" not in problem


@pytest.mark.parametrize(
    ("schema", "sent"),
    [
        ({"allOf": [obj(a={"$ref": "#"}), obj(a={"$ref": "#"})]}, reduce(lambda inner, _: {"a": inner}, range(50), {})),
        ({"properties": {"a": {"items": {"anyOf": [obj("b")] * 1000}}}}, {"a": [{}] * 1000}),
        (obj(a={"pattern": "(?=.*b)a"}), {"a": "a" * 1_000_000}),
        (obj(a={"pattern": "[ab]*a[ab]{2000}c"}), {"a": "ab" * 500_000}),
    ],
)
def test_a_check_that_would_stall_is_refused(schema, sent):
    assert "Too large" in ArgumentChecker(schema).check(sent).problem


def test_a_pattern_that_backtracks_elsewhere_is_still_checked():
    checker = ArgumentChecker(obj(a={"pattern": "^(a+)+$"}, b={"pattern": r"^(?!\.)(a|aa)+$"}))
    assert checker.check({"a": "a" * 5000, "b": "a" * 100}).problem == ""
    assert list(checker.check({"a": "a" * 5000 + "!", "b": "a" * 100 + "!"}).fields) == ["a", "b"]


def test_real_tools_name_their_missing_arguments():
    for tool in real_definitions():
        required = tool.input_schema.get("required", [])
        fields = ArgumentChecker(tool.input_schema).check({}).fields
        assert set(fields) <= set(required)
        assert len(fields) == min(len(required), 5)


@seeded
@given(schemas, arguments)
def test_what_passes_is_valid_and_the_input_is_never_changed(schema, sent):
    before, checker, judge = copy.deepcopy(sent), ArgumentChecker(schema), jsonschema.Draft202012Validator(schema)
    checked = checker.check(sent)
    assert sent == before
    if not checked.problem:
        judge.validate(checked.arguments)
        assert checker.check(checked.arguments).arguments is checked.arguments
    elif judge.is_valid(sent):
        # Only an undeclared name is refused here. Where it is a twin, the fault is told under the declared spelling.
        assert "Not a known field" in checked.problem or "user" in "".join(checked.fields)
