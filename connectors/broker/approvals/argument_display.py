"""Lays out a call's arguments for the person who must approve them, so that nothing in them can hide.

The layout is lossless: the arguments can be read back from it exactly.
"""

import json
import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache
from itertools import groupby
from typing import Any, Literal, NamedTuple

ROW_CHARACTERS = 20_000
PART_CHARACTERS = 60_000
PART_ROWS = 300

# Letters, marks and symbols that are drawn as nothing, and the markers' own brackets with their look-alikes.
_ALSO_MARKED = re.compile(
    "[\u034f\u115f\u1160\u17b4\u17b5\u180b-\u180f\u2800\u3164\ufe00-\ufe0f\uffa0\ufffc\ufffd"
    "\U00016fe4\U0001d159\U000e0100-\U000e01ef\u27e6\u27e7\u301a\u301b]"
)
# Over the letters that `_sort_of` gives. More than three accents on one letter would be drawn over other lines.
_STRETCHES = re.compile(
    "(?P<gap>n(?:[sw]*n){2,})|(?P<newline>n)|(?P<rtl>rm{0,3}(?:s?rm{0,3})*)"
    "|(?P<text>(?:tm{0,3}|s(?!s{16}))+)|(?P<marked>s+|[hwm]+)"
)
_TYPES = {dict: "object", list: "list", str: "text", bool: "boolean", int: "number", float: "number"}


class Piece(NamedTuple):
    """`rtl` is right-to-left text, to be drawn in isolation. A `marker` stands for characters that cannot be seen."""

    kind: Literal["text", "rtl", "newline", "marker"]
    shown: str
    title: str = ""


@lru_cache(maxsize=4096)
def _sort_of(character: str) -> str:
    if blank := {"\n": "n", " ": "s", "\t": "w", "\r": "w"}.get(character):
        return blank
    category = unicodedata.category(character)
    if category[0] in "CZ" or _ALSO_MARKED.match(character):
        return "h"
    if category in ("Mn", "Me"):
        return "m"
    return "r" if unicodedata.bidirectional(character) in ("R", "AL", "AN") else "t"


def pieces(text: str) -> Iterator[Piece]:
    for stretch in _STRETCHES.finditer("".join(map(_sort_of, text))):
        characters = text[stretch.start() : stretch.end()]
        match stretch.lastgroup:
            case "text":
                yield Piece("text", characters)
            case "rtl":
                yield Piece("rtl", characters)
            case "newline":
                yield Piece("newline", characters)
            case _:
                yield from (_marker(character, len(list(run))) for character, run in groupby(characters))


def _marker(character: str, times: int) -> Piece:
    names = {"\n": "line break", "\t": "tab", "\r": "carriage return"}
    name = names.get(character) or unicodedata.name(character, "unnamed character").lower()
    return Piece("marker", f"⟦U+{ord(character):04X}" + (f" x{times}⟧" if times > 1 else "⟧"), name)


@dataclass(frozen=True, slots=True)
class Row:
    depth: int
    name: str | int
    """A field's name, or a place in a list."""
    type: str
    value: str = ""
    """Text as it is, and any other single value as JSON. An object's or a list's contents follow, one level deeper."""
    size: int = 0
    """The whole text's characters, or the fields or items inside."""
    continues: bool = False
    """Whether this is more of the text in the row before."""


def rows(container: dict[str, Any] | list[Any], depth: int = 0) -> Iterator[Row]:
    for name, value in container.items() if isinstance(container, dict) else enumerate(container):
        kind = _TYPES.get(type(value), "null")
        if isinstance(value, dict | list):
            yield Row(depth, name, kind, size=len(value))
            yield from rows(value, depth + 1)
        elif isinstance(value, str):
            for start in range(0, len(value) or 1, ROW_CHARACTERS):
                yield Row(
                    depth, "" if start else name, kind, value[start : start + ROW_CHARACTERS], len(value), start > 0
                )
        else:
            yield Row(depth, name, kind, json.dumps(value))


class Part(NamedTuple):
    rows: list[Row]
    number: int
    of: int


def part(arguments: dict[str, Any], number: int = 1) -> Part:
    """As much as a browser draws with ease. A number past the end gives the last part."""
    wanted: list[Row] = []
    parts, count, characters = 1, 0, 0
    for row in rows(arguments):
        if count >= PART_ROWS or characters >= PART_CHARACTERS:
            parts, count, characters = parts + 1, 0, 0
            if parts <= number:
                wanted = []
        count, characters = count + 1, characters + len(row.value) + len(str(row.name))
        if parts <= number:
            wanted.append(row)
    return Part(wanted, min(number, parts), parts)
