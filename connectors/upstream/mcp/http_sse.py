"""The older HTTP+SSE transport: messages go out by POST, and every answer comes on one standing stream."""

import asyncio
from contextlib import suppress

from connectors.upstream.background import Background
from connectors.upstream.errors import Dropped, UpstreamError
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.http.response import Response
from connectors.upstream.http.sse import EventParser, ServerEvent
from connectors.upstream.mcp.failures import NotMcp, http_failure
from connectors.upstream.mcp.session import COURTESY_SECONDS, RpcRequest, Session, messages_in, progress_in
from connectors.upstream.source import Json

_ACKNOWLEDGEMENT_BYTES = 4096


class HttpSseSession(Session):
    def __init__(self, background: Background) -> None:
        super().__init__(background)
        self._target = ""
        self._listener: asyncio.Task[None] | None = None
        self._waiting: dict[int, tuple[RpcRequest, asyncio.Future[Json | UpstreamError]]] = {}

    async def open_stream(self, client: Client) -> None:
        wanted = [(b"Accept", b"text/event-stream")]
        response, target = await client.send("GET", client.target, wanted, cookies=self._cookies)
        if response.status != 200:
            raise await http_failure(response, client)
        parser = EventParser(client.limits.reply_bytes)
        try:
            self._target = await self._read_endpoint(client, response, parser, target)
        except BaseException:
            response.close()
            raise
        self._listener = self._background.start(self._listen(client, response, parser))
        self._listener.add_done_callback(lambda _: response.close())

    def close(self) -> None:
        self.alive = False
        if self._listener:
            self._listener.cancel()

    async def _read_endpoint(self, client: Client, response: Response, parser: EventParser, target: str) -> str:
        while response.is_event_stream and (chunk := await response.chunk()):
            for event in parser.feed(chunk):
                if event.name != b"endpoint":
                    continue
                if inbox := client.within_origin(target, event.data.decode(errors="replace").strip()):
                    return inbox
                raise UpstreamError("The server asked for messages at another origin, where Patchbay sends no key.")
        raise NotMcp("it opened no MCP event stream.")

    async def _listen(self, client: Client, response: Response, parser: EventParser) -> None:
        failure: UpstreamError = Dropped("The server ended its stream before it answered.")
        try:
            while chunk := await response.chunk():
                for event in parser.feed(chunk):
                    await self._take_in(client, event)
        except UpstreamError as error:
            failure = error
        finally:
            self.alive = False
            for _, answer in self._waiting.values():
                if not answer.done():
                    answer.set_result(failure)

    async def _take_in(self, client: Client, event: ServerEvent) -> None:
        waiting = {id: request for id, (request, _) in self._waiting.items()}
        for message in await messages_in(event.data, waiting) if event.name == b"message" else ():
            if progress := progress_in(message):
                request, answer = self._waiting.get(progress[0], (None, None))
                if request and request.on_progress and answer and not answer.done():
                    request.on_progress(progress[1])
            elif "method" in message:
                client.policy = client.pool.policy
                with suppress(TimeoutError):
                    async with asyncio.timeout(COURTESY_SECONDS):
                        await self.answer_server(client, message)
            elif type(message.get("id")) is int and message["id"] in self._waiting:
                request, answer = self._waiting[message["id"]]
                request.bytes_received += len(event.data)
                if not answer.done():
                    answer.set_result(message)

    async def _exchange(self, client: Client, request: RpcRequest, request_id: int, body: bytes) -> Json:
        if not self.alive:
            raise Dropped("The server ended its stream.")
        answer = asyncio.get_running_loop().create_future()
        self._waiting[request_id] = (request, answer)
        try:
            await self._post(client, body, request)
            outcome: Json | UpstreamError = await answer
        finally:
            del self._waiting[request_id]
        if isinstance(outcome, UpstreamError):
            raise outcome
        return outcome

    async def _deliver(self, client: Client, body: bytes) -> None:
        await self._post(client, body)

    async def _post(self, client: Client, body: bytes, delivery: RequestFate | None = None) -> None:
        headers = [(b"Content-Type", b"application/json")]
        response, _ = await client.send("POST", self._target, headers, body, delivery, cookies=self._cookies)
        if response.status // 100 != 2:
            raise await http_failure(response, client, in_session=True)
        await response.read_start(_ACKNOWLEDGEMENT_BYTES)
