"""Runs database work for the event loop on a few standing threads, within the caller's organisation's share."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any, ParamSpec, TypeVar

from django.conf import settings
from django.db import Error, connection

from connectors.broker.store.outages import OUTAGE, note_outage, outage_since
from people.fair import FairThreads, visitor
from people.request_id import request_id
from people.scope import on_entering

P = ParamSpec("P")
T = TypeVar("T")

_OPTIONS: dict[str, Any] = settings.DATABASES["default"].get("OPTIONS", {})
CONNECTIONS: int = _OPTIONS.get("pool", {}).get("max_size", 20)
"""Two fifths are for these threads and half for Django's requests, so that commits find one free."""

_AT_ONCE = max(2 * CONNECTIONS // 5, 2)
_threads = FairThreads("database", size=_AT_ONCE, share=min(_AT_ONCE // 2, 4))


async def in_db_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    queued_at, asked_by, request = time.monotonic(), request_id.get(), visitor.get()

    def run() -> T:
        request_id.set(asked_by)
        on_entering.set(request.learn if request else None)
        if outage := outage_since(queued_at):
            raise outage
        try:
            return work(*args, **kwargs)
        except OUTAGE:
            note_outage()
            raise
        finally:
            release_connection()

    return await asyncio.wrap_future(_threads.submit(run))


def release_connection(*, broken: bool = False) -> None:
    """Hands this thread's connection back to the pool. Nobody waits for one of SQLite's, so those are kept."""
    if broken or connection.vendor != "sqlite":
        with suppress(Error):
            connection.close()
