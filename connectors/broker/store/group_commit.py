"""Shared commits: one thread puts whatever is waiting into one transaction, so calls share the cost of the disk.

That thread never waits for one organisation. Each has a line of its own, and lines take turns. Work that finds its
lock held waits for it on another thread.
"""

import asyncio
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress
from contextvars import Context
from dataclasses import dataclass, field
from functools import cache
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple, TypeVar

from django.conf import settings
from django.db import connection, transaction

from audit.rows import Statement
from connectors.broker.gate.facts import RunFacts
from connectors.broker.runtime.db_threads import release_connection
from connectors.broker.store.batch import CallBatch, Hints
from connectors.broker.store.outages import OUTAGE, note_outage, outage_since, was_committed
from people import locks
from people.errors import Unavailable

T = TypeVar("T")

_LARGEST_BATCH = 64
_LARGEST_SHARE = 32
"""Of a batch, for one line. A call in another line waits for no more than that, however long this one is."""
_IDLE_SECONDS = 1
_LINGER_SECONDS = 0.005
_GATHER_SECONDS = 0.004
_QUIET_TURN_SECONDS = 0.0001
_BRIEF_WAIT_SECONDS = 0.005
"""For a lock that cannot be skipped, such as that of a call's own row."""
_RETRY_SECONDS = 0.05
_NO_HINTS = Hints()


class _Owner(NamedTuple):
    """Outcomes need no lock of their organisation's, so they do not queue behind its intents."""

    organisation_id: str
    needs_lock: bool


@dataclass(slots=True)
class _Entry:
    write: Callable[[CallBatch], Any]
    owner: _Owner
    done: "asyncio.Future[Any]"
    run: RunFacts | None = None
    hints: Hints = _NO_HINTS
    is_slow: bool = False
    queued_at: float = field(default_factory=time.monotonic)
    result: Any = None
    error: Exception | None = None


async def commit(
    write: Callable[[CallBatch], T], whose: RunFacts | str, hints: Hints = _NO_HINTS, *, is_slow: bool = False
) -> T:
    """Returns what `write` did, once that is durable. It is run again if its transaction fails, so it must touch
    nothing but the database.

    `whose` is an organisation's id, or a run: then its organisation is locked and its state read. Without a run,
    the transaction has not begun yet, so `write` must do nothing but add to the batch.
    """
    loop = asyncio.get_running_loop()
    done: asyncio.Future[T] = loop.create_future()
    if isinstance(whose, str):
        _gathering(loop).add(_Entry(write, _Owner(whose, False), done))
    else:
        _gathering(loop).add(_Entry(write, _Owner(whose.tenant.id, True), done, whose, hints, is_slow))
    return await done


async def commit_with_next(write: Callable[[CallBatch], T], organisation_id: str) -> T:
    """For what no caller waits for: it lingers a moment, in case there is another commit to share."""
    loop = asyncio.get_running_loop()
    done: asyncio.Future[T] = loop.create_future()
    _gathering(loop).let_linger(_Entry(write, _Owner(organisation_id, False), done))
    return await done


class _Gathering:
    """Keeps one event loop's entries while that loop has other work, which may well bring more.

    A commit costs several calls' worth of time whatever its size, and shares the interpreter with the loop. So one
    that begins early ends no sooner, and leaves the rest to pay for another.
    """

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._entries: list[_Entry] = []
        self._since: float | None = None
        self._lingering: asyncio.TimerHandle | None = None

    def add(self, entry: _Entry) -> None:
        self._entries.append(entry)
        self._begin()

    def let_linger(self, entry: _Entry) -> None:
        if not self._entries:
            self._lingering = self._loop.call_later(_LINGER_SECONDS, self._begin, context=Context())
        self._entries.append(entry)

    def _begin(self) -> None:
        if self._since is None:
            self._since = time.perf_counter()
            self._loop.call_soon(self._look, self._since, False, context=Context())

    def _look(self, looked_at: float, was_quiet: bool) -> None:
        """A request takes two turns of the loop to arrive, so it is idle after two in which nothing took any time."""
        now = time.perf_counter()
        is_quiet = now - looked_at < _QUIET_TURN_SECONDS
        if not (is_quiet and was_quiet) and now - (self._since or 0) < _GATHER_SECONDS:
            self._loop.call_soon(self._look, now, is_quiet)
            return
        if self._lingering:
            self._lingering.cancel()
        entries, self._entries, self._since, self._lingering = self._entries, [], None, None
        _queue().put(entries)


_gathering = cache(_Gathering)


@cache
def _queue() -> "SimpleQueue[list[_Entry] | _Returned]":
    lines = _Lines()
    threading.Thread(target=lines.serve, name="group-commit", daemon=True).start()
    return lines.queue


@dataclass(slots=True)
class _Line:
    entries: deque[_Entry] = field(default_factory=deque)
    ready_at: float = 0
    held_at: float = 0
    """When it last waited for a lock, which says nothing against the database."""


class _Returned(NamedTuple):
    """From a thread that waited for a line's lock, with what it still could not write."""

    owner: _Owner
    blocked: list[_Entry]


class _Lines:
    """Only the shared thread touches these. Others speak to it through the queue."""

    def __init__(self) -> None:
        self.queue: SimpleQueue[list[_Entry] | _Returned] = SimpleQueue()
        self._lines: dict[_Owner, _Line] = defaultdict(_Line)
        self._apart: set[_Owner] = set()

    def serve(self) -> None:
        while True:
            self._receive()
            if entries := self._take_turns():
                for owner, blocked in _by_owner(_settle(entries, patient=False)).items():
                    if not self._send_apart(owner, blocked):
                        waited = time.monotonic() - blocked[0].queued_at
                        self._put_back(owner, blocked, min(waited / 2, _RETRY_SECONDS))

    def _receive(self) -> None:
        due = [line.ready_at for owner, line in self._lines.items() if owner not in self._apart]
        try:
            self._file(self.queue.get(timeout=max(0, min(due) - time.monotonic()) if due else _IDLE_SECONDS))
        except Empty:
            if not due:
                release_connection()
                self._file(self.queue.get())
        while not self.queue.empty():
            self._file(self.queue.get())

    def _file(self, message: list[_Entry] | _Returned) -> None:
        if isinstance(message, list):
            for entry in message:
                self._lines[entry.owner].entries.append(entry)
        else:
            self._apart.remove(message.owner)
            self._put_back(message.owner, message.blocked)

    def _put_back(self, owner: _Owner, entries: list[_Entry], pause: float = 0) -> None:
        line = self._lines[owner]
        line.entries.extendleft(reversed(entries))
        line.held_at = time.monotonic()
        line.ready_at = line.held_at + pause

    def _take_turns(self) -> list[_Entry]:
        batch: list[_Entry] = []
        now = time.monotonic()
        for owner in [it for it, line in self._lines.items() if line.ready_at <= now and it not in self._apart]:
            line = self._lines.pop(owner)
            share = [line.entries.popleft() for _ in range(min(_LARGEST_SHARE, len(line.entries)))]
            if line.entries:
                self._lines[owner] = line
            share = _still_wanted(share, line.held_at, now)
            if not (any(entry.is_slow for entry in share) and self._send_apart(owner, share)):
                batch += share
            if len(batch) >= _LARGEST_BATCH:
                break
        return batch

    def _send_apart(self, owner: _Owner, entries: list[_Entry]) -> bool:
        def wait() -> None:
            blocked = _settle(entries, patient=True)
            release_connection()
            self.queue.put(_Returned(owner, blocked))

        if len(self._apart) >= _most_apart():
            return False
        self._apart.add(owner)
        threading.Thread(target=wait, name="lock-wait", daemon=True).start()
        return True


def _most_apart() -> int:
    """Each thread that waits holds one of the pool's connections. Further lines are tried again by the shared one."""
    return int(connection.settings_dict["OPTIONS"].get("pool", {}).get("max_size", 0)) // 10


def _by_owner(entries: list[_Entry]) -> dict[_Owner, list[_Entry]]:
    found = defaultdict(list)
    for entry in entries:
        found[entry.owner].append(entry)
    return found


def _still_wanted(entries: list[_Entry], held_at: float, now: float) -> list[_Entry]:
    """Tells the others why not. An intent whose caller has gone would only leave a call that nobody sends."""
    for entry in entries:
        entry.error = outage_since(max(entry.queued_at, held_at))
        if held_at and entry.run and now - entry.queued_at > settings.CALL_TOTAL_SECONDS:
            entry.error = Unavailable("A long change kept this call waiting, so it was not sent. Try again shortly.")
    _announce([entry for entry in entries if entry.error])
    return [entry for entry in entries if not (entry.error or (entry.run and entry.done.cancelled()))]


def _settle(entries: list[_Entry], *, patient: bool) -> list[_Entry]:
    """Tells each entry's caller how it went, but for those that a lock kept out. It returns those."""
    try:
        skipped = _write(entries, patient)
    except Exception as error:
        if locks.is_lock_wait(error):
            lines = _by_owner(entries).values()
            if len(lines) == 1 or not locks.has_row_locks():
                return entries
            return [entry for line in lines for entry in _settle(line, patient=patient)]
        if isinstance(error, OUTAGE):
            # The fault is the database's and no one entry's.
            release_connection(broken=True)
            note_outage()
        elif len(entries) > 1:
            return [blocked for entry in entries for blocked in _settle([entry], patient=patient)]
        for entry in entries:
            entry.error = error
        skipped = ()
    _announce([entry for entry in entries if not (entry.run and entry.owner.organisation_id in skipped)])
    return [entry for entry in entries if entry.run and entry.owner.organisation_id in skipped]


def _write(entries: list[_Entry], patient: bool, *, reconnected: bool = False) -> Collection[str]:
    """Returns the organisations whose locks were held. Their intents were left out."""
    runs = [entry.run for entry in entries if entry.run]
    batch = None
    try:
        with _transaction(locks.longest_wait() if patient else _BRIEF_WAIT_SECONDS) as (opening, closing):
            batch = CallBatch((), opening=opening)
            # Outcomes come first, so that they share the round trip in which the runs are read.
            for entry in entries:
                if not entry.run:
                    entry.result = entry.write(batch)
            batch.read(runs, [entry.hints for entry in entries], skip_locked=not patient)
            for entry in entries:
                if entry.run and entry.owner.organisation_id not in batch.skipped:
                    entry.result = entry.write(batch)
            batch.flush(closing)
    except OUTAGE as error:
        if reconnected or locks.is_lock_wait(error):
            raise
        # A new connection mends a restart. If only the commit's answer was lost, the results stand.
        release_connection(broken=True)
        locked = {run.tenant.id for run in runs}
        if not (batch and batch.witness and was_committed(batch.witness, locked - batch.skipped)):
            return _write(entries, patient, reconnected=True)
    return batch.skipped


@contextmanager
def _transaction(wait_seconds: float) -> Iterator[tuple[list[Statement], list[Statement]]]:
    """Gives the statements that must come first and last in it. Sent with others, they cost no round trip."""
    if locks.has_row_locks():
        with transaction.atomic():
            connection.connection.autocommit = True  # Or the driver would send a BEGIN of its own.
            yield [("BEGIN", ()), locks.limit_waits(wait_seconds)], [("COMMIT", ())]
    else:
        connection.go_first()  # type: ignore[attr-defined]
        with transaction.atomic():
            yield [], []


def _announce(entries: list[_Entry]) -> None:
    for loop in {entry.done.get_loop() for entry in entries}:
        with suppress(RuntimeError):  # The loop has closed.
            loop.call_soon_threadsafe(_hand_over, [entry for entry in entries if entry.done.get_loop() is loop])


def _hand_over(entries: list[_Entry]) -> None:
    for entry in entries:
        if entry.done.cancelled():
            continue
        if entry.error is None:
            entry.done.set_result(entry.result)
        else:
            entry.done.set_exception(entry.error)
