"""Reads the JSON of a request. It needs no settings, so a side process can do it for a large one."""

import json
import math
import re
from typing import Any

from people.errors import Invalid

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:20]} is not a number that JSON can hold")
    return number


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode


def parse_object(source: bytes | str, max_depth: int, what: str = "The body") -> dict[str, Any]:
    value = parse(source, max_depth, what)
    if not isinstance(value, dict):
        raise Invalid(f"{what} must be a JSON object.", code="invalid_json")
    return value


def parse(source: bytes | str, max_depth: int, what: str = "The body") -> Any:
    too_deep = f"{what} nests deeper than the limit of {max_depth} levels."
    try:
        text = source.decode().removeprefix("\ufeff") if isinstance(source, bytes) else source
        value = _decode(text)
        if _SURROGATE_ESCAPE.search(text):
            # Half a surrogate pair is not text, and could not be stored or sent.
            json.dumps(value, ensure_ascii=False).encode()
    except RecursionError:
        raise Invalid(too_deep, code="too_deep") from None
    except ValueError as error:
        cause = f"is not valid JSON: {error}" if source.strip() else "is empty, and must be a JSON object"
        raise Invalid(f"{what} {cause}.", code="invalid_json") from None
    if text.count("{") + text.count("[") > max_depth and _depth(value) > max_depth:
        raise Invalid(too_deep, code="too_deep")
    return value


def _depth(value: Any) -> int:
    depth = 0
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    while level:
        depth += 1
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    return depth
