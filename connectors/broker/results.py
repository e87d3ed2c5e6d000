"""The last touches to a tool's result before an agent sees it. A side process does them for a large one."""

import copy
from collections.abc import Iterator
from typing import Any

from connectors.registry.schemas.tree import Json
from people.packed import dump

NOTHING_FOUND = "Nothing was found: the tool ran and returned no content."
DONE = "Done: the call was carried out, and the tool returned no content."
FAILED_SILENTLY = "The tool reported an error and gave no reason."
_NOT_DATA = ("content", "isError", "_meta")


def finish_result(result: Json, *, text_cap: int | None, wrote: bool = False) -> Json:
    """The result whole, except that an empty one says so and what passes the cap is cut. The input is not changed."""
    content = result.get("content")
    if not isinstance(content, list):
        content = [] if content is None else [_text_block(str(content))]
        result = {**result, "content": content}
    structured = result.get("structuredContent")
    if (structured is None or (wrote and structured == {})) and all(_is_blank(block) for block in content):
        words = FAILED_SILENTLY if result.get("isError") else DONE if wrote else NOTHING_FOUND
        return {**result, "content": [_text_block(words)]}
    return result if text_cap is None else _capped(result, text_cap)


def _capped(result: Json, text_cap: int) -> Json:
    """Text and structured content each have the whole cap, since servers are asked to repeat one in the other."""
    content = result["content"]
    total = sum(len(_text(block)) for block in content)
    for field in [name for name, value in result.items() if name not in _NOT_DATA and value is not None]:
        if len(as_text := dump(result[field]).decode()) > text_cap:
            # Half an object would pass for the whole, so it goes on as text, in whatever room is left.
            result = {name: value for name, value in result.items() if name != field}
            if total <= text_cap:
                content, total = [*content, _text_block(as_text)], total + len(as_text)
    if total <= text_cap:
        return result
    return {**result, "content": [*_within(content, text_cap), _text_block(_cut_mark(text_cap, total))]}


def finish_material(result: Json, *, text_cap: int | None) -> Json:
    """A resource or a prompt whole, except that text past the cap is cut. The input is not changed."""
    if text_cap is None:
        return result
    cut = copy.deepcopy(result)
    holders = list(_text_holders(cut))
    total, room = sum(len(holder["text"]) for holder in holders), text_cap
    for holder in holders:
        text = holder["text"]
        if len(text) > room:
            holder["text"] = f"{text[:room]}\n{_cut_mark(text_cap, total)}".lstrip("\n")
        room = max(room - len(text), 0)
    return cut


def _text_holders(value: Any) -> Iterator[Json]:
    if isinstance(value, list):
        for item in value:
            yield from _text_holders(item)
    elif isinstance(value, dict):
        if isinstance(value.get("text"), str):
            yield value
        yield from _text_holders(
            [value.get(name) for name in ("contents", "messages", "content", "resource") if name in value]
        )


def _cut_mark(text_cap: int, total: int) -> str:
    return f"[Cut: only the first {text_cap:,} of {total:,} characters are shown.]"


def _within(content: list[Any], room: int) -> list[Any]:
    kept = []
    for block in content:
        text = _text(block)
        if len(text) <= room:
            kept.append(block)
        elif block.get("type") == "resource":
            kept.append({**block, "resource": {**block["resource"], "text": text[:room]}})
        elif room and block.get("type") != "resource_link":
            kept.append({**block, "text": text[:room]} if block.get("type") == "text" else _text_block(text[:room]))
        room = max(room - len(text), 0)
    return kept


def _text(block: Any) -> str:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
            return text
        case {"type": "resource_link"}:
            return "".join(str(block.get(name) or "") for name in ("name", "title", "description"))
        case {"type": "text" | "image" | "audio" | "resource"}:
            return ""
        case dict():  # Of no type that MCP knows, so a model would be given its JSON.
            return dump(block).decode()
    return ""


def _is_blank(block: Any) -> bool:
    return isinstance(block, dict) and block.get("type") == "text" and not _text(block).strip()


def _text_block(text: str) -> Json:
    return {"type": "text", "text": text}
