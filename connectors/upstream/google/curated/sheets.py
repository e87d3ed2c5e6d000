"""Sheets. Values are stored as they are given unless a call asks for them to be parsed."""

import json
import re

from connectors.upstream.google.curated.results import PAGE_CHARACTERS, compact, file_id
from connectors.upstream.google.errors import GoogleInvalid
from connectors.upstream.google.scopes import scopes
from connectors.upstream.google.session import GoogleSession, segment
from connectors.upstream.google.tool import OFFSET, TEXT, TEXTS, ToolShelf, one_of, record, text
from connectors.upstream.source import Json

API = "https://sheets.googleapis.com/v4/spreadsheets"
_FIELDS = "spreadsheetId,spreadsheetUrl,properties(title),sheets(properties(title,gridProperties))"
_CELLS = re.compile(r"[A-Z]{1,3}\d+|([A-Z]{1,3}\d*|\d+):([A-Z]{1,3}\d*|\d+)")
_RENDERING = {"formatted": "FORMATTED_VALUE", "raw": "UNFORMATTED_VALUE", "formulas": "FORMULA"}

shelf = ToolShelf(
    "sheets",
    scopes("spreadsheets.readonly", "spreadsheets", "drive.readonly", "drive"),
    scopes("spreadsheets", "drive"),
)

_PLACE = {"spreadsheetId": TEXT, "tab": text("The first by default"), "range": text("Such as A1:C9")}
_VALUES = {
    "rows": {"type": "array", "items": {"type": "array", "items": {"type": ["string", "number", "boolean", "null"]}}},
    "parse": {"type": "boolean", "description": "Read text as typed, so =SUM(A:A) is a formula"},
}


@shelf.tool("read", record({"spreadsheetId": text("Id or link")}, "spreadsheetId"))
async def get_spreadsheet(google: GoogleSession, arguments: Json) -> Json:
    """A Google Sheets spreadsheet's title and tabs."""
    return _shown(await google.get(_url(arguments), fields=_FIELDS))


@shelf.tool("read", record({**_PLACE, "values": one_of(*_RENDERING), "offset": OFFSET}, "spreadsheetId"))
async def read_range(google: GoogleSession, arguments: Json) -> Json:
    """Read a spreadsheet's rows. For more, pass nextOffset as offset."""
    rendering = _RENDERING[arguments.get("values", "formatted")]
    found = await google.get(_values(arguments), valueRenderOption=rendering, dateTimeRenderOption="FORMATTED_STRING")
    every, start = found.get("values", []), int(arguments.get("offset", 0))
    width, room = max(map(len, every), default=0), PAGE_CHARACTERS
    rows: list[list[object]] = []
    for ragged in every[start:]:
        row = ragged + [""] * (width - len(ragged))
        room -= len(json.dumps(row, ensure_ascii=False))
        if room < 0 and rows:
            break
        rows.append(row)
    rest = {"nextOffset": start + len(rows), "length": len(every)} if start + len(rows) < len(every) else {}
    return {"range": found.get("range"), "rows": rows, **rest, "link": _link(arguments)}


@shelf.tool("write", record({"title": TEXT, "tabs": TEXTS}, "title"), safe=True)
async def create_spreadsheet(google: GoogleSession, arguments: Json) -> Json:
    """Create an empty spreadsheet."""
    tabs = [{"properties": {"title": title}} for title in arguments.get("tabs", [])]
    body = compact(properties={"title": arguments["title"]}, sheets=tabs)
    return _shown(await google.json("POST", API, {"fields": _FIELDS}, body))


@shelf.tool("write", record(_PLACE | _VALUES, "spreadsheetId", "rows"), safe=True)
async def append_rows(google: GoogleSession, arguments: Json) -> Json:
    """Add rows below a spreadsheet's table."""
    query = {**_input(arguments), "insertDataOption": "INSERT_ROWS"}
    done = await google.json("POST", f"{_values(arguments)}:append", query, {"values": arguments["rows"]})
    return _written(done.get("updates", {}), arguments)


@shelf.tool("write", record(_PLACE | _VALUES, "spreadsheetId", "range", "rows"))
async def write_range(google: GoogleSession, arguments: Json) -> Json:
    """Overwrite a spreadsheet's cells. null keeps a cell, and "" clears it."""
    if not arguments["range"].strip():
        raise GoogleInvalid("Say which cells to overwrite, such as A1:C9.")
    done = await google.json("PUT", _values(arguments), _input(arguments), {"values": arguments["rows"]})
    return _written(done, arguments)


def _url(arguments: Json) -> str:
    return f"{API}/{segment(file_id(arguments['spreadsheetId']))}"


def _link(arguments: Json) -> str:
    return f"https://docs.google.com/spreadsheets/d/{segment(file_id(arguments['spreadsheetId']))}/edit"


def _values(arguments: Json) -> str:
    """The tab is always quoted: without quotes, one called Q1 would be read as a cell."""
    inline, _, given = arguments.get("range", "").strip().rpartition("!")
    if len(inline) > 1 and inline[0] == inline[-1] == "'":
        inline = inline[1:-1].replace("''", "'")
    tab, cells = arguments.get("tab") or inline, given.upper().replace("$", "").replace(" ", "")
    if inline and inline != tab:
        raise GoogleInvalid("The range names another tab than tab does.")
    if cells and not _CELLS.fullmatch(cells):
        raise GoogleInvalid(f"{given[:60]!r} is not a range such as A1:C9. Give a tab's name as tab.")
    quoted = "'" + tab.replace("'", "''") + "'" if tab else ""
    return f"{_url(arguments)}/values/{segment('!'.join(filter(None, [quoted, cells])) or 'A:ZZZ')}"


def _input(arguments: Json) -> Json:
    return {"valueInputOption": "USER_ENTERED" if arguments.get("parse") else "RAW"}


def _written(done: Json, arguments: Json) -> Json:
    return {"range": done.get("updatedRange"), "cells": done.get("updatedCells", 0), "link": _link(arguments)}


def _shown(spreadsheet: Json) -> Json:
    tabs = [
        compact(title=tab.get("title"), rows=grid.get("rowCount"), columns=grid.get("columnCount"))
        for tab in (sheet["properties"] for sheet in spreadsheet.get("sheets", []))
        for grid in [tab.get("gridProperties", {})]
    ]
    title = spreadsheet["properties"]["title"]
    return {"id": spreadsheet["spreadsheetId"], "title": title, "tabs": tabs, "link": spreadsheet["spreadsheetUrl"]}
