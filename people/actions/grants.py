"""The Manage agents grant."""

from datetime import datetime
from typing import Any

from audit.types import EventType
from people import validators
from people.actions.common import fresh, moment, present
from people.changes import changing, record_change
from people.models import Grant, Person, Team
from people.principal import Principal


def give_grant(person: Person, team: Team, *, by: Principal, expires_at: datetime | None = None) -> Grant:
    """Giving it again sets its expiry."""
    with changing(by):
        person, team = present(person), fresh(team)
        by.require_admin("make someone a manager")
        by.require_no_token("promote people")
        earlier = Grant.objects.filter(person=person, team=team).first()
        before = _describe(earlier) if earlier else {}
        grant = earlier or Grant(person=person, team=team)
        grant.expires_at = validators.expiry(expires_at)
        grant.save()
        record_change(EventType.GRANT_CHANGED, by, before, _describe(grant), person=person.email, team=team.name)
    return grant


def revoke_grant(grant: Grant, *, by: Principal) -> None:
    with changing(by):
        grant = fresh(grant)
        by.require_admin("take a grant away")
        remove_grant(grant, by)


def remove_grant(grant: Grant, by: Principal) -> None:
    """A step of another action, which has checked permission."""
    record_change(EventType.GRANT_CHANGED, by, _describe(grant), {}, person=grant.person.email, team=grant.team.name)
    grant.delete()


def _describe(grant: Grant) -> dict[str, Any]:
    return {"team": grant.team.name, "expires_at": moment(grant.expires_at)}
