"""A server's reply, read within a size limit."""

import asyncio
import zlib

import httpcore2

from connectors.upstream.errors import Dropped, ReplyTooLarge, UpstreamError
from connectors.upstream.http.http11 import NotHttp, ResponseParser
from connectors.upstream.http.pool import Pool, PooledConnection

BROKEN = (httpcore2.NetworkError, NotHttp)

_PIECE_BYTES = 64 * 1024
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS


class Response:
    """Holds its connection until the body's end has been read, or until `close`."""

    def __init__(self, answer: ResponseParser, connection: PooledConnection, pool: Pool) -> None:
        self.status = answer.status
        self.headers = answer.headers
        self._answer = answer
        self._connection: PooledConnection | None = connection
        self._pool = pool
        self._encoding = self.header(b"content-encoding").lower()
        self._inflater = zlib.decompressobj(_GZIP_OR_ZLIB) if self._encoding not in ("", "identity") else None
        self._inflating = False

    def header(self, name: bytes) -> str:
        return b", ".join(value for key, value in self.headers if key == name).decode("latin-1")

    @property
    def is_event_stream(self) -> bool:
        return self.header(b"content-type").lower().startswith("text/event-stream")

    async def chunk(self) -> bytes:
        """The next piece of the body, decompressed; empty at its end."""
        if self._inflater is None:
            return await self._raw_chunk()
        while True:
            if self._inflating:
                await asyncio.sleep(0)  # A few bytes can inflate for a long time, and other calls need the loop.
                data = self._inflater.unconsumed_tail
            elif not (data := await self._raw_chunk()):
                return b""
            if self._inflater.eof and data:
                raise UpstreamError("The server sent more bytes after the end of its compressed reply.")
            try:
                piece = self._inflater.decompress(data, _PIECE_BYTES)
            except zlib.error:
                raise UpstreamError("The server's reply is compressed in a way that cannot be read.") from None
            self._inflating = len(piece) == _PIECE_BYTES and not self._inflater.eof
            if piece:
                return piece

    async def read(self, limit: int) -> bytes:
        body = await self.read_start(limit + 1)
        if len(body) > limit:
            raise ReplyTooLarge.reply(limit)
        return body

    async def read_start(self, size: int) -> bytes:
        """The whole body, or at least `size` bytes of it."""
        pieces = []
        try:
            while size > 0 and (piece := await self.chunk()):
                pieces.append(piece)
                size -= len(piece)
        finally:
            self.close()
        return b"".join(pieces)

    def close(self) -> None:
        if self._connection:
            self._pool.give_back(self._connection, usable=self._answer.leaves_connection_usable)
            self._connection = None

    async def _raw_chunk(self) -> bytes:
        try:
            data = await self._answer.piece()
        except BaseException as error:
            self.close()
            if isinstance(error, BROKEN):
                raise Dropped("The server closed the connection in the middle of its reply.") from None
            raise
        if not data:
            self.close()
        return data
