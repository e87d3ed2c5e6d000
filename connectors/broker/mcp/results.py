"""A call's report as a tool result.

What Patchbay says itself has no structured content. Under an output schema, clients take that only in an error.
"""

from typing import Any

from connectors.broker.calls.reports import Report
from connectors.broker.gate.facts import ToolFacts
from connectors.broker.mcp.definitions import promises_structure
from connectors.broker.mcp.request import McpClient
from connectors.broker.results import NOTHING_FOUND
from connectors.upstream.source import Json
from people.api.json import dump

META_KEY = "patchbay/call"

_COLLECT = "Then make this same call again, with the same arguments, to get its outcome. That will not do it twice."
_NOT_KEPT = "The call was carried out, but its result is no longer kept."
_PROTOCOL_PARTS = ("content", "contents", "messages", "resource", "annotations", "icons")


def tool_error(words: str) -> Json:
    return {"content": [_text(words)], "isError": True}


def result_of(report: Report, tool: ToolFacts | None, client: McpClient) -> Json:
    if report.result is not None:
        result = _fitted(without_nulls(report.result), tool, client)
    elif report.approval and not (tool and promises_structure(tool)):
        # Nothing has gone wrong, and frameworks give up on a tool after an error or two.
        result = {"content": [_text(words_for(report))]}
    else:
        result = tool_error(words_for(report))
    if report.carried_out_at:
        earlier = f"This is the outcome of the same call, sent at {report.carried_out_at:%F %T} UTC and not sent again."
        result = {**result, "content": [*result["content"], _text(earlier)]}
    return with_call(result, report)


def without_nulls(value: Any) -> Any:
    """Some servers write an unset field as null, and the TypeScript client throws on it. Data keeps its nulls."""
    if isinstance(value, list):
        return [without_nulls(item) for item in value if item is not None]
    if not isinstance(value, dict):
        return value
    return {
        name: without_nulls(part) if name in _PROTOCOL_PARTS else part
        for name, part in value.items()
        if part is not None or name == "structuredContent"
    }


def with_call(result: Json, report: Report) -> Json:
    meta = result["_meta"] if isinstance(result.get("_meta"), dict) else {}
    return {**result, "_meta": {**meta, META_KEY: about_call(report)}}


def about_call(report: Report) -> Json:
    about: Json = {"id": report.id, "status": report.status, "details": report.details}
    about.update(code=report.code, fix_url=report.fix_url, approval=report.approval)
    about.update(review_mode=bool(report.read), conversation=report.read.summary())
    about["retry_after"] = report.retry_after or None
    about["redacted"] = report.redacted
    about["pinned"] = report.pinned or None
    about["carried_out_at"] = report.carried_out_at and report.carried_out_at.isoformat()
    return {name: it for name, it in about.items() if it not in (None, "")}


def words_for(report: Report) -> str:
    if report.approval:
        return f"Not done yet. {report.message} Show the person this link: {report.approval['url']}\n{_COLLECT}"
    words = f"{report.message} ({report.code})" if report.code else _NOT_KEPT
    return f"{words}\nIt can be put right at {report.fix_url}" if report.fix_url else words


def _fitted(result: Json, tool: ToolFacts | None, client: McpClient) -> Json:
    structured = result.get("structuredContent")
    if structured is None and result["content"][:1] == [_text(NOTHING_FOUND)]:
        return {**result, "isError": True} if tool and promises_structure(tool) else result
    if client.is_modern or isinstance(structured, dict) or "structuredContent" not in result:
        return result
    # The older revisions can carry only an object there.
    rest = {name: value for name, value in result.items() if name != "structuredContent"}
    return {**rest, "content": result["content"] or [_text(dump(structured).decode())]}


def _text(words: str) -> Json:
    return {"type": "text", "text": words}
