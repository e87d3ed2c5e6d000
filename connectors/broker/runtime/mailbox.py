"""Short-lived sealed messages between processes, so that no client has to reach the same process twice."""

import asyncio
import json
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.utils import timezone

from audit.rows import among
from audit.writer import digest
from connectors.broker.gate.facts import RunFacts
from connectors.broker.models import Message
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from people.scope import tenant_scope


def _posted(keys: list[str]) -> dict[str, bool]:
    return dict.fromkeys(Message.objects.filter(key__in=among(keys)).values_list("key", flat=True), True)


_MESSAGES = wakeups.Topic(_posted, announced=True)


def key(run: RunFacts, *parts: str | int) -> str:
    return digest(run.tenant.id, parts)


def write(run: RunFacts, key: str, value: Any, kept_for: timedelta | None = None) -> bool:
    """False when the key already has a message: the first one stands."""
    with tenant_scope(run.tenant.id):
        return Message.objects.get_or_create(key=key, defaults=_columns(run, key, value, kept_for))[1]


def overwrite(run: RunFacts, key: str, value: Any, kept_for: timedelta) -> None:
    if not write(run, key, value, kept_for):
        with tenant_scope(run.tenant.id):
            Message.objects.filter(key=key).update(**_columns(run, key, value, kept_for))


def swap(run: RunFacts, key: str, old: Any, new: Any, kept_for: timedelta) -> bool:
    """False when the message is no longer `old`, and nothing was written."""
    with tenant_scope(run.tenant.id):
        sealed = Message.objects.filter(key=key).values_list("sealed", flat=True).first()
        if sealed is None or _opened(run, key, sealed) != old:
            return False
        return bool(Message.objects.filter(key=key, sealed=bytes(sealed)).update(**_columns(run, key, new, kept_for)))


def discard(run: RunFacts, keys: list[str]) -> None:
    with tenant_scope(run.tenant.id):
        Message.objects.filter(key__in=keys).delete()


def read(run: RunFacts, key: str) -> Any:
    """None when there is no message."""
    return read_many(run, [key]).get(key)


def read_many(run: RunFacts, keys: list[str]) -> dict[str, Any]:
    with tenant_scope(run.tenant.id):
        rows = Message.objects.filter(key__in=keys).values_list("key", "sealed")
        return {key: _opened(run, key, sealed) for key, sealed in rows}


def _columns(run: RunFacts, key: str, value: Any, kept_for: timedelta | None) -> dict[str, Any]:
    return {
        "sealed": run.tenant.keyring.seal(json.dumps(value).encode(), "message", key),
        "expires_at": timezone.now() + (kept_for or timedelta(seconds=settings.CALL_TOTAL_SECONDS)),
    }


def _opened(run: RunFacts, key: str, sealed: bytes | memoryview) -> Any:
    return json.loads(run.tenant.keyring.open(bytes(sealed), "message", key))


async def post(run: RunFacts, key: str, value: Any) -> bool:
    is_first = await in_db_thread(write, run, key, value)
    wakeups.announce(key)
    return is_first


async def receive(run: RunFacts, key: str) -> Any:
    with watching(key) as arrived:
        await arrived
    return await in_db_thread(read, run, key)


@contextmanager
def watching(key: str) -> Iterator["asyncio.Future[None]"]:
    """The future is done once the key has a message."""
    with wakeups.Watch(key) as watch:
        watch.expect(_MESSAGES, key, None)
        yield watch.woken
