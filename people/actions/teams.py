"""Teams, and who is in them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict, Unpack

from django.db.models import QuerySet

from audit.ids import new_id
from audit.rows import among, insert_rows
from audit.types import EventType
from people import validators
from people.actions.common import all_present, fresh
from people.actions.delegations import remove_delegation
from people.actions.grants import remove_grant
from people.changes import changing, record_change
from people.errors import Conflict
from people.models import Membership, Person, Revision, Team
from people.principal import Principal
from people.signals import renamed


class TeamChanges(TypedDict, total=False):
    name: str
    people: Iterable[Person]
    leads: Iterable[Person]
    """They become members too. Leading a team gives no power here: that takes a grant."""


def create_team(*, by: Principal, **fields: Unpack[TeamChanges]) -> Team:
    with changing(by):
        by.require_admin("make a team")
        return _save(Team(), {}, fields, by)


def change_team(team: Team, *, by: Principal, **changes: Unpack[TeamChanges]) -> Team:
    with changing(by):
        team = fresh(team)
        by.require_admin("change a team")
        return _save(team, _describe(team), changes, by)


def delete_team(team: Team, *, by: Principal) -> None:
    with changing(by):
        team = fresh(team)
        by.require_admin("delete a team")
        if agent := team.agents.first():
            raise Conflict(f"{team} still has agents, such as {agent}. Move or delete them first.", code="team_in_use")
        for delegation in team.delegations.all():
            remove_delegation(delegation, by)
        for grant in team.grants.all():
            remove_grant(grant, by)
        renamed.send(Team, row=team, old=team.name, new=None, by=by)
        record_change(EventType.TEAM_CHANGED, by, _describe(team), {}, team=team.name)
        team.delete()


def _save(team: Team, before: dict[str, Any], changes: TeamChanges, by: Principal) -> Team:
    team.name = validators.unused_name(changes.get("name", team.name), team)
    team.save()
    if before and before["name"] != team.name:
        renamed.send(Team, row=team, old=before["name"], new=team.name, by=by)
    if "people" in changes:
        wanted = all_present(changes["people"])
        team.memberships.exclude(person__in=among(wanted)).delete()
        _join(team, wanted)
    if "leads" in changes:
        leads = all_present(changes["leads"])
        _join(team, leads)
        team.memberships.update(leads=False)
        team.memberships.filter(person__in=leads).update(leads=True)
    record_change(EventType.TEAM_CHANGED, by, before, _describe(team), team=team.name)
    return team


def _join(team: Team, person_ids: list[str]) -> None:
    """In plain SQL, since a directory may send thousands. The caller has found them all in this organisation."""
    there = set(team.memberships.filter(person__in=among(person_ids)).values_list("person_id", flat=True))
    same = {"organisation_id": team.organisation_id, "team_id": team.pk, "leads": False}
    if rows := [{**same, "id": new_id(), "person_id": id} for id in person_ids if id not in there]:
        Revision.advance([team.organisation_id], [Membership._meta.db_table])
        insert_rows(Membership, rows)


def _describe(team: Team) -> dict[str, Any]:
    members = sorted(team.memberships.values_list("person__email", "leads"))
    return {
        "name": team.name,
        "people": [email for email, _ in members],
        "leads": [email for email, leads in members if leads],
    }


def add_members(team: Team, people: Iterable[Person], *, by: Principal) -> None:
    people = list(people)
    with _changing_members(team, people, by):
        _join(team, all_present(people))


def remove_members(team: Team, people: list[Person], *, by: Principal) -> None:
    with _changing_members(team, people, by):
        _of(team, people).delete()


def set_lead(team: Team, person: Person, *, leads: bool, by: Principal) -> None:
    with _changing_members(team, [person], by):
        membership = Membership.objects.fetch(team=team, person=person)
        membership.leads = leads
        membership.save(update_fields=["leads"])


@contextmanager
def _changing_members(team: Team, people: list[Person], by: Principal) -> Iterator[None]:
    with changing(by):
        team = fresh(team)
        by.require_admin("change a team")
        before = _describe_some(team, people)
        yield
        record_change(EventType.TEAM_CHANGED, by, before, _describe_some(team, people), team=team.name)


def _of(team: Team, people: list[Person]) -> QuerySet[Membership]:
    return team.memberships.filter(person__in=among([person.pk for person in people]))


def _describe_some(team: Team, people: list[Person]) -> dict[str, Any]:
    members = sorted(_of(team, people).values_list("person__email", "leads"))
    return {"people": [email for email, _ in members], "leads": [email for email, leads in members if leads]}
