"""JSON as the API reads and writes it."""

import json
import math
import re
from collections.abc import Mapping
from typing import IO, Any

from django.conf import settings
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.utils.encoders import JSONEncoder

from people import packed
from people.errors import Invalid

_SURROGATE_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")


def _finite(text: str) -> float:
    number = float(text)
    if not math.isfinite(number):
        raise ValueError(f"{text[:20]} is not a number that JSON can hold")
    return number


_decode = json.JSONDecoder(parse_float=_finite, parse_constant=_finite).decode
_encode = JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":")).encode
_convert = JSONEncoder().default


def load_object(source: bytes | str, what: str = "The body") -> dict[str, Any]:
    value = load(source, what)
    if not isinstance(value, dict):
        raise Invalid(f"{what} must be a JSON object.", code="invalid_json")
    return value


def load(source: bytes | str, what: str = "The body") -> Any:
    too_deep = f"{what} nests deeper than the limit of {settings.MAX_JSON_DEPTH} levels."
    try:
        text = source.decode("utf-8-sig") if isinstance(source, bytes) else source
        value = _decode(text)
        if _SURROGATE_ESCAPE.search(text):
            _encode(value).encode()  # Half a surrogate pair is not text, and could not be stored or sent.
    except RecursionError:
        raise Invalid(too_deep, code="too_deep") from None
    except ValueError as error:
        cause = f"is not valid JSON: {error}" if source.strip() else "is empty, and must be a JSON object"
        raise Invalid(f"{what} {cause}.", code="invalid_json") from None
    if text.count("{") + text.count("[") > settings.MAX_JSON_DEPTH and _depth(value) > settings.MAX_JSON_DEPTH:
        raise Invalid(too_deep, code="too_deep")
    return value


def dump(value: Any) -> bytes:
    return packed.dump(value, _convert)


def _depth(value: Any) -> int:
    depth = 0
    level: list[Any] = [value] if isinstance(value, dict | list) else []
    while level:
        depth += 1
        children = (child for node in level for child in (node.values() if isinstance(node, dict) else node))
        level = [child for child in children if isinstance(child, dict | list)]
    return depth


class JsonParser(BaseParser):
    media_type = "application/json"

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        return load_object(stream.read())


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        return b"" if data is None else dump(data)
