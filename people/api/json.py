"""JSON as the API reads and writes it."""

from collections.abc import Callable, Mapping
from typing import IO, Any

import orjson
from django.conf import settings
from rest_framework.parsers import BaseParser
from rest_framework.renderers import BaseRenderer
from rest_framework.utils.encoders import JSONEncoder

from people import fair, offload, packed
from people.api.parsing import parse, parse_object

_convert = JSONEncoder().default
_ONLY_PLAIN = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS


def load_object(source: bytes | str, what: str = "The body") -> dict[str, Any]:
    return parse_object(source, settings.MAX_JSON_DEPTH, what)


def load(source: bytes | str, what: str = "The body") -> Any:
    return parse(source, settings.MAX_JSON_DEPTH, what)


def dump(value: Any) -> bytes:
    try:
        return orjson.dumps(value, option=_ONLY_PLAIN)
    except TypeError:  # It holds a packed value, a very large integer, or something else that needs converting.
        return packed.dump(value, _convert)


class JsonParser(BaseParser):
    media_type = "application/json"
    parse_large: Callable[[bytes, int], dict[str, Any]] = staticmethod(parse_object)

    def parse(self, stream: IO[Any], media_type: str | None = None, parser_context: Any = None) -> dict[str, Any]:
        if len(body := stream.read()) <= packed.LARGE_BYTES:
            return load_object(body)
        return fair.wait_for(offload.submit(self.parse_large, body, settings.MAX_JSON_DEPTH))


class JsonRenderer(BaseRenderer):
    media_type = "application/json"
    format = "json"
    charset = None

    def render(
        self, data: Any, accepted_media_type: str | None = None, renderer_context: Mapping[str, Any] | None = None
    ) -> bytes:
        return b"" if data is None else dump(data)
