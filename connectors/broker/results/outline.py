"""The form of a long JSON value in a few words, from which a model can write a selection."""

import json
from itertools import islice
from typing import Any

from connectors.registry.schemas.tree import shorten

_DETAIL = ((8, 40), (5, 30), (4, 20), (3, 15), (2, 15), (1, 15))
"""Levels, and names in each object, from the most to the least."""
_SAMPLES = 20
_WORDS = {str: "text", bool: "boolean", int: "number", float: "number", type(None): "null"}


def outline(value: Any, room: int) -> str:
    for levels, names in _DETAIL:
        if (drawn := _Drawing(room, names).of([value], levels)) and len(drawn) <= room:
            return drawn
    return shorten(_Drawing(100 * room, _DETAIL[-1][1]).of([value], 1), room)


class _Drawing:
    def __init__(self, room: int, names: int) -> None:
        self._parts_left, self._names = room, names

    def of(self, values: list[Any], levels: int) -> str:
        """`values` are samples of one place. With more parts than there is room for, it stops looking."""
        self._parts_left -= 1
        if self._parts_left < 0:
            return "…"
        forms = [_WORDS[type(it)] for it in values if not isinstance(it, dict | list)]
        if objects := [it for it in values if isinstance(it, dict)]:
            forms.append(self._object(objects, levels))
        if lists := [it for it in values if isinstance(it, list)]:
            forms.append(self._list(lists, levels))
        return " or ".join(dict.fromkeys(forms))

    def _object(self, objects: list[dict[str, Any]], levels: int) -> str:
        if not levels:
            return "{…}"
        names = list(dict.fromkeys(name for it in objects for name in islice(it, self._names)))[: self._names]
        parts = [
            f"{_quoted(name)}: {self.of([it[name] for it in objects if name in it], levels - 1)}" for name in names
        ]
        if (most := max(map(len, objects))) > len(names):
            parts.append(f"… {most:,} in all")
        return f"{{{', '.join(parts)}}}"

    def _list(self, lists: list[list[Any]], levels: int) -> str:
        items = [item for it in lists for item in it[: max(_SAMPLES // len(lists), 1)]]
        count = f"{len(lists[0]):,} of " if len(lists) == 1 else ""
        return f"[{count}{self.of(items, levels - 1) if levels else '…'}]" if items else "[]"


def _quoted(name: str) -> str:
    """As JMESPath takes it."""
    return name if name.isascii() and name.isidentifier() else json.dumps(shorten(name, 60), ensure_ascii=False)
