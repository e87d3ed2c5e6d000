"""Takes an OpenAPI document out of the JSON request that brings it."""

import json
from typing import Any

from connectors.upstream.openapi.parser import TOO_MANY_PARTS, has_too_many_parts
from people.api.parsing import parse_object
from people.errors import TooLarge


def parse_upload(body: bytes, max_depth: int) -> dict[str, Any]:
    """For a side process. The document comes back as bytes."""
    if has_too_many_parts(body):
        raise TooLarge(TOO_MANY_PARTS)
    sent = parse_object(body, max_depth)
    if (document := sent.get("document")) and isinstance(document, str | dict):
        sent["document"] = as_file(document)
    return sent


def as_file(document: str | dict[str, Any]) -> bytes:
    text = document if isinstance(document, str) else json.dumps(document, ensure_ascii=False, separators=(",", ":"))
    return text.encode()
