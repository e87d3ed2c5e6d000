"""Obeys `Retry-After`: a key that a server has asked to wait is not sent to it, by any process, for call or listing."""

import math
from datetime import datetime, timedelta

from django.db import transaction
from django.utils import timezone

from connectors.registry.models import Connector, KeyWait
from connectors.upstream.errors import UpstreamError
from people.scope import all_tenants
from vault.keys import Slot


def subject_of(slot: Slot, key_id: str | None) -> str:
    """Requests without a key share one wait. A new key or address starts with none."""
    return key_id or slot.endpoint


def seconds_until(moment: datetime) -> int:
    return max(math.ceil((moment - timezone.now()).total_seconds()), 0)


def wait_for(slot: Slot, key_id: str | None) -> KeyWait | None:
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


def forget_ended_waits() -> None:
    """Well after their end, so that none is removed between the two statements that renew it."""
    with all_tenants():
        ended = KeyWait.objects.filter(until__lt=timezone.now() - timedelta(seconds=10))
        if ended.exists():
            ended.delete()
