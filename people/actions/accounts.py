"""Accounts, and the operator's link that recovers one.

An account is only as trustworthy as the proof of its address. One made from a copied invitation has none, since the
inviter could have made it. Until there is proof it cannot turn on MFA, so whoever reads that mailbox can always take
it over by resetting the password.
"""

from datetime import timedelta
from typing import Any

from allauth.account.models import EmailAddress
from allauth.mfa.models import Authenticator
from django.contrib.auth.password_validation import validate_password
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.utils import timezone

from audit import writer
from audit.types import Actor, EventType
from people import page_urls, validators
from people.errors import Conflict, Invalid, NotFound
from people.models import AccessLink, Person, User
from people.models.token import hash_token, new_token
from people.scope import all_tenants

LOGIN_LINK_LIFETIME = timedelta(minutes=15)


def record_for_user(type: EventType, user: User, actor: Actor | None = None, **details: Any) -> None:
    """An account belongs to no one organisation, so each that its user is in gets the event."""
    with all_tenants(), transaction.atomic():
        people = Person.objects.filter(Person.reached_by(user), offboarded_at=None).order_by("organisation_id")
        for person in people:
            who = actor or Actor("person", person.email, "web")
            writer.write([writer.event(type, person.organisation_id, who, person=person.email, **details)])


def create_account(email: str, password: str, *, proved: bool, operator: bool = False) -> User:
    user = User(email=email, is_staff=operator, is_superuser=operator)
    _set_password(user, password)
    try:
        with transaction.atomic():
            user.save()
    except IntegrityError:
        raise Conflict(
            "An account could not be made for this address. If you have one, sign in or reset its password.",
            code="sign_in_required",
        ) from None
    EmailAddress.objects.create(user=user, email=user.email, primary=True, verified=proved)
    return user


def is_proved(user: User) -> bool:
    return bool(EmailAddress.objects.filter(user=user, email=user.email, verified=True).exists())


def mark_proved(user: User) -> None:
    EmailAddress.objects.update_or_create(user=user, email=user.email, defaults={"verified": True})


@transaction.atomic
def make_login_link(email: str, *, operator: str, reset_mfa: bool = False, organisation: str = "") -> str:
    """It replaces any earlier link. MFA is still asked for, unless `reset_mfa` has the link remove it."""
    user = _account_to_recover(validators.email(email), organisation)
    token, expires_at = new_token("pbl"), timezone.now() + LOGIN_LINK_LIFETIME
    AccessLink.objects.filter(user=user).delete()
    AccessLink.objects.create(user=user, hash=hash_token(token), resets_mfa=reset_mfa, expires_at=expires_at)
    actor = Actor("operator", operator, "cli")
    record_for_user(EventType.LOGIN_LINK_MADE, user, actor, resets_mfa=reset_mfa, expires_at=expires_at.isoformat())
    return page_urls.one_time("login-link", token)


def _account_to_recover(email: str, organisation: str) -> User:
    """Someone who joined through single sign-on has no account under their address, only one in the organisation."""
    with all_tenants():
        people = Person.objects.including("organisation", "user").filter(Person.ACTIVE, email=email)
        within = {person.organisation.slug: person.user for person in people}
    user = within.get(organisation) if organisation else User.objects.filter(email=email, is_active=True).first()
    if user is None:
        hint = f" Give --organisation, with one that they are in: {', '.join(sorted(within))}." if within else ""
        raise NotFound(f"There is no active account for {email}.{hint}")
    return user


def find_login_link(token: str) -> tuple[AccessLink, User]:
    working = AccessLink.objects.filter(expires_at__gt=timezone.now(), user__is_active=True)
    link = working.select_related("user").filter(hash=hash_token(token)).first()
    if link is None or link.user is None:
        raise NotFound("This link has been used or has expired. Ask the operator for a new one.")
    return link, link.user


@transaction.atomic
def use_login_link(token: str, *, password: str = "") -> User:
    """Spends the link and returns whom to sign in. A new password ends the account's other sessions."""
    link, user = find_login_link(token)
    spent, _ = AccessLink.objects.filter(pk=link.pk).delete()
    if not spent:
        raise NotFound("This link has just been used.")
    if password:
        _set_password(user, password)
        user.save(update_fields=["password"])
        mark_proved(user)
        record_for_user(EventType.ACCOUNT_CHANGED, user, change="password_reset")
    if link.resets_mfa:
        Authenticator.objects.filter(user=user).delete()
        record_for_user(EventType.ACCOUNT_CHANGED, user, change="mfa_removed")
    return user


def _set_password(user: User, password: str) -> None:
    try:
        validate_password(password, user)
    except ValidationError as error:
        raise Invalid.field("password", " ".join(error.messages)) from None
    user.set_password(password)
