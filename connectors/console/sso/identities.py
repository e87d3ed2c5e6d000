"""Finds the person whom a provider's claims stand for. No account is ever looked up by its email address."""

from django.utils import timezone

from audit.types import Actor, EventType
from connectors.assistant.receivers import destroy_what_they_said
from connectors.broker.receivers import end_what_they_had_open
from connectors.console.sso.claims import Claims, SignInRefused
from connectors.console.sso.models import Identity, Provider
from connectors.registry.actions.keys import destroy_own_keys
from people.actions import sso_accounts
from people.actions.membership import spend_invitation
from people.actions.offboarding import end_tokens_and_consents
from people.actions.people import PersonChanges, describe_person
from people.changes import changing, record, record_change
from people.models import Invitation, Person, Team, User
from people.principal import Principal

PASSWORD_NEEDED = "password_needed"


def admit(provider: Provider, claims: Claims, *, proved: str = "") -> User:
    """The stand-in to sign in. `proved` is the id of a person who showed in this browser, just now, that it is them."""
    by = _principal(provider)
    with changing(by):
        if not Provider.objects.filter(pk=provider.pk, connected_at=provider.connected_at).exists():
            raise SignInRefused(
                "Single sign-on was changed while you were signing in. Try again.", code="settings_changed"
            )
        known = (
            Identity.objects.including("person__user").filter(issuer=provider.issuer, subject=claims.subject).first()
        )
        if known and known.person.offboarded_at is None:
            person = known.person
        else:
            person = _first_sign_in(provider, claims, known, proved, by)
            record(EventType.SSO_LINKED, by, person=person.email, issuer=provider.issuer, subject=claims.subject)
            if known:
                known.delete()
        stand_in = sso_accounts.stand_in_for(person)
        if not (person.is_active and stand_in.is_active):
            raise SignInRefused("Your account is deactivated. Ask whoever runs Patchbay.", code="deactivated")
        identity = {"issuer": provider.issuer, "client_id": provider.client_id, "subject": claims.subject}
        Identity.objects.update_or_create(person=person, defaults={**identity, "signed_in_at": timezone.now()})
        _follow_groups(person, provider, claims, by)
    return stand_in


def record_refusal(provider: Provider, claims: Claims, refusal: SignInRefused) -> None:
    by = _principal(provider)
    with changing(by):
        record(EventType.SSO_REFUSED, by, person=claims.email, outcome=refusal.code, subject=claims.subject)


def _principal(provider: Provider) -> Principal:
    return Principal(provider.organisation, Actor("directory", provider.issuer[:200], "web"))


def _first_sign_in(provider: Provider, claims: Claims, known: Identity | None, proved: str, by: Principal) -> Person:
    if not claims.email:
        if claims.doubt:
            raise SignInRefused(claims.doubt, code="provider_failed")
        raise SignInRefused("The identity provider gave no verified email address for you.", code="no_email")
    person = Person.objects.including("user").filter(email=claims.email, offboarded_at=None).first()
    if person is None:
        return _join(provider, claims, by, was_here=known is not None)
    if person.pk == proved or (known and known.person.user_id == person.user_id):
        return person
    if sso_accounts.has_own_account(person):
        # Otherwise an admin could name a provider of their own, claim a colleague's address and use their keys.
        message = f"{claims.email} already has a password here. Enter it this once, to connect single sign-on."
        raise SignInRefused(message, code=PASSWORD_NEEDED)
    if Identity.objects.filter(person=person, issuer=provider.issuer, client_id=provider.client_id).exists():
        message = f"{claims.email} is connected to another account at the identity provider. Ask an admin."
        raise SignInRefused(message, code="other_identity")
    _start_afresh(person, by)
    return person


def _join(provider: Provider, claims: Claims, by: Principal, *, was_here: bool) -> Person:
    terms = PersonChanges(name=claims.name)
    invitation = Invitation.objects.including("invited_by__user").filter(email=claims.email).first()
    if invitation and not invitation.expired and (not invitation.invited_by or invitation.invited_by.is_active):
        terms = spend_invitation(invitation, by, name=claims.name)
    elif was_here or Person.objects.filter(email=claims.email).exists():
        raise SignInRefused(
            f"Your access to {by.organisation} has ended. An admin can invite you again.", code="offboarded"
        )
    elif not (provider.creates_members and claims.email.rpartition("@")[2] in provider.domains):
        raise SignInRefused(
            f"{claims.email} is not in {by.organisation}. Ask an admin to invite you.", code="not_a_member"
        )
    return sso_accounts.join_without_account(claims.email, by, terms, via="sso")


def _start_afresh(person: Person, by: Principal) -> None:
    """An address, on the word of a provider that has not seen them before, does not show that this is the same human.

    So they inherit nothing private, and whoever signed in as them before keeps no way to the keys that they add next.
    """
    destroy_own_keys(person, reason="provider_changed", by=by)
    if person.user and person.user.last_login:
        sso_accounts.end_sessions_of(person)
        end_tokens_and_consents(person, by, reason="provider_changed")
        end_what_they_had_open(person, by)
        destroy_what_they_said(person, by)


def _follow_groups(person: Person, provider: Provider, claims: Claims, by: Principal) -> None:
    mapped = list(provider.groups.values_list("group", "team_id"))
    if not mapped:
        return
    if claims.groups is None:
        # Keeping their teams could keep access that has ended, and dropping them could lift a rule.
        message = (
            "The identity provider left out your groups, since you have too many. An admin can have it send only the "
            "groups assigned to Patchbay, or provision teams in place of mapping groups."
        )
        raise SignInRefused(message, code="groups_left_out")
    held = set(person.teams.values_list("pk", flat=True))
    wanted = held - {team for _, team in mapped} | {team for group, team in mapped if group.casefold() in claims.groups}
    if wanted != held:
        before = describe_person(person)
        person.teams.set(Team.objects.filter(pk__in=wanted))
        record_change(EventType.PERSON_CHANGED, by, before, describe_person(person), person=person.email, via="sso")
