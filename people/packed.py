"""Large JSON values, kept as text in a process that serves calls.

Parsing, walking or even freeing one would hold the interpreter for everybody. Only a side process looks inside.
"""

import json
import secrets
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

LARGE_BYTES = 32 * 1024
"""Up to here, handling a body in place costs a millisecond or so."""

_SMALL_MEMBER = 1024
_MARK = secrets.token_hex(16)


@dataclass(frozen=True, slots=True)
class Packed:
    text: bytes = field(repr=False)
    """As `dump` writes it."""

    @property
    def is_object(self) -> bool:
        return self.text.startswith(b"{")


def dump(value: Any, default: Callable[[Any], Any] | None = None) -> bytes:
    """Compact JSON. `default` converts what JSON has no form for."""
    pieces = dump_pieces(value, default)
    return pieces[0] if len(pieces) == 1 else b"".join(pieces)


def dump_pieces(value: Any, default: Callable[[Any], Any] | None = None) -> list[bytes]:
    """The same, without copying the text of what is packed."""
    texts = []

    def convert(item: Any) -> Any:
        if isinstance(item, Packed):
            texts.append(item.text)
            return _MARK
        if default is None:
            raise TypeError(f"JSON has no form for a {type(item).__name__}.")
        return default(item)

    encoder = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"), default=convert)
    # A server may send half a surrogate pair; its backslash form is also its JSON escape.
    whole = encoder.encode(value).encode(errors="backslashreplace")
    if not texts:
        return [whole]
    first, *rest = whole.split(b'"%s"' % _MARK.encode())
    return [first, *(piece for pair in zip(texts, rest, strict=True) for piece in pair)]


def pack(value: dict[str, Any]) -> dict[str, Any]:
    """A large object with all but its small members packed. Any other is returned as it is."""
    texts = {name: item.text if isinstance(item, Packed) else dump(item) for name, item in value.items()}
    if sum(map(len, texts.values())) <= LARGE_BYTES:
        return value
    return {name: Packed(text) if len(text) > _SMALL_MEMBER else value[name] for name, text in texts.items()}


def is_packed(value: Any) -> bool:
    """Whether it is packed, or an object with a member that is."""
    return Packed in map(type, value.values()) if isinstance(value, dict) else isinstance(value, Packed)


def unpack(value: Any) -> Any:
    if isinstance(value, Packed):
        return json.loads(value.text)
    if is_packed(value):
        return {name: json.loads(item.text) if isinstance(item, Packed) else item for name, item in value.items()}
    return value
