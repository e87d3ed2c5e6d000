"""The only code that writes events."""

import hashlib
import hmac
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any

from django.db import connection

from audit.keys import in_force
from audit.models import Event
from audit.rows import Row, Statement, execute, inserts
from audit.signatures import new_event_id
from audit.text import canonical
from audit.types import Actor, EventType


def event(
    type: EventType,
    organisation_id: str,
    actor: Actor,
    *,
    person: str = "",
    agent: str = "",
    connector: str = "",
    tool: str = "",
    run: str = "",
    outcome: str = "",
    **data: Any,
) -> Row:
    """An event ready for `write`. People go by email, agents and connectors by slug."""
    return {
        "id": new_event_id(organisation_id, type.value, actor.name),
        "organisation_id": organisation_id,
        "at": datetime.now(UTC),
        "type": type.value,
        "actor_kind": actor.kind,
        "actor": actor.name,
        "door": actor.door,
        "credential": actor.credential,
        "person": person,
        "agent": agent,
        "connector": connector,
        "tool": tool,
        "run": run,
        "outcome": outcome,
        "data": data,
    }


def write(events: Sequence[Row], *, after: Sequence[Statement] = (), before: Sequence[Statement] = ()) -> None:
    """They are written `after` and `before` other statements of the transaction, in the same round trip."""
    if not connection.in_atomic_block:
        raise RuntimeError("An event must commit in the transaction of the change that it records.")
    execute(*after, *inserts(Event, events), *before)


def differences(before: Mapping[str, Any], after: Mapping[str, Any]) -> dict[str, dict[str, Any]]:
    """`before` and `after` for an event, cut down to the fields that differ. Empty when none does."""
    changed = [name for name in {**before, **after} if before.get(name) != after.get(name)]
    if not changed:
        return {}
    return {
        "before": {name: before[name] for name in changed if name in before},
        "after": {name: after[name] for name in changed if name in after},
    }


def digest(organisation_id: str, value: Any) -> str:
    """A keyed digest: it shows that two values are the same, and cannot be guessed back."""
    return digest_of(canonical(organisation_id, value))


def digest_of(text: bytes) -> str:
    keyed = _keyed(in_force().digest).copy()
    keyed.update(text)
    return keyed.hexdigest()


@lru_cache(maxsize=1)
def _keyed(key: bytes) -> hmac.HMAC:
    """Copying this is quicker than `hmac.digest`, and does not hand the interpreter to another thread."""
    return hmac.new(key, digestmod=hashlib.sha256)
