"""The httpx client that REST, Google, OAuth, single sign-on and models use, and the guarded transport under it.

The transport keeps three jobs that httpx could do, because httpx does them without limits or in the open:

- Redirects. httpx follows one to any origin, and turns a POST into a GET.
- Decompression. httpx inflates each piece whole, so 64 KB can become 64 MB before anything counts it.
- The caller's key. httpx logs each address, and some keys travel in the query.
"""

import logging
from collections.abc import AsyncIterator
from http.cookiejar import CookieJar
from typing import Any

import httpx

from connectors.upstream.errors import AddressRefused, ReplyTooLarge
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.http.response import Response

_WRITTEN_BY_CLIENT = (b"host", b"content-length")

logging.getLogger("httpx").setLevel(logging.WARNING)  # Below that it logs each address, with any secret in it.


def http_client(
    client: Client, fate: RequestFate | None = None, *, max_bytes: int | None = None, follow: bool = True
) -> httpx.AsyncClient:
    """For one caller at one origin. It owns no connection, so it needs no closing. The time limit is the caller's."""
    transport = GuardedTransport(client, fate, client.limits.reply_bytes if max_bytes is None else max_bytes, follow)
    http = httpx.AsyncClient(transport=transport, trust_env=False, timeout=None, cookies=_NoCookies())  # noqa: S113
    http.headers.clear()
    # Given a Host, httpx does not decode the name, which it cannot do for some that DNS accepts.
    http.headers["Host"] = client.origin.authority
    return http


def url_at(client: Client, target: str) -> httpx.URL:
    try:
        return httpx.URL(f"{client.origin}{target}")
    except httpx.InvalidURL:
        raise AddressRefused("The request's address is too long, or holds a character that cannot be sent.") from None


def is_event_stream(response: httpx.Response) -> bool:
    return str(response.headers.get("content-type", "")).lower().startswith("text/event-stream")


async def read_start(response: httpx.Response, size: int) -> bytes:
    """The whole body, or at least `size` bytes of it."""
    body = bytearray()
    try:
        async for piece in response.aiter_bytes():
            body += piece
            if len(body) >= size:
                break
    finally:
        await response.aclose()
    return bytes(body)


async def read_whole(response: httpx.Response, limit: int) -> bytes:
    """For a limit that is lower than the client's, and known only once the headers have come."""
    if len(body := await read_start(response, limit + 1)) > limit:
        raise ReplyTooLarge.reply(limit)
    return body


class GuardedTransport(httpx.AsyncBaseTransport):
    """Dials only addresses that the egress guard has passed, and notes in `fate` whether the request left."""

    def __init__(self, client: Client, fate: RequestFate | None, max_bytes: int, follow: bool) -> None:
        self._client, self._fate, self._max_bytes, self._follow = client, fate, max_bytes, follow

    async def handle_async_request(self, request: httpx.Request) -> httpx.Response:
        url, origin = request.url, self._client.origin
        if (url.scheme, url.netloc.decode()) != (origin.scheme, origin.authority):
            raise AddressRefused(f"This connector's requests go only to {origin}.")
        target, body = url.raw_path.decode(), await request.aread()
        headers = [(name, value) for name, value in request.headers.raw if name.lower() not in _WRITTEN_BY_CLIENT]
        if not body and "content-length" in request.headers:
            headers.append((b"Content-Length", b"0"))
        response, last = await self._client.send(request.method, target, headers, body, self._fate, follow=self._follow)
        return _FinalResponse(
            response.status,
            headers=[(name, value) for name, value in response.headers if name != b"content-encoding"],
            stream=_LimitedBody(response, self._max_bytes),
            extensions={"redirected": last != target, "mask": self._client.mask},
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
