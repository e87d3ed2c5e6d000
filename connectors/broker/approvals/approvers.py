"""Who must approve a call. A seat is one approval that is needed, and any one of its people can give it."""

from collections import defaultdict
from collections.abc import Sequence

from connectors.broker.models import Approval, Covers
from people.models import AgentApprover, Grant, Person, unexpired
from people.notices import admins

Seat = list[Person]


def seats_for(
    *, asked: bool, person: Person | None, named: Sequence[Person], managers: Seat, all_admins: Seat
) -> list[Seat]:
    # When every named approver has left, the second word passes to the admins. It is never dropped.
    approvers = [[approver for approver in named if approver.is_active] or all_admins] if named else []
    if asked:
        # The second word is someone else's, unless the asker is the only one who could give it.
        others = [[approver for approver in seat if approver != person] or seat for seat in approvers]
        return [[person] if person else [], *others]
    return approvers or [[person] if person else list(dict.fromkeys([*managers, *all_admins]))]


def all_seats(approvals: Sequence[Approval]) -> list[list[Seat]]:
    """For each approval, as things stand now, in three queries. Load `run__agent` and `run__person` with them."""
    if not approvals:
        return []
    agents = {approval.run.agent for approval in approvals}
    named, managers = defaultdict(list), defaultdict(list)
    for approver in AgentApprover.objects.including("person__user").filter(agent__in=agents).order_by("person_id"):
        named[approver.agent_id].append(approver.person)
    grants = Grant.objects.including("person__user").filter(unexpired(), team__in={agent.team_id for agent in agents})
    for grant in grants.order_by("pk"):
        if grant.person.is_active:
            managers[grant.team_id].append(grant.person)
    all_admins = list(admins().order_by("pk"))
    return [
        seats_for(
            asked=run.asked,
            person=run.person,
            named=named[run.agent_id],
            managers=managers[run.agent.team_id or ""],
            all_admins=all_admins,
        )
        for run in (approval.run for approval in approvals)
    ]


def open_places(seats: list[Seat], approval: Approval) -> dict[Covers, Seat]:
    """The seats that nobody has filled in person."""
    places = (Covers.ME, Covers.APPROVER) if approval.run.asked else (Covers.TRIGGERS,)
    pairs = zip(places, seats, strict=False)
    return {place: seat for place, seat in pairs if not any(person.pk in approval.approved_by for person in seat)}


def unfilled(seats: list[Seat], approval: Approval) -> list[Seat]:
    """A call waits for its server or for somebody: for covered seats, if the others have gone."""
    places = {} if approval.send_at else open_places(seats, approval)
    return [seat for place, seat in places.items() if place not in approval.covered] or list(places.values())


def open_seats(approvals: Sequence[Approval]) -> list[list[Seat]]:
    return [unfilled(seats, approval) for approval, seats in zip(approvals, all_seats(approvals), strict=True)]


def awaited_by_person(approvals: Sequence[Approval]) -> dict[Person, list[Approval]]:
    awaited = defaultdict(list)
    for approval, seats in zip(approvals, open_seats(approvals), strict=True):
        for person in dict.fromkeys(person for seat in seats for person in seat):
            awaited[person].append(approval)
    return awaited
