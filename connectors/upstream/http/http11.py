"""One HTTP/1.1 request and its reply, parsed by httptools.

It stays in place of httpcore's h11 while it saves a tenth of a whole call: `make bench ARGS=transport` measures that.
"""

import re

import httptools

from connectors.upstream.credentials import Headers
from connectors.upstream.http.stream import Stream

_READ_BYTES = 64 * 1024
_MOST_FRAMING_BYTES = 100 * 1024

_is_token = re.compile(rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+").fullmatch
_is_target = re.compile(rb"[!-~]+").fullmatch
_breaks_a_line = re.compile(rb"[\0\n\v\f\r]").search


class NotHttp(Exception):
    """The request cannot be written as HTTP, or the reply is not HTTP or stops short."""


async def ask(stream: Stream, method: str, target: str, headers: Headers, body: bytes) -> "ResponseParser":
    """Returns once the reply's headers have arrived."""
    await stream.write(_head(method.encode(), target.encode(), headers))
    await stream.write(body)
    answer = ResponseParser(stream, has_body=method != "HEAD")
    while not answer.status:
        await answer.receive()
    return answer


def _head(method: bytes, target: bytes, headers: Headers) -> bytes:
    if not (_is_token(method) and _is_target(target)):
        raise NotHttp
    lines = [b"%s %s HTTP/1.1\r\n" % (method, target)]
    for name, value in headers:
        if not _is_token(name) or _breaks_a_line(value):
            raise NotHttp
        lines.append(b"%s: %s\r\n" % (name, value))
    return b"".join(lines) + b"\r\n"


class ResponseParser:
    """Reads one reply from a stream. httptools calls the `on_` methods."""

    def __init__(self, stream: Stream, *, has_body: bool) -> None:
        self.status = 0
        self.headers: Headers = []
        """With names in lower case."""
        self.leaves_connection_usable = False
        self._stream = stream
        self._has_body = has_body
        self._pieces: list[bytes] = []
        self._framing_bytes = 0
        self._ended = self._garbled = False
        self._parser = httptools.HttpResponseParser(self)
        # Real servers need both: ESPAsyncWebServer and some load balancers pad a chunk's size with spaces, and RFC 9112
        # (2.2) lets a line end in a bare LF, as some APIs' do. No connection serves two people, and nothing is relayed.
        self._parser.set_dangerous_leniencies(lenient_optional_cr_before_lf=True, lenient_spaces_after_chunk_size=True)

    async def piece(self) -> bytes:
        """The next piece of the body; empty at its end."""
        while not (self._pieces or self._ended):
            await self.receive()
        piece = b"".join(self._pieces)
        self._pieces.clear()
        return piece

    async def receive(self) -> None:
        if self._garbled or self._framing_bytes > _MOST_FRAMING_BYTES:
            raise NotHttp
        data = await self._stream.read(_READ_BYTES)
        if not data:
            if not self.status or any(name in (b"content-length", b"transfer-encoding") for name, _ in self.headers):
                raise NotHttp
            self._ended = True
            return
        self._framing_bytes += len(data)
        try:
            self._parser.feed_data(data)
        except (httptools.HttpParserError, httptools.HttpParserUpgrade):
            # What came before the fault still counts.
            self._garbled, self.leaves_connection_usable = True, False
        if self._ended:
            del self._parser  # The two refer to each other, and would wait for the garbage collector.

    def on_message_begin(self) -> None:
        if self._ended:
            raise NotHttp
        self.headers = []

    def on_header(self, name: bytes, value: bytes) -> None:
        if not self.status:  # Otherwise it is a trailer.
            self.headers.append((name.lower(), value.strip()))

    def on_headers_complete(self) -> None:
        if (status := self._parser.get_status_code()) >= 200:
            self.status, self._framing_bytes, self._ended = status, 0, not self._has_body

    def on_body(self, piece: bytes) -> None:
        if self._ended:
            raise NotHttp
        self._pieces.append(piece)
        self._framing_bytes = 0

    def on_message_complete(self) -> None:
        if self.status:
            self._ended, self.leaves_connection_usable = True, self._parser.should_keep_alive()
