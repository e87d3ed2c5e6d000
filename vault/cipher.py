"""AES-256-GCM: a 12-byte nonce, then the ciphertext with its tag. The only code that decrypts."""

import json
import secrets
from collections.abc import Iterable
from functools import lru_cache

from cryptography.exceptions import InvalidTag
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

_NONCE_BYTES = 12


class CannotUnseal(Exception):
    """The value was sealed for something else, was altered, or the master key is another one."""


@lru_cache(maxsize=1024)
def _associated_data(context: tuple[str, ...]) -> bytes:
    return json.dumps(context).encode()


def encrypt(key: bytes, plain: bytes, *context: str) -> bytes:
    nonce = secrets.token_bytes(_NONCE_BYTES)
    return nonce + AESGCM(key).encrypt(nonce, plain, _associated_data(context))


def decrypt(keys: Iterable[bytes], sealed: bytes, *context: str) -> bytes:
    """With whichever of the keys fits."""
    for key in keys:
        try:
            return AESGCM(key).decrypt(sealed[:_NONCE_BYTES], sealed[_NONCE_BYTES:], _associated_data(context))
        except (InvalidTag, ValueError):
            continue
    raise CannotUnseal


def fits(keys: Iterable[bytes], sealed: bytes, *context: str) -> bool:
    try:
        decrypt(keys, sealed, *context)
    except CannotUnseal:
        return False
    return True
