"""Draws laid-out arguments as markup."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from django.utils.html import format_html, format_html_join
from django.utils.safestring import SafeString

from connectors.broker.approvals import argument_display

_DEEPEST_INDENT = 4
_MOST_COLUMNS = 10
_LONGEST_ROW = 3000
_MARKUP = {
    "text": "{0}",
    "rtl": '<bdi dir="rtl">{0}</bdi>',
    "newline": '<span class="pb-newline">{0}</span>',
    "marker": '<mark title="{1}">{0}</mark>',
}


@dataclass(frozen=True)
class DrawnRow:
    row: argument_display.Row
    name: SafeString
    value: SafeString
    marked: bool
    lines: int

    @property
    def is_long(self) -> bool:
        return len(self.row.value) > 600 or self.lines > 12

    @property
    def indent(self) -> int:
        return min(self.row.depth, _DEEPEST_INDENT)

    @property
    def is_deep(self) -> bool:
        return self.row.depth > _DEEPEST_INDENT

    @property
    def is_item(self) -> bool:
        return isinstance(self.row.name, int)

    @property
    def is_plain_name(self) -> bool:
        """Any other is put in quotation marks, which show where it starts and ends."""
        return str(self.row.name).replace("-", "_").isidentifier()


def drawn_arguments(arguments: dict[str, Any], part_number: int) -> dict[str, Any]:
    part = argument_display.part(arguments, part_number)
    rows = [_draw(row) for row in part.rows]
    return {
        "rows": rows,
        "part": part,
        "names": len(arguments),
        "marked": sum(row.marked for row in rows),
        "long": sum(row.is_long for row in rows),
    }


class Cell(NamedTuple):
    label: str
    value: SafeString | None
    """None when the call does not have this argument."""
    is_text: bool = False


class SideBySide(NamedTuple):
    names: list[SafeString]
    rows: list[list[Cell] | None]
    """None for a call whose arguments do not fit whole, and so must be read on its card."""


def side_by_side(calls: Sequence[dict[str, Any] | None]) -> SideBySide:
    names: dict[str, None] = {}
    fitting = []
    for arguments in calls:
        wider = names | dict.fromkeys(arguments or ())
        fits = len(wider) <= _MOST_COLUMNS and len(json.dumps(arguments, ensure_ascii=False)) <= _LONGEST_ROW
        names = wider if fits else names
        fitting.append(arguments if fits else None)
    return SideBySide(
        [drawn_text(name) for name in names],
        [None if arguments is None else [_cell(arguments, name) for name in names] for arguments in fitting],
    )


def _cell(arguments: dict[str, Any], name: str) -> Cell:
    if name not in arguments:
        return Cell(name, None)
    value = arguments[name]
    is_text = isinstance(value, str)
    return Cell(name, drawn_text(value if is_text else json.dumps(value, ensure_ascii=False)), is_text)


def drawn_text(text: str) -> SafeString:
    return _markup(list(argument_display.pieces(text)))


def _draw(row: argument_display.Row) -> DrawnRow:
    name = list(argument_display.pieces(row.name if isinstance(row.name, str) else str(row.name + 1)))
    value = list(argument_display.pieces(row.value))
    marked = any(piece.kind == "marker" for piece in name + value)
    return DrawnRow(row, _markup(name), _markup(value), marked, 1 + sum(piece.kind == "newline" for piece in value))


def _markup(pieces: list[argument_display.Piece]) -> SafeString:
    return format_html_join(
        "", "{}", ([format_html(_MARKUP[piece.kind], piece.shown, piece.title)] for piece in pieces)
    )
