"""The bounds that a standing approval puts on arguments."""

import pytest

from connectors.broker.arguments.bounds import ArgumentBounds
from connectors.broker.arguments.checker import ArgumentChecker
from people.errors import Invalid

ITEM = {"type": "object", "properties": {"price": {"type": "number"}}}
ORDER = {"properties": {"body": ITEM, "items": {"type": "array", "items": ITEM}, "extra": {"type": "object"}}}
NOTE = {"text": {"type": "string"}, "state": {"enum": ["open", "closed"]}, "draft": {"type": ["boolean", "null"]}}
SHAPES = {
    "order": ArgumentChecker({"type": "object", **ORDER}).shape,
    "note": ArgumentChecker({"type": "object", "properties": NOTE}).shape,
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


@pytest.mark.parametrize(
    ("when", "right", "wrong", "hint"),
    [
        ("arguments.state != {}", '"closed"', '"Closed"', "Did you mean closed"),
        ('!(arguments.state in ["open", {}])', '"closed"', '"close"', "Did you mean closed"),
        ("{} != arguments.draft", "false", '"false"', "Check its type"),
        ("arguments.text != {}", '"5"', "5", "Check its type"),
        ("arguments.items.all(item, item.price != {})", "5u", '"5"', "Check its type"),
    ],
)
def test_a_value_that_an_argument_cannot_have_is_refused(when, right, wrong, hint):
    ArgumentBounds(when=f"{when.format(right)} && arguments.extra.whatever != {wrong}").check(SHAPES)
    with pytest.raises(Invalid, match=hint) as refused:
        ArgumentBounds(when=when.format(wrong)).check(SHAPES)
    assert refused.value.extra["column"] == when.index("{}") + 1


@pytest.mark.parametrize(
    ("when", "inside", "outside"),
    [
        ("arguments.it != 5", [4, 4.5], [5, "5", [5], None, True]),
        ('!(arguments.it in ["ceo", "board"])', ["team"], ["ceo", ["ceo"], {"name": "ceo"}]),
        ("!(5 in arguments.it)", [[], [4, None]], [[5], ["5"], [4, [5]]]),
        ("arguments.it != [5]", [[4], []], [[5], ["5"]]),
        ('arguments.it == null || arguments.it == 5 || arguments.it == "5"', [None, 5, "5"], [4, "4"]),
        ("!has(arguments.it.send_to)", [{}, {"note": "sendTo"}], [{"send_to": 1}, {"sendTo": 1}, {"Send-To": 1}]),
        ('arguments.it.all(each, !("cc" in each))', [[{"to": 1}]], [[{"cc": 1}], [{"to": 1}, {"CC": 1}]]),
    ],
)
def test_another_type_or_spelling_does_not_slip_past_a_condition(when, inside, outside):
    bounds = ArgumentBounds(when=when)
    assert [value for value in (*inside, *outside) if not bounds.unmet({"it": value})] == inside
    assert not bounds.unmet({"it": inside[0], "other": {"IT": 1}})
    assert "another spelling" in bounds.unmet({"it": inside[0], "IT": outside[0]})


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
        ({"at_most": 2}, [2, 1.5, 0], [2.01, -1, "1", True, None, [1], float("nan")]),
        ({"at_most": -2}, [-2, -5], [-1, 0]),
    ],
)
def test_a_limit_goes_by_type_as_well_as_value(limit, inside, outside):
    bounds = ArgumentBounds({"it": limit})
    assert [value for value in (*inside, *outside) if not bounds.unmet({"it": value})] == inside
    assert bounds.unmet({})
