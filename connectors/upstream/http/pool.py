"""One connector's connections. httpcore's own pool visits every connection on every request; this one does not."""

import time
from dataclasses import dataclass

from connectors.upstream.http import egress
from connectors.upstream.http.address import WebOrigin
from connectors.upstream.http.connect import connect
from connectors.upstream.http.stream import Stream
from connectors.upstream.source import EgressPolicy

KEEP_SECONDS = 30
MAX_IDLE = 256

Lane = tuple[WebOrigin, str]
"""An origin and an owner. People share no connection, so a server's stray bytes cannot reach someone else."""


@dataclass(eq=False, slots=True)
class PooledConnection:
    lane: Lane
    policy: EgressPolicy
    ip: egress.Ip
    stream: Stream
    idle_since: float = 0


class Pool:
    def __init__(self, policy: EgressPolicy) -> None:
        self.policy = policy
        self._idle: dict[Lane, list[PooledConnection]] = {}
        self._busy: set[PooledConnection] = set()
        self._idle_count = 0

    @property
    def empty(self) -> bool:
        return not (self._idle or self._busy)

    def obey(self, policy: EgressPolicy) -> None:
        """Take up the organisation's latest policy, and cut every connection that it no longer allows."""
        if policy == self.policy:
            return
        self.policy = policy
        self.close_idle(0)
        for connection in self._busy:
            origin = connection.lane[0]
            if egress.refusal(origin.host, connection.ip, policy, secure=origin.secure):
                connection.stream.abort()

    async def take(self, lane: Lane, policy: EgressPolicy, *, max_idle_seconds: float) -> PooledConnection:
        connection = self._reuse(lane, max_idle_seconds) if policy == self.policy else None
        if connection is None:
            stream, ip = await connect(lane[0], policy)
            connection = PooledConnection(lane, policy, ip, stream)
        self._busy.add(connection)
        return connection

    def give_back(self, connection: PooledConnection, *, usable: bool) -> None:
        """Keep a connection whose exchange ended cleanly; close any other."""
        self._busy.discard(connection)
        connection.stream.on_send = None
        if connection.stream.closed or not usable or connection.policy != self.policy:
            connection.stream.abort()
            return
        connection.idle_since = time.monotonic()
        self._idle.setdefault(connection.lane, []).append(connection)
        self._idle_count += 1
        if self._idle_count > MAX_IDLE:
            self._pop(next(iter(self._idle)), 0).stream.abort()

    def close_idle(self, seconds: float = KEEP_SECONDS) -> None:
        cutoff = time.monotonic() - seconds
        for lane in list(self._idle):
            while lane in self._idle and self._idle[lane][0].idle_since <= cutoff:
                self._pop(lane, 0).stream.abort()

    def close(self) -> None:
        self.close_idle(0)
        for connection in self._busy:
            connection.stream.abort()

    def _reuse(self, lane: Lane, max_idle_seconds: float) -> PooledConnection | None:
        cutoff = time.monotonic() - max_idle_seconds
        while lane in self._idle and self._idle[lane][-1].idle_since > cutoff:
            connection = self._pop(lane, -1)
            if connection.stream.is_quiet():
                return connection
            connection.stream.abort()
        return None

    def _pop(self, lane: Lane, index: int) -> PooledConnection:
        connection = self._idle[lane].pop(index)
        self._idle_count -= 1
        if not self._idle[lane]:
            del self._idle[lane]
        return connection
