"""The frame around every action: one transaction, the organisation's lock, and the event."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

from django.db import transaction

from audit import writer
from audit.types import EventType
from people.models import Revision
from people.principal import Principal
from people.scope import tenant_scope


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


def record(type: EventType, by: Principal, **details: Any) -> None:
    writer.write([writer.event(type, by.organisation.pk, by.actor, **details)])


def record_change(
    type: EventType, by: Principal, before: Mapping[str, Any], after: Mapping[str, Any], **about: Any
) -> None:
    """Records what differs, if anything does. `before` is empty for a new thing, and `after` for a deleted one."""
    if difference := writer.differences(before, after):
        change = "changed" if before and after else "created" if after else "deleted"
        record(type, by, **{"change": change, **about}, **difference)
