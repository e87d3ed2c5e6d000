"""Checks an organisation's record against its chain and checkpoints, while it is in use, in constant memory."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from django.db.models import Exists, Max, OuterRef, QuerySet

from audit import checkpoints, signatures
from audit.chain import HASHED, chain_of, highest_removed_id, is_genuine, link_hash
from audit.models import Chain, Checkpoint, Event, Link, Unchained

CHUNK = 2000
MOST_FAULTS = 20

_JOINED = ("number", "hash", *(f"event__{name}" for name in HASHED))


@dataclass(frozen=True)
class Fault:
    message: str
    number: int | None = None
    event_id: str = ""

    def __str__(self) -> str:
        row = "" if self.number is None else f"row {self.number}"
        event = f"event {self.event_id}" if self.event_id else ""
        return f"{', '.join(filter(None, (row, event))) or 'the chain'}: {self.message}"


@dataclass
class Verification:
    faults: list[Fault] = field(default_factory=list)
    """The first ones, in the chain's order."""
    checked: int = 0
    removed: int = 0
    waiting: int = 0
    outside_matched: int = 0
    """Checkpoints from outside that were compared. One from before what retention removed cannot be."""


def organisations_on_record() -> set[str]:
    """Deleted ones too, whose record stays."""
    tables = (Event.everywhere, Chain.objects, Checkpoint.objects, Unchained.objects, Link.objects)
    return {id for rows in tables for id in rows.values_list("organisation_id", flat=True).distinct()}


def linked_events(organisation_id: str, after: int, last: int) -> list[tuple[Any, ...]]:
    """Number, hash, then the event's own values. A link whose event is gone is left out."""
    links = Link.objects.filter(organisation_id=organisation_id, number__gt=after, number__lte=last)
    return list(links.order_by("number").values_list(*_JOINED))


def verify(organisation_id: str, outside: Sequence[Checkpoint] = ()) -> Verification:
    """`outside` holds checkpoints whose signatures have been checked."""
    walk = _Walk(organisation_id, [kept for kept in outside if kept.organisation_id == organisation_id])
    walk.verdict.faults = list(islice(walk.faults(), MOST_FAULTS))
    return walk.verdict


def _in_chunks(rows: QuerySet[Any, Any]) -> Iterator[tuple[Any, ...]]:
    """Each row starts with its id, in order. A cursor would need a transaction that lasts as long as the walk."""
    chunk = list(rows[:CHUNK])
    while chunk:
        yield from chunk
        chunk = list(rows.filter(pk__gt=chunk[-1][0])[:CHUNK]) if len(chunk) == CHUNK else []


