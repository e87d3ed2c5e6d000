"""Tokens that Patchbay has let go of, kept only until their service has been told."""

import json
from collections.abc import Iterable

from django.db.models import Q
from django.dispatch import Signal

from people.scope import all_tenants, current_tenant
from vault.cipher import CannotUnseal
from vault.grants import open_grant, token_family
from vault.models import Key, OAuthGrant, Revocation
from vault.oauth_clients import entered_secret
from vault.sealing import open_for_installation, seal_for_installation
from vault.secret import Secret
from vault.tokens import OAuthTokens

revocation_owed = Signal()
"""`revocation`, inside the transaction that removed its grant."""


def retire_grants(keys: Iterable[Key], connector_slug: str, reason: str) -> None:
    for grant in OAuthGrant.objects.including("key__person").filter(key__in=keys):
        try:
            held = open_grant(grant).tokens, entered_secret(grant.key.connector_id, grant.endpoint)
        except CannotUnseal:
            held = None
        person = grant.key.person.email if grant.key.person else ""
        owe_revocation(held, connector_slug, person, reason, grant.account_family, account=grant.key.account_email)
        grant.delete()


def owe_revocation(
    held: tuple[OAuthTokens, Secret | None] | None,
    connector: str,
    person: str,
    reason: str,
    account_family: str,
    *,
    account: str = "",
) -> None:
    """`held` is the tokens and the entered client's secret. None, if they would not open, is recorded as a failure."""
    revocation = Revocation(organisation_id=current_tenant(), connector=connector, person=person, reason=reason)
    revocation.account, revocation.account_family = account, account_family
    if held:
        tokens, secret = held
        plain = json.dumps([tokens.to_bytes().decode(), secret.reveal() if secret else ""])
        revocation.sealed = seal_for_installation(plain.encode(), *revocation.context)
        revocation.token_family = token_family(tokens)
    revocation.save()
    revocation_owed.send(Revocation, revocation=revocation)


def open_revocation(revocation: Revocation) -> tuple[OAuthTokens, Secret]:
    tokens, secret = json.loads(open_for_installation(bytes(revocation.sealed), *revocation.context))
    return OAuthTokens.from_bytes(tokens.encode()), Secret(secret)


def would_end_another(revocation: Revocation) -> bool:
    """Across organisations, since the service knows nothing of them."""
    related = Q(token_family=revocation.token_family)
    if revocation.account_family:
        related |= Q(account_family=revocation.account_family)
    with all_tenants():
        return OAuthGrant.objects.filter(related, key__works=True).exists()
