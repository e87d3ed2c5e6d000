"""Redacts MCP's messages, and leaves their own structure whole: a field called `text` or `name` means the data's."""

import base64
import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import quote

from connectors.registry.redaction.passage import MARK
from connectors.registry.redaction.redactor import Redaction, Redactor
from connectors.upstream.source import Json

_PARTS = {"content", "contents", "messages", "resource", "resources", "resourceTemplates", "prompts", "arguments"}
_PARTS |= {"completion", "values", "annotations", "audience", "icons", "modelPreferences", "stopSequences"}
_PROSE = {"text", "name", "title", "description", "message", "systemPrompt", "logger", "lastModified"}
_ADDRESSES = {"uri", "uriTemplate", "url", "src"}
_FIGURES = {
    "isError",
    "required",
    "hasMore",
    "size",
    "priority",
    "progress",
    "total",
    "maxTokens",
    "temperature",
    "ttlMs",
}
_WORDS = {"type", "role", "mode", "level", "mimeType", "resultType", "cacheScope"}
_WORD = re.compile(r"[a-z_]{1,20}(?:/[a-z][a-z0-9.+-]{0,80}(?:; ?charset=[\w-]{1,20})?)?")
_TEXTUAL = re.compile(r"text/|[^;]*[/+-](?:json|ndjson|xml|yaml|rfc822)\b", re.IGNORECASE)


def counted(value: Any, redactor: Redactor, work: Callable[[Redaction, Any], Any]) -> tuple[Any, dict[str, int]]:
    """One of the functions here with what it took out, in a form that another thread or process can run."""
    redaction = Redaction(redactor)
    return work(redaction, value), redaction.told()


def redact_result(redaction: Redaction, result: Json, *, is_listing: bool = False) -> Json:
    """A tool's result, a resource, a prompt or a list of them. The input is not changed."""
    apart = {"nextCursor": result["nextCursor"]} if is_listing and "nextCursor" in result else {}
    copy = text_copy(result)
    rest = {
        name: it for name, it in result.items() if name not in apart and (copy is None or name != "structuredContent")
    }
    redacted: Json = {**redact_message(redaction, rest), **apart}
    if copy is not None:
        redacted["structuredContent"] = json.loads(redacted["content"][copy]["text"])
    if redaction.unchecked and isinstance(redacted.get("content"), list):
        note = f"Patchbay cannot look into images, sounds or files, so {redaction.unchecked} passed without redaction."
        if (block := {"type": "text", "text": note}) not in redacted["content"]:
            redacted["content"].append(block)
    return redacted


def text_copy(result: Json) -> int | None:
    """Which block repeats the structured content. Then it is searched and counted once."""
    structured, content = result.get("structuredContent"), result.get("content")
    if isinstance(structured, dict | list) and isinstance(content, list):
        for index, block in enumerate(content[:2]):
            with suppress(ValueError, TypeError, LookupError, RecursionError):
                if json.loads(block["text"]) == structured:
                    return index
    return None


def redact_message(redaction: Redaction, message: Any) -> Any:
    """Any part of the protocol, such as a block of content, progress, a log entry or a question."""
    if isinstance(message, list):
        return [redact_message(redaction, item) for item in message]
    if not isinstance(message, dict):
        return redaction.text(message) if isinstance(message, str) else redaction.data([message])[0]
    redacted: Json = {}
    for name, value in message.items():
        if value is None or _is_protocol(name, value):
            redacted[name] = value
        elif name in _PARTS or (name in _PROSE and isinstance(value, str)):
            redacted[name] = redact_message(redaction, value)
        elif name in _ADDRESSES and isinstance(value, str):
            redacted[name] = MARK.sub(lambda mark: quote(mark[0]), redaction.text(value))
        elif isinstance(value, str) and (
            name == "blob" or (name == "data" and message.get("type") in ("image", "audio"))
        ):
            redacted[name] = _file(redaction, value, str(message.get("mimeType")))
        elif name == "requestedSchema":
            redacted[name] = _form(redaction, value)
        elif name in ("structuredContent", "_meta", "data"):
            [redacted[name]] = redaction.data([value])
        else:
            redacted |= redaction.data({name: value})
    return redacted


def _is_protocol(name: str, value: Any) -> bool:
    if isinstance(value, str):
        return name in _WORDS and bool(_WORD.fullmatch(value))
    return name in _FIGURES and isinstance(value, int | float)


def _file(redaction: Redaction, encoded: str, media_type: str) -> str:
    """Text that was sent as a file is text all the same."""
    text = "\0"
    if _TEXTUAL.match(media_type):
        with suppress(ValueError):
            text = base64.b64decode(encoded).decode(errors="surrogateescape")
    if "\0" in text:
        redaction.unchecked += 1
        return encoded
    redacted = redaction.text(text)
    return encoded if redacted is text else base64.b64encode(redacted.encode(errors="surrogateescape")).decode()


def _form(redaction: Redaction, node: Any, name: str = "") -> Any:
    """A question's form. It may ask for a named field, but not come with its value filled in."""
    if isinstance(node, list):
        return [_form(redaction, item) for item in node]
    if not isinstance(node, dict):
        return redaction.text(node) if isinstance(node, str) else node
    if "default" in node and redaction.data(filled := {name: node["default"]}) != filled:
        node = {key: value for key, value in node.items() if key != "default"}
    return {key: _form(redaction, value, key) for key, value in node.items()}
