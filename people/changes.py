"""The frame around every action: one transaction, the organisation's lock, and the event."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, TypeVar

from django.db import connection, transaction

from audit import writer
from audit.rows import Row
from audit.types import EventType
from people import locks
from people.models import Revision
from people.principal import Principal
from people.scope import tenant_scope

T = TypeVar("T")


@contextmanager
def changing(by: Principal) -> Iterator[None]:
    """Changes within an organisation take turns, so what is read inside still holds at the commit.

    Rows loaded before entering may be stale: refresh them. Never wait on the network inside.
    """
    with tenant_scope(by.organisation.pk), transaction.atomic():
        Revision.lock(by.organisation.pk)
        yield


@contextmanager
def rehearsing(by: Principal) -> Iterator[None]:
    """Undoes what is done inside. It finds out whether an action would be refused, before the network is asked."""
    with changing(by):
        yield
        transaction.set_rollback(True)


def change_at_length(work: Callable[[], T], *, by: Principal, keep: bool = True) -> T:
    """For a change of seconds that must be all or nothing. `work` may be run again, so it touches only the database.

    On PostgreSQL the lock holds up this organisation alone. On SQLite it would hold up all, so the work is drafted.
    """

    def locked() -> T:
        with changing(by):
            result = work()
            transaction.set_rollback(not keep)
        return result

    if locks.has_row_locks() or connection.in_atomic_block:
        return locked()
    drafted: T = connection.run_drafted(locked, by.organisation.pk, keep=keep)  # type: ignore[attr-defined]
    return drafted


@contextmanager
def one_moment() -> Iterator[None]:
    """Reads see the database as it was at the first. Not `atomic`, which on SQLite would hold up every writer."""
    with connection.cursor() as cursor:
        if connection.vendor == "sqlite":
            cursor.execute("BEGIN DEFERRED")
        else:
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY")
            cursor.execute("SET LOCAL idle_in_transaction_session_timeout = 0")
        try:
            yield
        finally:
            cursor.execute("ROLLBACK")


def record(type: EventType, by: Principal, **details: Any) -> None:
    writer.write([writer.event(type, by.organisation.pk, by.actor, **details)])


def record_change(
    type: EventType, by: Principal, before: Mapping[str, Any], after: Mapping[str, Any], **about: Any
) -> None:
    """Records what differs, if anything does. `before` is empty for a new thing, and `after` for a deleted one."""
    if events := change_events(type, by, before, after, **about):
        writer.write(events)


def change_events(
    type: EventType, by: Principal, before: Mapping[str, Any], after: Mapping[str, Any], **about: Any
) -> list[Row]:
    """What `record_change` writes, for an action that writes many at once."""
    if not (difference := writer.differences(before, after)):
        return []
    details: dict[str, Any] = {"change": "changed" if before and after else "created" if after else "deleted", **about}
    details |= difference
    return [writer.event(type, by.organisation.pk, by.actor, **details)]
