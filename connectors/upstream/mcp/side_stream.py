"""A session's standing GET stream, where many older servers put their questions in place of the call's own stream."""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from connectors.upstream.background import Background
from connectors.upstream.http.client import Client
from connectors.upstream.http.response import Response
from connectors.upstream.http.sse import EventParser
from connectors.upstream.mcp.questions import MOST_AT_ONCE
from connectors.upstream.mcp.session import COURTESY_SECONDS, RpcRequest, Session, messages_in
from connectors.upstream.source import Json

# Some servers hold back a stream's headers until its first event.
_OPENING_SECONDS = 0.5


class SideStream:
    """It names no call, so a question is passed on only when a single call can have caused it."""

    def __init__(self, session: Session, background: Background, get: Callable[[Client], Awaitable[Response]]) -> None:
        self.offered = True
        self._session = session
        self._background = background
        self._get = get
        self._listener: asyncio.Task[None] | None = None
        self._settled = asyncio.Event()
        self._inboxes: list[asyncio.Queue[Json]] = []
        self._abandoned = False
        """A call was given up, and the server may still be at work on it."""

    async def beside(self, client: Client, request: RpcRequest, exchange: Callable[[], Awaitable[Json]]) -> Json:
        """The exchange's answer. Meanwhile, questions on this stream go to the request."""
        await self._open(client)
        inbox: asyncio.Queue[Json] = asyncio.Queue(MOST_AT_ONCE)
        self._inboxes.append(inbox)
        exchanging = asyncio.ensure_future(exchange())
        asking = asyncio.create_task(self._pass_on(client, request, inbox))
        try:
            await asyncio.wait([exchanging, asking], return_when=asyncio.FIRST_COMPLETED)
            return (exchanging if exchanging.done() else asking).result()
        except BaseException:
            self._abandoned |= request.in_doubt
            raise
        finally:
            self._inboxes.remove(inbox)
            exchanging.cancel()
            asking.cancel()
            await asyncio.gather(exchanging, asking, return_exceptions=True)

    def close(self) -> None:
        self.offered = False
        if self._listener:
            self._listener.cancel()

    async def _open(self, client: Client) -> None:
        if self._listener is None or self._listener.done():
            self._settled = asyncio.Event()
            self._listener = self._background.start(self._listen(client))
        if not self._settled.is_set():
            with suppress(TimeoutError):
                await asyncio.wait_for(self._settled.wait(), _OPENING_SECONDS)
            self._settled.set()

    async def _listen(self, client: Client) -> None:
        try:
            response = await self._get(client)
        finally:
            self._settled.set()
        try:
            self.offered &= response.status == 200 and response.is_event_stream
            parser = EventParser(client.limits.reply_bytes)
            while self.offered and (chunk := await response.chunk()):
                for event in parser.feed(chunk):
                    for message in await messages_in(event.data, {}) if event.name == b"message" else ():
                        if "method" in message and "id" in message:
                            await self._take_in(client, message)
        finally:
            response.close()

    async def _take_in(self, client: Client, message: Json) -> None:
        if len(self._inboxes) == 1 and not (self._abandoned or self._inboxes[0].full() or message["method"] == "ping"):
            self._inboxes[0].put_nowait(message)
            return
        client.policy = client.pool.policy
        with suppress(TimeoutError):
            async with asyncio.timeout(COURTESY_SECONDS):
                await self._session.answer_server(client, message)

    async def _pass_on(self, client: Client, request: RpcRequest, inbox: asyncio.Queue[Json]) -> Json:
        while True:
            await self._session.answer_server(client, await inbox.get(), request)
