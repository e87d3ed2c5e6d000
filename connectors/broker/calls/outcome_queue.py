"""Writes a plain read's outcome after its reply, in the next shared commit. Readers of the call wait for that."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any

from connectors.broker.models import Call, Status
from connectors.broker.runtime import background
from connectors.registry.kinds import Kind

MOMENT_SECONDS = 0.1
"""How long to wait for an outcome that another process may be writing. Its call may as well be still running."""

_PATIENCE_SECONDS = 2
_POLL_SECONDS = 0.01

_outcomes: set["asyncio.Task[None]"] = set()


def start(recording: Coroutine[Any, Any, None]) -> None:
    task = background.start(recording)
    _outcomes.add(task)
    task.add_done_callback(_outcomes.discard)


async def flush_outcomes() -> None:
    """Until the audit log has every outcome that this process has told so far, unless the database is in trouble."""
    if _outcomes:
        await asyncio.wait(set(_outcomes), timeout=_PATIENCE_SECONDS)


def wait_for_other_processes(**which: str) -> None:
    """Gives the organisation's running reads a moment to end."""
    running = Call.objects.filter(deadline__isnull=False, status=Status.RUNNING, about__kind=Kind.READ.value, **which)
    ids, give_up_at = list(running.order_by().values_list("pk", flat=True)), time.monotonic() + MOMENT_SECONDS
    while ids and time.monotonic() < give_up_at:
        time.sleep(_POLL_SECONDS)
        ids = list(running.filter(pk__in=ids).order_by().values_list("pk", flat=True))
