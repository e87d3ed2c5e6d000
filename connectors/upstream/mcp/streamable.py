"""Streamable HTTP: one POST per message, answered in JSON or on an event stream."""

import asyncio
import re
from contextlib import suppress
from functools import partial

from connectors.upstream.background import Background
from connectors.upstream.credentials import Headers
from connectors.upstream.errors import Dropped, ReplyTooLarge
from connectors.upstream.http.client import Client
from connectors.upstream.http.response import Response
from connectors.upstream.http.sse import EventParser
from connectors.upstream.mcp import modern
from connectors.upstream.mcp.failures import http_failure
from connectors.upstream.mcp.session import COURTESY_SECONDS, RpcRequest, Session, messages_in, progress_in
from connectors.upstream.mcp.side_stream import SideStream
from connectors.upstream.source import Json

_POST = [(b"Accept", b"application/json, text/event-stream"), (b"Content-Type", b"application/json")]
_FITS_A_HEADER = re.compile(rb"[!-~]([ -~]*[!-~])?")
_SHORTEST_RETRY_SECONDS = 0.05
_DEFAULT_RETRY_SECONDS = 0.25
_TAIL_BYTES = 4096
_TAIL_SECONDS = 1


class StreamableSession(Session):
    carries_questions = True

    def __init__(self, background: Background, target: str) -> None:
        super().__init__(background)
        self._target = target
        self._id = b""
        self._opener: Client | None = None
        self._side = SideStream(self, background, self._get)

    def close(self) -> None:
        self.alive = False
        self._side.close()
        opener, self._opener = self._opener, None
        if opener:
            self._background.start(self._say_goodbye(opener), seconds=COURTESY_SECONDS)

    async def _say_goodbye(self, client: Client) -> None:
        client.policy = client.pool.policy
        response, _ = await client.send("DELETE", self._target, self._headers(), cookies=self._cookies)
        await response.read_start(_TAIL_BYTES)

    def _headers(self) -> Headers:
        headers = [(b"MCP-Protocol-Version", self.version.encode())] if self.version else []
        return [*headers, (b"Mcp-Session-Id", self._id)] if self._id else headers

    async def _deliver(self, client: Client, body: bytes) -> None:
        response, _ = await client.send("POST", self._target, _POST + self._headers(), body, cookies=self._cookies)
        if response.status // 100 != 2:
            raise await http_failure(response, client, in_session=bool(self._id))
        if response.is_event_stream:
            self._finish_later(response)
        else:
            await response.read_start(_TAIL_BYTES)

    async def _get(self, client: Client, *headers: tuple[bytes, bytes]) -> Response:
        wanted = [(b"Accept", b"text/event-stream"), *headers, *self._headers()]
        return (await client.send("GET", self._target, wanted, cookies=self._cookies))[0]

    async def _exchange(self, client: Client, request: RpcRequest, request_id: int, body: bytes) -> Json:
        if self._id and client.question_modes and request.on_questions and self._side.offered:
            return await self._side.beside(client, request, partial(self._post, client, request, request_id, body))
        return await self._post(client, request, request_id, body)

    async def _post(self, client: Client, request: RpcRequest, request_id: int, body: bytes) -> Json:
        headers = _POST + self._headers()
        if self.version == modern.VERSION:
            headers += modern.mirrored_headers(request.method, request.params, request.input_schema)
        response, target = await client.send("POST", self._target, headers, body, request, cookies=self._cookies)
        if response.status // 100 != 2:
            raise await http_failure(response, client, request_id=request_id, in_session=bool(self._id))
        if request.method in ("initialize", "server/discover"):
            self._target = target  # Spares every later request the redirect.
        if request.method == "initialize" and (session_id := response.header(b"mcp-session-id")):
            self._id, self._opener = session_id.encode("latin-1"), client
        if response.is_event_stream:
            return await self._follow(client, request, request_id, response)
        data = await response.read(client.limits.reply_bytes)
        request.bytes_received += len(data)
        for message in await messages_in(data, {request_id: request}):
            if _answers(message, request_id):
                return message
        raise self.unreadable(f"its reply (HTTP {response.status}) is not a JSON-RPC answer to the request.")

    async def _follow(self, client: Client, request: RpcRequest, request_id: int, response: Response) -> Json:
        """Read events until the answer, picking the stream up again where the server allows that."""
        parser = EventParser(client.limits.reply_bytes)
        ceiling = request.bytes_received + client.limits.reply_bytes
        while True:
            try:
                with suppress(Dropped):
                    while chunk := await response.chunk():
                        request.bytes_received += len(chunk)
                        if request.bytes_received > ceiling:
                            raise ReplyTooLarge.reply(client.limits.reply_bytes)
                        if answer := await self._take_in(client, request, request_id, parser, chunk):
                            self._finish_later(response)
                            return answer
            except BaseException:
                response.close()
                raise
            response = await self._resume(client, parser)

    async def _take_in(
        self, client: Client, request: RpcRequest, request_id: int, parser: EventParser, chunk: bytes
    ) -> Json | None:
        for event in parser.feed(chunk):
            for message in await messages_in(event.data, {request_id: request}) if event.name == b"message" else ():
                if _answers(message, request_id):
                    return message
                if progress := progress_in(message):
                    if progress[0] == request_id and request.on_progress:
                        request.on_progress(progress[1])
                elif message.get("method") == "notifications/message":
                    if request.on_log and isinstance(message.get("params"), dict):
                        await request.on_log(message["params"])
                elif "method" in message:
                    await self.answer_server(client, message, request)
        return None

    async def _resume(self, client: Client, parser: EventParser) -> Response:
        if self.version != modern.VERSION and _FITS_A_HEADER.fullmatch(parser.last_id):
            wait = _DEFAULT_RETRY_SECONDS if parser.retry_seconds is None else parser.retry_seconds
            await asyncio.sleep(max(wait, _SHORTEST_RETRY_SECONDS))
            parser.restart()
            response = await self._get(client, (b"Last-Event-ID", parser.last_id))
            if response.status == 200 and response.is_event_stream:
                return response
            response.close()
        raise Dropped("The server ended its stream before it answered.")

    def _finish_later(self, response: Response) -> None:
        """A connection can be reused only once its stream has ended, and the caller need not wait for that."""
        task = self._background.start(response.read_start(_TAIL_BYTES), seconds=_TAIL_SECONDS)
        task.add_done_callback(lambda _: response.close())


def _answers(message: Json, request_id: int) -> bool:
    if "method" in message:
        return False
    if message.get("id") is None:  # A server that could not read the request cannot quote its id.
        return "jsonrpc" in message and "error" in message
    return message["id"] in (request_id, str(request_id))
