"""Seals what a person typed into a form that is not saved yet. It opens for an hour, so key rotation skips it."""

import json
import time
from base64 import urlsafe_b64decode, urlsafe_b64encode

from vault.cipher import CannotUnseal
from vault.sealing import open_for_installation, seal_for_installation
from vault.secret import Secret

KEPT_SECONDS = 3600
_PURPOSE = "typed"


def seal_typed(text: Secret, *context: str) -> str:
    plain = json.dumps([time.time(), text.reveal()]).encode()
    return urlsafe_b64encode(seal_for_installation(plain, _PURPOSE, *context)).decode()


def open_typed(sealed: str, *context: str) -> Secret | None:
    """None if it is too old, or was sealed for another person or place."""
    try:
        sealed_at, text = json.loads(open_for_installation(urlsafe_b64decode(sealed), _PURPOSE, *context))
    except (CannotUnseal, ValueError):
        return None
    return Secret(text) if time.time() - sealed_at < KEPT_SECONDS else None
