"""Stores, opens and destroys the keys of connectors. Callers decide who may, inside `changing`."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from django.db.models import Q, QuerySet

from audit.types import EventType
from people.changes import record
from people.models import Person
from people.principal import Principal
from vault.cipher import CannotUnseal
from vault.grants import attach_grant
from vault.models import Key, PendingSignIn
from vault.oauth_clients import forget_client
from vault.revocations import retire_grants
from vault.sealing import Keyring, load_keyring
from vault.secret import Secret
from vault.tokens import OAuthTokens


@dataclass(frozen=True, slots=True)
class Slot:
    """Where a key may be used. It does not open for another connector or endpoint."""

    connector_id: str
    connector_slug: str
    endpoint: str


@dataclass(frozen=True, slots=True)
class SealedKey:
    id: str
    person_id: str | None
    works: bool
    sealed: bytes = field(repr=False)
    alias: str = ""
    account: str = ""
    """The email of a grant's account, where its service named one."""
    scopes: tuple[str, ...] = ()
    lacking: Mapping[str, list[str]] = field(default_factory=dict, compare=False)

    @classmethod
    def of(cls, key: Key) -> "SealedKey":
        granted = key.alias, key.account_email, tuple(key.scopes), key.lacking
        return cls(key.pk, key.person_id, key.works, bytes(key.sealed), *granted)


def store_key(slot: Slot, owner: Person | None, secret: Secret, *, by: Principal) -> Key:
    """Saves a person's key, or the company's when `owner` is None, in place of any earlier one."""
    remove_keys(Key.objects.filter(connector_id=slot.connector_id, person=owner), slot, reason="replaced", by=by)
    sealed = load_keyring().seal(secret.reveal().encode(), *_context(slot, owner.pk if owner else None))
    key = Key.objects.create(connector_id=slot.connector_id, person=owner, sealed=sealed)
    _record(EventType.KEY_ADDED, key, slot, by)
    return key


def store_grant(
    slot: Slot,
    owner: Person | None,
    tokens: OAuthTokens,
    *,
    by: Principal,
    alias: str = "",
    account_family: str = "",
    lacking: Mapping[str, list[str]] | None = None,
) -> Key:
    """As `store_key`, in place of the owner's key with that alias, and of any for the same account."""
    same = Q(alias=alias) | Q(account_subject=tokens.subject) if tokens.subject else Q(alias=alias)
    remove_keys(Key.objects.filter(same, connector_id=slot.connector_id, person=owner), slot, reason="replaced", by=by)
    key = Key.objects.create(
        connector_id=slot.connector_id,
        person=owner,
        sealed=load_keyring().seal(b"", *_context(slot, owner.pk if owner else None)),
        alias=alias,
        account_subject=tokens.subject,
        account_email=tokens.email,
        scopes=list(tokens.scopes),
        lacking=dict(lacking or {}),
    )
    attach_grant(key, slot.endpoint, tokens, account_family)
    _record(EventType.KEY_ADDED, key, slot, by, scopes=" ".join(tokens.scopes))
    return key


def forget_sign_in(slot: Slot) -> None:
    """Destroys a connector's OAuth client and unfinished sign-ins. Its grants go first: revoking takes the client."""
    forget_client(slot.connector_id)
    PendingSignIn.objects.filter(connector_id=slot.connector_id).delete()


def open_key(key: SealedKey, slot: Slot, keyring: Keyring) -> Secret:
    return Secret(keyring.open(key.sealed, *_context(slot, key.person_id)).decode())


def opens(key: SealedKey, slot: Slot, keyring: Keyring) -> bool:
    """Whether the key is intact, without handing it out."""
    try:
        open_key(key, slot, keyring)
    except CannotUnseal:
        return False
    return True


def remove_keys(keys: QuerySet[Key], slot: Slot, *, reason: str, by: Principal) -> None:
    _record_removals(keys, slot, reason, by)
    keys.delete()


def clear_keys(slot: Slot, *, reason: str, by: Principal) -> list[Person]:
    """Destroys all of a connector's keys, and returns the people whose own now read Needs a new key."""
    keys = Key.objects.filter(connector_id=slot.connector_id)
    cleared = _record_removals(keys, slot, reason, by)
    keys.filter(person=None).delete()
    keys.update(sealed=b"", works=False, scopes=[], lacking={})
    forget_sign_in(slot)
    return [key.person for key in cleared if key.person]


def reject_key(key_id: str, slot: Slot, *, by: Principal) -> Key | None:
    """Marks a key that its server refused. None when it is already marked, replaced or removed."""
    key = Key.objects.including("person").filter(pk=key_id, works=True).first()
    if key is not None:
        key.works = False
        key.save(update_fields=["works"])
        _record(EventType.KEY_REJECTED, key, slot, by)
    return key


def _context(slot: Slot, person_id: str | None) -> tuple[str, ...]:
    return "key", slot.connector_id, person_id or "company", slot.endpoint


def _record_removals(keys: QuerySet[Key], slot: Slot, reason: str, by: Principal) -> list[Key]:
    held = [key for key in keys.select_related("person") if key.sealed]
    for key in held:
        _record(EventType.KEY_REMOVED, key, slot, by, reason=reason)
    retire_grants(held, slot.connector_slug, reason)
    return held


def _record(type: EventType, key: Key, slot: Slot, by: Principal, **details: str) -> None:
    owner = key.person.email if key.person else ""
    details |= {name: text for name, text in (("alias", key.alias), ("account", key.account_email)) if text}
    record(
        type, by, connector=slot.connector_slug, person=owner, key_kind="personal" if owner else "company", **details
    )
