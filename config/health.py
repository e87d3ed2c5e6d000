"""/healthz and /readyz. They come before the Host check, since a probe calls a machine by its own address."""

import asyncio
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from django.db import Error as DatabaseError
from django.db import OperationalError, connection

from config.errors import database_outage, full_disk, problem_for
from people.api.asgi import Receive, Scope, Send, send_json
from people.errors import Problem
from people.models import Heartbeat
from people.tasks import note_heartbeat
from vault.installation import WrongMasterKey, follow_master_key

PATIENCE_SECONDS = 3
WRITE_EVERY_SECONDS = 1
"""Anyone may probe, so not every probe writes."""

# One thread of its own: probes neither wait behind requests nor pile up on a database that hangs.
_prober = ThreadPoolExecutor(1, "readyz")
_next_write = 0.0


class HealthChecks:
    def __init__(self, application: Any) -> None:
        self.application = application

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope.get("path") not in ("/healthz", "/readyz") or scope.get("method") not in ("GET", "HEAD"):
            await self.application(scope, receive, send)
        elif scope["path"] == "/healthz" or not (problem := await _not_ready()):
            await send_json(send, 200, {"status": "ok"})
        else:
            await send_json(send, 503, problem.body())


async def _not_ready() -> Problem | None:
    try:
        await asyncio.wait_for(asyncio.wrap_future(_prober.submit(_query)), PATIENCE_SECONDS)
    except OperationalError as error:
        return problem_for(error)
    except (DatabaseError, TimeoutError):
        return database_outage()
    except WrongMasterKey as problem:
        return problem
    return full_disk()


def _query() -> None:
    """No call is sent without a write, so a database that can only be read is not enough."""
    global _next_write
    try:
        follow_master_key()
        if time.monotonic() >= _next_write:
            note_heartbeat(Heartbeat.Sender.PROBE)
            _next_write = time.monotonic() + WRITE_EVERY_SECONDS
    finally:
        connection.close()
