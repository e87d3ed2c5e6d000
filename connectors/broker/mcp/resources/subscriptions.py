"""An older client's subscriptions. Whichever process holds its stream reads each resource again, through the gate.

So a subscription never outlasts the right to read, and it works with a server that offers none.
"""

import asyncio
import time
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from mcp.shared.exceptions import MCPError
from mcp_types import INVALID_REQUEST

from audit.writer import digest
from connectors.broker.calls.reports import Report
from connectors.broker.gate.facts import RunFacts
from connectors.broker.mcp.request import McpRequest
from connectors.broker.mcp.resources.requests import (
    call_unattended,
    error_for,
    is_usable_unattended,
    resource_place,
    tool_name,
)
from connectors.broker.runtime import mailbox, wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.toolsets.rules import Material
from connectors.upstream.source import Json

MOST_PER_SESSION = 10
_KEPT_FOR = timedelta(days=1)
"""After the last look, so that one whose client has gone is forgotten."""


class _Subscription(NamedTuple):
    asked: str
    """The URI as the client spells it."""
    slug: str
    uri: str
    seen: str = ""
    """A keyed digest of the contents."""
    looked_at: float = 0


def are_possible(run: RunFacts) -> bool:
    return any(tool.id == Material.RESOURCES for tool in run.agent.materials.values())


async def subscribe(request: McpRequest) -> Json:
    if not request.client.session:
        raise MCPError(INVALID_REQUEST, "A subscription needs the Mcp-Session-Id that initialize gave.")
    asked = request.params["uri"].strip()
    held = await _held(request)
    if any(it.asked == asked for it in held.values()):
        return {}
    if free := [slot for slot in _slots(request) if slot not in held]:
        subscription = _Subscription(asked, *await resource_place(request, asked))
        report = await _read(request, subscription)
        if report is None:
            raise MCPError(INVALID_REQUEST, "Each of this agent's calls needs approval, so it cannot watch a resource.")
        if report.result is None:
            raise error_for(report, request)
        subscription = subscription._replace(seen=_digest(request, report.result), looked_at=time.time())
        for slot in free:
            if await in_db_thread(mailbox.write, request.run, slot, subscription, _KEPT_FOR):
                return {}
    raise MCPError(INVALID_REQUEST, f"A client may watch {MOST_PER_SESSION} resources. Unsubscribe from one first.")


async def unsubscribe(request: McpRequest) -> Json:
    slots = [slot for slot, it in (await _held(request)).items() if it.asked == request.params["uri"].strip()]
    await in_db_thread(mailbox.discard, request.run, slots)
    return {}


async def tell_of_changes(request: McpRequest) -> None:
    """Serves one stream. It ends soon and the client opens another, which checks its token."""
    request.reply.begin()
    ends_at = time.monotonic() + settings.MCP_WAIT_SECONDS
    with wakeups.Watch(request.client.session, request.reply.hung_up) as watch:
        while time.monotonic() < ends_at and not (watch.abandoned or wakeups.stopping):
            watch.reset()
            await asyncio.gather(*(_look(request, slot, it) for slot, it in (await _held(request)).items()))
            if not wakeups.stopping:
                await watch.wait(min(ends_at - time.monotonic(), settings.MCP_WATCH_SECONDS))


async def _look(request: McpRequest, slot: str, before: _Subscription) -> None:
    if time.time() < before.looked_at + settings.MCP_WATCH_SECONDS:
        return
    # Of two streams, the one that moves the time on does the reading.
    mine = before._replace(looked_at=time.time())
    if not await in_db_thread(mailbox.swap, request.run, slot, list(before), mine, _KEPT_FOR):
        return
    report = await _read(request, mine)
    if report is None or report.result is None or request.reply.hung_up.done():
        return
    after = mine._replace(seen=_digest(request, report.result))
    if after != mine and await in_db_thread(mailbox.swap, request.run, slot, list(mine), after, _KEPT_FOR):
        request.reply.emit({"method": "notifications/resources/updated", "params": {"uri": after.asked}})


async def _read(request: McpRequest, subscription: _Subscription) -> Report | None:
    name = tool_name(request, subscription.slug, "resources/read")
    if not is_usable_unattended(request.run, name):
        return None
    return await call_unattended(request, name, {"uri": subscription.uri})


def _digest(request: McpRequest, result: Json) -> str:
    return digest(request.run.tenant.id, result.get("contents"))


def _slots(request: McpRequest) -> list[str]:
    run, session = request.run, request.client.session
    return [mailbox.key(run, "subscription", run.conversation_id, session, n) for n in range(MOST_PER_SESSION)]


async def _held(request: McpRequest) -> dict[str, _Subscription]:
    stored = await in_db_thread(mailbox.read_many, request.run, _slots(request))
    return {slot: _Subscription(*fields) for slot, fields in stored.items()}
