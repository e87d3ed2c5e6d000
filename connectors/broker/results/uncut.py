"""The whole of a result that was cut: the form in which it is kept, and reading a part of it. For a side process."""

import json
import zlib
from contextlib import suppress
from typing import Any, NamedTuple

from connectors.broker.results.outline import outline
from people.errors import Invalid
from people.packed import dump

READ_TOOL = "read_result"
"""No connector's tool can have this name, which lacks both a double underscore and a digest."""
META_KEY = "patchbay/cut"

_OUTLINE_ROOM = range(300, 1001)
_FAR_PAST = 4
"""Times the cap."""
_SAMPLE = 800


class Uncut:
    """Offsets count characters through all of its texts."""

    def __init__(self, texts: list[str], cap: int, document: list[int]) -> None:
        self.texts, self.cap = texts, cap
        self.document = document
        """The places of the texts that a selection sees as JSON. With none, it sees a list of lines."""
        self._parsed: dict[int, Any] = {}

    @classmethod
    def of(cls, texts: list[str], cap: int, fields: dict[str, Any] | None = None) -> "Uncut":
        """`fields` are those that were left out of the result. Each is added, unless a text says the same."""
        texts = list(texts)
        uncut = cls(texts, cap, [])
        for place, text in enumerate(texts):
            with suppress(ValueError, RecursionError):
                if text.lstrip().startswith(("{", "[")):
                    uncut._parsed[place] = json.loads(text)
        if 2 * sum(len(texts[place]) for place in uncut._parsed) >= uncut.size:
            uncut.document = list(uncut._parsed)
        for name, value in (fields or {}).items():
            said = [*texts, *([uncut.value()] if uncut.document else [])]
            # Server libraries wrap what is not an object so.
            if value in said or value in [{"result": it} for it in said]:
                continue
            if name == "structuredContent" or not uncut.document:
                uncut.document, uncut._parsed[len(texts)] = [len(texts)], value
            texts.append(dump(value).decode())
        return uncut

    @classmethod
    def from_bytes(cls, kept: bytes) -> "Uncut":
        return cls(*json.loads(zlib.decompress(kept)))

    def to_bytes(self) -> bytes:
        return zlib.compress(dump([self.texts, self.cap, self.document]), level=1)

    @property
    def size(self) -> int:
        return sum(map(len, self.texts))

    @property
    def first_part(self) -> int:
        """How much the cut shows. Of JSON far past the cap, a sample beside the outline says as much as a capful."""
        far = _FAR_PAST * self.cap
        if sum(len(self.texts[place]) for place in self.document) <= far:
            return self.cap
        words_before = sum(map(len, self.texts[: self.document[0]]))
        return min(self.cap, _SAMPLE + (words_before if words_before <= far else 0))

    def value(self) -> Any:
        if not self.document:
            return [line for text in self.texts for line in text.splitlines()]
        values = [self._parsed[it] if it in self._parsed else json.loads(self.texts[it]) for it in self.document]
        return values if len(values) > 1 else values[0]

    def described(self) -> str:
        if not self.document:
            return f"It is not JSON, so select sees a list of its {len(self.value()):,} lines."
        room = min(max(self.cap // 2, _OUTLINE_ROOM[0]), _OUTLINE_ROOM[-1])
        return f"Its outline: {outline(self.value(), room)}"


class Excerpt(NamedTuple):
    texts: list[str]
    next_offset: int | None
    characters: int
    """Of the whole, or of what was selected."""


def too_costly() -> Invalid:
    advice = "That selection would take too long or grow too large. Pick less, or filter before you combine."
    return Invalid.field("select", advice, code="selection_too_costly")


def read_part(kept: bytes, cap: int | None, offset: int, expression: str) -> Excerpt:
    """With no `cap`, the one that cut it holds."""
    uncut = Uncut.from_bytes(kept)
    if expression:
        from connectors.broker.results import selection  # A process that serves calls never loads JMESPath.

        try:
            uncut.texts = [selection.select(expression, uncut.value())]
        except selection.TooCostlyError:
            raise too_costly() from None
    size, end = uncut.size, offset + (cap or uncut.cap)
    if offset >= size:
        raise Invalid.field("offset", f"That is past the end: there are {size:,} characters, counted from 0.")
    texts, start = [], 0
    for text in uncut.texts:
        texts.append(text[max(offset - start, 0) : max(end - start, 0)])
        start += len(text)
    return Excerpt(list(filter(None, texts)), end if end < size else None, size)
