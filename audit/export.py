"""Events as JSON Lines or CSV, a chunk at a time."""

import csv
import io
import json
from collections.abc import Iterable, Iterator
from typing import Any

from audit.queries import COLUMNS, Selection, flatten
from audit.rows import Row

CONTENT_TYPES = {"jsonl": "application/x-ndjson", "csv": "text/csv; charset=utf-8"}

_CSV_COLUMNS = (
    *COLUMNS,
    *("call", "origin", "kind", "risk", "key_kind", "account", "approver", "code"),
    *("arguments_digest", "duration_ms", "bytes_sent", "bytes_received"),
)
_FORMULA_STARTS = frozenset("=+-@\uff1d\uff0b\uff0d\uff20")

# ASCII only, so that no reader finds a line break, and no terminal a control character, inside an event.
_as_json = json.JSONEncoder(separators=(",", ":")).encode
_as_readable_json = json.JSONEncoder(ensure_ascii=False).encode


def export(selection: Selection, format: str) -> Iterator[bytes]:
    if format == "csv":
        # Without the byte order mark, Excel reads UTF-8 as a local code page.
        yield "\ufeff".encode() + _csv([[*_CSV_COLUMNS, "details", "rules"]])
    for rows in selection.chunks():
        if format == "csv":
            yield _csv(map(_cells, rows))
        else:
            yield "".join(f"{_as_json(flatten(row))}\n" for row in rows).encode()


def _csv(lines: Iterable[list[Any]]) -> bytes:
    text = io.StringIO()
    csv.writer(text, quoting=csv.QUOTE_ALL).writerows(lines)
    return text.getvalue().encode(errors="backslashreplace")


def _cells(row: Row) -> list[Any]:
    event = flatten(row)
    cells = [_cell(event.pop(name, None)) for name in _CSV_COLUMNS]
    return [*cells, _as_readable_json(event) if event else "", _cell(event.get("rules"))]


def _cell(value: Any) -> Any:
    if isinstance(value, str):
        return f"'{value}" if value[:1].isspace() or value[:1] in _FORMULA_STARTS else value
    return _as_readable_json(value) if isinstance(value, list | dict) else value
