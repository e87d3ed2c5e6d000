"""Accepting an invitation."""

from django.db.models import Q
from django.utils import timezone

from audit.types import Actor
from people.actions.accounts import create_account, mark_proved
from people.actions.invitation_removal import remove_invitation
from people.actions.people import PersonChanges, join
from people.changes import changing
from people.errors import Forbidden, NotFound
from people.models import Invitation, Person, User
from people.models.token import hash_token
from people.principal import Principal
from people.scope import all_tenants


def find_invitation(token: str) -> Invitation:
    digest = hash_token(token)
    with all_tenants():
        working = Invitation.objects.including("organisation", "invited_by__user").filter(expires_at__gt=timezone.now())
        invitation = working.filter(Q(copied_hash=digest) | Q(mailed_hash=digest)).first()
    if invitation is None or (invitation.invited_by and not invitation.invited_by.is_active):
        raise NotFound("This invitation has been used, has expired or was withdrawn. Ask an admin for a new one.")
    return invitation


def accept_invitation(token: str, *, user: User | None = None, password: str = "", name: str = "") -> Person:
    """Joins as `user`, who is signed in, or else makes the account. A link alone never opens an existing one."""
    invitation = find_invitation(token)
    by = Principal(invitation.organisation, Actor("person", invitation.email, "web"))
    with changing(by):
        invitation = find_invitation(token)
        came_by_mail = invitation.mailed_hash == hash_token(token)
        if user is None:
            user = create_account(invitation.email, password, proved=came_by_mail)
        elif user.email != invitation.email:
            raise Forbidden(f"This invitation is for {invitation.email}. Sign out first.", code="other_account")
        elif came_by_mail:
            mark_proved(user)
        terms = spend_invitation(invitation, by, name=name.strip())
        return join(user, by, terms, link="mailed" if came_by_mail else "copied")


def spend_invitation(invitation: Invitation, by: Principal, *, name: str) -> PersonChanges:
    """A step of another action, which then joins somebody on the terms returned."""
    terms = PersonChanges(
        name=name or invitation.name,
        role=invitation.role,
        auditor=invitation.auditor,
        roles=invitation.roles,
        teams=list(invitation.teams.all()),
    )
    remove_invitation(invitation, by, change="accepted")
    return terms
