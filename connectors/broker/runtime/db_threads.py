"""Runs database work for the event loop on a few standing threads, within the share of `working_for`."""

import asyncio
import time
from collections.abc import Callable
from contextlib import suppress
from typing import ParamSpec, TypeVar

from django.db import Error, connection

from connectors.broker.store.outages import OUTAGE, note_outage, outage_since
from people.fair import FairThreads
from people.request_id import request_id

P = ParamSpec("P")
T = TypeVar("T")

_threads = FairThreads("database", size=8, share=4)


async def in_db_thread(work: Callable[P, T], *args: P.args, **kwargs: P.kwargs) -> T:
    queued_at, asked_by = time.monotonic(), request_id.get()

    def run() -> T:
        request_id.set(asked_by)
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
