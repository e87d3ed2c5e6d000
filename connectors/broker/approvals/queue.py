"""The approvals that a person is asked for, and what each card shows."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

from django.db.models import Q, QuerySet
from django.utils import timezone

from connectors.broker.approvals.approvers import Seat, all_seats, open_seats, unfilled
from connectors.broker.calls import payloads, pin
from connectors.broker.models import TRIGGERS, Approval, Payload, Status
from people.errors import Forbidden, NotFound
from people.models import AgentApprover, Person, Scope, TokenAgent, unexpired
from people.principal import Principal
from vault.sealing import load_keyring

_LOOK_BACK = 200


@dataclass(frozen=True)
class Card:
    approval: Approval
    waits_for: list[Seat]
    arguments: dict[str, Any] | None
    """Exactly as they will be sent. None once they are no longer kept."""


def approvals() -> QuerySet[Approval]:
    return Approval.objects.including("call", "run__agent", "run__person__user", "run__conversation").order_by("pk")


def waiting() -> QuerySet[Approval]:
    """Those that can still be given: not lapsed, in a run that has not ended."""
    now = timezone.now()
    person_active = Q(run__person=None) | Q(run__person__offboarded_at=None, run__person__user__is_active=True)
    return approvals().filter(
        unexpired(now, field="run__opener_token__expires_at"),
        person_active,
        call__status=Status.WAITING,
        call__deadline__gt=now,
        run__ended_at=None,
        run__agent__active=True,
        run__opener_token__revoked_at=None,
    )


def waiting_for(by: Principal) -> list[Approval]:
    """Oldest first. A token sees its person's, but only for the agents that it is for."""
    if by.person is None:
        raise Forbidden("Only a person has approvals to give.", code="person_required")
    candidates = waiting().filter(_may_concern(by.person))
    if by.token and by.token.named_agents_only:
        candidates = candidates.filter(run__agent__in=TokenAgent.objects.filter(token=by.token).values("agent"))
    if by.token and Scope.MANAGE not in by.token.scopes:
        # A token that agents may hold must not read other runs' arguments.
        candidates = candidates.filter(run__opener_token=by.token)
    return _seated(by.person, list(candidates), open_seats)


def grouped(found: Sequence[Approval]) -> list[list[Approval]]:
    """By agent and tool, in the order in which each first appears."""
    groups = defaultdict(list)
    for approval in found:
        groups[approval.run.agent_id, approval.call.about["connector"], approval.call.about["tool"]].append(approval)
    return list(groups.values())


def answered_for(person: Person, at_most: int) -> list[Approval]:
    """The latest that no longer wait for the person: decided, lapsed, or waiting only for someone else."""
    latest = list(approvals().filter(_may_concern(person)).order_by("-pk")[:_LOOK_BACK])
    undecided = list(waiting().filter(pk__in=[approval.pk for approval in latest]))
    awaited = set(_seated(person, undecided, open_seats))
    return [approval for approval in _seated(person, latest, all_seats) if approval not in awaited][:at_most]


def _may_concern(person: Person) -> Q:
    """Spares loading other people's own asks. The seats have the last word."""
    named = AgentApprover.objects.all() if person.is_admin else AgentApprover.objects.filter(person=person)
    triggers = Q(run__origin__in=TRIGGERS, run__person=None)
    return Q(run__person=person) | Q(run__agent__in=named.values("agent")) | triggers


def _seated(
    person: Person, found: list[Approval], seats_of: Callable[[Sequence[Approval]], list[list[Seat]]]
) -> list[Approval]:
    pairs = zip(found, seats_of(found), strict=True)
    return [approval for approval, seats in pairs if any(person in seat for seat in seats)]


def state_of(approval: Approval) -> str:
    """The call's status, allowing for a lapse that the sweep has not yet recorded."""
    lapsed = approval.call.status == Status.WAITING and not waiting().filter(pk=approval.pk).exists()
    return Status.EXPIRED if lapsed else approval.call.status


def approval_for(person: Person, approval_id: str) -> tuple[Approval, list[Seat]]:
    """An approval with all its seats, for someone who holds one. To anyone else it does not exist."""
    approval = approvals().filter(pk=approval_id).first()
    if approval is not None:
        [seats] = all_seats([approval])
        if any(person in seat for seat in seats):
            return approval, seats
    raise NotFound("There is no such approval for you to give.")


def cards(found: Sequence[Approval]) -> list[Card]:
    if not found:
        return []
    arguments = payloads.fetch(load_keyring(), [approval.call_id for approval in found], Payload.Part.ARGUMENTS)
    return [
        Card(approval, unfilled(seats, approval), arguments.get(approval.call_id))
        for approval, seats in zip(found, all_seats(found), strict=True)
    ]


def without_sensitive_arguments(shown: Sequence[Card]) -> list[Card]:
    """For a token, which a hosted model's program may hold. Under the pin, any argument may quote what was read."""
    abouts = [card.approval.call.about for card in shown]
    marked = pin.marked_now({(about["connector"], about["tool"]) for about in abouts})
    return [
        replace(card, arguments=None)
        if card.approval.run.conversation.pinned or (about["connector"], about["tool"]) in marked
        else card
        for card, about in zip(shown, abouts, strict=True)
    ]
