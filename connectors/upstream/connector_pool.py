"""What the sources that speak HTTP share: each connector's connections and sessions, kept within bounds."""

import asyncio
import contextvars
import hashlib
import logging
import time
import traceback
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

from connectors.upstream.background import Background
from connectors.upstream.errors import Busy, Dropped, TimedOut, UpstreamError
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.http.pool import Pool
from connectors.upstream.mcp.handshake import Era, open_session
from connectors.upstream.mcp.session import Session
from connectors.upstream.source import Caller, Endpoint

_SWEEP_SECONDS = 5
_GOODBYE_SECONDS = 2


@dataclass(slots=True)
class SessionLease:
    """A session, open or opening, and the calls that are using it."""

    key: Hashable
    opening: asyncio.Task[Session]
    users: int = 0
    last_used: float = 0

    @property
    def usable(self) -> bool:
        opening = self.opening
        return not opening.done() or not (opening.cancelled() or opening.exception() or not opening.result().alive)

    async def session(self) -> Session:
        if not self.opening.done():
            await asyncio.wait([self.opening])  # Unlike a plain await, a caller who gives up cancels nothing.
        if self.opening.cancelled():
            raise Dropped("Patchbay closed the connection to the server.")
        return self.opening.result()

    def close(self) -> None:
        if not self.opening.cancel() and not self.opening.cancelled() and not self.opening.exception():
            self.opening.result().close()


class ConnectorPool:
    def __init__(self, endpoint: Endpoint, on_empty: Callable[[], object]) -> None:
        self.pool = Pool(endpoint.egress)
        self.in_flight = 0
        self._limits = endpoint.limits
        self._on_empty = on_empty
        self._background = Background()
        self._leases: OrderedDict[Hashable, SessionLease] = OrderedDict()
        self._eras: dict[str, Era] = {}
        self._schedule_sweep()

    def client(self, endpoint: Endpoint, caller: Caller) -> Client:
        self.pool.obey(endpoint.egress)
        self._limits = endpoint.limits
        return Client(self.pool, endpoint, caller)

    async def open(self, client: Client, address: str) -> Session:
        seconds = client.limits.idle_seconds
        try:
            async with asyncio.timeout(seconds):
                session, self._eras[address] = await open_session(client, self._background, self._eras.get(address))
        except TimeoutError:
            raise TimedOut.silent(seconds) from None
        return session

    def session_key(self, client: Client, endpoint: Endpoint, caller: Caller) -> Hashable:
        """Calls share a session only when this is equal."""
        digest = hashlib.sha256(caller.key.reveal().encode()).digest() if caller.key else b""
        how = (endpoint.address, endpoint.header, endpoint.key_format, endpoint.key_prefix, endpoint.extra_headers)
        return how, caller.owner, digest, caller.acting_for, caller.question_modes

    def borrow(self, client: Client, endpoint: Endpoint, caller: Caller) -> SessionLease:
        """The caller's own session. Calls that arrive together share one handshake."""
        key = self.session_key(client, endpoint, caller)
        lease = self._leases.get(key)
        if lease is None or not lease.usable:
            lease = self._leases[key] = SessionLease(key, self._background.start(self.open(client, endpoint.address)))
        self._leases.move_to_end(key)
        lease.users += 1
        self._trim()
        return lease

    def give_back(self, lease: SessionLease) -> None:
        lease.users -= 1
        lease.last_used = time.monotonic()
        if self._leases.get(lease.key) is lease and lease.usable:
            self._trim()
        else:
            self.retire(lease)

    def retire(self, lease: SessionLease) -> None:
        """No new call gets this session, and it closes when its last call ends."""
        if self._leases.get(lease.key) is lease:
            del self._leases[lease.key]
        if not lease.users:
            lease.close()

    async def close(self) -> None:
        self._sweep_timer.cancel()
        while self._leases:
            self._leases.popitem()[1].close()
        await self._background.finish(_GOODBYE_SECONDS)
        self.pool.close()

    def _trim(self) -> None:
        if (excess := len(self._leases) - self._limits.sessions) > 0:
            for lease in [lease for lease in self._leases.values() if not lease.users][:excess]:
                self.retire(lease)

    def _schedule_sweep(self) -> None:
        seconds = min(_SWEEP_SECONDS, self._limits.session_idle_seconds)
        self._sweep_timer = asyncio.get_running_loop().call_later(seconds, self._sweep, context=contextvars.Context())

    def _sweep(self) -> None:
        if not self._leases and not self.in_flight and self.pool.empty:
            self._on_empty()
            return
        cutoff = time.monotonic() - self._limits.session_idle_seconds
        for lease in list(self._leases.values()):
            if not lease.users and lease.last_used <= cutoff:
                self.retire(lease)
        self.pool.close_idle()
        self._schedule_sweep()


logger = logging.getLogger(__name__)


class PooledSource:
    holdings_class = ConnectorPool

    def __init__(self) -> None:
        self._held: dict[tuple[asyncio.AbstractEventLoop, str], ConnectorPool] = {}

    async def close(self) -> None:
        loop = asyncio.get_running_loop()
        await asyncio.gather(*[self._held.pop(key).close() for key in list(self._held) if key[0] is loop])

    async def takes_key(self, endpoint: Endpoint, caller: Caller) -> bool | None:
        """A source that has no request to try the key with takes the call's word."""
        return False

    @contextmanager
    def in_flight(self, endpoint: Endpoint, delivery: RequestFate) -> Iterator[ConnectorPool]:
        """Count the work against the connector, and let only an `UpstreamError` out, with the request's fate."""
        key = (asyncio.get_running_loop(), endpoint.connector_id)
        holdings = self._held.get(key)
        if holdings is None:
            holdings = self._held[key] = self.holdings_class(endpoint, on_empty=lambda: self._held.pop(key, None))
        limit = endpoint.limits.calls_in_flight
        if holdings.in_flight >= limit:
            raise Busy(f"This connector is at its limit of {limit:,} calls in flight. Try again shortly.")
        holdings.in_flight += 1
        try:
            yield holdings
        except UpstreamError as error:
            raise error.for_request(may_have_run=delivery.may_have_run) from None
        except Exception as error:
            # The exception's own text could quote a key, so only its type and place are logged.
            place = "".join(traceback.format_tb(error.__traceback__))
            logger.error("Unexpected %s while talking to a server:\n%s", type(error).__name__, place)
            message = "Patchbay could not complete the exchange with the server. The operator's log has more."
            raise UpstreamError(message, may_have_run=delivery.may_have_run) from None
        finally:
            holdings.in_flight -= 1
