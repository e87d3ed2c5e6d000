"""A field's name may head a column: in CSV, in a drawn table, or in JSON rows that are lists."""

import re
from collections.abc import Iterator, Set

from connectors.registry.redaction.matching import letters_of
from connectors.registry.redaction.passage import Passage, Place

_LONGEST_HEADING_ROW = 4000
_ENDS_A_HEADING = re.compile(r'["*]{0,2} *+(?:[,;\t|│\]\r\n]|$)')
_CELLS = {it: re.compile(rf' *+(?:"((?:[^"]++|"")*+)"|([^{it}\r\n]*+)) *+([{it}]|\r?\n|\Z)?') for it in "|│\t;,"}
_BLANK_LINES = re.compile(r"(?: *+\r?\n)++")
_RULE = re.compile(r":?-+:?")
_DRAWN_LINES = re.compile(r"(?: *+[-─├]*+[+┼][-+─┼┤]++ *+\r?\n)*+")
_NEXT_ROW = re.compile(r'\s*+,\s*+(?:"(?:rows|data|values)"\s*+:\s*+\[\s*+)?(?=\[)')
_ITEM = re.compile(r'\s*+(?:"([^"\n]*+)"|([^\s,\[\]{}"]++)|(?=[\[{]))')
_AFTER_ITEM = re.compile(r"\s*+([,\]])")

Row = tuple[list[Place], int]
"""Its cells, and where it ends."""


def columns(passage: Passage, start: int, end: int, names: Set[str]) -> tuple[list[Place], int]:
    """The cells under the named headings, if the name at this place is one, and how far the text was read."""
    if not _ENDS_A_HEADING.match(passage.view, end):
        return [], end
    rows = _lists(passage, start) if passage.is_json else _lines(passage.view, start)
    found: list[Place] = []
    named: list[int] = []
    reached = end
    for cells, row_end in rows:
        may_head = not named or _BLANK_LINES.match(passage.view, reached)
        reached = row_end
        if may_head and (heads := [at for at, it in enumerate(cells) if letters_of(_words(passage, it)) in names]):
            named = heads
        elif named:
            found += [cells[at] for at in named if at < len(cells)]
        else:
            break
    return [cell for cell in found if not _RULE.fullmatch(passage.view, cell.start, cell.end)], max(reached, end)


def _words(passage: Passage, cell: Place) -> str:
    return (
        passage.decoded(cell.start, cell.end)
        if passage.is_json and not cell.bare
        else passage.text[cell.start : cell.end]
    )


def _lines(view: str, start: int) -> Iterator[Row]:
    at = view.rfind("\n", max(start - _LONGEST_HEADING_ROW, 0), start) + 1
    if not at and start > _LONGEST_HEADING_ROW:
        return
    heading = view[at : start + _LONGEST_HEADING_ROW].partition("\n")[0]
    delimiter = max(_CELLS, key=heading.count)
    width = 0
    while at < len(view):
        at = drawn.end() if width and (drawn := _DRAWN_LINES.match(view, at)) else at
        gap = _BLANK_LINES.match(view, at) if width > 1 else None
        cells, at = [], gap.end() if gap else at
        while cell := _CELLS[delimiter].match(view, at):
            first, last = cell.span(1 if cell[1] is not None else 2)
            cells.append(Place(first, first + len(view[first:last].rstrip())))
            at = cell.end()
            if cell[3] != delimiter:
                break
        width = width or len(cells)
        is_short = len(cells) < min(width, 2) or (width == 1 and cells[0].start == cells[0].end)
        if is_short or (gap and len(cells) != width):
            return
        yield cells, at


def _lists(passage: Passage, start: int) -> Iterator[Row]:
    view = passage.view
    at = view.rfind("[", max(start - _LONGEST_HEADING_ROW, 0), start)
    while at >= 0 and not passage.string_end(at):
        cells, at = [], at + 1
        while item := _ITEM.match(view, at):
            at = item.end() if item.lastindex else passage.closing(item.end(), len(view))
            span = item.span(item.lastindex) if item.lastindex else (item.end(), at)
            cells.append(Place(*span, bare=item.lastindex != 1))
            if not (after := _AFTER_ITEM.match(view, at)) or after[1] == "]":
                break
            at = after.end()
        at = after.end() if (after := _AFTER_ITEM.match(view, at)) else at
        yield cells, at
        at = following.end() if (following := _NEXT_ROW.match(view, at)) else -1
