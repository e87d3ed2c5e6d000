"""Arguments as an approver sees them: nothing hidden, nothing lost."""

import json
import random
import re
import unicodedata

import pytest

from connectors.broker.approvals import argument_display

MARKER = re.compile(r"⟦U\+([0-9A-F]+)(?: x(\d+))?⟧")
UNSEEN = "\0\t\r\x1b\x7f\x85\xa0\xad\u034f\u061c\u115f\u200b\u200d\u2003\u2028\u202e\u2066\u2800\u3164\ufe0f\ufeff"
UNSEEN += "\ud800\ue000\U000e0041\U000e0100\U0010ffff"
BITS = [*UNSEEN, *'a1 \n"<⟦⟧אب٣\u0301字😀', "⟦U+202E⟧", "⟦U+0041 x3⟧", " " * 17, "\n \n\n"]


def shown(text):
    return "".join(piece.shown for piece in argument_display.pieces(text))


def read_back(text):
    return MARKER.sub(lambda found: chr(int(found[1], 16)) * int(found[2] or 1), shown(text))


def rebuilt(rows):
    parents = [{}]
    for row in rows:
        parent = parents[row.depth]
        if row.continues:
            parent[-1 if isinstance(parent, list) else next(reversed(parent))] += read_back(row.value)
            continue
        text = read_back(row.value)
        value = text if row.type == "text" else json.loads({"object": "{}", "list": "[]"}.get(row.type, text))
        if isinstance(parent, list):
            parent.append(value)
        else:
            parent[read_back(row.name)] = value
        parents[row.depth + 1 :] = [value]
    return parents[0]


def any_text(chance):
    return "".join(chance.choices(BITS, k=chance.randint(0, 12)))


def any_value(chance, depth):
    match chance.randint(0, 3 if depth else 1):
        case 0:
            return any_text(chance)
        case 1:
            return chance.choice([1, "1", 1.0, -0.0, 10**30, True, "true", None, "null"])
        case 2:
            return [any_value(chance, depth - 1) for _ in range(chance.randint(0, 3))]
    return {any_text(chance): any_value(chance, depth - 1) for _ in range(chance.randint(0, 3))}


def test_any_arguments_can_be_read_back_exactly(monkeypatch):
    monkeypatch.setattr(argument_display, "ROW_CHARACTERS", 25)
    monkeypatch.setattr(argument_display, "PART_ROWS", 5)
    chance = random.Random(1)
    for _ in range(500):
        arguments = {any_text(chance): any_value(chance, 3) for _ in range(3)}
        parts = [
            argument_display.part(arguments, number) for number in range(1, argument_display.part(arguments).of + 1)
        ]
        assert repr(rebuilt(row for part in parts for row in part.rows)) == repr(arguments)


def test_nothing_unseen_is_left_and_right_to_left_text_stands_apart():
    chance = random.Random(2)
    for _ in range(2000):
        text = any_text(chance)
        assert not set(shown(text)) & set(UNSEEN)
        assert not re.search(r"\n *\n *\n| {17}|\u0301{4}", shown(text))
        for piece in argument_display.pieces(text):
            if piece.kind != "rtl":
                assert not {unicodedata.bidirectional(character) for character in piece.shown} & {"R", "AL", "AN"}


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Café 字 😀\n\n  next", "Café 字 😀\n\n  next"),
        ("a\u202eb", "a⟦U+202E⟧b"),
        ("a⟦U+202E⟧b", "a⟦U+27E6⟧U+202E⟦U+27E7⟧b"),
        ("a" + "\n" * 400 + "b", "a⟦U+000A x400⟧b"),
        ("a" + " " * 400 + "b", "a⟦U+0020 x400⟧b"),
    ],
)
def test_what_is_shown(text, expected):
    assert shown(text) == expected
