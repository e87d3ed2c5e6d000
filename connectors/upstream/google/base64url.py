"""Content as it travels in arguments."""

import re
from base64 import b64decode

from connectors.upstream.google.errors import GoogleInvalid

_MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+", re.ASCII)


def from_base64(text: str) -> bytes:
    """Either alphabet, with or without padding and line breaks."""
    text = "".join(text.split()).rstrip("=")
    try:
        return b64decode(text + "=" * (-len(text) % 4), altchars=b"-_", validate=True)
    except ValueError:
        raise GoogleInvalid("The content is not valid base64.") from None


def media_type_of(given: str) -> str:
    if not _MEDIA_TYPE.fullmatch(given.strip()):
        raise GoogleInvalid(f"{given[:80]!r} is not a MIME type, such as text/plain.")
    return given.strip().lower()
