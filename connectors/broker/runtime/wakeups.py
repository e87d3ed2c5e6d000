"""Wakes whoever waits for a call to finish: directly in this process, and in the others through Redis if there is one.

Underneath, one query watches all of a process's waiters, so a lost message costs only a moment.
"""

import asyncio
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import Error as DatabaseError

from connectors.broker.models import UNFINISHED, Call
from connectors.broker.runtime.db_threads import in_db_thread
from people.scope import all_tenants

if TYPE_CHECKING:
    from connectors.broker.runtime.redis_channel import RedisChannel

_POLL_SECONDS = 0.2
_POLL_SECONDS_WITH_REDIS = 1

_waiters: dict[str, set[asyncio.Event]] = {}
_poller: "asyncio.Task[None] | None" = None
stopping = False
"""This process is about to stop, so no request waits for a person any longer."""


@contextmanager
def watching(call_id: str) -> Iterator[asyncio.Event]:
    """The event is set when the call may have finished. Enter before reading the call, so that nothing is missed."""
    global _poller
    changed = asyncio.Event()
    if _poller is None or _poller.done():
        _poller = asyncio.create_task(_poll())
    _waiters.setdefault(call_id, set()).add(changed)
    if channel := _channel():
        channel.listen(wake)
    try:
        yield changed
    finally:
        _waiters[call_id].discard(changed)
        if not _waiters[call_id]:
            del _waiters[call_id]


def announce(call_id: str) -> None:
    """Tells every process, once the call's end is committed. It never blocks."""
    wake(call_id)
    if channel := _channel():
        channel.publish(call_id)


def wake(call_id: str) -> None:
    """Tells this process alone, from any thread."""
    if _poller and call_id in _waiters:
        with suppress(RuntimeError):  # The loop has closed.
            _poller.get_loop().call_soon_threadsafe(_set_events, call_id)


def stop_holding() -> None:
    global stopping
    stopping = True
    for call_id in _waiters:
        _set_events(call_id)


def _set_events(call_id: str) -> None:
    for changed in _waiters.get(call_id, ()):
        changed.set()


@cache
def _channel() -> "RedisChannel | None":
    if not settings.REDIS_URL:
        return None
    from connectors.broker.runtime.redis_channel import RedisChannel  # Redis's client weighs 8 MB.

    return RedisChannel(settings.REDIS_URL, f"{settings.REDIS_PREFIX}:ended-calls")


async def _poll() -> None:
    channel = _channel()
    while _waiters:
        await asyncio.sleep(_POLL_SECONDS_WITH_REDIS if channel and channel.is_listening else _POLL_SECONDS)
        with suppress(DatabaseError):  # The waiters find that out for themselves.
            for call_id in await in_db_thread(_finished, list(_waiters)):
                _set_events(call_id)


def _finished(call_ids: list[str]) -> list[str]:
    with all_tenants():
        return list(Call.objects.filter(pk__in=call_ids).exclude(status__in=UNFINISHED).values_list("pk", flat=True))
