"""Serves an agent that waits for a delivery from the event loop, where it holds no thread and its leaving is seen.

A request that would be refused goes on to the view, which says why.
"""

import asyncio
import time
from contextlib import suppress
from typing import Any

from connectors.broker.api.requests import LONGEST_WAIT
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.webhooks.leases import collect, collector_of
from connectors.broker.webhooks.serializers import CollectSerializer, work_in
from people.api.asgi import RawRequest, Receive
from people.api.json import load_object
from people.credentials import bearer_token, token_principal
from people.errors import Problem
from people.scope import tenant_scope

_LOOK_AGAIN_SECONDS = 1
"""A lapsed lease wakes nobody, and without Redis neither does a delivery in another process."""


async def serve(request: RawRequest, receive: Receive) -> tuple[int, dict[str, Any]] | None:
    if (request.method, request.path) != ("POST", "/api/deliveries/collect"):
        return None
    try:
        token = bearer_token(request.header(b"authorization") or "")
        agent_id = collector_of(await in_db_thread(token_principal, token)).pk
        asked = CollectSerializer(data=load_object(request.body or b"{}"))
    except Problem:
        return None
    if not asked.is_valid():
        return None
    give_up_at = time.monotonic() + min(asked.validated_data["wait"], LONGEST_WAIT)
    gone = asyncio.ensure_future(receive())
    with wakeups.watching(agent_id) as changed:
        gone.add_done_callback(lambda _: changed.set())
        try:
            while not gone.done():
                changed.clear()
                work = await in_db_thread(_look, token, asked.validated_data["lease_seconds"])
                remaining = give_up_at - time.monotonic()
                if work["delivery"] or not remaining > 0 or wakeups.stopping:
                    return 200, work
                with suppress(TimeoutError):
                    await asyncio.wait_for(changed.wait(), min(remaining, _LOOK_AGAIN_SECONDS))
        finally:
            gone.cancel()
    return 200, work_in(None)


def _look(token: str, lease_seconds: int) -> dict[str, Any]:
    """The token is read each time, so that one revoked meanwhile collects nothing."""
    by = token_principal(token)
    with tenant_scope(by.organisation.pk):
        return work_in(collect(collector_of(by), by=by, lease_seconds=lease_seconds))