class _Walk:
    def __init__(self, organisation_id: str, outside: list[Checkpoint]) -> None:
        self.organisation_id = organisation_id
        self.outside = outside
        self.links = Link.objects.filter(organisation_id=organisation_id)
        self.stored = Checkpoint.objects.filter(organisation_id=organisation_id)
        # Read before the chain, which only grows: whatever they reach, it must reach too.
        self.last_link = self.links.aggregate(last=Max("number"))["last"] or 0
        latest = checkpoints.latest_checkpoint(organisation_id)
        self.promises = [*outside, latest] if latest else outside
        self.chain = chain_of(organisation_id)
        self.number, self.hash = self.chain.removed_number, self.chain.removed_hash
        self.verdict = Verification(removed=self.number)

    def faults(self) -> Iterator[Fault]:
        if not is_genuine(self.chain):
            # Neither end can be believed, so a deletion that it calls retention is a deletion.
            self.number, self.hash = 0, ""
            yield Fault("its signature is wrong, so its start, its end or its retention was altered")
        else:
            for link in self.links.filter(number__lte=self.number)[:1]:
                yield Fault("was inserted before the start of the chain", link.number, link.event_id)
            yield from self._against(self._checkpoints(self.number - 1, self.number).get(self.number, []))
        yield from self._rows()
        yield from self._end()
        yield from self._unlinked()

    def _rows(self) -> Iterator[Fault]:
        end = min(self.chain.number, self.last_link) if not is_genuine(self.chain) else self.chain.number
        while self.number < end:
            last = min(self.number + CHUNK, end)
            rows = linked_events(self.organisation_id, self.number, last)
            if len(rows) < last - self.number and self._overtaken_by_retention():
                continue
            promised = self._checkpoints(self.number, last)
            for number, hash, *event in rows:
                if number != self.number + 1:
                    yield self._missing(number - 1)
                elif link_hash(self.hash, number, event) != hash:
                    yield Fault("does not match its hash: it was changed, moved or inserted", number, event[0])
                # Going on from the stored hash finds later faults too.
                self.number, self.hash = number, hash
                self.verdict.checked += 1
                if number in promised:
                    yield from self._against(promised[number])
            if self.number < last:
                yield from self._skip_gap(last, end)

    def _skip_gap(self, last: int, end: int) -> Iterator[Fault]:
        resumes = self.links.filter(number__gt=last, number__lte=end).order_by("number").first()
        yield self._missing(resumes.number - 1 if resumes else end)
        self.number, self.hash = (resumes.number, resumes.hash) if resumes else (end, self.chain.hash)

    def _overtaken_by_retention(self) -> bool:
        now = chain_of(self.organisation_id)
        if now.removed_number <= self.number or not is_genuine(now):
            return False
        self.number, self.hash = now.removed_number, now.removed_hash
        self.verdict.removed = self.number
        return True

    def _missing(self, last: int) -> Fault:
        first = self.number + 1
        event_id = self.links.filter(number=first).values_list("pk", flat=True).first() or ""
        return Fault("is missing" if last <= first else f"is missing, as is every row up to {last}", first, event_id)

    def _checkpoints(self, after: int, last: int) -> dict[int, list[Checkpoint]]:
        found: dict[int, list[Checkpoint]] = {}
        for checkpoint in (*self.stored.filter(number__gt=after, number__lte=last), *self.outside):
            if after < checkpoint.number <= last:
                found.setdefault(checkpoint.number, []).append(checkpoint)
        return found

    def _against(self, promised: list[Checkpoint]) -> Iterator[Fault]:
        for checkpoint in promised:
            if not checkpoints.is_genuine(checkpoint):
                yield Fault("its stored checkpoint has a wrong signature", self.number)
            elif checkpoint.hash != self.hash:
                yield Fault("differs from its checkpoint: this row or an earlier one was rewritten", self.number)
            elif checkpoint.pk is None:
                self.verdict.outside_matched += 1

    def _end(self) -> Iterator[Fault]:
        end = self.chain.number
        if self.number == end and self.hash != self.chain.hash:
            yield Fault("differs from the chain's signed end: this row or an earlier one was rewritten", end)
        if self.last_link > end:
            for link in self.links.filter(number__gt=end).order_by("number")[:1]:
                yield Fault("lies past the chain's signed end", link.number, link.event_id)
        if (reached := max((checkpoint.number for checkpoint in self.promises), default=0)) > end:
            yield Fault(f"is missing: the audit log was cut, since a checkpoint reaches row {reached}", end + 1)

    def _unlinked(self) -> Iterator[Fault]:
        # One statement asks both, so that it sees each event either waiting or linked, never between the two.
        queue = Unchained.objects.filter(organisation_id=self.organisation_id)
        queued = queue.filter(pk=OuterRef("pk"))
        unlinked = Event.objects.of(self.organisation_id).filter(~Exists(self.links.filter(pk=OuterRef("pk"))))
        rows = unlinked.annotate(queued=Exists(queued)).order_by("pk").values_list("pk", "type", "actor", "queued")
        removed = highest_removed_id(self.chain)
        for id, type, actor, is_queued in _in_chunks(rows):
            if not signatures.is_our_event(id, self.organisation_id, type, actor):
                yield Fault("was inserted: Patchbay did not write it", event_id=id)
            elif id <= removed:
                yield Fault("was inserted: its id is among those that retention removed", event_id=id)
            elif not is_queued:
                yield Fault("was taken out of the chain", event_id=id)
            else:
                self.verdict.waiting += 1
        for id in queue.filter(Exists(Link.objects.filter(pk=OuterRef("pk")))).values_list("pk", flat=True)[:1]:
            yield Fault("was queued for the chain a second time, which stops it", event_id=id)
