"""The bounds that a standing approval puts on arguments."""

import pytest

from connectors.broker.arguments.bounds import ArgumentBounds
from connectors.broker.arguments.checker import ArgumentChecker
from people.errors import Invalid

ITEM = {"type": "object", "properties": {"price": {"type": "number"}}}
ORDER = {"properties": {"body": ITEM, "items": {"type": "array", "items": ITEM}, "extra": {"type": "object"}}}
SHAPES = {
    "order": ArgumentChecker({"type": "object", **ORDER}).shape,
    "note": ArgumentChecker({"type": "object", "properties": {"text": {"type": "string"}}}).shape,
}


@pytest.mark.parametrize(
    "when",
    [
        "!has(arguments.{body})",
        "!has(arguments.body.{price})",
        '!("{price}" in arguments.body)',
        'arguments["body"]["{price}"] < 5',
        "arguments.items[0].{price} < 5",
        "arguments.items.all(item, !has(item.{price}))",
        "arguments.items.filter(item, true).all(other, !has(other.{price}))",
        "has(arguments.{text}) || has(arguments.extra.whatever)",
    ],
)
def test_a_name_that_no_tool_has_is_refused_at_any_depth(when):
    ArgumentBounds(when=when.format(body="body", price="price", text="text")).check(SHAPES)
    mistyped = when.format(body="Xbody", price="Xprice", text="Xtext")
    with pytest.raises(Invalid, match="Did you mean") as refused:
        ArgumentBounds(when=mistyped).check(SHAPES)
    assert mistyped[refused.value.extra["column"] - 1 :].lstrip('"').startswith("X")


def test_a_limit_must_be_on_an_argument_of_every_tool():
    ArgumentBounds({"text": "anything"}).check(SHAPES)
    with pytest.raises(Invalid, match="order has no argument called text"):
        ArgumentBounds({"text": {"is": "hello"}}).check(SHAPES)


@pytest.mark.parametrize(
    ("limit", "inside", "outside"),
    [
        ({"is": 1}, [1, 1.0], [True, "1", [1], None]),
        ({"is": {"to": [False]}}, [{"to": [False]}], [{"to": [0]}, {"to": [False, False]}, {"to": [False], "cc": 1}]),
        ({"is": None}, [None], [0, "", False]),
        ({"at_most": 2}, [2, 1.5, 0], [2.01, "1", True, None, [1], float("nan")]),
    ],
)
def test_a_limit_goes_by_type_as_well_as_value(limit, inside, outside):
    bounds = ArgumentBounds({"it": limit})
    assert [value for value in (*inside, *outside) if not bounds.unmet({"it": value})] == inside
    assert bounds.unmet({})
