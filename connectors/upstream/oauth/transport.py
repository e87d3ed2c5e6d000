"""The MCP SDK's OAuth steps take only an httpx2 client. This one hands each request to `fetch`."""

import logging

import httpx2

from connectors.upstream.http.fetch import fetch
from connectors.upstream.http.transport import is_event_stream, read_start
from connectors.upstream.source import EgressPolicy

MAX_REPLY_BYTES = 256 * 1024

_SENT = {b"accept", b"authorization", b"content-type", b"mcp-method", b"mcp-protocol-version"}
_READ = {b"content-type", b"retry-after", b"www-authenticate"}

logging.getLogger("httpx2").setLevel(logging.WARNING)  # Below that it logs each address, with any secret in it.


class SdkTransport(httpx2.AsyncBaseTransport):
    def __init__(self, policy: EgressPolicy) -> None:
        self._policy = policy

    async def handle_async_request(self, request: httpx2.Request) -> httpx2.Response:
        async with fetch(
            request.method,
            str(request.url),
            self._policy,
            max_bytes=2 * MAX_REPLY_BYTES,  # A long reply is cut, not refused: its status may be all that is wanted.
            seconds=None,  # Each step has one limit for all its requests.
            headers=[(name, value) for name, value in request.headers.raw if name.lower() in _SENT],
            content=await request.aread(),
        ) as response:
            body = b"" if is_event_stream(response) else await read_start(response, MAX_REPLY_BYTES)
        headers = [(name, value) for name, value in response.headers.raw if name in _READ]
        return httpx2.Response(response.status_code, headers=headers, content=body)


def guarded_client(policy: EgressPolicy) -> httpx2.AsyncClient:
    return httpx2.AsyncClient(transport=SdkTransport(policy), trust_env=False)
