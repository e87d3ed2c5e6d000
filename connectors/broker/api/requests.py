"""Parses the requests to place a call and to wait for one, for both the views and `fast_path`."""

import math
from urllib.parse import parse_qs

from connectors.broker.calls.intent import CallRequest
from people.api.json import load_object
from people.errors import Invalid

LONGEST_WAIT = 60
_LONGEST_KEY = 255


def call_request(body: bytes, idempotency_key: str | None) -> CallRequest:
    sent = load_object(body)
    tool, arguments = sent.pop("tool", None), sent.pop("arguments", None)
    if not isinstance(tool, str) or not tool.strip():
        raise Invalid.field("tool", "Give the tool's name in `tool`.")
    if sent:
        raise Invalid.field(next(iter(sent))[:80], "A call has only the fields `tool` and `arguments`.")
    if isinstance(arguments, str):
        try:
            arguments = load_object(arguments, "`arguments`") if arguments.strip() else None
        except Invalid as error:
            raise _invalid_arguments(error.message) from None
    if not isinstance(arguments, dict | None):
        raise _invalid_arguments("`arguments` must be a JSON object, or a string that holds one.")
    key = (idempotency_key or "").strip()
    if len(key) > _LONGEST_KEY:
        raise Invalid.field("Idempotency-Key", f"An Idempotency-Key has at most {_LONGEST_KEY} characters.")
    return CallRequest(tool.strip(), arguments or {}, key)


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


def _invalid_arguments(message: str) -> Invalid:
    problem = Invalid.field("arguments", message, code="invalid_arguments")
    problem.status = 422
    return problem
