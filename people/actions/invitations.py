"""Inviting. Nothing here looks at accounts, so an inviter learns nothing about who has one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta
from typing import Any

from django.utils import timezone

from audit.types import EventType
from people import page_urls, validators
from people.actions.common import all_fresh, fresh
from people.actions.invitation_removal import describe_invitation, remove_invitation
from people.changes import changing, record_change
from people.email_lists import read_addresses
from people.models import Invitation, Person, Role, Team
from people.models.token import hash_token, new_token
from people.principal import Principal
from people.tasks import mail_invitations, queue

LIFETIME = timedelta(days=7)


@dataclass
class Sent:
    invitation: Invitation
    link: str = field(repr=False)
    """For the inviter to copy. Show it once: only its hash is kept."""


@dataclass(frozen=True)
class Invited:
    sent: list[Sent]
    already_members: list[str]


def invite(
    pasted: str,
    *,
    by: Principal,
    name: str = "",
    role: str = Role.MEMBER,
    auditor: bool = False,
    roles: Iterable[str] = (),
    teams: Iterable[Team] = (),
) -> Invited:
    """Inviting an address again replaces its earlier invitation. `name` is for a list of one."""
    _require_inviter(by)
    addressees = read_addresses(pasted)
    name = validators.line("name", name, 120, required=False) if len(addressees) == 1 else ""
    terms = {"role": validators.choice("role", role, Role.values), "auditor": auditor, "roles": validators.roles(roles)}
    with changing(by):
        teams = all_fresh(teams)
        listed = [addressee.email for addressee in addressees]
        members = set(Person.objects.filter(offboarded_at=None, email__in=listed).values_list("email", flat=True))
        for earlier in Invitation.objects.filter(email__in=listed):
            remove_invitation(earlier, by, change="replaced")
        sent = [
            _issue(Invitation(email=addressee.email, name=name or addressee.name, **terms), teams, {}, by)
            for addressee in addressees
            if addressee.email not in members
        ]
        queue(mail_invitations, by.organisation.pk)
    return Invited(sent, sorted(members))


def renew_invitation(invitation: Invitation, *, by: Principal) -> Sent:
    """Mails it again with new links. The old ones stop working."""
    with changing(by):
        invitation = fresh(invitation)
        _require_inviter(by)
        sent = _issue(invitation, list(invitation.teams.all()), describe_invitation(invitation), by)
        queue(mail_invitations, by.organisation.pk)
    return sent


def revoke_invitation(invitation: Invitation, *, by: Principal) -> None:
    with changing(by):
        invitation = fresh(invitation)
        by.require_admin("revoke an invitation")
        remove_invitation(invitation, by, change="revoked")


def _require_inviter(by: Principal) -> None:
    by.require_admin("invite people")
    by.require_no_token("invite people")


def _issue(invitation: Invitation, teams: list[Team], before: dict[str, Any], by: Principal) -> Sent:
    copied = new_token("pbi")
    # No link has this second hash. The job that sends the mail makes one.
    invitation.copied_hash, invitation.mailed_hash = hash_token(copied), hash_token(new_token("pbi"))
    invitation.mail_due_at, invitation.mail_tries = timezone.now(), 0
    invitation.invited_by, invitation.expires_at = by.person, timezone.now() + LIFETIME
    invitation.save()
    invitation.teams.set(teams)
    record_change(EventType.INVITATION_CHANGED, by, before, describe_invitation(invitation), person=invitation.email)
    return Sent(invitation, page_urls.one_time("invitations", copied))
