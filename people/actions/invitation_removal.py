"""Removes invitations as a step of another action, which has checked permission."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from django.db.models import QuerySet

from audit import writer
from audit.types import EventType
from people.actions.common import moment
from people.changes import change_events
from people.models import Invitation, Person
from people.models.link import InvitationTeam
from people.principal import Principal


def revoke_invitations_from(person: Person, by: Principal) -> None:
    """Someone who stops being an admin may have kept the links, which would be a way back in."""
    remove_invitations(Invitation.objects.filter(invited_by=person), by, change="revoked")


def remove_invitation(invitation: Invitation, by: Principal, *, change: str) -> None:
    remove_invitations(Invitation.objects.filter(pk=invitation.pk), by, change=change)


def remove_invitations(invitations: QuerySet[Invitation], by: Principal, *, change: str) -> None:
    if not (found := list(invitations)):
        return
    teams = defaultdict(list)
    for id, name in InvitationTeam.objects.filter(invitation__in=invitations).values_list("invitation", "team__name"):
        teams[id].append(name)
    events = []
    for it in found:
        before = describe_invitation(it, teams[it.pk])
        events += change_events(EventType.INVITATION_CHANGED, by, before, {}, person=it.email, change=change)
    writer.write(events)
    invitations.delete()


def describe_invitation(invitation: Invitation, teams: Iterable[str]) -> dict[str, Any]:
    return {
        "role": invitation.role,
        "auditor": invitation.auditor,
        "roles": invitation.roles,
        "teams": sorted(teams),
        "expires_at": moment(invitation.expires_at),
    }
