"""Finding a code or a token by its text."""

from datetime import timedelta

from django.utils import timezone

from connectors.clients.models import Credential, CredentialKind
from people.errors import Unauthenticated
from people.models.token import hash_token
from people.principal import Principal
from people.scope import all_tenants

PREFIXES = {CredentialKind.CODE: "pbg", CredentialKind.ACCESS: "pbo", CredentialKind.REFRESH: "pbf"}
ACCESS_PREFIX = f"{PREFIXES[CredentialKind.ACCESS]}_"
LIFETIMES = {
    CredentialKind.CODE: timedelta(minutes=2),
    CredentialKind.ACCESS: timedelta(hours=1),
    CredentialKind.REFRESH: timedelta(days=30),
}
REFRESH_GRACE = timedelta(minutes=30)
"""A client's windows share one refresh token, and each refreshes when it next needs to."""


def find_credential(text: str, *kinds: CredentialKind) -> Credential | None:
    """In whichever organisation, while it and its consent hold. It may be spent."""
    now = timezone.now()
    related = ("consent__agent", "consent__token__organisation", "consent__token__person__user")
    with all_tenants():
        rows = Credential.objects.including(*related).filter(kind__in=kinds, expires_at__gt=now)
        found = rows.filter(hash=hash_token(text)).first()
    if found is None:
        return None
    token = found.consent.token
    return found if token.works_at(now) and token.person is not None and token.person.is_active else None


def access_token_principal(text: str) -> Principal:
    """Its token is the consent's, which reaches one agent. This copy of the row expires with the access token."""
    found = find_credential(text, CredentialKind.ACCESS)
    if found is None:
        raise Unauthenticated("This access token has expired or was revoked.")
    token = found.consent.token
    token.note_use(timezone.now())
    token.expires_at = found.expires_at
    return Principal.of_token(token)
