"""The two names by which agents know a tool."""

import base64
import hashlib
import re
import unicodedata

MAX_LENGTH = 50
"""Model APIs allow 64, and clients put a prefix of their own in front."""
_DIGEST_LENGTH = 12
_UNFIT = re.compile(r"[^A-Za-z0-9_-]")


def full_name(slug: str, tool: str) -> str:
    return f"conn.{slug}.{tool}"


def model_name(slug: str, tool: str) -> str:
    """`slug__tool` where that fits, else `slug_tool_digest` with both parts shortened.

    A slug holds no underscore, so the first one ends it, and whether it is doubled tells the two forms apart.
    Gemini refuses a name that starts with a digit, so that gets an underscore in front.
    """
    name = _joined(slug, tool, MAX_LENGTH)
    return f"_{_joined(slug, tool, MAX_LENGTH - 1)}" if name[0].isdigit() else name


def _joined(slug: str, tool: str, longest: int) -> str:
    plain = f"{slug}__{tool}"
    if len(plain) <= longest and not _UNFIT.search(plain):
        return plain
    digest = base64.b32encode(hashlib.sha256(full_name(slug, tool).encode()).digest()).decode().lower()
    room = longest - _DIGEST_LENGTH - 2
    action = _UNFIT.sub("_", tool).strip("_") or "tool"
    system = _UNFIT.sub("", unicodedata.normalize("NFKD", slug)).strip("-") or "conn"
    system = system[: max(10, room - len(action))].rstrip("-")
    return f"{system}_{action[: room - len(system)]}_{digest[:_DIGEST_LENGTH]}"
