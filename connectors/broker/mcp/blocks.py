"""What the door does to a result's blocks. A side process does it for a large one."""

from collections.abc import Iterator
from itertools import islice
from typing import Any

from connectors.upstream.source import Json
from people.packed import dump

_PROTOCOL_PARTS = ("content", "contents", "messages", "resource", "annotations", "icons")
_MOST_LINKS = 500


def text_block(words: str) -> Json:
    return {"type": "text", "text": words}


def fitted(result: Json, is_modern: bool, remarks: list[Json]) -> Json:
    result = without_nulls(result)
    structured = result.get("structuredContent")
    if not (is_modern or isinstance(structured, dict) or "structuredContent" not in result):
        # The older revisions can carry only an object there.
        del result["structuredContent"]
        result["content"] = result["content"] or [text_block(dump(structured).decode())]
    return {**result, "content": [*result["content"], *remarks]}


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


def links_in(result: Json) -> set[str]:
    return set(islice(_links(result), _MOST_LINKS))


def _links(result: Json) -> Iterator[str]:
    in_messages = [message.get("content") for message in _objects(result.get("messages"))]
    for block in _objects(result.get("content")) + _objects(in_messages):
        match block:
            case {"type": "resource_link", "uri": str(uri)} | {"type": "resource", "resource": {"uri": str(uri)}}:
                yield uri


def _objects(value: Any) -> list[Json]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []
