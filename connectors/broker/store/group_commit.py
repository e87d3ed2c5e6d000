"""Shared commits: one thread puts whatever is waiting into one transaction, so calls share the cost of the disk."""

import asyncio
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from django.db import connection, transaction

from connectors.broker.gate.facts import RunFacts
from connectors.broker.runtime.db_threads import release_connection
from connectors.broker.store.batch import CallBatch
from connectors.broker.store.outages import OUTAGE, note_outage, outage_since, was_committed

T = TypeVar("T")

_LARGEST_BATCH = 256
_IDLE_SECONDS = 1
_LINGER_SECONDS = 0.003
# Otherwise SQLite makes a temporary file in most commits, and copies its log back after every thirty or so.
_SQLITE_TUNING = ("PRAGMA temp_store=MEMORY", "PRAGMA wal_autocheckpoint=4000")


@dataclass(slots=True)
class _Entry:
    write: Callable[[CallBatch], Any]
    run: RunFacts | None
    done: "asyncio.Future[Any]"
    key: str = ""
    queued_at: float = field(default_factory=time.monotonic)
    result: Any = None
    error: Exception | None = None


_lingering: deque[_Entry] = deque()


async def commit(write: Callable[[CallBatch], T], run: RunFacts | None = None, key: str = "") -> T:
    """Returns what `write` did, once that is durable. With `run`, its organisation is locked and its state read.

    `write` is run again if its transaction fails, so it must touch nothing but the database. `key` is an
    idempotency key that it will ask about.
    """
    done: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    _queue_lingering()
    _queue().put(_Entry(write, run, done, key))
    return await done


async def commit_with_next(write: Callable[[CallBatch], T]) -> T:
    """For what no caller waits for: it lingers a moment, in case there is another commit to share."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[T] = loop.create_future()
    _lingering.append(_Entry(write, None, done))
    alone = loop.call_later(_LINGER_SECONDS, _queue_lingering)
    try:
        return await done
    finally:
        alone.cancel()


def _queue_lingering() -> None:
    with suppress(IndexError):  # Another thread's loop took the last.
        while _lingering:
            _queue().put(_lingering.popleft())


@cache
def _queue() -> "SimpleQueue[_Entry]":
    queue: SimpleQueue[_Entry] = SimpleQueue()
    threading.Thread(target=_commit_for_ever, args=(queue,), name="group-commit", daemon=True).start()
    return queue


def _commit_for_ever(queue: "SimpleQueue[_Entry]") -> None:
    while True:
        try:
            entries = [queue.get(timeout=_IDLE_SECONDS)]
        except Empty:
            release_connection()
            entries = [queue.get()]
        while len(entries) < _LARGEST_BATCH and not queue.empty():
            entries.append(queue.get())
        for entry in entries:
            entry.error = outage_since(entry.queued_at)
        if hopeful := [entry for entry in entries if entry.error is None]:
            _settle(hopeful)
        for loop in {entry.done.get_loop() for entry in entries}:
            if not loop.is_closed():
                loop.call_soon_threadsafe(_announce, [entry for entry in entries if entry.done.get_loop() is loop])


def _settle(entries: list[_Entry]) -> None:
    try:
        _write(entries)
    except OUTAGE as error:
        # The fault is the database's and no one entry's.
        release_connection(broken=True)
        note_outage()
        for entry in entries:
            entry.error = error
    except Exception as error:
        if len(entries) == 1:
            entries[0].error = error
            return
        for entry in entries:
            _settle([entry])


def _write(entries: list[_Entry], *, reconnected: bool = False) -> None:
    runs = [entry.run for entry in entries if entry.run]
    witness = ""
    try:
        _connect()
        with transaction.atomic():
            batch = CallBatch(runs, keys=[entry.key for entry in entries if entry.key])
            for entry in entries:
                entry.result = entry.write(batch)
            batch.flush()
            witness = batch.witness
    except OUTAGE:
        if reconnected:
            raise
        # A new connection mends a restart. If only the commit's answer was lost, the results stand.
        release_connection(broken=True)
        if not (witness and was_committed(witness, {run.tenant.id for run in runs})):
            _write(entries, reconnected=True)


def _connect() -> None:
    if connection.vendor == "sqlite" and connection.connection is None:
        with connection.cursor() as cursor:
            for pragma in _SQLITE_TUNING:
                cursor.execute(pragma)


def _announce(entries: list[_Entry]) -> None:
    for entry in entries:
        if entry.done.cancelled():
            continue
        if entry.error is None:
            entry.done.set_result(entry.result)
        else:
            entry.done.set_exception(entry.error)
