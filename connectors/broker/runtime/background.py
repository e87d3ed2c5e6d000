"""Work on the event loop that no request waits for, and that a stopping process lets finish."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

from django.db import InterfaceError, OperationalError

T = TypeVar("T")

log = logging.getLogger(__name__)

_tasks: set["asyncio.Task[Any]"] = set()


def start(work: Awaitable[T]) -> "asyncio.Task[T | None]":
    return start_task(quietly(work))


def start_task(work: Coroutine[Any, Any, T]) -> "asyncio.Task[T]":
    """For work that a request waits for, but that must go on if the request ends first."""
    task = asyncio.create_task(work)
    _tasks.add(task)
    task.add_done_callback(_tasks.discard)
    return task


async def quietly(work: Awaitable[T]) -> T | None:
    """For work whose failure is worth a log line, but must not fail the call that it came from."""
    try:
        return await work
    except Exception:
        log.exception("Work that follows a call failed.")
        return None


async def keep_trying(work: Callable[[], Awaitable[None]], *, seconds: float) -> None:
    """Until the database is back."""
    give_up_at = time.monotonic() + seconds
    while True:
        await asyncio.sleep(1)
        try:
            return await work()
        except (OperationalError, InterfaceError):
            if time.monotonic() > give_up_at:
                raise


async def drain(seconds: float) -> None:
    if _tasks:
        await asyncio.wait(set(_tasks), timeout=seconds)
