"""Teams, and who is in them."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypedDict, Unpack

from audit.types import EventType
from people import validators
from people.actions.common import fresh, present
from people.actions.delegations import remove_delegation
from people.actions.grants import remove_grant
from people.changes import changing, record_change
from people.errors import Conflict
from people.models import Membership, Person, Team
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
        team.people.set(map(present, changes["people"]))
    if "leads" in changes:
        leads = [present(person) for person in changes["leads"]]
        team.people.add(*leads)
        team.memberships.update(leads=False)
        team.memberships.filter(person__in=leads).update(leads=True)
    record_change(EventType.TEAM_CHANGED, by, before, _describe(team), team=team.name)
    return team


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
        team.people.add(*map(present, people))


def remove_member(team: Team, person: Person, *, by: Principal) -> None:
    with _changing_members(team, [person], by):
        team.memberships.filter(person=person).delete()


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


def _describe_some(team: Team, people: list[Person]) -> dict[str, Any]:
    members = sorted(team.memberships.filter(person__in=people).values_list("person__email", "leads"))
    return {"people": [email for email, _ in members], "leads": [email for email, leads in members if leads]}
