"""A reverse proxy on loopback that hands each request to the next of its servers."""

import asyncio
import itertools
from contextlib import contextmanager

import httpx

from tests.fakes.server import serve

_HOP_BY_HOP = (b"content-length", b"transfer-encoding", b"connection", b"date", b"server")


class Proxy:
    def __init__(self, urls, headers=None, names=None):
        """`headers` are added to each request. `names` maps what the client says to what the servers say."""
        self.served = dict.fromkeys(urls, 0)
        self._turns = itertools.cycle(urls)
        self._headers = [(name.encode(), value.encode()) for name, value in (headers or {}).items()]
        self._names = {ours.encode(): theirs.encode() for ours, theirs in (names or {}).items()}

    @contextmanager
    def running(self):
        with serve(self) as server:
            yield server.url

    async def __call__(self, scope, receive, send):
        body, more = b"", True
        while more:
            message = await receive()
            body, more = body + message.get("body", b""), message.get("more_body")
        forwarding = asyncio.create_task(self._forward(scope, body, send))
        hung_up = asyncio.create_task(receive())
        await asyncio.wait([forwarding, hung_up], return_when=asyncio.FIRST_COMPLETED)
        forwarding.cancel()
        hung_up.cancel()

    async def _forward(self, scope, body, send):
        url = next(self._turns)
        self.served[url] += 1
        headers = [
            (name, self._names.get(value.strip(), value.strip()) if name == b"mcp-name" else value.strip())
            for name, value in scope["headers"]
            if name not in _HOP_BY_HOP
        ]
        request = httpx.Request(
            scope["method"],
            (url + (scope["raw_path"] + b"?" + scope["query_string"]).decode()).removesuffix("?"),
            headers=headers + self._headers,
            content=_renamed(body, self._names.items()),
        )
        async with httpx.AsyncHTTPTransport(verify=False) as transport:
            reply = await transport.handle_async_request(request)
            headers = [(name, value) for name, value in reply.headers.raw if name.lower() not in _HOP_BY_HOP]
            await send({"type": "http.response.start", "status": reply.status_code, "headers": headers})
            rest = b""
            if reply.headers.get("content-type") == "text/event-stream":
                async for chunk in reply.aiter_raw():
                    await send({"type": "http.response.body", "body": chunk, "more_body": True})
            else:
                rest = _renamed(await reply.aread(), [pair[::-1] for pair in self._names.items()])
        await send({"type": "http.response.body", "body": rest})


def _renamed(body, pairs):
    for old, new in pairs:
        body = body.replace(b'"%s"' % old, b'"%s"' % new)
    return body
