"""Wakes whoever waits for a change in the database. Until there is one, a waiter runs no code.

Whoever makes a change announces it: directly in this process, and to the others through Redis if there is one. That is
only a hint. Underneath, one watcher compares what all of a process's waiters last saw with what the database holds, so
a change that nobody announced, or whose message was lost, is only found a moment later.
"""

import asyncio
import logging
import time
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from contextvars import Context
from dataclasses import dataclass, field
from datetime import datetime
from functools import cache
from typing import TYPE_CHECKING, Any, Self

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import connection

from audit.rows import among
from connectors.broker.runtime.db_threads import release_connection
from people.models import Revision
from people.scope import all_tenants

if TYPE_CHECKING:
    from connectors.broker.runtime.redis_channel import RedisChannel

log = logging.getLogger(__name__)

_TICK_SECONDS = 0.2
_TICKS_WITH_REDIS = 5

# Each differs after any commit. They leave nothing on the server's session, so they work through a pooler.
_VERSION = {"sqlite": "PRAGMA data_version", "postgresql": "SELECT pg_current_snapshot()::text"}


@dataclass(eq=False)
class Topic:
    """A kind of thing that can be waited for."""

    marks: Callable[[list[str]], Mapping[str, object]]
    """In one query, a value for each key that differs once its waiters should look again. A missing one is None."""
    ticks: int = 1
    """How often the watcher asks."""
    announced: bool = False
    """Its changes are, so while Redis answers the watcher asks less often."""
    by_the_clock: bool = False
    """A mark can change with nothing written."""

    _expected: dict[str, dict["Watch", object]] = field(default_factory=dict, init=False)
    _version: object = field(default=None, init=False)
    """The database's, when all that is expected was last compared with it."""


REVISIONS = Topic(lambda ids: dict(Revision.objects.filter(pk__in=among(ids)).values_list("pk", "value")), ticks=2)
"""By organisation: any change to its set-up."""

_waiters: dict[str, set["Watch"]] = {}
_asleep: set["Watch"] = set()
_topics: set[Topic] = set()
_watcher: "asyncio.Task[None] | None" = None
# Its own, since SQLite's version is that of one connection, and so that no queue of other work delays a wake-up.
_thread = ThreadPoolExecutor(1, thread_name_prefix="watcher")
stopping = False
"""This process is about to stop, so no request waits for a person any longer."""


class Watch:
    """One waiter. Enter it, and then in a loop: `reset`, read the database, `expect` what was read, and `wait`.

    It hears what is announced under `key`. `hung_up` is done when the caller has gone.
    """

    def __init__(self, key: str, hung_up: "asyncio.Future[Any] | None" = None) -> None:
        self._key, self._hung_up = key, hung_up
        self._expects: list[tuple[Topic, str]] = []
        self._reset_at = 0.0
        self.woken: asyncio.Future[None] = asyncio.get_running_loop().create_future()

    def __enter__(self) -> Self:
        global _watcher
        if _watcher is None or _watcher.done():
            _watcher = asyncio.create_task(_keep_watching(), context=Context())
        _waiters.setdefault(self._key, set()).add(self)
        if self._hung_up:
            self._hung_up.add_done_callback(self.wake)
        return self

    def __exit__(self, *_: object) -> None:
        self._forget()
        if self._hung_up:
            self._hung_up.remove_done_callback(self.wake)
        _waiters[self._key].remove(self)
        if not _waiters[self._key]:
            del _waiters[self._key]

    @property
    def abandoned(self) -> bool:
        return self._hung_up is not None and self._hung_up.done()

    def reset(self) -> None:
        self._forget()
        self._reset_at = time.time()
        if self.woken.done() and not self.abandoned:
            self.woken = asyncio.get_running_loop().create_future()

    def expect(self, topic: Topic, key: str, mark: object) -> None:
        """Wakes it once the key's mark is another. That may be so already."""
        topic._expected.setdefault(key, {})[self] = mark
        topic._version = None
        _topics.add(topic)
        self._expects.append((topic, key))

    async def wait(self, seconds: float, *moments: datetime | None) -> None:
        """Until it is woken, the time is up, or the process begins to stop.

        Each of the `moments` ends it too, unless that had passed before the database was read.
        """
        ahead = [it.timestamp() - time.time() for it in moments if it and it.timestamp() >= self._reset_at]
        _asleep.add(self)
        try:
            await asyncio.wait([self.woken], timeout=max(min([seconds, *ahead]), 0))
        finally:
            _asleep.discard(self)

    def wake(self, *_: object) -> None:
        if not self.woken.done():
            self.woken.set_result(None)

    def _forget(self) -> None:
        while self._expects:
            topic, key = self._expects.pop()
            topic._expected.get(key, {}).pop(self, None)
            if not topic._expected.get(key):
                topic._expected.pop(key, None)


def announce(key: str) -> None:
    """Tells every process, once the change is committed. It never blocks."""
    wake(key)
    if channel := _channel():
        channel.publish(key)


def wake(key: str) -> None:
    """Tells this process alone, from any thread."""
    if _watcher and key in _waiters:
        with suppress(RuntimeError):  # The loop has closed.
            _watcher.get_loop().call_soon_threadsafe(_wake_all, key)


def stop_holding() -> None:
    global stopping
    stopping = True
    for watch in _asleep:
        watch.wake()


def _wake_all(key: str) -> None:
    for watch in _waiters.get(key, ()):
        watch.wake()


@cache
def _channel() -> "RedisChannel | None":
    if not settings.REDIS_URL:
        return None
    from connectors.broker.runtime.redis_channel import RedisChannel  # Redis's client weighs 8 MB.

    return RedisChannel(settings.REDIS_URL, f"{settings.REDIS_PREFIX}:ended-calls")


async def _keep_watching() -> None:
    if channel := _channel():
        channel.listen(wake)
    tick = 0
    while _waiters:
        await asyncio.sleep(_TICK_SECONDS)
        tick += 1
        relaxed = channel is not None and channel.is_listening and tick % _TICKS_WITH_REDIS
        due = [
            topic
            for topic in _topics
            if topic._expected and not tick % topic.ticks and not (relaxed and topic.announced and topic._version)
        ]
        try:
            await _compare(due)
        except Exception as error:
            # The waiters wait on. A new connection to SQLite counts its versions afresh.
            for topic in _topics:
                topic._version = None
            if not isinstance(error, DatabaseError):
                log.exception("The watcher could not look for changes.")


async def _compare(topics: list[Topic]) -> None:
    """While nothing is written, it costs one constant query, however many wait."""
    if not topics:
        return
    version = await _ask(_database_version)
    asked = {topic: list(topic._expected) for topic in topics if topic.by_the_clock or topic._version != version}
    if not asked:
        return
    # What is expected from here on may have been read after the marks were, so it is left for the next round.
    expected = {topic: [(key, *it) for key in asked[topic] for it in topic._expected[key].items()] for topic in asked}
    for topic in asked:
        topic._version = version
    marks = await _ask(lambda: {topic: topic.marks(keys) for topic, keys in asked.items() if keys})
    for topic, found in marks.items():
        for key, watch, mark in expected[topic]:
            if found.get(key) != mark and topic._expected.get(key, {}).get(watch, watch) == mark:
                watch.wake()


def _database_version() -> object:
    with connection.cursor() as cursor:
        cursor.execute(_VERSION[connection.vendor])
        return cursor.fetchone()


async def _ask(query: Callable[[], Any]) -> Any:
    def run() -> Any:
        try:
            with all_tenants():
                return query()
        finally:
            release_connection()

    return await asyncio.get_running_loop().run_in_executor(_thread, run)
