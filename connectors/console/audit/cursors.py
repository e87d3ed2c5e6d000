"""Pulls the audit log forwards. A cursor names a link and its hash, so that one from another chain is noticed."""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from audit import chain, sequence
from audit.ids import ID_LENGTH
from audit.models import Link
from connectors.console.audit.filters import select
from connectors.console.audit.retention import require_reader
from people.errors import Conflict, Invalid
from people.principal import Principal

_HASH_LENGTH = 16
_CURSOR = re.compile(rf"([0-9]{{1,18}})(?:-([0-9a-f]{{{_HASH_LENGTH}}}))?")
_EVENT_ID = re.compile(f"[0-9a-f]{{{ID_LENGTH}}}")
_UNKNOWN = "This cursor is not in the chain, as happens after a restore. Start again from 0, and drop the ids you have."


@dataclass(frozen=True)
class Pulled:
    events: list[dict[str, Any]]
    cursor: str
    more: bool


def pull(cursor: str, limit: int, filters: Mapping[str, str], *, by: Principal) -> Pulled:
    require_reader(by, "read the audit log in chain order")
    organisation_id, selection = by.organisation.pk, select(filters, by=by)
    # So that what has just happened is there, without waiting for the worker.
    with suppress(chain.BrokenChain):
        chain.extend(organisation_id)
    after, hash = _place(organisation_id, cursor.strip().lower() or "0")
    stretch = sequence.read(organisation_id, after, limit)
    if after and stretch.after > after:
        message = f"Retention has removed events {after + 1:,} to {stretch.after:,}. Start again from 0 for the rest."
        raise Conflict(message, code="events_removed")
    ends = sequence.ends_of(organisation_id)
    if after > stretch.end or (hash and not (sequence.hash_at(ends, after) or "").startswith(hash)):
        raise Conflict(_UNKNOWN, code="cursor_unknown")
    events = [json.loads(event.json) for event in stretch.events]
    if filters:
        matching = selection.among([event["id"] for event in events])
        events = [event for event in events if event["id"] in matching]
    last_hash = (sequence.hash_at(ends, stretch.last) or "")[:_HASH_LENGTH]
    return Pulled(events, f"{stretch.last}-{last_hash}".rstrip("-"), stretch.last < stretch.end)


def _place(organisation_id: str, cursor: str) -> tuple[int, str | None]:
    if found := _CURSOR.fullmatch(cursor):
        return int(found[1]), found[2]
    if not _EVENT_ID.fullmatch(cursor):
        raise Invalid.field("after", "Give 0 to start, and then the cursor of the last reply or an event's id.")
    if link := Link.objects.filter(organisation_id=organisation_id, pk=cursor).first():
        return link.number, None
    raise Conflict("No event in the chain has this id. Start again from 0.", code="cursor_unknown")
