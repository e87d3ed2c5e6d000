"""Which headers a connector may set, and what one that it receives says."""

import re
from email.message import Message

from connectors.upstream.errors import UpstreamError

TOKEN = re.compile(r"[!#$%&'*+.^_`|~0-9A-Za-z-]{1,128}")
MAX_VALUE_LENGTH = 16_384

_HOP_BY_HOP = re.compile(r"connection|keep-alive|te|trailer|transfer-encoding|upgrade|expect|proxy-.*")
_OWNED = re.compile(
    r"host|accept(-encoding)?|content-(length|type|encoding)|last-event-id"
    r"|mcp-(session-id|protocol-version|method|name|param-.*)"
)


class HeaderRefused(UpstreamError, ValueError):
    """The header cannot be sent. The message never quotes its value."""


def charset_of(content_type: str) -> str:
    header = Message()
    header["Content-Type"] = content_type
    try:
        return header.get_content_charset("utf-8")
    except (TypeError, ValueError):  # A parameter that is split into pieces, wrongly.
        return "utf-8"


def check_header(name: str, value: str = "") -> None:
    if not TOKEN.fullmatch(name):
        raise HeaderRefused("A header's name is 1 to 128 letters, digits and hyphens, with no spaces or colons.")
    if _HOP_BY_HOP.fullmatch(name.lower()):
        raise HeaderRefused(f"{name} controls the connection itself, so a connector cannot set it.")
    if _OWNED.fullmatch(name.lower()):
        raise HeaderRefused(f"Patchbay sets {name} itself, as part of the protocol.")
    if not value.isprintable():
        raise HeaderRefused(f"The value for {name} holds a line break or another invisible character.")
    if len(value) > MAX_VALUE_LENGTH:
        raise HeaderRefused(f"The value for {name} is longer than {MAX_VALUE_LENGTH:,} characters.")
