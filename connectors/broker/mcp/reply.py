"""The answer to one POST: plain JSON, unless something must be said before the result."""

import asyncio
from collections import deque
from collections.abc import Sequence
from typing import Any

from connectors.upstream.source import Json
from people.api.asgi import Receive, Send
from people.api.json import dump

_PING_SECONDS = 15
_LONGEST_BACKLOG = 256
_ALWAYS = [(b"cache-control", b"no-store"), (b"x-content-type-options", b"nosniff")]
_STREAM = [*_ALWAYS, (b"content-type", b"text/event-stream"), (b"x-accel-buffering", b"no")]

Headers = Sequence[tuple[bytes, bytes]]


async def send_whole(send: Send, status: int, content: Any, headers: Headers = ()) -> None:
    body = b"" if content is None else dump(content)
    described = [(b"content-length", b"%d" % len(body)), *([(b"content-type", b"application/json")] if body else [])]
    await send({"type": "http.response.start", "status": status, "headers": [*_ALWAYS, *described, *headers]})
    await send({"type": "http.response.body", "body": body})


class ReplyWriter:
    def __init__(self, receive: Receive, send: Send, *, may_stream: bool) -> None:
        self.may_stream = may_stream
        self.headers: list[tuple[bytes, bytes]] = []
        self._send = send
        self._frames: deque[bytes] = deque()
        self._writer: asyncio.Task[None] | None = None
        loop = asyncio.get_running_loop()
        self.hung_up: asyncio.Future[Any] = asyncio.ensure_future(receive())
        """The body has been read, so all that can still arrive is the end of the connection."""
        self._ping_timer = loop.call_later(_PING_SECONDS, self._ping)

    def begin(self) -> None:
        """Opens the stream with nothing to say yet."""
        self._write(b": open\n\n")

    def emit(self, message: Json) -> None:
        """Sends a notification or a request ahead of the result. A slow reader misses notifications."""
        if "id" in message or len(self._frames) < _LONGEST_BACKLOG:
            self._write(_event({"jsonrpc": "2.0", **message}))

    async def finish(self, status: int, content: Any) -> None:
        self.close()
        if self._writer is None:
            await send_whole(self._send, status, content, self.headers)
        else:
            await self._writer
            await self._send({"type": "http.response.body", "body": b"" if content is None else _event(content)})

    def close(self) -> None:
        self.may_stream = False
        self._ping_timer.cancel()
        self.hung_up.cancel()

    def _ping(self) -> None:
        """Keeps a proxy from closing a connection that has been silent."""
        self._write(b": ping\n\n")
        self._ping_timer = asyncio.get_running_loop().call_later(_PING_SECONDS, self._ping)

    def _write(self, frame: bytes) -> None:
        if self.may_stream:
            self._frames.append(frame)
            if self._writer is None or self._writer.done():
                self._writer = asyncio.create_task(self._flush(is_first=self._writer is None))

    async def _flush(self, *, is_first: bool) -> None:
        if is_first:
            await self._send({"type": "http.response.start", "status": 200, "headers": _STREAM})
        while self._frames:
            await self._send({"type": "http.response.body", "body": self._frames.popleft(), "more_body": True})


def _event(message: Any) -> bytes:
    return b"event: message\ndata: %s\n\n" % dump(message)
