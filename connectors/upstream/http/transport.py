"""The httpx client that REST, Google, OAuth, single sign-on and models use, and the guarded transport under it.

The transport keeps three jobs that httpx could do, because httpx does them without limits or in the open:

- Redirects. httpx follows one to any origin, and turns a POST into a GET.
- Decompression. httpx inflates each piece whole, so 64 KB can become 64 MB before anything counts it.
- The caller's key. httpx logs each address, and some keys travel in the query.
"""

import logging
from collections.abc import AsyncIterator, Iterable
from contextlib import aclosing
from http.cookiejar import CookieJar
from typing import Any, NamedTuple

import httpx

from connectors.upstream.errors import AddressRefused, ReplyTooLarge
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.http.response import Response

_WRITTEN_BY_CLIENT = (b"host", b"content-length")

for _library in ("httpx", "httpx2"):
    logging.getLogger(_library).setLevel(logging.WARNING)  # Below that they log each address, with any secret in it.


async def send(
    client: Client,
    method: str,
    target: str,
    fate: RequestFate | None = None,
    *,
    max_bytes: int | None = None,
    follow: bool = True,
    stream: bool = False,
    auth: tuple[str, str] | None = None,
    headers: Iterable[tuple[bytes, bytes]] = (),
    **body: Any,
) -> httpx.Response:
    """One request at the client's origin. `body` is httpx's `content`, `data` or `files`. The caller limits the time.

    With `stream`, the reply's body is still to read, and the caller closes the response.
    """
    terms = _Terms(client, fate, client.limits.reply_bytes if max_bytes is None else max_bytes, follow)
    # Given a Host, httpx does not decode the name, which it cannot do for some that DNS accepts.
    headers = [(b"Host", client.origin.authority.encode()), *headers]
    try:
        request = httpx.Request(
            method, f"{client.origin}{target}", headers=headers, extensions={"terms": terms}, **body
        )
    except httpx.InvalidURL:
        raise AddressRefused("The request's address is too long, or holds a character that cannot be sent.") from None
    return await _http.send(request, stream=stream, auth=auth)


def is_event_stream(response: httpx.Response) -> bool:
    return str(response.headers.get("content-type", "")).lower().startswith("text/event-stream")


async def read_start(response: httpx.Response, size: int) -> bytes:
    """The whole body, or at least `size` bytes of it."""
    body = bytearray()
    async with aclosing(response):
        async for piece in response.aiter_bytes():
            body += piece
            if len(body) >= size:
                break
    return bytes(body)


async def read_whole(response: httpx.Response, limit: int) -> bytes:
    """For a limit that is lower than the client's, and known only once the headers have come."""
    if len(body := await read_start(response, limit + 1)) > limit:
        raise ReplyTooLarge.reply(limit)
    return body


class _Terms(NamedTuple):
    client: Client
    fate: RequestFate | None
    max_bytes: int
    follow: bool


class GuardedTransport(httpx.AsyncBaseTransport):
    """Dials only the client's origin, at an address that passed the egress guard. Notes whether the request left."""

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        client, fate, max_bytes, follow = request.extensions["terms"]
        target, body = request.url.raw_path.decode(), await request.aread()
        headers = [(name, value) for name, value in request.headers.raw if name.lower() not in _WRITTEN_BY_CLIENT]
        if not body and "content-length" in request.headers:
            headers.append((b"Content-Length", b"0"))
        response, last = await client.send(request.method, target, headers, body, fate, follow=follow)
        return _FinalResponse(
            response.status,
            headers=[(name, value) for name, value in response.headers if name != b"content-encoding"],
            stream=_LimitedBody(response, max_bytes),
            extensions={"redirected": last != target, "mask": client.mask},
        )


class _FinalResponse(httpx.Response):
    @property
    def has_redirect_location(self) -> bool:
        """The transport has followed all that may be followed."""
        return False

    async def aclose(self) -> None:
        await super().aclose()
        # httpx's stream refers back to its response, so a large body would wait for the garbage collector.
        self.stream = httpx.ByteStream(b"")


class _LimitedBody(httpx.AsyncByteStream):
    def __init__(self, response: Response, max_bytes: int) -> None:
        self._response, self._max_bytes = response, max_bytes

    async def __aiter__(self) -> AsyncIterator[bytes]:
        left = self._max_bytes
        while piece := await self._response.chunk():
            if (left := left - len(piece)) < 0:
                raise ReplyTooLarge.reply(self._max_bytes)
            yield piece

    async def aclose(self) -> None:
        self._response.close()


class _NoCookies(CookieJar):
    def extract_cookies(self, response: Any, request: Any) -> None:
        """A server's cookie would make one call depend on another."""


# It keeps nothing between requests, so all callers share it. Making one would nearly double what httpx costs a call.
_http = httpx.AsyncClient(transport=GuardedTransport(), trust_env=False, cookies=_NoCookies())
