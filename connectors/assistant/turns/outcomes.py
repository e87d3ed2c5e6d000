"""A call's outcome as text for a model. What a model cannot take is named, not dropped."""

from typing import Any

from django.conf import settings

from connectors.assistant.chats.transcript import Step
from connectors.broker.calls.reports import Report
from connectors.broker.gate.facts import ToolFacts
from connectors.broker.models import Status
from connectors.broker.results.uncut import META_KEY
from connectors.upstream.source import Json
from people import page_urls
from people.api.json import dump

_NOT_KEPT = "The call was carried out, but its result is no longer kept."
_CARD_SHOWN = "The person is being shown a button for this. Tell them to use it and then press Try again."
_ROOM_FOR_A_MARK = 2000
_OWN_KEYS = page_urls.own_key("").partition("#")[0]


def note(step: Step, report: Report, tool: ToolFacts | None) -> None:
    step.call_id, step.status, step.details, step.connector = report.id, report.status, report.details, report.connector
    step.tool, step.code, step.fix_url = report.tool, report.code, report.fix_url
    step.message = "" if report.approval else report.message
    if tool and tool.connector.targets and report.result and report.status == Status.TOOL_ERROR:
        _note_accounts(step, report.result.get("structuredContent") or {})
    step.needs_key = step.fix_url.startswith(settings.PUBLIC_URL + _OWN_KEYS)
    if report.result is not None:
        heading = "The tool reported an error:\n" if report.status == Status.TOOL_ERROR else ""
        step.told = heading + in_words(report.result)
        step.was_cut = _was_cut(report.result)
    elif report.code:
        step.told = f"{report.message} ({report.code})"
    else:
        step.told = _NOT_KEPT
    if step.needs_key:
        step.told += f"\n{_CARD_SHOWN}"


def _note_accounts(step: Step, failure: Json) -> None:
    """Patchbay itself writes the errors of a connector with accounts, and links those that a new sign-in mends."""
    for error in failure.get("errors") or [failure.get("error", {})]:
        if "fix_url" in error:
            step.code = "scope_missing" if error["type"] == "scope_missing" else "personal_key_rejected"
            step.fix_url, step.message = error["fix_url"], error["message"]


def in_words(result: Json) -> str:
    parts = [_block_in_words(block) for block in result["content"]]
    structured = result.get("structuredContent")
    # Servers are asked to repeat their structured content as text, and most do.
    if structured is not None and not any(part.lstrip().startswith(("{", "[")) for part in _texts(result)):
        parts.append(dump(structured).decode())
    # What the broker has cut is within the limit, but for its mark and the gaps between its parts.
    return capped("\n\n".join(parts), settings.ASK_RESULT_CHARACTERS + _ROOM_FOR_A_MARK)


def _was_cut(result: Json) -> bool:
    return isinstance(meta := result.get("_meta"), dict) and META_KEY in meta


def capped(text: str, longest: int | None = None) -> str:
    longest = longest or settings.ASK_RESULT_CHARACTERS
    if len(text) <= longest:
        return text
    return f"{text[:longest]}\n[Cut: only the first {longest:,} of {len(text):,} characters are shown.]"


def _texts(result: Json) -> list[str]:
    return [it["text"] for it in result["content"] if isinstance(it, dict) and isinstance(it.get("text"), str)]


def _block_in_words(block: Any) -> str:
    match block:
        case {"type": "text", "text": str(text)}:
            return text
        case {"type": "resource", "resource": {"text": str(text)} as resource}:
            return f"[The resource {resource.get('uri')}:]\n{text}"
        case {"type": "resource", "resource": dict(resource)}:
            return _left_out(f"the file {resource.get('uri')}", resource)
        case {"type": "resource_link"}:
            return f"[A link to {block.get('name') or 'a resource'}: {block.get('uri')}]"
        case {"type": "image" | "audio" as kind}:
            return _left_out("an image" if kind == "image" else "a sound recording", block)
    return _left_out("a part of an unknown kind", {})


def _left_out(what: str, part: Json) -> str:
    media_type = f" ({part['mimeType']})" if part.get("mimeType") else ""
    return f"[The result also holds {what}{media_type}, which cannot be shown to you.]"
