"""Reads events oldest first, in the order of the chain, each with what it takes to check its link."""

from dataclasses import dataclass
from typing import Any

from audit.chain import HASHED
from audit.models import Chain, Link
from audit.queries import COLUMNS, flatten
from audit.verifier import linked_events

_TAKEN = frozenset((*COLUMNS, "chain"))


@dataclass(frozen=True)
class Stretch:
    events: list[dict[str, Any]]
    after: int
    """Later than was asked for, if retention has removed events."""
    last: int
    """The number of its last link. A link whose event was deleted leaves a gap, which is the evidence."""
    end: int
    """The number of the chain's last link."""


def ends_of(organisation_id: str) -> Chain:
    return Chain.objects.filter(pk=organisation_id).first() or Chain(organisation_id=organisation_id)


def hash_at(chain: Chain, number: int) -> str | None:
    if number == chain.removed_number:
        return chain.removed_hash
    return Link.objects.filter(organisation_id=chain.pk, number=number).values_list("hash", flat=True).first()


def read(organisation_id: str, after: int, limit: int) -> Stretch:
    chain = ends_of(organisation_id)
    after = max(after, chain.removed_number)
    last = max(after, min(after + limit, chain.number))
    if last == after:
        return Stretch([], after, last, chain.number)
    previous, events = hash_at(chain, after), []
    for number, hash, *values in linked_events(organisation_id, after, last):
        row = dict(zip(HASHED, values, strict=True))
        link = {"organisation_id": organisation_id, "number": number, "previous": previous, "hash": hash}
        if not _TAKEN.isdisjoint(row["data"]):
            link["covered"] = {name: value for name, value in row["data"].items() if name in _TAKEN}
        events.append(flatten(row) | {"chain": link})
        previous = hash
    if len(events) < last - after and ends_of(organisation_id).removed_number > after:
        return read(organisation_id, after, limit)  # Retention passed by meanwhile.
    return Stretch(events, after, last, chain.number)
