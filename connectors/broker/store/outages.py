"""What the call path does when the database goes away."""

import time
from collections.abc import Collection

from django.db import InterfaceError, OperationalError, transaction

from audit.models import Event
from people.models import Revision

OUTAGE = (OperationalError, InterfaceError)

_QUEUE_SECONDS = 5

_last_outage = float("-inf")


def note_outage() -> None:
    global _last_outage
    _last_outage = time.monotonic()


def outage_since(queued_at: float) -> OperationalError | None:
    """Work that queued behind a failure shares it. If each waited out its own, the last would wait for minutes."""
    if _last_outage > queued_at and time.monotonic() - queued_at > _QUEUE_SECONDS:
        return OperationalError("The database failed while this waited for it.")
    return None


def was_committed(event_id: str, locked: Collection[str]) -> bool:
    """Settles a commit whose answer was lost, given an event that it wrote and the organisations that it locked."""
    with transaction.atomic():
        # The database may still be at work on it. Its locks are free only once it has ended, one way or the other.
        for organisation_id in sorted(locked):
            Revision.lock(organisation_id)
        return Event.everywhere.filter(pk=event_id).exists()
