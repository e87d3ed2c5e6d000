"""Sealed arguments and results, kept for a while outside the audit log."""

from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models.functions import Length
from django.utils import timezone

from audit.ids import new_id
from audit.rows import Row
from connectors.broker.gate.facts import RunFacts
from connectors.broker.models import Payload
from people.packed import dump, restore, store
from people.scope import tenant_scope
from vault.sealing import Keyring

KEPT_FOR = timedelta(hours=24)
SMALL_BYTES = 16 * 1024
"""Up to here, a result takes little more room than its call's events."""

_RESULTS = (Payload.Part.RESULT, Payload.Part.UNCUT)
_MEASURE_EVERY = 1 / 64
"""Of the quota, since measuring reads a row for each result."""
_kept_since_measuring: dict[tuple[str, str], float] = {}


def sealed_row(run: RunFacts, call_id: str, part: Payload.Part, value: Any, kept_for: timedelta = KEPT_FOR) -> Row:
    plain = value if isinstance(value, bytes) else store(value) if part == Payload.Part.RESULT else dump(value)
    sealed = run.tenant.keyring.seal(plain, "payload", call_id, part)
    # What is kept for auditors belongs to the organisation, and so outlives the person.
    owner = run.person.id if run.person and part != Payload.Part.FOR_AUDITORS else ""
    whose = {"id": new_id(), "organisation_id": run.tenant.id, "call_id": call_id, "person_id": owner}
    return {**whose, "part": part.value, "sealed": sealed, "expires_at": timezone.now() + kept_for}


def keep(run: RunFacts, call_id: str, part: Payload.Part, value: Any, kept_for: timedelta = KEPT_FOR) -> None:
    payload = Payload(**sealed_row(run, call_id, part, value, kept_for))
    with tenant_scope(run.tenant.id):
        # It is there already when an earlier try lost only the answer to its commit.
        Payload.objects.bulk_create([payload], ignore_conflicts=True)
        if part in _RESULTS and len(payload.sealed) > SMALL_BYTES:
            _make_room(payload)


def _make_room(newest: Payload) -> None:
    """An organisation's large results of each part have a quota. The oldest go, since they have mostly been read."""
    room, whose = settings.MAX_KEPT_RESULT_BYTES, (newest.organisation_id, newest.part)
    _kept_since_measuring[whose] = _kept_since_measuring.get(whose, room) + len(newest.sealed)
    if _kept_since_measuring[whose] < room * _MEASURE_EVERY:
        return
    _kept_since_measuring[whose] = 0
    room -= len(newest.sealed)
    others = Payload.objects.filter(part=newest.part).exclude(call_id=newest.call_id)
    large = others.annotate(size=Length("sealed")).filter(size__gt=SMALL_BYTES)
    for payload_id, size in list(large.order_by("-pk").values_list("pk", "size")):
        room -= size
        if room < 0:
            Payload.objects.filter(pk=payload_id).delete()


def fetch(keyring: Keyring, call_ids: list[str], part: Payload.Part) -> dict[str, Any]:
    """By call id, for those that are still kept. A large result is packed."""
    kept = Payload.objects.filter(call_id__in=call_ids, part=part, expires_at__gt=timezone.now())
    return {
        payload.call_id: restore(keyring.open(bytes(payload.sealed), "payload", payload.call_id, part))
        for payload in kept
    }


def uncut(keyring: Keyring, call_id: str) -> bytes | None:
    kept = Payload.objects.filter(call_id=call_id, part=Payload.Part.UNCUT, expires_at__gt=timezone.now())
    sealed = kept.values_list("sealed", flat=True).first()
    return None if sealed is None else keyring.open(bytes(sealed), "payload", call_id, Payload.Part.UNCUT)


def rejected_by(person_id: str, keyring: Keyring, call_id: str) -> dict[str, Any] | None:
    """The arguments of a call that this person rejected, while they are kept."""
    kept = fetch(keyring, [call_id], Payload.Part.REJECTED).get(call_id)
    return kept["arguments"] if kept and kept["by"] == person_id else None
