"""Keys and names as people really paste them."""

import re
import unicodedata

from connectors.registry.models import Connection, KeyFormat
from people.errors import Invalid
from vault.secret import Secret

MAX_KEY_LENGTH = 8192
MAX_NAME_LENGTH = 80

_INVISIBLE = "\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_BLANKS = _INVISIBLE + "".join(filter(str.isspace, map(chr, range(0x3001))))
_JOINERS = dict.fromkeys(map(ord, "\u200c\u200d"))


def trimmed(text: str) -> str:
    return text.strip(_BLANKS)


def clean_name(text: str) -> str:
    name = unicodedata.normalize("NFC", " ".join(trimmed(text).split()))
    if not name or len(name) > MAX_NAME_LENGTH:
        raise Invalid.field("name", f"A name is 1 to {MAX_NAME_LENGTH} characters long.")
    # Joiners are part of the spelling in Persian and in emoji.
    if not name.translate(_JOINERS).isprintable():
        raise Invalid.field("name", "The name holds an invisible character. Type it again.")
    return name


def clean_key(pasted: Secret, connection: Connection, *, field: str) -> Secret:
    """The key alone, without what was copied along with it. No refusal quotes it."""
    if connection.key_format == KeyFormat.NONE:
        raise Invalid.field(field, "This connector is set to use no key. Choose a key format first.")
    if connection.key_format == KeyFormat.OAUTH:
        raise Invalid.field(field, "This connector signs in by OAuth, so it takes no pasted key. Connect an account.")
    key = trimmed(pasted.reveal())
    if len(key) > MAX_KEY_LENGTH:
        raise Invalid.field(field, f"The key is longer than {MAX_KEY_LENGTH:,} characters.")
    for lead_in in _lead_ins(connection):
        key = trimmed(re.sub(f"^{lead_in}", "", key, flags=re.IGNORECASE))
    if not key:
        raise Invalid.field(field, "The key is empty.")
    if not key.isprintable():
        raise Invalid.field(field, "The key holds a line break or another invisible character. Copy it again.")
    if not key.isascii() and connection.key_format not in (KeyFormat.BASIC, KeyFormat.QUERY):
        cause = "The key holds a character that a header cannot carry, such as a curly quote or an accent."
        raise Invalid.field(field, f"{cause} Copy it again.")
    return Secret(key)


def _lead_ins(connection: Connection) -> list[str]:
    patterns = [rf"{re.escape(connection.header)}:\s"]
    # Sent as it is in Authorization, the scheme is a part of the key.
    if connection.key_format != KeyFormat.RAW or connection.header.lower() != "authorization":
        patterns.append(r"bearer(\s|$)")
    if connection.key_format == KeyFormat.BASIC:
        patterns.append(r"basic\s")
    if prefix := connection.key_prefix.strip():
        patterns.append(re.escape(prefix) + (r"\s" if prefix[-1].isalnum() else ""))
    return patterns
