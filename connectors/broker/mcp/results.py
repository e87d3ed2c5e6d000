"""A call's report as a tool result.

What Patchbay says itself has no structured content. Under an output schema, clients take that only in an error.
"""

from connectors.broker.calls.reports import Report
from connectors.broker.gate.facts import ToolFacts
from connectors.broker.mcp.blocks import fitted, text_block
from connectors.broker.mcp.definitions import promises_structure
from connectors.broker.mcp.request import McpClient
from connectors.broker.results.finish import NOTHING_FOUND, data_set_aside
from connectors.upstream.source import Json
from people.offload import with_whole

META_KEY = "patchbay/call"

_COLLECT = "Then make this same call again, with the same arguments, to get its outcome. That will not do it twice."
_NOT_KEPT = "The call was carried out, but its result is no longer kept."


def tool_error(words: str) -> Json:
    return {"content": [text_block(words)], "isError": True}


async def result_of(report: Report, tool: ToolFacts | None, client: McpClient) -> Json:
    if report.result is not None:
        result = report.result
        if _found_nothing(result) and tool and promises_structure(tool):
            result = {**result, "isError": True}
    elif report.approval and not (tool and promises_structure(tool)):
        # Nothing has gone wrong, and frameworks give up on a tool after an error or two.
        result = {"content": [text_block(words_for(report))]}
    else:
        result = tool_error(words_for(report))
    remarks = []
    if report.carried_out_at:
        earlier = f"This is the outcome of the same call, sent at {report.carried_out_at:%F %T} UTC and not sent again."
        remarks.append(text_block(earlier))
    result, data = data_set_aside(result)
    return with_call({**await with_whole(fitted, result, client.is_modern, remarks), **data}, report)


def _found_nothing(result: Json) -> bool:
    first = result["content"][:1] if isinstance(result["content"], list) else []
    return result.get("structuredContent") is None and first == [text_block(NOTHING_FOUND)]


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
