"""The last touches to a tool's result before an agent sees it. A side process does them for a large one."""

import copy
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from connectors.broker.results.uncut import META_KEY, READ_TOOL, Uncut
from connectors.registry.schemas.tree import Json
from people.packed import Packed, dump

NOTHING_FOUND = "Nothing was found: the tool ran and returned no content."
DONE = "Done: the call was carried out, and the tool returned no content."
FAILED_SILENTLY = "The tool reported an error and gave no reason."
_NOT_DATA = ("content", "isError", "_meta")


class Finishing(NamedTuple):
    text_cap: int | None
    call_id: str = ""
    by_route: bool = False
    """Its reader is a program, which reads on over REST and not with the built-in tool."""
    is_material: bool = False
    wrote: bool = False
    overruled: Sequence[str] = ()
    """The fixed arguments for which the agent sent another value."""


class Finished(NamedTuple):
    result: Json
    uncut: bytes = b""
    """To be kept, if the result was cut."""


def finish(result: Json, how: Finishing) -> Finished:
    """The result whole, except that an empty one says so and what passes the cap is cut. The input is not changed."""
    if how.is_material:
        return _material_capped(result, how.text_cap, how) if how.text_cap else Finished(result)
    if not isinstance(content := result.get("content"), list):
        result = {**result, "content": [] if content is None else [_text_block(str(content))]}
    uncut = b""
    if words := _words_for_blank(result, how.wrote):
        result = {**result, "content": [_text_block(words)]}
    elif how.text_cap:
        result, uncut = _capped(result, how.text_cap, how)
    if how.overruled:
        note = f"[An admin has fixed {', '.join(how.overruled)}, so what you sent for that was not used.]"
        result = {**result, "content": [*result["content"], _text_block(note)]}
    return Finished(result, uncut)


def data_set_aside(result: Json) -> tuple[Json, Json]:
    """For work on the blocks alone: the result with a stand-in for its large data, and what to put back."""
    if isinstance(data := result.get("structuredContent"), Packed) and data.is_object:
        return {**result, "structuredContent": {"set": "aside"}}, {"structuredContent": data}
    return result, {}


def _words_for_blank(result: Json, wrote: bool) -> str:
    structured = result.get("structuredContent")
    if (structured is None or (wrote and structured == {})) and all(map(_is_blank, result["content"])):
        return FAILED_SILENTLY if result.get("isError") else DONE if wrote else NOTHING_FOUND
    return ""


def _capped(result: Json, text_cap: int, how: Finishing) -> Finished:
    """Text and structured content each have the whole cap, since servers are asked to repeat one in the other."""
    content = result["content"]
    fields = {name: value for name, value in result.items() if name not in _NOT_DATA and value is not None}
    too_long = {name: value for name, value in fields.items() if len(dump(value).decode()) > text_cap}
    if not too_long and sum(len(_text(block)) for block in content) <= text_cap:
        return Finished(result)
    shown, texts, offset = _within(content, text_cap)
    uncut = Uncut.of(texts, text_cap, too_long)
    if (room := uncut.first_part) < offset:
        shown, texts, offset = _within(content, room)
        if texts != uncut.texts[: len(texts)]:  # A link is no longer shown, so its address must be kept.
            uncut = Uncut.of(texts, text_cap, too_long)
    if offset == sum(map(len, texts)):
        # Half an object would pass for the whole, so it goes on as text, in whatever room is left.
        more, _, taken = _within([_text_block(text) for text in uncut.texts[len(texts) :]], room - offset)
        shown, offset = [*shown, *more], offset + taken
    rest = {name: value for name, value in result.items() if name not in too_long}
    if offset == uncut.size:
        return Finished({**rest, "content": shown})  # What was left out only repeated the text.
    return _marked({**rest, "content": [*shown, _text_block(_cut_mark(uncut, offset, how))]}, uncut, offset, how)


def _material_capped(result: Json, text_cap: int, how: Finishing) -> Finished:
    texts = [holder["text"] for holder in _text_holders(result)]
    if sum(map(len, texts)) <= text_cap:
        return Finished(result)
    cut, uncut = copy.deepcopy(result), Uncut.of(texts, text_cap)
    offset = room = uncut.first_part
    mark = _cut_mark(uncut, offset, how)
    for holder in _text_holders(cut):
        text = holder["text"]
        if len(text) > room:
            holder["text"], mark = f"{text[:room]}\n{mark}".lstrip("\n"), "[Cut]"
        room = max(room - len(text), 0)
    return _marked(cut, uncut, offset, how)


def _marked(result: Json, uncut: Uncut, offset: int, how: Finishing) -> Finished:
    meta = result["_meta"] if isinstance(result.get("_meta"), dict) else {}
    about = {"call_id": how.call_id, "characters": uncut.size, "next_offset": offset}
    return Finished({**result, "_meta": {**meta, META_KEY: about}}, uncut.to_bytes())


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


def _cut_mark(uncut: Uncut, offset: int, how: Finishing) -> str:
    way = f"GET /api/calls/{how.call_id}/result" if how.by_route else f"call {READ_TOOL} for call_id {how.call_id}"
    return (
        f"[Cut: only the first {offset:,} of {uncut.size:,} characters are shown. For an hour, "
        f"{way} with offset={offset} to read on, or with select=<JMESPath> to pick from it. {uncut.described()}]"
    )


def _within(content: list[Any], cap: int) -> tuple[list[Any], list[str], int]:
    """The blocks that are shown, the text of every block, and how much of that is shown."""
    shown, texts, room, offset = [], [], cap, 0
    for block in content:
        text = _text(block)
        if len(text) <= room:
            shown.append(block)
        elif block.get("type") == "resource_link":
            text, room = dump(block).decode(), 0  # It is no use without its address.
        elif block.get("type") == "resource":
            shown.append({**block, "resource": {**block["resource"], "text": text[:room]}})
        elif room:
            shown.append({**block, "text": text[:room]} if block.get("type") == "text" else _text_block(text[:room]))
        texts.append(text)
        offset, room = offset + min(len(text), room), max(room - len(text), 0)
    return shown, texts, offset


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
