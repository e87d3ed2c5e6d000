"""Giving, using and ending consents."""

from typing import Any

from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audit.ids import new_id
from audit.types import EventType
from connectors.clients.addresses import destination_of
from connectors.clients.credentials import LIFETIMES, PREFIXES, REFRESH_GRACE
from connectors.clients.models import Consent, Credential, CredentialKind
from people.access import askable_agents
from people.actions.tokens import create_client_token, end_token, revoke_token
from people.changes import changing, record
from people.errors import Forbidden
from people.models import Agent, Person, Revision
from people.models.token import hash_token, new_token
from people.principal import Principal
from people.scope import all_tenants

NOT_THEIRS = (
    "This address is not that of an agent that you may ask. "
    "Check it under My agents, or ask the agent's manager to add you."
)


def consents_in_force() -> QuerySet[Consent]:
    return Consent.objects.including("token__person", "agent").filter(token__revoked_at=None)


def agent_to_ask(person: Person, slug: str) -> Agent:
    """An agent that is not for them looks just like one that does not exist."""
    agent = askable_agents(person).filter(slug=slug).first()
    if agent is None:
        raise Forbidden(NOT_THEIRS)
    return agent


def give_consent(client: Any, agent_slug: str, *, redirect_uri: str, code_challenge: str, by: Principal) -> str:
    """The code. Signing in again keeps the consent, and with it the client's runs and what they wait for."""
    person = by.require_session("connect a client")
    with changing(by):
        agent = agent_to_ask(person, agent_slug)
        consent = consents_in_force().filter(token__person=person, agent=agent, client=client).first()
        consent = consent or Consent(token=create_client_token(client.name, agent, by=by), agent=agent, client=client)
        consent.destination, consent.renewed_at = destination_of(redirect_uri), timezone.now()
        consent.save()
        _record(consent, by, "signed_in")
        return _issue(CredentialKind.CODE, consent, new_id(), redirect_uri=redirect_uri, code_challenge=code_challenge)


def redeem(credential: Credential) -> tuple[str, str] | None:
    """Spends a code or a refresh token on an access token and a refresh token.

    Only hashes are kept, so each window that comes within a refresh token's grace gets a pair of its own.
    Any other reuse means two hands, and nothing tells which is the thief's: the whole sign-in ends.
    """
    consent = credential.consent
    with changing(Principal.of_token(consent.token)):
        now, row = timezone.now(), Credential.objects.filter(pk=credential.pk, consent__token__revoked_at=None)
        grace = now + REFRESH_GRACE if credential.kind == CredentialKind.REFRESH else None
        if row.filter(spent=False).update(spent=True, grace_until=grace) or row.filter(grace_until__gt=now).exists():
            Consent.objects.filter(pk=consent.pk).update(renewed_at=now)
            access = _issue(CredentialKind.ACCESS, consent, credential.sign_in)
            return access, _issue(CredentialKind.REFRESH, consent, credential.sign_in)
        reason = "code_reused" if credential.kind == CredentialKind.CODE else "refresh_token_reused"
        _end_sign_in(credential, Principal.of_system(consent.token.organisation), reason)
        return None


def sign_out(credential: Credential) -> None:
    """The client gives a token back."""
    by = Principal.of_token(credential.consent.token)
    with changing(by):
        _end_sign_in(credential, by, "asked_by_client")


def revoke_consent(consent: Consent, *, by: Principal) -> None:
    revoke_token(consent.token, by=by)


def forget_expired() -> None:
    """Also ends each consent whose client has nothing left to sign in with."""
    with all_tenants():
        Credential.objects.filter(expires_at__lte=timezone.now()).delete()
        lapsed = list(_lapsed().select_related("organisation"))
    for consent in lapsed:
        by = Principal.of_system(consent.organisation)
        with changing(by):
            _end_if_lapsed(consent, by, "unused")


def _issue(kind: CredentialKind, consent: Consent, sign_in: str, **binding: str) -> str:
    text, expires_at = new_token(PREFIXES[kind]), timezone.now() + LIFETIMES[kind]
    Credential.objects.create(
        consent=consent, kind=kind, sign_in=sign_in, hash=hash_token(text), expires_at=expires_at, **binding
    )
    return text


def _end_sign_in(credential: Credential, by: Principal, reason: str) -> None:
    """The same client on the person's other computers stays signed in."""
    if Credential.objects.filter(consent=credential.consent, sign_in=credential.sign_in).delete()[0]:
        Revision.advance([by.organisation.pk], [Credential._meta.db_table])
        _record(credential.consent, by, "signed_out", reason=reason)
        _end_if_lapsed(credential.consent, by, reason)


def _lapsed() -> QuerySet[Consent]:
    usable = Credential.objects.filter(consent=OuterRef("pk"), spent=False, expires_at__gt=timezone.now())
    return consents_in_force().filter(~Exists(usable))


def _end_if_lapsed(consent: Consent, by: Principal, reason: str) -> None:
    if lapsed := _lapsed().filter(pk=consent.pk).first():
        end_token(lapsed.token, by, reason=reason)


def _record(consent: Consent, by: Principal, change: str, **more: str) -> None:
    token = consent.token
    record(
        EventType.CLIENT_CHANGED,
        by,
        change=change,
        person=token.person.email if token.person else "",
        agent=consent.agent.slug,
        name=token.name,
        token=token.pk,
        client_id=consent.client.client_id,
        destination=consent.destination,
        **more,
    )
