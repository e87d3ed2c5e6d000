"""Shares threads between organisations, so that what one has queued, or is stuck on, delays no other."""

import asyncio
import os
import threading
from collections import Counter, deque
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import AbstractContextManager
from contextvars import ContextVar, copy_context
from functools import partial
from queue import Empty, SimpleQueue
from typing import Any, Generic, NamedTuple, Protocol, TypeVar

from people.scope import tenant_if_any

T = TypeVar("T")

working_for: ContextVar[str] = ContextVar("working_for", default="")
"""The organisation whose share the running code uses. It grants nothing."""


class Visitor(Protocol):
    """A web request, whose organisation may not be known yet."""

    owner: str

    def learn(self, organisation_id: str) -> None: ...

    def waiting(self) -> AbstractContextManager[None]: ...


visitor: ContextVar[Visitor | None] = ContextVar("visitor", default=None)


def present_owner() -> str:
    """The organisation whose share is used. Work for no known organisation shares the empty name."""
    return working_for.get() or tenant_if_any() or (request.owner if (request := visitor.get()) else "")


def wait_for(future: Future[T]) -> T:
    """From synchronous code. A request gives up its place meanwhile."""
    if (request := visitor.get()) is None:
        return future.result()
    with request.waiting():
        return future.result()


class Shares(Generic[T]):
    """Decides what runs next: `size` things at once, `share` of them for one owner. It takes no lock of its own."""

    def __init__(self, size: int, share: int) -> None:
        self._size, self._share = size, share
        self._waiting: dict[str, deque[T]] = {}
        self._running: Counter[str] = Counter()
        self._total = 0

    def add(self, owner: str, item: T) -> None:
        self._waiting.setdefault(owner, deque()).append(item)

    def take(self) -> tuple[str, T] | None:
        """The oldest item of the owner with the least running. Among equals, they take turns."""
        owner = min(self._waiting, key=self._running.__getitem__, default=None)
        if owner is None or not self.enter(owner):
            return None
        queue = self._waiting.pop(owner)
        item = queue.popleft()
        if queue:
            self._waiting[owner] = queue
        return owner, item

    def enter(self, owner: str) -> bool:
        """Takes a place if the owner may have one now."""
        running, free = self._running[owner], self._size - self._total
        # Beside others, an owner leaves as many places as it takes. So several that are stuck still leave some.
        if not free or running >= self._share or (running < self._total and free <= running):
            return False
        self._running[owner] += 1
        self._total += 1
        return True

    def done(self, owner: str) -> None:
        self._total -= 1
        self._running[owner] -= 1
        if not self._running[owner]:
            del self._running[owner]


class _Job(NamedTuple):
    owner: str
    work: Callable[[], Any]
    future: Future[Any]


class FairThreads:
    """Threads start when needed. With `idle_seconds` they end when unused, and each then calls `on_end`."""

    def __init__(
        self,
        name: str,
        *,
        size: int,
        share: int,
        idle_seconds: float | None = None,
        on_end: Callable[[], object] = lambda: None,
    ) -> None:
        self._name, self._idle_seconds, self._on_end = name, idle_seconds, on_end
        self._begin(size, share)
        os.register_at_fork(after_in_child=partial(self._begin, size, share))  # No thread survives one.

    def _begin(self, size: int, share: int) -> None:
        self._shares: Shares[_Job] = Shares(size, share)
        self._idle: list[SimpleQueue[_Job]] = []
        self._lock = threading.Lock()

    def submit(self, work: Callable[[], T], owner: str | None = None) -> Future[T]:
        job = _Job(present_owner() if owner is None else owner, work, Future())
        with self._lock:
            self._shares.add(job.owner, job)
            self._hand_out()
        return job.future

    async def run(self, work: Callable[[], T], owner: str | None = None) -> T:
        return await asyncio.wrap_future(self.submit(work, owner))

    def _hand_out(self) -> None:
        while taken := self._shares.take():
            # The one that worked last, so that the others can end.
            (self._idle.pop() if self._idle else self._start()).put(taken[1])

    def _start(self) -> SimpleQueue[_Job]:
        inbox: SimpleQueue[_Job] = SimpleQueue()
        threading.Thread(target=self._serve, args=[inbox], name=self._name, daemon=True).start()
        return inbox

    def _serve(self, inbox: SimpleQueue[_Job]) -> None:
        while True:
            try:
                self._run(inbox.get(timeout=self._idle_seconds), inbox)
            except Empty:
                with self._lock:
                    if inbox.empty():
                        self._idle.remove(inbox)
                        break
        self._on_end()

    def _run(self, job: _Job, inbox: SimpleQueue[_Job]) -> None:
        result, error = None, None
        if wanted := job.future.set_running_or_notify_cancel():
            working_for.set(job.owner)
            try:
                result = job.work()
            except BaseException as raised:
                error = raised
        # Free before the caller hears, or its next job would start another thread.
        with self._lock:
            self._shares.done(job.owner)
            self._idle.append(inbox)
            self._hand_out()
        if error is not None:
            job.future.set_exception(error)
        elif wanted:
            job.future.set_result(result)


_computing = FairThreads("compute", size=8, share=3, idle_seconds=60)


async def in_thread(work: Callable[..., T], *args: Any) -> T:
    """As `asyncio.to_thread`, within the caller's share. For work of some milliseconds that needs no database."""
    return await _computing.run(partial(copy_context().run, work, *args))
