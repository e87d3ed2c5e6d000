"""The one event loop per process on which upstream connections live.

In a web process that is the server's own loop. Elsewhere (a worker, a command) a thread runs one.
"""

import asyncio
import contextvars
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from typing import Any, TypeVar

from people import fair

T = TypeVar("T")

_lock = threading.Lock()
_loop: asyncio.AbstractEventLoop | None = None


def adopt_running_loop() -> None:
    global _loop
    _loop = asyncio.get_running_loop()


def spawn(work: Coroutine[Any, Any, T]) -> Future[T]:
    """Start `work` from any thread. It uses the caller's share, and inherits nothing else: not the tenant scope."""
    context = contextvars.Context()
    context.run(fair.working_for.set, fair.present_owner())
    return context.run(asyncio.run_coroutine_threadsafe, work, _shared_loop())


def run(work: Coroutine[Any, Any, T]) -> T:
    """Run `work` from synchronous code and wait for it."""
    return fair.wait_for(spawn(work))


def _shared_loop() -> asyncio.AbstractEventLoop:
    global _loop
    with _lock:
        if _loop is None or _loop.is_closed():
            _loop = asyncio.new_event_loop()
            threading.Thread(target=_loop.run_forever, name="upstream-loop", daemon=True).start()
        return _loop
