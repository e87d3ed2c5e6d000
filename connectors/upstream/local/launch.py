"""Starts a local server within the limits on processes, and finds out which revision of MCP it speaks."""

import asyncio
from contextlib import suppress

from connectors.upstream.errors import Busy, ProtocolError, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.local.session import LocalSession
from connectors.upstream.mcp import modern
from connectors.upstream.mcp.handshake import discover

PROBE_SECONDS = 2.0


class Roster:
    """Every local server on one event loop, until its process is gone."""

    def __init__(self) -> None:
        self._sessions: list[LocalSession] = []

    async def admit(self, session: LocalSession, most: int) -> None:
        """At a limit, the process that has been idle longest makes room."""
        server = session.server
        self._sessions = [other for other in self._sessions if not other.gone.is_set()]
        named = (server.organisation, server.name)
        alike = [other for other in self._sessions if (other.server.organisation, other.server.name) == named]
        leaving = None
        for rivals, limit, whose in ((alike, server.max_processes, server.name), (self._sessions, most, "Patchbay")):
            if leaving is None and len(rivals) >= limit:
                idle = [other for other in rivals if not other.busy]
                if not idle:
                    message = f"{whose} is at its limit of {limit:,} local processes, all in use. Try again shortly."
                    raise Busy(message)
                leaving = min(idle, key=lambda other: (other.alive, other.last_heard))
        self._sessions.append(session)
        if leaving:
            self._sessions.remove(leaving)
            leaving.close()
            await leaving.gone.wait()


async def shake_hands(session: LocalSession, client: Client) -> None:
    """An older server may ignore the probe, which looks just like a slow start. So after a while both are asked."""
    probe = asyncio.ensure_future(_is_modern(session, client))
    try:
        await asyncio.wait([probe], timeout=PROBE_SECONDS)
        if probe.done() and probe.result():
            return
        session.version = ""
        try:
            await session.initialize(client)
        except ProtocolError:
            await asyncio.wait([probe], timeout=PROBE_SECONDS)
            if not (probe.done() and probe.result()):
                raise
            session.version = modern.VERSION
    finally:
        probe.cancel()


async def _is_modern(session: LocalSession, client: Client) -> bool:
    with suppress(UpstreamError):
        await discover(session, client)
        return True
    return False
