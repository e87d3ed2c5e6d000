"""Makes outsider text safe to store, log, print and post, and spells a value for its digest."""

import json
import re
from typing import Any

# Where an address, a host's name, a mention, a tag, a Windows share or Teams' {{DATE()}} would be recognised.
_ACTIVE = re.compile(r"(?<=[^\W\d]:)(?=\S)|(?<=\S[.\u3002])(?=[^\W\d]{2}|\d+\.\d)|(?<=[@<\\])(?=\S)|(?<=\{)(?=\{)")
_in_one_spelling = json.JSONEncoder(sort_keys=True, separators=(",", ":")).encode


def canonical(organisation_id: str, value: Any) -> bytes:
    """What a digest is made of."""
    return _in_one_spelling([organisation_id, value]).encode()


def printable(text: str, limit: int) -> str:
    """One line of at most `limit` characters, with control and invisible characters replaced."""
    text = text[:limit]
    return text if text.isprintable() else "".join(char if char.isprintable() else "\ufffd" for char in text)


def inert(text: str, limit: int) -> str:
    """One line for a chat or a mail. Those make links of what looks like one, so a zero-width space breaks each."""
    return _ACTIVE.sub("\u200b", printable(" ".join(text.split()), limit))
