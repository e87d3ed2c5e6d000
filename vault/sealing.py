"""Seals under an organisation's data keys, which the master key wraps.

A sealed value is a 4-byte data key version, then what `cipher` makes.
"""

import secrets
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from django.db import connection, transaction

from people.models import Revision
from people.scope import current_tenant, tenant_scope
from vault.cipher import decrypt, encrypt, fits
from vault.installation import follow_master_key, in_force
from vault.models import DataKey, data_key_context

_VERSION_BYTES = 4


@dataclass(frozen=True, slots=True)
class Keyring:
    """An organisation's data keys, still wrapped: safe to cache, and usable without the database."""

    organisation_id: str
    wrapped: Mapping[int, bytes] = field(repr=False)

    def seal(self, plain: bytes, *context: str) -> bytes:
        """`context` says what the value is for. It opens only with the same words."""
        version = max(self.wrapped)
        sealed = encrypt(self._data_key(version), plain, self.organisation_id, *context)
        return version.to_bytes(_VERSION_BYTES) + sealed

    def open(self, sealed: bytes, *context: str) -> bytes:
        data_key = self._data_key(int.from_bytes(sealed[:_VERSION_BYTES]))
        return decrypt([data_key], sealed[_VERSION_BYTES:], self.organisation_id, *context)

    def _data_key(self, version: int) -> bytes:
        wrapped = self.wrapped
        if version > max(wrapped):
            # Read before a rotation added a key. A thread, since the caller may be on the event loop.
            with ThreadPoolExecutor(1) as apart:
                wrapped = apart.submit(_load_apart, self.organisation_id).result().wrapped
        context = data_key_context(self.organisation_id, version)
        return decrypt(in_force().wrapping_keys, wrapped.get(version, b""), *context)


def load_keyring() -> Keyring:
    """The active organisation's keyring. Its first data key is made on first use."""
    organisation_id = current_tenant()
    wrapped = {version: bytes(key) for version, key in DataKey.objects.values_list("version", "wrapped")}
    if wrapped:
        _follow_unless_known(wrapped[max(wrapped)], *data_key_context(organisation_id, max(wrapped)))
        return Keyring(organisation_id, wrapped)
    with transaction.atomic():
        Revision.lock(organisation_id)
        add_data_key(1)
    return load_keyring()


def add_data_key(version: int) -> None:
    wrapped = seal_for_installation(secrets.token_bytes(32), *data_key_context(current_tenant(), version))
    DataKey.objects.get_or_create(version=version, defaults={"wrapped": wrapped})


def seal_for_installation(plain: bytes, *context: str) -> bytes:
    """Seals straight under the master key, for what belongs to no organisation. `rotation` must know each use."""
    follow_master_key()
    return encrypt(in_force().wrapping_keys[0], plain, *context)


def open_for_installation(sealed: bytes, *context: str) -> bytes:
    _follow_unless_known(sealed, *context)
    return decrypt(in_force().wrapping_keys, sealed, *context)


def _follow_unless_known(sealed: bytes, *context: str) -> None:
    if not fits(in_force().wrapping_keys, sealed, *context):
        follow_master_key()


def _load_apart(organisation_id: str) -> Keyring:
    try:
        with tenant_scope(organisation_id):
            return load_keyring()
    finally:
        connection.close()
