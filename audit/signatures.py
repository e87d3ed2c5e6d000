"""Signatures for the audit log. They need the master key, so the database alone cannot forge them."""

import hashlib
import hmac
import json
from collections.abc import Callable
from typing import Any

from django.dispatch import Signal

from audit.ids import ID_LENGTH, new_id
from audit.keys import in_force

_MARK_BYTES = 5
_UNMARKED = ID_LENGTH - 2 * _MARK_BYTES

keys_wanted = Signal()
"""Asks for the keys to be brought up to date, since another process may have rotated them."""


def sign(*facts: Any) -> str:
    return _signature(in_force().signing[0], facts)


def is_signed(signature: str, *facts: Any, by_retired_keys: bool = True) -> bool:
    given = str(signature).encode(errors="replace")
    return _by_any_key(lambda key: hmac.compare_digest(given, _signature(key, facts).encode()), by_retired_keys)


def new_event_id(organisation_id: str, type: str, actor: str) -> str:
    """An id that ends in a keyed mark, so that the chain never takes in a row that somebody else inserted."""
    return _marked(in_force().signing[0], new_id(), organisation_id, type, actor)


def is_our_event(id: str, organisation_id: str, type: str, actor: str) -> bool:
    return _by_any_key(lambda key: id == _marked(key, id, organisation_id, type, actor), retired_too=True)


def _by_any_key(made_by: Callable[[bytes], bool], retired_too: bool) -> bool:
    def found() -> bool:
        keys = in_force()
        return any(map(made_by, [*keys.signing, *(keys.retired if retired_too else [])]))

    if found():
        return True
    keys_wanted.send(None)
    return found()


def _signature(key: bytes, facts: tuple[Any, ...]) -> str:
    """It starts with a fingerprint that says which key made it."""
    fingerprint = hashlib.sha256(key).hexdigest()[:8]
    return f"{fingerprint}.{hmac.digest(key, json.dumps(facts, default=repr).encode(), hashlib.sha256).hex()}"


def _marked(key: bytes, id: str, organisation_id: str, type: str, actor: str) -> str:
    start = id[:_UNMARKED]
    facts = f"{start} {organisation_id} {type} {actor}".encode()
    return start + hashlib.blake2s(facts, key=key, digest_size=_MARK_BYTES).hexdigest()
