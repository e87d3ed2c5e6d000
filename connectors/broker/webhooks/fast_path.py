"""Serves an agent that waits for a delivery from the event loop, where it holds no thread and its leaving is seen.

A request that would be refused goes on to the view, which says why.
"""

import asyncio
import time
from typing import Any

from audit.rows import among
from connectors.broker.api.requests import LONGEST_WAIT
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.webhooks.leases import collect, collector_of, on_offer
from connectors.broker.webhooks.serializers import CollectSerializer, work_in
from people.api.asgi import RawRequest, Receive
from people.api.json import load_object
from people.credentials import bearer_token, token_principal
from people.errors import Problem
from people.fair import working_for
from people.models import Token
from people.scope import tenant_scope


def _offered(agent_ids: list[str]) -> dict[str, bool]:
    offered = on_offer().filter(webhook__agent__in=among(agent_ids), webhook__run_here=False)
    return dict.fromkeys(offered.order_by().values_list("webhook__agent", flat=True).distinct(), True)


def _unrevoked(token_ids: list[str]) -> dict[str, bool]:
    tokens = Token.objects.filter(pk__in=among(token_ids), revoked_at=None)
    return dict.fromkeys(tokens.values_list("pk", flat=True), True)


_DELIVERIES = wakeups.Topic(_offered, announced=True, by_the_clock=True)
_TOKENS = wakeups.Topic(_unrevoked, ticks=2)


async def serve(request: RawRequest, receive: Receive) -> tuple[int, dict[str, Any]] | None:
    if (request.method, request.path) != ("POST", "/api/deliveries/collect"):
        return None
    try:
        token = bearer_token(request.header(b"authorization") or "")
        by = await in_db_thread(token_principal, token)
        agent_id = collector_of(by).pk
        asked = CollectSerializer(data=load_object(request.body or b"{}"))
    except Problem:
        return None
    if not (asked.is_valid() and by.token):
        return None
    give_up_at = time.monotonic() + min(asked.validated_data["wait"], LONGEST_WAIT)
    working_for.set(by.organisation.pk)
    gone = asyncio.ensure_future(receive())
    with wakeups.Watch(agent_id, gone) as watch:
        try:
            while not watch.abandoned:
                watch.reset()
                work = await in_db_thread(_look, token, asked.validated_data["lease_seconds"])
                remaining = give_up_at - time.monotonic()
                if work["delivery"] or not remaining > 0 or wakeups.stopping:
                    return 200, work
                watch.expect(_DELIVERIES, agent_id, None)
                watch.expect(_TOKENS, by.token.pk, True)
                await watch.wait(remaining, by.token.expires_at)
        finally:
            gone.cancel()
    return 200, work_in(None)


def _look(token: str, lease_seconds: int) -> dict[str, Any]:
    """The token is read each time, so that one revoked meanwhile collects nothing."""
    by = token_principal(token)
    with tenant_scope(by.organisation.pk):
        return work_in(collect(collector_of(by), by=by, lease_seconds=lease_seconds))
