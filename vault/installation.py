"""Ties a database to its master key, and tells a demo's data from real data.

The readers work before the database is migrated, so that a start can be refused without changing anything.
"""

import logging
import threading
from typing import Any

from django.conf import settings
from django.db import connection, transaction
from django.db.models import Model

from audit import keys as audit_keys
from people.errors import Conflict, Unavailable
from people.models import Organisation, User
from vault.cipher import decrypt, encrypt, fits
from vault.generation import Generation, wrapping_key
from vault.models import Installation

_CHECK, _GENERATION = "master key check", "generation"

_following = threading.Lock()
_followed: dict[bytes, Generation] = {}
"""By their sealed form, so that the master key is read again only when that changes."""
_in_force: Generation

logger = logging.getLogger(__name__)


class WrongMasterKey(Unavailable):
    def __init__(self) -> None:
        super().__init__("The master key is not the one that this database is sealed under. Run: patchbay doctor")


def in_force() -> Generation:
    """As this process last saw it. `follow_master_key` looks again."""
    return _in_force


def use(generation: Generation) -> None:
    global _in_force
    _in_force = generation
    audit_keys.use(generation.audit_keys())


def is_demo() -> bool | None:
    """None while the database is nobody's. Accounts or organisations that no demo made are real."""
    marked: bool | None = _first(Installation, "is_demo")
    if marked is None and (_first(User, "pk") or _first(Organisation, "pk")):
        return False
    return marked


def master_key_fits() -> bool:
    check = _first(Installation, "key_check")
    return check is None or master_key_for(bytes(check)) is not None


def master_key_for(check: bytes) -> bytes | None:
    """The one in force, if this process has been given it."""
    return next((key for key in settings.MASTER_KEYS.read() if fits([wrapping_key(key)], check, _CHECK)), None)


def claim(*, demo: bool) -> None:
    """Only the first claim counts."""
    check = encrypt(_in_force.wrapping_keys[0], b"patchbay", _CHECK)
    Installation.objects.get_or_create(pk=1, defaults={"key_check": check, "is_demo": demo})


def follow_master_key() -> Generation | None:
    """Brings this process's secrets up to date with a rotation, made by any process. None before the first start."""
    row = Installation.objects.values_list("key_check", "generation").first()
    if row is None:
        return None
    check, sealed = map(bytes, row)
    with _following:
        if check + sealed not in _followed:
            generation = _open_generation(check, sealed)
            # Another thread may have read a later row.
            if all(generation.progress > earlier.progress for earlier in _followed.values()):
                if generation.django != _in_force.django:
                    _inherit_settings(generation)
                use(generation)
            _followed[check + sealed] = generation
        return _followed[check + sealed]


def advance(present: Generation, following: Generation) -> Generation:
    key = bytes.fromhex(following.wrapping[0])
    with transaction.atomic():
        installation = Installation.objects.select_for_update().get()
        if follow_master_key() != present:
            raise Conflict("Another rotation is under way. Run this again when it has ended.")
        installation.key_check = encrypt(key, b"patchbay", _CHECK)
        installation.generation = encrypt(key, following.to_bytes(), _GENERATION)
        installation.save()
    follow_master_key()
    return following


def _inherit_settings(generation: Generation) -> None:
    """Once, as a process starts after a rotation. Django and Celery take their secret and queue only from settings."""
    database = str(settings.DATABASES["default"]["NAME"])
    for name, value in generation.lasting_settings(database, redis=bool(settings.REDIS_URL)).items():
        setattr(settings, name, value)


def _open_generation(check: bytes, sealed: bytes) -> Generation:
    key = master_key_for(check)
    if key is None:
        if _followed:
            logger.error("The master key was changed, and %s lacks the new one.", settings.MASTER_KEYS)
        raise WrongMasterKey
    return Generation.from_bytes(decrypt([wrapping_key(key)], sealed, _GENERATION)) if sealed else Generation.first(key)


def _first(model: type[Model], field: str) -> Any:
    if model._meta.db_table not in connection.introspection.table_names():
        return None
    return model._default_manager.values_list(field, flat=True).first()
