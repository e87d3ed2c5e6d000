"""JSON to and from a server. The standard library keeps big integers and lone surrogates; faster parsers do not."""

import json
import math
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from connectors.upstream.errors import ReplyTooLarge, UpstreamError
from people import packed
from people.offload import Unfinished

_TOO_DEEP = "The server's reply is nested too deeply to read."


def _finite(text: str) -> float | None:
    number = float(text)
    return number if math.isfinite(number) else None


# JSON has no NaN or infinity. They become null, as they do when JavaScript writes them.
_decoder = json.JSONDecoder(parse_float=_finite, parse_constant=_finite, strict=False)
_encoder = json.JSONEncoder(separators=(",", ":"), allow_nan=False)


def encode(value: Any, *, is_packed: bool = False) -> bytes:
    try:
        return packed.dump(value) if is_packed else _encoder.encode(value).encode()
    except (ValueError, TypeError, RecursionError):
        raise UpstreamError("The arguments hold a value that JSON cannot carry, such as NaN.") from None


def decode(data: bytes) -> Any:
    """The value, or None when the bytes are not JSON."""
    try:
        return _decoder.decode(data.decode(errors="replace").removeprefix("\ufeff"))
    except ValueError:
        return None
    except RecursionError:
        raise ReplyTooLarge(_TOO_DEEP) from None


@contextmanager
def side_process_errors() -> Iterator[None]:
    """A source raises only its own errors."""
    try:
        yield
    except Unfinished as error:
        raise ReplyTooLarge(error.message) from None
    except RecursionError:
        raise ReplyTooLarge(_TOO_DEEP) from None


def deeper_than(value: Any, limit: int) -> bool:
    level = [value] if isinstance(value, dict | list) else []
    for _ in range(limit):
        if not level:
            break
        level = [
            child
            for node in level
            for child in (node.values() if isinstance(node, dict) else node)
            if isinstance(child, (dict, list))
        ]
    return bool(level)
