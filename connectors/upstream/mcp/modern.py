"""What the stateless revision adds to each request: an envelope in the body, and parts of the body in headers."""

import json
import re
from base64 import b64encode
from collections.abc import Iterator
from importlib.metadata import version
from typing import Any

from connectors.upstream.credentials import Headers
from connectors.upstream.http.headers import TOKEN
from connectors.upstream.source import Json
from people.packed import unpack

VERSION = "2026-07-28"
CLIENT_INFO = {"name": "patchbay", "version": version("patchbay")}

_NAMED_BY = {"tools/call": "name", "prompts/get": "name", "resources/read": "uri"}
_MARK = "x-mcp-header"
_TRAVELS_AS_IT_IS = re.compile(r"(?!=\?base64\?)(?! )[ -~]*(?<! )")


def envelope(capabilities: Json) -> Json:
    return {
        "io.modelcontextprotocol/protocolVersion": VERSION,
        "io.modelcontextprotocol/clientCapabilities": capabilities,
        "io.modelcontextprotocol/clientInfo": CLIENT_INFO,
    }


def mirrored_headers(method: str, params: Json, input_schema: Json) -> Headers:
    headers = [(b"Mcp-Method", method.encode())]
    if method in _NAMED_BY:
        headers.append((b"Mcp-Name", _header_value(params[_NAMED_BY[method]])))
    if method == "tools/call":
        for path, schema in _marked_properties(input_schema):
            value: Any = params["arguments"]
            for name in path:
                value = unpack(value.get(name)) if isinstance(value, dict) else None
            if isinstance(value, str | int | float) and _is_valid(schema):
                text = value if isinstance(value, str) else json.dumps(value)
                headers.append((f"Mcp-Param-{schema[_MARK]}".encode(), _header_value(text)))
    return headers


def has_invalid_marks(input_schema: Any) -> bool:
    marked = [schema for _, schema in _marked_properties(input_schema)]
    return not all(map(_is_valid, marked)) or len({schema[_MARK].lower() for schema in marked}) < len(marked)


def _marked_properties(schema: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[tuple[str, ...], Json]]:
    if not isinstance(schema, dict):
        return
    if path and _MARK in schema:
        yield path, schema
    if isinstance(properties := schema.get("properties"), dict):
        for name, child in properties.items():
            yield from _marked_properties(child, (*path, name))


def _is_valid(schema: Json) -> bool:
    mark = schema[_MARK]
    is_token = isinstance(mark, str) and bool(TOKEN.fullmatch(mark))
    return is_token and schema.get("type") in ("string", "integer", "boolean")


def _header_value(text: str) -> bytes:
    if _TRAVELS_AS_IT_IS.fullmatch(text):
        return text.encode()
    return b"=?base64?%s?=" % b64encode(text.encode(errors="surrogatepass"))
