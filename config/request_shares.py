"""Shares Django's request threads, and so the database's pool, between organisations.

A request waits for its place on the event loop, where that costs nothing. Whose it is is known from the last request
with the same credential, or else from the first organisation's scope that it enters.
"""

import asyncio
import re
import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager

from django.conf import settings
from django.db import connection

from connectors.broker.runtime.db_threads import CONNECTIONS, release_connection
from people import fair, scope
from people.errors import Unavailable

_ANONYMOUS, _NOT_KNOWN_YET = "anonymous", ""
_CREDENTIALS_KEPT = 20_000
_LONGEST_WAIT_SECONDS = 60
_SESSION = re.compile(rb"(?:^|; *)%s=([^;]+)" % re.escape(settings.SESSION_COOKIE_NAME.encode()))

_AT_ONCE = max(CONNECTIONS // 2, 2)
_places: fair.Shares[Future[None]] = fair.Shares(_AT_ONCE, share=min(_AT_ONCE // 2, 5))
_lock = threading.Lock()
_organisations: dict[int, str] = {}
"""By a hash of the credential. It decides only where a request waits."""


def _ask(owner: str) -> Future[None]:
    place: Future[None] = Future()
    with _lock:
        _places.add(owner, place)
        _hand_out()
    return place


def _give_up(owner: str, place: Future[None]) -> None:
    with _lock:
        if place.done() and not place.cancelled():
            _places.done(owner)
            _hand_out()
        else:
            place.cancel()


def _hand_out() -> None:
    while taken := _places.take():
        owner, place = taken
        if place.set_running_or_notify_cancel():
            place.set_result(None)
        else:
            _places.done(owner)


class RequestShare:
    """One request's. Make it in the request's own context."""

    def __init__(self, headers: dict[bytes, bytes]) -> None:
        session = _SESSION.search(headers.get(b"cookie", b""))
        credential = headers.get(b"authorization") or (session and session[1])
        self._credential = hash(credential) if credential else None
        self.owner = self._expected()
        self._learnt = self._ended = False
        self._place: tuple[str, Future[None]] | None = None
        self._changing = threading.RLock()
        fair.working_for.set("")  # A connection's next request can inherit the context of its last.
        fair.visitor.set(self)
        scope.on_entering.set(None)

    def learn(self, organisation_id: str) -> None:
        if self._learnt:
            return
        self.owner, self._learnt = organisation_id, True
        if self._credential is not None:
            if len(_organisations) >= _CREDENTIALS_KEPT:
                _organisations.clear()
            _organisations[self._credential] = organisation_id

    async def enter(self) -> None:
        """Whoever calls this calls `leave`, whether or not it raises."""
        try:
            async with asyncio.timeout(_LONGEST_WAIT_SECONDS):
                while True:
                    if not (place := self._queue()).done():
                        await asyncio.wait([asyncio.wrap_future(place)])
                    if self._learnt or self.owner == (expected := self._expected()):
                        break
                    self.owner = expected  # One that came just before it has been recognised meanwhile.
        except TimeoutError:
            raise Unavailable("Too many of this organisation's requests are waiting. Try again shortly.") from None
        scope.on_entering.set(self._move_to)

    def leave(self) -> None:
        self._ended = True
        self._vacate()

    @contextmanager
    def waiting(self) -> Iterator[None]:
        """A thread that waits for a server or a side process needs neither a place nor a connection meanwhile."""
        if self._place is None or not _may_wait():
            yield
            return
        release_connection()
        self._vacate()
        try:
            yield
        finally:
            self._wait_in_thread()

    def _expected(self) -> str:
        return _ANONYMOUS if self._credential is None else _organisations.get(self._credential, _NOT_KNOWN_YET)

    def _move_to(self, organisation_id: str) -> None:
        self.learn(organisation_id)
        if (held := self._place) and held[0] != self.owner and _may_wait():
            self._wait_in_thread()

    def _wait_in_thread(self) -> None:
        if not (place := self._queue()).done():
            release_connection()
            ended = threading.Event()
            place.add_done_callback(lambda _: ended.set())
            ended.wait()

    def _queue(self) -> Future[None]:
        with self._changing:
            self._vacate()
            if self._ended:
                gone: Future[None] = Future()
                gone.cancel()
                return gone
            self._place = self.owner, _ask(self.owner)
            return self._place[1]

    def _vacate(self) -> None:
        with self._changing:
            if self._place:
                _give_up(*self._place)
                self._place = None


def _may_wait() -> bool:
    """Not on the event loop, and not with a lock that those ahead may be waiting for."""
    return asyncio._get_running_loop() is None and not connection.in_atomic_block
