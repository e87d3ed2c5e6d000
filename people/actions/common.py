"""Steps that several actions share."""

from collections.abc import Iterable
from datetime import UTC, datetime
from typing import TypeVar

from audit.rows import among
from people.errors import NotFound
from people.models import Agent, Person, TenantModel
from people.principal import Principal
from people.signals import reach_changed

T = TypeVar("T", bound=TenantModel)


def fresh(row: T) -> T:
    """The row as it is now. Inside `changing`, it stays so until the commit."""
    return type(row).objects.fetch(pk=row.pk)


def all_fresh(rows: Iterable[T]) -> list[T]:
    return [fresh(row) for row in dict.fromkeys(rows)]


def present(person: Person) -> Person:
    person = fresh(person)
    if person.offboarded_at is not None:
        raise NotFound("There is no such person.")
    return person


def all_present(people: Iterable[Person]) -> list[str]:
    """Their ids, in one query."""
    ids = list(dict.fromkeys(person.pk for person in people))
    if Person.objects.filter(pk__in=among(ids), offboarded_at=None).count() != len(ids):
        raise NotFound("There is no such person.")
    return ids


def moment(value: datetime | None) -> str | None:
    return value.astimezone(UTC).isoformat() if value else None


def announce_reach(agent_id: str, by: Principal, *, understood: bool = False, narrowing: bool = False) -> None:
    reach_changed.send(Agent, by=by, agent_id=agent_id, understood=understood, narrowing=narrowing)
