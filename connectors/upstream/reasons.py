"""Why a call failed, in one vocabulary for every source, and how long its server asks to be left alone."""

import math
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from enum import StrEnum

LONGEST_WAIT_SECONDS = 3600


class Reason(StrEnum):
    UNREACHABLE = "unreachable"
    ADDRESS_REFUSED = "address_refused"
    TIMEOUT = "timeout"
    SERVER_ERROR = "server_error"
    BAD_REPLY = "bad_reply"
    SIGN_IN_FAILED = "sign_in_failed"
    RATE_LIMITED = "rate_limited"
    KEY_REFUSED = "key_refused"
    SIGN_IN_AGAIN = "sign_in_again"
    SCOPE_MISSING = "scope_missing"
    FORBIDDEN = "forbidden"
    API_NOT_ENABLED = "api_not_enabled"
    NOT_FOUND = "not_found"
    INVALID = "invalid"
    TOOL_ERROR = "tool_error"
    RPC_ERROR = "rpc_error"
    TOO_LARGE = "too_large"
    BUSY = "busy"
    CANCELLED = "cancelled"
    INTERRUPTED = "interrupted"
    OTHER = "other"


WORDS: dict[str, str] = {
    Reason.UNREACHABLE: "The server cannot be reached",
    Reason.ADDRESS_REFUSED: "Patchbay may not connect to the address",
    Reason.TIMEOUT: "The server does not answer in time",
    Reason.SERVER_ERROR: "The server reports a fault of its own",
    Reason.BAD_REPLY: "The server's answer cannot be used",
    Reason.SIGN_IN_FAILED: "The sign-in service does not renew tokens",
    Reason.RATE_LIMITED: "The server is limiting requests",
    Reason.KEY_REFUSED: "The key was refused",
    Reason.SIGN_IN_AGAIN: "The sign-in has ended",
    Reason.SCOPE_MISSING: "The sign-in lacks a permission",
    Reason.FORBIDDEN: "The account may not do that",
    Reason.API_NOT_ENABLED: "The API is not enabled",
    Reason.NOT_FOUND: "What was asked for was not found",
    Reason.INVALID: "The request was not valid",
    Reason.TOOL_ERROR: "The tool reported an error",
    Reason.RPC_ERROR: "The server answered with an MCP error",
    Reason.TOO_LARGE: "The result was too large",
    Reason.BUSY: "Patchbay had too many calls in flight",
    Reason.CANCELLED: "The client cancelled the call",
    Reason.INTERRUPTED: "Patchbay stopped during the call",
    Reason.OTHER: "Another cause",
}

ILL_HEALTH = frozenset(
    {
        Reason.UNREACHABLE,
        Reason.ADDRESS_REFUSED,
        Reason.TIMEOUT,
        Reason.SERVER_ERROR,
        Reason.BAD_REPLY,
        Reason.SIGN_IN_FAILED,
    }
)
"""Those that may be the connector's own. The rest belong to one call or one key."""

_BY_STATUS = {401: Reason.KEY_REFUSED, 403: Reason.FORBIDDEN, 404: Reason.NOT_FOUND, 410: Reason.NOT_FOUND}


def reason_for(status: int | None) -> Reason:
    if status is None or status < 400:
        return Reason.OTHER
    return Reason.SERVER_ERROR if status >= 500 else _BY_STATUS.get(status, Reason.INVALID)


def in_words(reason: str, status: int | None) -> str:
    return f"{WORDS[reason]} (HTTP {status})" if status else WORDS[reason]


def seconds_to_wait(header: str, server_date: str = "") -> int | None:
    """Reads `Retry-After`. A date counts from the reply's own `Date`, since the two clocks may differ."""
    text = header.strip()
    if text.isascii() and text.replace(".", "", 1).isdecimal():
        seconds = float(text)
    elif until := _moment(text):
        seconds = (until - (_moment(server_date) or datetime.now(UTC))).total_seconds()
    else:
        return None
    return math.ceil(min(max(seconds, 0), LONGEST_WAIT_SECONDS))


def _moment(text: str) -> datetime | None:
    try:
        moment = parsedate_to_datetime(text[:100])
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC)
