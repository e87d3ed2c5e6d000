"""The MCP source, with a process of its own for each person and key where that has a session."""

import asyncio
import hashlib
from collections.abc import Hashable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import cast
from weakref import WeakKeyDictionary

from connectors.upstream.connector_pool import ConnectorPool
from connectors.upstream.errors import AccessDenied, Dropped, TimedOut, UpstreamError
from connectors.upstream.http.address import WebOrigin
from connectors.upstream.http.client import Client
from connectors.upstream.http.pool import Pool
from connectors.upstream.local.config_file import declarations_in
from connectors.upstream.local.declarations import Server
from connectors.upstream.local.folders import PrivatePaths
from connectors.upstream.local.launch import Roster, shake_hands
from connectors.upstream.local.session import LocalSession
from connectors.upstream.mcp import modern
from connectors.upstream.mcp.session import Session
from connectors.upstream.mcp.source import McpSource
from connectors.upstream.secret_parts import secrets_in_environment
from connectors.upstream.source import Caller, Endpoint

_rosters: WeakKeyDictionary[asyncio.AbstractEventLoop, Roster] = WeakKeyDictionary()


@dataclass(frozen=True, slots=True)
class LocalConfiguration:
    """It names the file and not the server, so that an edit holds from the next call."""

    file: Path
    idle_seconds: float
    most_processes: int
    private_paths: PrivatePaths


class LocalClient(Client):
    """One caller's way to a local server. Only the operator names a variable, since some variables run code."""

    def __init__(self, pool: Pool, endpoint: Endpoint, caller: Caller) -> None:
        super().__init__(pool, endpoint, caller)
        self.configuration: LocalConfiguration = endpoint.configuration
        self.server = declarations_in(self.configuration.file).find(endpoint.egress.organisation, endpoint.address)
        server, key = self.server, caller.key.reveal().strip() if caller.key and self.credentials.has_key else ""
        if server.key_env and not key:
            raise AccessDenied(f"The local server {server.name} needs a key, in {server.key_env}.", status=401)
        if key and not server.key_env:
            raise UpstreamError(f"The local server {server.name} no longer takes a key. Save the connector's settings.")
        if caller.acting_for and not server.acting_for_env:
            raise UpstreamError(f"The local server {server.name} can no longer be told who is asking.")
        self.mask = self.mask.also(secrets_in_environment(server.env))
        self.given = {server.key_env: key} if key else {}
        if caller.acting_for:
            self.given[server.acting_for_env] = caller.acting_for[1]

    def _locate(self, address: str) -> tuple[WebOrigin, str]:
        return WebOrigin("stdio", address, 0), ""


class LocalPool(ConnectorPool):
    _known_legacy: Server | None = None

    def client(self, endpoint: Endpoint, caller: Caller) -> Client:
        self._limits = replace(endpoint.limits, session_idle_seconds=endpoint.configuration.idle_seconds)
        return LocalClient(self.pool, endpoint, caller)

    def session_key(self, client: Client, endpoint: Endpoint, caller: Caller) -> Hashable:
        local = cast(LocalClient, client)
        return local.server, caller.owner, hashlib.sha256(repr(local.given).encode()).digest()

    async def open(self, client: Client, address: str) -> Session:
        local = cast(LocalClient, client)
        known_legacy, self._known_legacy = self._known_legacy == local.server, None
        try:
            async with asyncio.timeout(client.limits.idle_seconds):
                try:
                    session = await self._start(local, probe=not known_legacy)
                except Dropped:
                    if known_legacy:
                        raise
                    session = await self._start(local, probe=False)  # Some older servers crash on the probe.
        except TimeoutError:
            message = f"The local server {address} did not answer within {client.limits.idle_seconds:g} seconds."
            raise TimedOut(message) from None
        self._known_legacy = None if session.version == modern.VERSION else local.server
        return session

    async def _start(self, client: LocalClient, *, probe: bool) -> Session:
        session = LocalSession(self._background, client.server)
        try:
            roster = _rosters.setdefault(asyncio.get_running_loop(), Roster())
            await roster.admit(session, client.configuration.most_processes)
            await session.start(client, client.given, client.configuration.private_paths)
            await (shake_hands(session, client) if probe else session.initialize(client))
        except BaseException:
            session.close()
            raise
        session.starting = False
        return session


class LocalSource(McpSource):
    holdings_class = LocalPool
