from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Any

from django.utils import timezone

from audit.types import Actor, EventType
from people import validators
from people.actions.common import fresh, moment
from people.changes import changing, record_change
from people.errors import Unauthenticated
from people.models.token import hash_token, new_token
from people.principal import Principal
from people.scim.models import ScimToken
from people.scope import all_tenants


@dataclass(frozen=True)
class NewScimToken:
    token: ScimToken
    text: str = field(repr=False)


def create_token(name: str, *, by: Principal, expires_at: datetime | None = None) -> NewScimToken:
    with changing(by):
        by.require_admin("make a SCIM token")
        maker, text = by.require_session("make a SCIM token", recent=True), new_token("pbs")
        token = ScimToken.objects.create(
            name=validators.line("name", name),
            hash=hash_token(text),
            hint=text[:8],
            created_by=maker,
            expires_at=validators.expiry(expires_at),
        )
        record_change(EventType.SCIM_TOKEN_CHANGED, by, {}, _describe(token), name=token.name, token=token.pk)
    return NewScimToken(token, text)


def revoke_token(token: ScimToken, *, by: Principal) -> None:
    with changing(by):
        token = fresh(token)
        by.require_admin("revoke a SCIM token")
        about = {"name": token.name, "token": token.pk, "change": "revoked"}
        record_change(EventType.SCIM_TOKEN_CHANGED, by, _describe(token), {}, **about)
        token.delete()


def directory_principal(text: str) -> Principal:
    """Actions trust it as they do an admin. What limits it is that SCIM's code passes on only names and members."""
    now = timezone.now()
    with all_tenants():
        token = ScimToken.objects.including("organisation").filter(hash=hash_token(text)).first()
        if token is None or token.expired:
            raise Unauthenticated("This is not a SCIM token, or it has expired or was revoked.")
        if token.used_at is None or now - token.used_at > timedelta(minutes=1):
            ScimToken.objects.filter(pk=token.pk).update(used_at=now)
    return Principal(token.organisation, Actor("directory", token.name, "scim", token.pk), trusted=True)


def _describe(token: ScimToken) -> dict[str, Any]:
    return {"hint": token.hint, "expires_at": moment(token.expires_at)}
