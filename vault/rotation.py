"""Changes the master key while Patchbay runs. Every step commits by itself, and may be taken again."""

import fcntl
import os
from base64 import b64decode
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from allauth.mfa.models import Authenticator
from django.conf import settings
from django.db import connection, transaction

from audit import chain
from audit.models import Chain
from audit.types import EventType
from people.changes import changing, record
from people.errors import Conflict
from people.models import Organisation
from people.principal import Principal
from vault import installation, mfa
from vault.cipher import CannotUnseal, fits
from vault.generation import Generation
from vault.master_keys import MasterKeys, new_key, write_keys
from vault.models import DataKey, Revocation
from vault.sealing import add_data_key, open_for_installation, seal_for_installation


@dataclass(frozen=True)
class RotationStep:
    message: str
    fault: bool = False


def rotate(*, operator: str) -> Iterator[RotationStep]:
    """Starts a rotation, or resumes the one that was stopped."""
    with _alone_on_this_machine():
        yield from _rotate(settings.MASTER_KEYS, operator)


def _rotate(source: MasterKeys, operator: str) -> Iterator[RotationStep]:
    generation = installation.follow_master_key()
    if generation is None:
        raise Conflict("This database has no master key yet. Start Patchbay once first.")
    if generation.rotating:
        yield RotationStep("Resuming the rotation that was stopped.")
    elif key := _next_key(source, generation):
        generation = installation.advance(generation, generation.under(key))
        yield RotationStep("The new master key is in force.")
    if generation.rotating:
        yield from _seal_again(operator)
        yield from _sign_again()
        generation = installation.advance(generation, generation.settled())
    yield _retire_old_keys(source, generation)


@contextmanager
def _alone_on_this_machine() -> Iterator[None]:
    """Two at once could each write a key file over the other's."""
    folder = os.open(settings.DATA_DIR, os.O_RDONLY)
    try:
        fcntl.flock(folder, fcntl.LOCK_EX)
        yield
    finally:
        os.close(folder)


def _own_file(source: MasterKeys) -> Path | None:
    """With PostgreSQL there may be other machines, each with a copy that only the operator can change."""
    return source.file if source.ours and connection.vendor == "sqlite" else None


def _next_key(source: MasterKeys, generation: Generation) -> bytes | None:
    """None when all that is left of the last rotation is to put its old key away."""
    held = source.read()
    unused = [key for key in held if generation.age_of(key) is None]
    if len(unused) > 1:
        raise Conflict(f"{source} holds {len(unused)} keys that have never been used. Leave one.")
    if unused or len(held) > 1:
        return next(iter(unused), None)
    if not (file := _own_file(source)):
        raise Conflict(
            f"Add a new key to {source}, for every process, after the present one and a comma. Then run this again. "
            "Make one with: openssl rand -base64 32"
        )
    write_keys(file, [*held, key := new_key()])
    return key


def _retire_old_keys(source: MasterKeys, generation: Generation) -> RotationStep:
    done, kept = "The master key is changed.", "Backups made before now still need it."
    if not (file := _own_file(source)):
        return RotationStep(f"{done} Remove the old one from {source}. {kept}")
    held = source.read()
    archive = file.with_name(f"master.key.{len(generation.wrapping) - 1}.old")
    if old := [key for key in held if generation.age_of(key)]:
        write_keys(archive, old)
        write_keys(file, [key for key in held if key not in old])
    return RotationStep(
        f"{done} Back up {source}." + (f" The old key is in {archive}: move it away. {kept}" if old else "")
    )


def _seal_again(operator: str) -> Iterator[RotationStep]:
    organisations = list(Organisation.objects.order_by("pk"))
    renewed = 0
    for organisation in organisations:
        try:
            renewed += _renew_data_keys(Principal.of_operator(organisation, operator, "cli"))
        except CannotUnseal:
            yield RotationStep(
                f"{organisation.slug} has a data key that does not open. It is left as it was.", fault=True
            )
    yield RotationStep(f"Organisations given a new data key: {renewed:,} of {len(organisations):,}.")
    for rows, reseal in ((Authenticator.objects, _reseal_second_factor), (Revocation.objects, _reseal_revocation)):
        for pk in list(rows.values_list("pk", flat=True)):
            try:
                with transaction.atomic(), suppress(rows.model.DoesNotExist):
                    reseal(rows.select_for_update().get(pk=pk))
            except CannotUnseal:
                yield RotationStep(
                    f"The {rows.model._meta.verbose_name} {pk} does not open. It is left as it was.", fault=True
                )


def _renew_data_keys(by: Principal) -> bool:
    """A new one too, so that the old master key and an old backup open nothing that is saved from now on."""
    with changing(by):
        keys = list(DataKey.objects.order_by("version"))
        stale = [key for key in keys if _is_stale(bytes(key.wrapped), *key.context)]
        for key in stale:
            key.wrapped = _resealed(bytes(key.wrapped), *key.context)
            key.save(update_fields=["wrapped"])
        if stale:
            add_data_key(version := keys[-1].version + 1)
            record(EventType.DATA_KEY_ROTATED, by, version=version)
    return bool(stale)


def _reseal_second_factor(authenticator: Any) -> None:
    adapter = mfa.MfaAdapter()
    for name in ("secret", "seed"):
        if (sealed := authenticator.data.get(name)) and _is_stale(b64decode(sealed), mfa.CONTEXT):
            authenticator.data[name] = adapter.encrypt(adapter.decrypt(sealed))
            authenticator.save(update_fields=["data"])


def _reseal_revocation(revocation: Revocation) -> None:
    if (sealed := bytes(revocation.sealed)) and _is_stale(sealed, *revocation.context):
        revocation.sealed = _resealed(sealed, *revocation.context)
        revocation.save(update_fields=["sealed"])


def _is_stale(sealed: bytes, *context: str) -> bool:
    return not fits(installation.in_force().wrapping_keys[:1], sealed, *context)


def _resealed(sealed: bytes, *context: str) -> bytes:
    return seal_for_installation(open_for_installation(sealed, *context), *context)


def _sign_again() -> Iterator[RotationStep]:
    """The end of a chain covers all its events, so after this the old key cannot rewrite any."""
    ids = {*Organisation.objects.values_list("pk", flat=True), *Chain.objects.values_list("pk", flat=True)}
    for id in sorted(ids):
        try:
            while not chain.advance(chain.genuine_chain(id)):
                pass
        except chain.BrokenChain as error:
            yield RotationStep(f"{error} It is left as it was. Run: patchbay audit verify", fault=True)
