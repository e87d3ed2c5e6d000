"""Removes invitations as a step of another action, which has checked permission."""

from typing import Any

from audit.types import EventType
from people.actions.common import moment
from people.changes import record_change
from people.models import Invitation, Person
from people.principal import Principal


def revoke_invitations_from(person: Person, by: Principal) -> None:
    """Someone who stops being an admin may have kept the links, which would be a way back in."""
    for invitation in Invitation.objects.filter(invited_by=person):
        remove_invitation(invitation, by, change="revoked")


def remove_invitation(invitation: Invitation, by: Principal, *, change: str) -> None:
    record_change(
        EventType.INVITATION_CHANGED, by, describe_invitation(invitation), {}, person=invitation.email, change=change
    )
    invitation.delete()


def describe_invitation(invitation: Invitation) -> dict[str, Any]:
    return {
        "role": invitation.role,
        "auditor": invitation.auditor,
        "roles": invitation.roles,
        "teams": sorted(invitation.teams.values_list("name", flat=True)),
        "expires_at": moment(invitation.expires_at),
    }
