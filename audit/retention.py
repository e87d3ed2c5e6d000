"""The only code that removes events: the oldest first, and only those that still match the chain."""

from datetime import UTC, datetime, time, timedelta
from typing import Any

from django.db import connection, transaction
from django.db.models import F, OuterRef, Subquery

from audit import writer
from audit.chain import AT, BrokenChain, advance, catch_up, genuine_chain, link_hash
from audit.ids import new_id
from audit.models import Chain, Event, Link
from audit.pacing import paced
from audit.types import SYSTEM, EventType
from audit.verifier import linked_events

BATCH = 250


def set_retention(organisation_id: str, days: int | None) -> int | None:
    """Returns the former setting. The caller records the change in the same transaction."""
    while True:
        chain = genuine_chain(organisation_id)
        if chain.retention_days == days or advance(chain, retention_days=days):
            return chain.retention_days


def apply_retention(organisation_id: str, now: datetime, *, up_to: int | None = None) -> int:
    """Returns how many events it removed. It goes by whole days, so that it adds about one event a day.

    Links with a number above `up_to` stay, however old.
    """
    removed = 0
    # An event that still waited would be refused once a later one is removed.
    catch_up(organisation_id)
    while days := (chain := genuine_chain(organisation_id)).retention_days:
        _check_on_record(organisation_id, days)
        cutoff = datetime.combine(now.astimezone(UTC).date() - timedelta(days), time(), UTC)
        ids, hash = _expired(chain, cutoff, chain.number if up_to is None else min(up_to, chain.number))
        start = {"removed_number": chain.removed_number + len(ids), "removed_hash": hash}
        with transaction.atomic():
            # Even with nothing to remove this fails if another worker got there first, and the batch is read again.
            if not advance(chain, **start, removed_id=_highest(chain, ids)):
                continue
            if not ids:
                break
            _delete(ids)
            if not removed:
                details: dict[str, Any] = {"older_than": cutoff.isoformat(), "retention_days": days}
                writer.write([writer.event(EventType.RETENTION_APPLIED, organisation_id, SYSTEM, **details)])
        removed += len(ids)
    return removed


def remove_all(organisation_id: str) -> int:
    """For a purge. The chain's signed ends and its checkpoints stay: they hold only numbers, hashes and times."""
    catch_up(organisation_id)
    last = Link.objects.filter(organisation_id=organisation_id).order_by("-number")[:BATCH]
    while not advance(
        chain := genuine_chain(organisation_id),
        removed_number=chain.number,
        removed_hash=chain.hash,
        removed_id=_highest(chain, [link.pk for link in last]),
        retention_days=None,
    ):
        pass
    passed = Link.objects.filter(organisation_id=organisation_id, number__lte=chain.number)
    removed = 0
    for ids in paced(iter(lambda: list(passed.values_list("pk", flat=True)[:BATCH]), [])):
        with transaction.atomic():
            _delete(ids)
        removed += len(ids)
    if Event.objects.of(organisation_id).exists():
        catch_up(organisation_id)
        if genuine_chain(organisation_id).number == chain.number:
            raise BrokenChain(f"Organisation {organisation_id} has events that Patchbay did not write.")
        removed += remove_all(organisation_id)
    return removed


def _highest(chain: Chain, ids: list[str]) -> str:
    """An id made while the clock was far ahead does not count, or every new event would be refused."""
    now = new_id()
    return max([chain.removed_id, *(id for id in ids if id < now)])


def _check_on_record(organisation_id: str, days: int) -> None:
    """An earlier, shorter setting was signed too, and could be put back."""
    changes = Event.objects.of(organisation_id).filter(type=EventType.RETENTION_CHANGED)
    # In the chain's order, which a wrong clock does not upset. Those that still wait are the newest.
    number = Subquery(Link.objects.filter(pk=OuterRef("pk")).values("number"))
    changes = changes.alias(number=number).order_by(F("number").desc(nulls_first=True), "-id")
    latest = changes.values_list("data", flat=True).first()
    differs = latest and latest.get("after") != {"retention_days": days}
    # Read again, since an admin may have changed it just now.
    if differs and genuine_chain(organisation_id).retention_days == days:
        raise BrokenChain(f"The retention of organisation {organisation_id} is not the one in its audit log.")


def _expired(chain: Chain, cutoff: datetime, last: int) -> tuple[list[str], str]:
    """The next events to go, and the hash of the last. A row that was tampered with stays, as evidence."""
    ids: list[str] = []
    previous, start = chain.removed_hash, chain.removed_number
    for number, hash, *event in linked_events(chain.pk, start, min(start + BATCH, last)):
        if number != start + len(ids) + 1 or link_hash(previous, number, event) != hash:
            if not ids and genuine_chain(chain.pk).removed_number == start:
                raise BrokenChain(f"Retention stops at row {start + 1} of organisation {chain.pk}, which is bad.")
            break
        if event[AT] >= cutoff:
            break
        ids.append(event[0])
        previous = hash
    return ids, previous


def _delete(ids: list[str]) -> None:
    """The database lets these go only because the chain's signed start has moved past them."""
    with connection.cursor() as cursor:
        cursor.execute(f"DELETE FROM audit_event WHERE id IN ({', '.join(['%s'] * len(ids))})", ids)  # noqa: S608
    Link.objects.filter(pk__in=ids).delete()
