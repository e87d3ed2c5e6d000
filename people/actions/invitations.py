"""Inviting. Nothing here looks at accounts, so an inviter learns nothing about who has one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import timedelta

from django.utils import timezone

from audit import writer
from audit.ids import new_id
from audit.rows import among, inserts
from audit.types import EventType
from people import page_urls, validators
from people.actions.common import all_fresh, fresh
from people.actions.invitation_removal import describe_invitation, remove_invitation, remove_invitations
from people.changes import change_events, changing, record_change
from people.email_lists import read_addresses
from people.models import Invitation, Person, Role, Team
from people.models.link import InvitationTeam
from people.models.token import hash_token, new_token
from people.principal import Principal
from people.right_of_way import give_way
from people.tasks import mail_invitations, queue

LIFETIME = timedelta(days=7)


@dataclass
class Sent:
    invitation: Invitation
    link: str = field(repr=False)
    """For the inviter to copy. Show it once: only its hash is kept."""
    teams: list[Team]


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
    teams = list(dict.fromkeys(teams))
    issued = [_issue(Invitation(email=it.email, name=name or it.name, **terms), teams, by) for it in addressees]
    listed = among([addressee.email for addressee in addressees])
    with changing(by):
        teams = all_fresh(teams)
        members = set(Person.objects.filter(offboarded_at=None, email__in=listed).values_list("email", flat=True))
        remove_invitations(Invitation.objects.filter(email__in=listed), by, change="replaced")
        sent = [one for one in issued if one.invitation.email not in members]
        _store([one.invitation for one in sent], teams, by)
        queue(mail_invitations, by.organisation.pk)
    return Invited(sent, sorted(members))


def renew_invitation(invitation: Invitation, *, by: Principal) -> Sent:
    """Mails it again with new links. The old ones stop working."""
    with changing(by):
        invitation = fresh(invitation)
        _require_inviter(by)
        teams = list(invitation.teams.all())
        names = [team.name for team in teams]
        before, sent = describe_invitation(invitation, names), _issue(invitation, teams, by)
        invitation.save()
        after = describe_invitation(invitation, names)
        record_change(EventType.INVITATION_CHANGED, by, before, after, person=invitation.email)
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


def _issue(invitation: Invitation, teams: list[Team], by: Principal) -> Sent:
    give_way()
    copied = new_token("pbi")
    # No link has this second hash. The job that sends the mail makes one.
    invitation.copied_hash, invitation.mailed_hash = hash_token(copied), hash_token(new_token("pbi"))
    invitation.mail_due_at, invitation.mail_tries = timezone.now(), 0
    invitation.invited_by, invitation.expires_at = by.person, timezone.now() + LIFETIME
    return Sent(invitation, page_urls.one_time("invitations", copied), teams)


def _store(invitations: list[Invitation], teams: list[Team], by: Principal) -> None:
    """In plain SQL, since the ORM would hold the lock for a second over a long list."""
    now, own, events = timezone.now(), {"organisation_id": by.organisation.pk}, []
    for it in invitations:
        it.organisation_id, it.created_at, it._state.adding = by.organisation.pk, now, False
        after = describe_invitation(it, [team.name for team in teams])
        events += change_events(EventType.INVITATION_CHANGED, by, {}, after, person=it.email)
    rows = [{field.attname: getattr(it, field.attname) for field in it._meta.concrete_fields} for it in invitations]
    places = [{**own, "id": new_id(), "invitation_id": it.pk, "team_id": to.pk} for it in invitations for to in teams]
    writer.write(events, after=[*inserts(Invitation, rows), *inserts(InvitationTeam, places)])
