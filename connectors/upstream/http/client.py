"""Requests to one endpoint on behalf of one caller: its key, the redirects it may follow, and each request's fate.

`transport` puts httpx on top of this. The MCP source calls it directly, while that saves a tenth of a whole call:
`make bench ARGS=transport` measures that.
"""

from dataclasses import dataclass
from functools import lru_cache
from urllib.parse import urljoin

from connectors.upstream.credentials import Credentials, Headers
from connectors.upstream.errors import AddressRefused, BadReply, Dropped, UpstreamError
from connectors.upstream.http import http11
from connectors.upstream.http.address import WebOrigin, split_address
from connectors.upstream.http.cookies import SessionCookies
from connectors.upstream.http.pool import KEEP_SECONDS, Pool
from connectors.upstream.http.response import BROKEN, Response
from connectors.upstream.source import Caller, Endpoint

MAX_REDIRECTS = 3
# Servers close idle connections after as little as two seconds. A write that crossed such a close
# would have an unknown outcome, so it takes only a connection that was in use a moment ago.
WRITE_REUSE_SECONDS = 1

_REDIRECTS = (301, 302, 303, 307, 308)
# These two can also mean "done, and the result is over there".
_REDIRECTS_AFTER_ACTING = (302, 303)

_split_endpoint = lru_cache(maxsize=1024)(split_address)


@dataclass(slots=True)
class RequestFate:
    """Whether a request left, and whether an answer says what became of it."""

    repeatable: bool = True
    in_doubt: bool = False
    """Set as the first byte leaves, and cleared only by an answer that says what became of the request."""
    repeated_in_doubt: bool = False
    """An answer to a repeat says nothing about the attempt before it."""

    @property
    def may_have_run(self) -> bool:
        return self.in_doubt or self.repeated_in_doubt

    def mark_sent(self) -> None:
        self.repeated_in_doubt |= self.in_doubt
        self.in_doubt = True


class Client:
    def __init__(self, pool: Pool, endpoint: Endpoint, caller: Caller) -> None:
        self.pool = pool
        self.policy = endpoint.egress
        self.limits = endpoint.limits
        self.origin, self.target = self._locate(endpoint.address)
        self.credentials = Credentials(endpoint, caller)
        self.mask = self.credentials.mask
        self.question_modes = caller.question_modes
        self._lane = (self.origin, caller.owner)

    def _locate(self, address: str) -> tuple[WebOrigin, str]:
        return _split_endpoint(address)

    async def send(
        self,
        method: str,
        target: str,
        headers: Headers,
        body: bytes = b"",
        delivery: RequestFate | None = None,
        *,
        follow: bool = True,
        cookies: SessionCookies | None = None,
    ) -> tuple[Response, str]:
        """The response and the target that gave it. A redirect is followed only if it asks for the same request."""
        delivery = delivery or RequestFate(repeatable=False)  # Nobody follows its fate, so nobody would send it again.
        for _ in range(MAX_REDIRECTS + 1):
            sent = headers + self.credentials.headers
            if cookies:
                sent = cookies.added_to(f"{self.origin}{target}", sent)
            response = await self._send_once(method, target, sent, body, delivery)
            if cookies:
                cookies.keep(f"{self.origin}{target}", response.headers)
            if 400 <= response.status < 500:
                delivery.in_doubt = False
            if response.status not in _REDIRECTS or not follow:
                return response, target
            delivery.in_doubt = response.status in _REDIRECTS_AFTER_ACTING
            response.close()
            location = response.header(b"location")
            moved = self.within_origin(target, location)
            if moved is None or not (method == "GET" or response.status in (307, 308)):
                raise self._moved(location).answered(response.status, {})
            target = moved
        raise UpstreamError(f"The server redirected more than {MAX_REDIRECTS} times in a row.")

    def within_origin(self, target: str, reference: str) -> str | None:
        """The target that a server's reference names, unless it leaves this origin."""
        try:
            origin, moved = split_address(urljoin(f"{self.origin}{target}", reference))
        except (AddressRefused, ValueError):
            return None
        return self.credentials.unsign(moved) if origin == self.origin else None

    def _moved(self, location: str) -> UpstreamError:
        if location.startswith("/") and not location.startswith("//"):
            location = f"{self.origin}{location}"
        where = self.mask.sentence(self.credentials.unsign(location)) or "an address that it did not name"
        return BadReply(f"The server has moved to {where}. If you trust that address, enter it instead.")

    async def _send_once(
        self, method: str, target: str, headers: Headers, body: bytes, delivery: RequestFate
    ) -> Response:
        origin = self.origin
        headers = [(b"Host", origin.authority.encode()), (b"Accept-Encoding", b"gzip"), *headers]
        if body:
            headers.append((b"Content-Length", b"%d" % len(body)))
        max_idle_seconds = KEEP_SECONDS if delivery.repeatable else WRITE_REUSE_SECONDS
        connection = await self.pool.take(self._lane, self.policy, max_idle_seconds=max_idle_seconds)
        connection.stream.on_send = delivery.mark_sent
        try:
            answer = await http11.ask(connection.stream, method, self.credentials.sign(target), headers, body)
            return Response(answer, connection, self.pool)
        except BaseException as error:
            self.pool.give_back(connection, usable=False)
            if isinstance(error, BROKEN):
                raise Dropped(f"{origin.authority} closed the connection without an HTTP answer.") from None
            raise
