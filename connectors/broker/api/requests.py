"""Parses the requests to place a call and to wait for one, for both the views and `fast_path`."""

import math
from urllib.parse import parse_qs

from django.conf import settings

from connectors.broker.api.call_body import tool_and_arguments
from connectors.broker.calls.intent import CallRequest
from people.errors import Invalid
from people.offload import with_whole
from people.packed import LARGE_BYTES

LONGEST_WAIT = 60
_LONGEST_KEY = 255


async def call_request(body: bytes, idempotency_key: str | None) -> CallRequest:
    tool, arguments = await with_whole(tool_and_arguments, body, settings.MAX_JSON_DEPTH, large=len(body) > LARGE_BYTES)
    key = (idempotency_key or "").strip()
    if len(key) > _LONGEST_KEY:
        raise Invalid.field("Idempotency-Key", f"An Idempotency-Key has at most {_LONGEST_KEY} characters.")
    return CallRequest(tool, arguments, key)


def wait_in(query: bytes, longest: float = LONGEST_WAIT) -> float | None:
    """From an address's query. None when it does not say."""
    said = parse_qs(query.decode("latin-1")).get("wait") if query else None
    return wait_seconds(said[-1], longest) if said else None


def wait_seconds(text: str, longest: float = LONGEST_WAIT) -> float:
    try:
        seconds = float(text.strip() or 0)
    except ValueError:
        seconds = math.nan
    if not seconds >= 0:
        raise Invalid.field("wait", f"`wait` is a number of seconds, from 0 to {longest:g}.")
    return min(seconds, longest)
