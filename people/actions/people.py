from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

from audit.types import EventType
from people import validators
from people.actions.common import all_fresh, announce_reach, present
from people.actions.invitation_removal import revoke_invitations_from
from people.changes import changing, record_change
from people.errors import Conflict, Forbidden
from people.models import Person, Role, Team, User
from people.notices import admins
from people.principal import Principal
from people.signals import authority_changed


class PersonChanges(TypedDict, total=False):
    name: str
    role: str
    auditor: bool
    roles: Iterable[str]
    teams: Iterable[Team]


def add_person(user: User, *, by: Principal, **fields: Unpack[PersonChanges]) -> Person:
    """For an operator who knows whose account this is. Everyone else invites."""
    if not by.trusted:
        raise Forbidden("People join by invitation.", code="operator_required")
    with changing(by):
        return join(user, by, fields)


def join(user: User, by: Principal, fields: PersonChanges, *, email: str = "", **about: str) -> Person:
    """The step that every way of joining ends in. The caller has decided that they may, and is `changing`."""
    email = email or user.email
    if Person.objects.filter(email=email, offboarded_at=None).exists():
        raise Conflict(f"{email} is already in {by.organisation.name}.", code="already_member")
    person = Person(user=user, email=email)
    _save(person, fields)
    record_change(EventType.PERSON_CHANGED, by, {}, describe_person(person), person=person.email, **about)
    return person


def change_person(
    person: Person, *, by: Principal, understood: bool = False, **changes: Unpack[PersonChanges]
) -> Person:
    """Anyone may change their own name. `understood` answers the shared-key warning that a demotion can raise."""
    with changing(by):
        person = present(person)
        by.require_manage_scope()
        if person != by.person or set(changes) - {"name"}:
            by.require_admin("change a person")
        was_admin, was_auditor, before = person.is_admin, person.auditor, describe_person(person)
        if changes.get("role", person.role) != Role.ADMIN:
            require_another_admin(person)
        _save(person, changes)
        if person.is_admin > was_admin or person.auditor > was_auditor:
            by.require_no_token("promote people")
        record_change(EventType.PERSON_CHANGED, by, before, describe_person(person), person=person.email)
        authority_changed.send(Person, by=by, person_id=person.pk)
        if person.is_admin != was_admin:
            revoke_invitations_from(person, by)
            for agent_id in set(person.delegations.values_list("agent_id", flat=True)):
                announce_reach(agent_id, by, understood=understood, narrowing=person.is_admin)
    return person


def require_another_admin(person: Person) -> None:
    if person.is_admin and person.is_active and not admins().exclude(pk=person.pk).exists():
        raise Conflict(f"{person} is the only admin. Make someone else an admin first.", code="last_admin")


def describe_person(person: Person) -> dict[str, Any]:
    return {
        "name": person.name,
        "role": person.role,
        "auditor": person.auditor,
        "roles": person.roles,
        "teams": sorted(person.teams.values_list("name", flat=True)),
    }


def _save(person: Person, changes: PersonChanges) -> None:
    person.name = validators.line("name", changes.get("name", person.name), 120, required=False)
    person.role = validators.choice("role", changes.get("role", person.role), Role.values)
    person.auditor = changes.get("auditor", person.auditor)
    person.roles = validators.roles(changes.get("roles", person.roles))
    person.save()
    if "teams" in changes:
        person.teams.set(all_fresh(changes["teams"]))
