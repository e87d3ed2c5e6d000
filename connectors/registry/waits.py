"""Obeys `Retry-After`: a key that a server has asked to wait is not sent to it, by any process, for call or listing."""

import math
from collections.abc import Mapping
from contextlib import suppress
from datetime import datetime, timedelta
from typing import NamedTuple

from django.db import Error as DatabaseError
from django.db import connection, transaction
from django.utils import timezone

from connectors.registry.models import Connector, KeyWait
from connectors.upstream.errors import UpstreamError
from people.fair import FairThreads
from people.scope import all_tenants, tenant_scope
from vault.keys import Slot

_threads = FairThreads("waits", size=4, share=2, idle_seconds=60)


def subject_of(slot: Slot, key_id: str | None) -> str:
    """Requests without a key share one wait. A new key or address starts with none."""
    return key_id or slot.endpoint


def seconds_until(moment: datetime) -> int:
    return max(math.ceil((moment - timezone.now()).total_seconds()), 0)


def waits_in_force() -> dict[tuple[str, str], datetime]:
    """The organisation's, by connector id and subject."""
    rows = KeyWait.objects.filter(until__gt=timezone.now()).values_list("connector_id", "subject", "until")
    return {(connector_id, subject): until for connector_id, subject, until in rows}


def current_wait(slot: Slot, key_id: str | None) -> KeyWait | None:
    waits = KeyWait.objects.filter(connector_id=slot.connector_id, until__gt=timezone.now())
    return waits.filter(subject=subject_of(slot, key_id)).first()


@transaction.atomic
def note_wait(slot: Slot, key_id: str | None, error: UpstreamError) -> None:
    """Of two waits, the one that ends later stands."""
    if not (error.retry_after and error.upstream_status and Connector.objects.filter(pk=slot.connector_id).exists()):
        return
    whose = {"connector_id": slot.connector_id, "subject": subject_of(slot, key_id)}
    wait = {"until": timezone.now() + timedelta(seconds=error.retry_after), "upstream_status": error.upstream_status}
    KeyWait.objects.bulk_create([KeyWait(**whose, **wait)], ignore_conflicts=True)
    KeyWait.objects.filter(**whose, until__lt=wait["until"]).update(**wait)


class Waits(NamedTuple):
    """One call's view of a connector's waits, for the event loop."""

    organisation_id: str
    slot: Slot
    known: Mapping[tuple[str, str], datetime]

    def seconds_left(self, key_id: str | None) -> int:
        until = self.known.get((self.slot.connector_id, subject_of(self.slot, key_id)))
        return seconds_until(until) if until else 0

    async def note(self, key_id: str | None, error: UpstreamError) -> None:
        """Returns once every process would obey it. If the database is away, the call still gets its answer."""

        def write() -> None:
            with suppress(DatabaseError), tenant_scope(self.organisation_id):
                try:
                    note_wait(self.slot, key_id, error)
                finally:
                    connection.close()

        if error.retry_after:
            await _threads.run(write, self.organisation_id)


def forget_ended_waits() -> None:
    """Well after their end, so that none is removed between the two statements that renew it."""
    with all_tenants():
        ended = KeyWait.objects.filter(until__lt=timezone.now() - timedelta(seconds=10))
        if ended.exists():
            ended.delete()
