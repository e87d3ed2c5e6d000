"""The fake's Sheets and Docs, over the files of its Drive."""

import re
from typing import Any

from connectors.demo.fakes.google.drive import add_file
from connectors.demo.fakes.google.exchange import (
    FakeAccount,
    FakeAnswer,
    FakeRequest,
    FakeService,
    Json,
    RefusalError,
    not_found,
)

_RANGE = re.compile(r"(?:'((?:[^']|'')+)'!?)?(?:([A-Z]*)(\d*)(?:(:)([A-Z]*)(\d*))?)")

sheets = FakeService(
    "sheets", "sheets.googleapis.com/v4/", "spreadsheets.readonly drive.readonly", "spreadsheets drive"
)
docs = FakeService("docs", "docs.googleapis.com/v1/", "documents.readonly drive.readonly", "documents drive")


def _file(account: FakeAccount, id: str, content: str) -> Json:
    if content not in account.files.get(id, {}):
        raise not_found()
    return account.files[id]


def _column(letters: str) -> int:
    return sum((ord(letter) - 64) * 26**place for place, letter in enumerate(reversed(letters)))


def _place(account: FakeAccount, id: str, text: str) -> tuple[list[list[Any]], slice, slice]:
    tabs, match = _file(account, id, "_cells")["_cells"], _RANGE.fullmatch(text)
    tab = match[1].replace("''", "'") if match and match[1] else next(iter(tabs))
    if not match or tab not in tabs:
        raise RefusalError(400, "badRequest", f"Unable to parse range: {text}")
    right, bottom = match.group(5, 6) if match[4] else match.group(2, 3)
    rows = slice(int(match[3] or 1) - 1, int(bottom) if bottom else None)
    return tabs[tab], rows, slice(_column(match[2] or "A") - 1, _column(right) or None)


def _entered(value: Any, request: FakeRequest) -> Any:
    """A formula is kept apart from text that looks like one. The fake does not work it out."""
    if request.queries["valueInputOption"] == ["RAW"] or not isinstance(value, str):
        return value
    return {"formula": value} if value.startswith("=") else int(value) if value.isdecimal() else value


def _rendered(value: Any, how: str) -> Any:
    if isinstance(value, dict):
        return value["formula"] if how == "FORMULA" else "#N/A"
    return str(value) if how == "FORMATTED_VALUE" else value


def _write(table: list[list[Any]], top: int, left: int, request: FakeRequest, text: str) -> Json:
    written = 0
    for down, row in enumerate(request.json["values"], top):
        table.extend([] for _ in range(down + 1 - len(table)))
        for across, value in enumerate(row, left):
            if value is not None:
                table[down].extend([""] * (across + 1 - len(table[down])))
                table[down][across] = _entered(value, request)
                written += 1
    return {"updatedRange": text, "updatedCells": written}


@sheets.route("GET", "spreadsheets/*")
def spreadsheet(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    file, grid = _file(account, id, "_cells"), {"rowCount": 1000, "columnCount": 26}
    tabs = [{"properties": {"title": title, "gridProperties": grid}} for title in file["_cells"]]
    link = f"https://docs.google.com/spreadsheets/d/{id}/edit"
    return {"spreadsheetId": id, "spreadsheetUrl": link, "properties": {"title": file["name"]}, "sheets": tabs}


@sheets.route("POST", "spreadsheets")
def create_spreadsheet(account: FakeAccount, request: FakeRequest) -> Json | FakeAnswer:
    titles = [tab["properties"]["title"] for tab in request.json.get("sheets", [])] or ["Sheet1"]
    file = add_file(account, request.json["properties"]["title"], "spreadsheet", _cells={it: [] for it in titles})
    return spreadsheet(account, request, file["id"])


@sheets.route("GET", "spreadsheets/*/values/*")
def values(account: FakeAccount, request: FakeRequest, id: str, text: str) -> Json:
    table, rows, columns = _place(account, id, text)
    how = request.get("valueRenderOption", "FORMATTED_VALUE")
    found = [[_rendered(value, how) for value in row[columns]] for row in table[rows]]
    for row in found:
        while row and row[-1] == "":
            row.pop()
    return {"range": text, **({"values": found} if found else {})}


@sheets.route("PUT", "spreadsheets/*/values/*")
def overwrite(account: FakeAccount, request: FakeRequest, id: str, text: str) -> Json:
    table, rows, columns = _place(account, id, text)
    if rows.start > 10_000 or columns.start > 1000:
        raise RefusalError(400, "badRequest", f"Range ({text}) exceeds grid limits.")
    return _write(table, rows.start, columns.start, request, text)


@sheets.route("POST", "spreadsheets/*/values/*:append")
def append(account: FakeAccount, request: FakeRequest, id: str, text: str) -> Json:
    table, _, columns = _place(account, id, text)
    return {"updates": _write(table, len(table), columns.start, request, text)}


def _element(line: str) -> Json:
    """The fake keeps a tab as Markdown, and knows its headings, bullets and table rows."""
    if line.startswith("|"):
        cells = [{"content": [_element(f"{cell.strip()}\n")]} for cell in line.strip().strip("|").split("|")]
        return {"table": {"tableRows": [{"tableCells": cells}]}}
    mark, _, rest = line.partition(" ")
    style = {"paragraphStyle": {"namedStyleType": f"HEADING_{len(mark)}"}} if set(mark) == {"#"} else {}
    style |= {"bullet": {"listId": "list"}} if mark == "-" else {}
    return {"paragraph": {**style, "elements": [{"textRun": {"content": rest if style else line}}]}}


@docs.route("GET", "documents/*")
def document(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    file = _file(account, id, "_tabs")
    first, *others = (
        {
            "tabProperties": {"tabId": f"t.{number}", "title": title},
            "documentTab": {"body": {"content": [{"sectionBreak": {}}, *map(_element, text.splitlines(True))]}},
        }
        for number, (title, text) in enumerate(file["_tabs"].items())
    )
    whole = request.get("includeTabsContent") == "true"
    content: Json = {"tabs": [{**first, "childTabs": others}]} if whole else dict(first["documentTab"])
    return {"documentId": id, "title": file["name"], **content}


@docs.route("POST", "documents")
def create_document(account: FakeAccount, request: FakeRequest) -> Json:
    return {"documentId": add_file(account, request.json["title"], "document")["id"]}


@docs.route("POST", "documents/*:batchUpdate")
def edit(account: FakeAccount, request: FakeRequest, id: str) -> Json:
    tabs = _file(account, id, "_tabs")["_tabs"]
    titles = {f"t.{number}": title for number, title in enumerate(tabs)}
    replies: list[Json] = []
    for change in request.json["requests"]:
        if insert := change.get("insertText"):
            title = titles[insert["endOfSegmentLocation"].get("tabId", "t.0")]
            tabs[title] = f"{tabs[title][:-1]}{insert['text']}\n"
            replies.append({})
            continue
        replace = change["replaceAllText"]
        old, chosen = replace["containsText"]["text"], replace.get("tabsCriteria", {}).get("tabIds", titles)
        count = sum(tabs[titles[tab]].count(old) for tab in chosen)
        tabs.update({titles[tab]: tabs[titles[tab]].replace(old, replace["replaceText"]) for tab in chosen})
        replies.append({"replaceAllText": {"occurrencesChanged": count} if count else {}})
    return {"documentId": id, "replies": replies}
