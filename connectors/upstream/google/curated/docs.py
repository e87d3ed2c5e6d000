"""Docs. No tool takes an index, so nobody has to count UTF-16 units."""

from collections.abc import Iterator

from connectors.upstream.errors import UpstreamError
from connectors.upstream.google.curated.results import compact, file_id, page_of
from connectors.upstream.google.errors import GoogleNotFound
from connectors.upstream.google.scopes import scopes
from connectors.upstream.google.session import GoogleSession, segment
from connectors.upstream.google.tool import OFFSET, TEXT, ToolShelf, record, text
from connectors.upstream.source import Json

API = "https://docs.googleapis.com/v1/documents"
_DOCUMENT = {"documentId": text("Id or link"), "tabId": TEXT}

shelf = ToolShelf(
    "docs", scopes("documents.readonly", "documents", "drive.readonly", "drive"), scopes("documents", "drive")
)


@shelf.tool("read", record({**_DOCUMENT, "offset": OFFSET}, "documentId"))
async def read_document(google: GoogleSession, arguments: Json) -> Json:
    """Read a Google Doc, all tabs by default. For more, pass nextOffset as offset."""
    document = await google.get(_url(arguments["documentId"]), includeTabsContent=True)
    tabs = list(_tabs(document.get("tabs", [])))
    names = [{"tabId": tab["tabProperties"]["tabId"], "title": tab["tabProperties"].get("title")} for tab in tabs]
    texts = [
        (f"[Tab: {name['title']}]\n" if len(tabs) > 1 else "") + _text(tab["documentTab"]["body"])
        for name, tab in zip(names, tabs, strict=True)
        if arguments.get("tabId") in (None, "", name["tabId"])
    ]
    if not texts:
        raise GoogleNotFound("The document has no tab with that id.")
    about = compact(title=document.get("title"), tabs=names if len(tabs) > 1 else None)
    return _named(arguments["documentId"]) | about | await page_of(google, "\n".join(texts), arguments)


@shelf.tool("write", record({"title": TEXT, "text": TEXT}, "title"), safe=True)
async def create_document(google: GoogleSession, arguments: Json) -> Json:
    """Create a Google Doc."""
    made = await google.json("POST", API, {"fields": "documentId"}, {"title": arguments["title"]})
    try:
        if arguments.get("text"):
            await append_text(google, {**made, "text": arguments["text"]})
    except UpstreamError as error:
        note = f"The document was created, but its text may be missing. {error.message}"
        return _named(made["documentId"]) | {"incomplete": note}
    return _named(made["documentId"])


@shelf.tool("write", record({**_DOCUMENT, "text": TEXT}, "documentId", "text"), safe=True)
async def append_text(google: GoogleSession, arguments: Json) -> Json:
    """Add text at the end of a Google Doc's first or given tab. Start with a line break for a new paragraph."""
    insert = {"text": arguments["text"], "endOfSegmentLocation": compact(tabId=arguments.get("tabId"))}
    await _edit(google, arguments, {"insertText": insert})
    return _named(arguments["documentId"])


@shelf.tool("write", record({**_DOCUMENT, "find": TEXT, "replacement": TEXT}, "documentId", "find", "replacement"))
async def replace_text(google: GoogleSession, arguments: Json) -> Json:
    """Replace every exact match in a Google Doc, in all tabs by default."""
    replace = {"containsText": {"text": arguments["find"], "matchCase": True}, "replaceText": arguments["replacement"]}
    if arguments.get("tabId"):
        replace["tabsCriteria"] = {"tabIds": [arguments["tabId"]]}
    done = await _edit(google, arguments, {"replaceAllText": replace})
    count = sum(reply.get("replaceAllText", {}).get("occurrencesChanged", 0) for reply in done.get("replies", []))
    return _named(arguments["documentId"]) | {"replaced": count}


def _url(given: str) -> str:
    return f"{API}/{segment(file_id(given))}"


def _named(given: str) -> Json:
    return {"id": file_id(given), "link": f"https://docs.google.com/document/d/{segment(file_id(given))}/edit"}


async def _edit(google: GoogleSession, arguments: Json, request: Json) -> Json:
    return await google.json("POST", f"{_url(arguments['documentId'])}:batchUpdate", body={"requests": [request]})


def _tabs(tabs: list[Json]) -> Iterator[Json]:
    for tab in tabs:
        yield tab
        yield from _tabs(tab.get("childTabs", []))


def _text(holder: Json) -> str:
    lines = []
    for element in holder.get("content", []):
        if paragraph := element.get("paragraph"):
            style = paragraph.get("paragraphStyle", {}).get("namedStyleType", "")
            mark = "#" * int(style[-1]) + " " if style.startswith("HEADING_") else "- " if "bullet" in paragraph else ""
            lines.append(mark + "".join(map(_run, paragraph.get("elements", []))))
        for row in element.get("table", {}).get("tableRows", []):
            lines.append("| " + " | ".join(" ".join(_text(cell).split()) for cell in row["tableCells"]) + " |\n")
    return "".join(lines)


def _run(element: Json) -> str:
    match element:
        case {"textRun": {"content": str(words), "textStyle": {"link": {"url": str(url)}}}}:
            return f"[{words}]({url})"
        case (
            {"textRun": {"content": str(words)}}
            | {"person": {"personProperties": {"email": str(words)}}}
            | {"richLink": {"richLinkProperties": {"uri": str(words)}}}
            | {"dateElement": {"dateElementProperties": {"displayText": str(words)}}}
        ):
            return words.replace("\v", "\n")
    return ""
