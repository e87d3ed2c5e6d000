"""What a server says, made ready for a page. It stays text: only a few raster images are ever drawn."""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from connectors.registry.schemas.invisible import is_invisible

_SAFE_IMAGES = ("image/png", "image/jpeg", "image/gif", "image/webp")
_BASE64 = re.compile(r"[A-Za-z0-9+/]+={0,2}")
_LINE_KINDS = {"+": "added", "-": "removed", " ": "same"}


def unhidden(text: str) -> str:
    """Spells out invisible and direction-changing characters, in which an instruction could hide."""
    return "".join(char if _is_seen(char) else f"[U+{ord(char):04X}]" for char in text)


def _is_seen(char: str) -> bool:
    return char in "\n\t" or (char.isprintable() and not is_invisible(char))


def as_json(value: Any) -> str:
    return json.dumps(value, indent=2, ensure_ascii=False)


def readable_diff(diff: Iterable[dict[str, Any]]) -> list[dict[str, Any]]:
    return [{"label": part["label"], "lines": [_line(line) for line in part["lines"]]} for part in diff]


def _line(line: str) -> dict[str, str]:
    kind = _LINE_KINDS.get(line[:1], "gap")
    return {"kind": kind, "text": unhidden(line if kind == "gap" else line[1:])}


def result_parts(result: dict[str, Any]) -> list[dict[str, str]]:
    """Each has `text`, `image` (a data: address) or `note`."""
    parts = [_part(block) for block in result.get("content") or []]
    if result.get("structuredContent") is not None and not any("text" in part for part in parts):
        parts.append({"text": as_json(result["structuredContent"])})
    return list(_encodable(parts))


def _part(block: Any) -> dict[str, str]:
    match block:
        case {"type": "text", "text": str(text)} | {"type": "resource", "resource": {"text": str(text)}}:
            return {"text": text}
        case {"type": "image", "mimeType": kind, "data": str(data)} if kind in _SAFE_IMAGES and _BASE64.fullmatch(data):
            return {"image": f"data:{kind};base64,{data}"}
        case {"type": "image" | "audio" | "resource" as what}:
            return {
                "note": f"The answer holds {'an' if what != 'resource' else 'a'} {what} part that is not shown here."
            }
    return {"text": as_json(block)}


def _encodable(parts: list[dict[str, str]]) -> Iterator[dict[str, str]]:
    # JSON can carry half of a surrogate pair, and UTF-8 cannot.
    for part in parts:
        yield {name: text.encode(errors="replace").decode() for name, text in part.items()}
