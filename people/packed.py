"""Large JSON values, kept as text in a process that serves calls.

Parsing, walking or even freeing one would hold the interpreter for everybody. Only a side process looks inside.
"""

import json
import secrets
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cache
from itertools import chain
from typing import Any

LARGE_BYTES = 32 * 1024
"""Up to here, handling a body in place costs a millisecond or so."""

_SMALL_MEMBER = 1024
_STAYS_OPEN = "_meta"
"""Every MCP door adds to this member, so its own members are packed instead."""
_COMPRESSED = b"z"


@dataclass(frozen=True, slots=True)
class Packed:
    text: bytes = field(repr=False)
    """As `dump` writes it."""

    @property
    def is_object(self) -> bool:
        return self.text.startswith(b"{")


def dump(value: Any, default: Callable[[Any], Any] | None = None) -> bytes:
    """Compact JSON. `default` converts what JSON has no form for."""
    outline, texts = _outline(value, default)
    if not texts:
        return outline
    between = outline.split(b'"%s"' % _mark().encode())
    return b"".join(chain.from_iterable(zip(between, [*texts, b""], strict=True)))


def _outline(value: Any, default: Callable[[Any], Any] | None = None) -> tuple[bytes, list[bytes]]:
    """JSON with a mark for each packed value, and their texts."""
    texts = []

    def convert(item: Any) -> Any:
        if isinstance(item, Packed):
            texts.append(item.text)
            return _mark()
        if default is None:
            raise TypeError(f"JSON has no form for a {type(item).__name__}.")
        return default(item)

    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=convert)
    # A server may send half a surrogate pair; its backslash form is also its JSON escape.
    return encoder.encode(value).encode(errors="backslashreplace"), texts


@cache
def _mark() -> str:
    return secrets.token_hex(16)


def store(value: Any) -> bytes:
    """For `restore`, which then need not parse what was packed. With nothing packed it is plain JSON."""
    outline, texts = _outline(value)
    if not texts:
        return outline
    # Compressing leaves the interpreter free, and shortens the write, which on SQLite everybody waits for.
    return _COMPRESSED + zlib.compress(b"\n".join([_mark().encode(), outline, *texts]), 1)


def restore(stored: bytes) -> Any:
    if not stored.startswith(_COMPRESSED):
        return json.loads(stored)
    mark, outline, *texts = zlib.decompress(stored[len(_COMPRESSED) :]).split(b"\n")
    for number in range(len(texts)):
        outline = outline.replace(b'"%s"' % mark, b'{"%s ":%d}' % (mark, number), 1)
    name = f"{mark.decode()} "
    return json.loads(outline, object_hook=lambda it: Packed(texts[it[name]]) if name in it else it)


def pack(value: dict[str, Any]) -> dict[str, Any]:
    """A large object with all but its small members packed. Any other is returned as it is."""
    if isinstance(opened := value.get(_STAYS_OPEN), dict):
        value = {**value, _STAYS_OPEN: _with_members_packed(opened)}
        return {**value, **_with_members_packed({name: it for name, it in value.items() if name != _STAYS_OPEN})}
    return _with_members_packed(value)


def _with_members_packed(value: dict[str, Any]) -> dict[str, Any]:
    texts = {name: item.text if isinstance(item, Packed) else dump(item) for name, item in value.items()}
    if sum(map(len, texts.values())) <= LARGE_BYTES:
        return value
    return {name: Packed(text) if len(text) > _SMALL_MEMBER else value[name] for name, text in texts.items()}


def is_packed(value: Any) -> bool:
    """Whether it is packed, or an object that `pack` has changed."""
    if not isinstance(value, dict):
        return isinstance(value, Packed)
    opened = value.get(_STAYS_OPEN)
    return Packed in map(type, value.values()) or (isinstance(opened, dict) and Packed in map(type, opened.values()))


def unpack(value: Any) -> Any:
    if isinstance(value, Packed):
        return json.loads(value.text)
    if is_packed(value):
        return {name: unpack(it) if name == _STAYS_OPEN or type(it) is Packed else it for name, it in value.items()}
    return value
