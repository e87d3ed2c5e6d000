"""Whom an agent acts for."""

from datetime import datetime
from typing import Any, TypedDict, Unpack

from audit.types import EventType
from people import validators
from people.access import require_manager
from people.actions.common import announce_reach, fresh, moment, present
from people.changes import changing, record_change
from people.errors import Conflict, Invalid
from people.levels import RISK_RANK, Risk
from people.models import Agent, Delegation, Person, Team, unexpired
from people.principal import Principal

LARGEST_BUDGET = 1_000_000_000


class DelegationChanges(TypedDict, total=False):
    person: Person | None
    team: Team | None
    everybody: bool
    expires_at: datetime | None
    risk_limit: str
    daily_budget: int | None


def create_delegation(
    agent: Agent, *, by: Principal, understood: bool = False, **fields: Unpack[DelegationChanges]
) -> Delegation:
    """Give exactly one of `person`, `team` and `everybody`."""
    with changing(by):
        agent = fresh(agent)
        require_manager(by, agent.team_id, "say whom it acts for")
        delegation = Delegation(agent=agent)
        _set_subject(delegation, fields)
        _set_limits(delegation, fields)
        save_delegation(delegation, {}, by)
        announce_reach(agent.pk, by, understood=understood)
    return delegation


def change_delegation(
    delegation: Delegation, *, by: Principal, understood: bool = False, **changes: Unpack[DelegationChanges]
) -> Delegation:
    with changing(by):
        earlier, delegation = fresh(delegation), fresh(delegation)
        require_manager(by, delegation.agent.team_id, "say whom it acts for")
        if changes.keys() & {"person", "team", "everybody"}:
            _set_subject(delegation, changes)
        _set_limits(delegation, changes)
        if _describe(delegation) != _describe(earlier):
            save_delegation(delegation, _describe(earlier), by)
            announce_reach(delegation.agent_id, by, understood=understood, narrowing=_lies_within(delegation, earlier))
    return delegation


def delete_delegation(delegation: Delegation, *, by: Principal) -> None:
    with changing(by):
        delegation = fresh(delegation)
        require_manager(by, delegation.agent.team_id, "say whom it acts for")
        remove_delegation(delegation, by)


def save_delegation(delegation: Delegation, before: dict[str, Any], by: Principal) -> None:
    """A step of another action, which has checked permission. It takes the place of an ended one for the same whom."""
    same = delegation.agent.delegations.filter(person=delegation.person, team=delegation.team).exclude(pk=delegation.pk)
    if same.filter(unexpired()).exists():
        whom = delegation.person or delegation.team or "everybody"
        message = f"{delegation.agent} already acts for {whom}. Change the limits of that delegation instead."
        raise Conflict(message, code="already_delegated")
    for ended in same:
        remove_delegation(ended, by)
    delegation.save()
    _record(delegation, before, _describe(delegation), by)


def remove_delegation(delegation: Delegation, by: Principal) -> None:
    """A step of another action, which has checked permission."""
    _record(delegation, _describe(delegation), {}, by)
    delegation.delete()
    announce_reach(delegation.agent_id, by, narrowing=True)


def _set_subject(delegation: Delegation, changes: DelegationChanges) -> None:
    person, team = changes.get("person"), changes.get("team")
    if sum(map(bool, (person, team, changes.get("everybody")))) != 1:
        raise Invalid.field("person", "Say whom the agent acts for: exactly one of a person, a team or everybody.")
    delegation.person = present(person) if person else None
    delegation.team = fresh(team) if team else None


def _set_limits(delegation: Delegation, changes: DelegationChanges) -> None:
    if changes.get("expires_at", delegation.expires_at) != delegation.expires_at:
        delegation.expires_at = validators.expiry(changes["expires_at"])
    delegation.risk_limit = validators.choice(
        "risk_limit", changes.get("risk_limit", delegation.risk_limit), Risk.values
    )
    delegation.daily_budget = changes.get("daily_budget", delegation.daily_budget)
    validators.within("daily_budget", delegation.daily_budget, 0, LARGEST_BUDGET)


def _lies_within(new: Delegation, old: Delegation) -> bool:
    def at_most(value: Any, limit: Any) -> bool:
        return limit is None or (value is not None and value <= limit)

    return (
        (old.person_id, old.team_id) in ((None, None), (new.person_id, new.team_id))
        and at_most(new.expires_at, old.expires_at)
        and at_most(new.daily_budget, old.daily_budget)
        and RISK_RANK[new.risk_limit] <= RISK_RANK[old.risk_limit]
    )


def _record(delegation: Delegation, before: dict[str, Any], after: dict[str, Any], by: Principal) -> None:
    person = delegation.person.email if delegation.person else ""
    record_change(
        EventType.DELEGATION_CHANGED,
        by,
        before,
        after,
        agent=delegation.agent.slug,
        person=person,
        delegation=delegation.pk,
    )


def _describe(delegation: Delegation) -> dict[str, Any]:
    return {
        "person": delegation.person.email if delegation.person else None,
        "team": delegation.team.name if delegation.team else None,
        "everybody": delegation.person is None and delegation.team is None,
        "expires_at": moment(delegation.expires_at),
        "risk_limit": delegation.risk_limit,
        "daily_budget": delegation.daily_budget,
    }
