"""The tokens behind a key that came from OAuth. One process at a time renews them, under a lease."""

import hashlib
from dataclasses import dataclass
from datetime import timedelta

from django.db.models import F, Q, QuerySet
from django.utils import timezone

from audit.ids import new_id
from vault.models import Key, OAuthGrant
from vault.sealing import load_keyring
from vault.tokens import OAuthTokens


@dataclass(frozen=True, slots=True)
class Held:
    version: int
    tokens: OAuthTokens


def attach_grant(key: Key, endpoint: str, tokens: OAuthTokens, account_family: str) -> None:
    """`account_family` is the same for all grants that the service ends together. Empty if it ends each alone."""
    grant = OAuthGrant(key=key, endpoint=endpoint, account_family=account_family, token_family=token_family(tokens))
    grant.sealed = load_keyring().seal(tokens.to_bytes(), *grant.context)
    grant.save()


def find_grant(key_id: str) -> OAuthGrant | None:
    return OAuthGrant.objects.including("key__person").filter(key_id=key_id).first()


def open_grant(grant: OAuthGrant) -> Held:
    return Held(grant.version, OAuthTokens.from_bytes(load_keyring().open(bytes(grant.sealed), *grant.context)))


def take_lease(grant: OAuthGrant, seconds: float) -> str | None:
    """The lease's name, unless another is in force or the grant has been renewed since it was read."""
    lease, now = new_id(), timezone.now()
    free = _as_read(grant).filter(Q(leased_until=None) | Q(leased_until__lte=now))
    return lease if free.update(lease=lease, leased_until=now + timedelta(seconds=seconds)) else None


def release_lease(grant: OAuthGrant, lease: str) -> None:
    OAuthGrant.objects.filter(pk=grant.pk, lease=lease).update(lease="", leased_until=None)


def replace_tokens(grant: OAuthGrant, tokens: OAuthTokens) -> bool:
    """Compare and set. False when the grant has been renewed or removed since it was read."""
    sealed = load_keyring().seal(tokens.to_bytes(), *grant.context)
    renewed = {"sealed": sealed, "token_family": token_family(tokens), "version": F("version") + 1}
    return bool(_as_read(grant).update(**renewed, lease="", leased_until=None))


def token_family(tokens: OAuthTokens) -> str:
    """Some services hand the same token out again, and revoking the old grant would then end the new one."""
    return hashlib.sha256((tokens.refresh or tokens.access).reveal().encode()).hexdigest()


def _as_read(grant: OAuthGrant) -> QuerySet[OAuthGrant]:
    return OAuthGrant.objects.filter(pk=grant.pk, version=grant.version)
