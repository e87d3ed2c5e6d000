"""JSON-RPC with one server for one caller, whichever transport carries it."""

import asyncio
import itertools
from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeGuard

from connectors.upstream import payload
from connectors.upstream.background import Background
from connectors.upstream.errors import BadReply, Dropped, ProtocolError, UpstreamError
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.http.cookies import SessionCookies
from connectors.upstream.mcp import modern, questions
from connectors.upstream.mcp.failures import METHOD_NOT_FOUND, NotMcp, rpc_failure
from connectors.upstream.source import Json
from people.offload import offload
from people.packed import LARGE_BYTES, is_packed, pack

LEGACY_VERSIONS = ("2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05")
COURTESY_SECONDS = 5
"""How long a cancellation or a goodbye may take."""
_NOT_SAMPLED: Json = {"error": {"code": -1, "message": "The client did not lend its model."}}


class Misshapen(Exception):
    """Says how a result breaks the protocol."""


class Finisher(NamedTuple):
    """What is done to a complete result. For a large one it is done in the side process that parses it."""

    work: Callable[[Json], Json]
    packs: bool


class _Finished(NamedTuple):
    outcome: Json | Exception


@dataclass(slots=True)
class RpcRequest(RequestFate):
    method: str = ""
    params: Json = field(default_factory=dict)
    input_schema: Json = field(default_factory=dict)
    on_progress: Callable[[Json], None] | None = None
    on_questions: Callable[[dict[str, Json]], Awaitable[dict[str, Json]]] | None = None
    on_log: Callable[[Json], Awaitable[None]] | None = None
    log_level: str | None = None
    finisher: Finisher | None = None
    reading: Callable[[], AbstractContextManager[None]] = nullcontext
    """Entered while a large message is read. The server is not idle meanwhile."""
    bytes_sent: int = 0
    bytes_received: int = 0


class Session(ABC):
    """Each method takes the caller's client, so a session holds a key only if it needs one to say goodbye."""

    carries_questions = False
    """Whether the transport shows which call a server's question belongs to."""

    def __init__(self, background: Background) -> None:
        self.version = ""
        self.server_name = ""
        self.alive = True
        self._background = background
        self._cookies = SessionCookies()
        self._ids = itertools.count(1)

    async def initialize(self, client: Client) -> None:
        can = questions.capabilities(client.question_modes if self.carries_questions else ())
        offer = {"protocolVersion": LEGACY_VERSIONS[0], "capabilities": can, "clientInfo": modern.CLIENT_INFO}
        result = await self.ask(client, RpcRequest(method="initialize", params=offer))
        version = result.get("protocolVersion")
        if not isinstance(version, str):
            raise NotMcp("its handshake names no protocol version.")
        if version not in LEGACY_VERSIONS:
            raise UpstreamError(f"The server speaks MCP {client.mask.sentence(version)}, which Patchbay does not.")
        self.version = version
        self.note_name(client, result.get("serverInfo"))
        await self.tell(client, {"method": "notifications/initialized"})

    def note_name(self, client: Client, server_info: Any) -> None:
        if isinstance(server_info, dict) and isinstance(name := server_info.get("name"), str):
            self.server_name = client.mask.sentence(name)

    async def ask(self, client: Client, request: RpcRequest) -> Json:
        """The request's result. After a broken connection it is sent once more, where that is safe."""
        try:
            return await self._ask_once(client, request)
        except Dropped:
            if not self.alive or (request.in_doubt and not request.repeatable):
                raise
        client.pool.close_idle(0)  # Whatever broke that connection has probably broken its neighbours.
        return await self._ask_once(client, request)

    async def _ask_once(self, client: Client, request: RpcRequest) -> Json:
        request_id = next(self._ids)
        meta = modern.envelope(questions.capabilities(client.question_modes)) if self.version == modern.VERSION else {}
        if request.log_level and self.version == modern.VERSION:
            meta["io.modelcontextprotocol/logLevel"] = request.log_level
        if request.on_progress:
            meta["progressToken"] = request_id
        params = {**request.params, "_meta": meta} if meta else request.params
        message = {"jsonrpc": "2.0", "id": request_id, "method": request.method, "params": params}
        body = payload.encode(message, is_packed=is_packed(params.get("arguments")))
        request.bytes_sent += len(body)
        try:
            answer = await self._exchange(client, request, request_id, body)
        except ProtocolError:
            request.in_doubt = False
            raise
        except asyncio.CancelledError:
            # In the stateless revision, closing the response has already cancelled the request.
            if request.in_doubt and self.version in LEGACY_VERSIONS:
                notice = {"method": "notifications/cancelled", "params": {"requestId": request_id}}
                self._background.start(self.tell(client, notice), seconds=COURTESY_SECONDS)
            raise
        if answer.get("error") is not None:
            request.in_doubt = False
            raise rpc_failure(answer["error"], client.mask)
        result = answer.get("result")
        if request.finisher and _is_complete(result):
            result = _finish(result, request.finisher.work)
        if isinstance(result, _Finished) and isinstance(result := result.outcome, Exception):
            raise self.unreadable(str(result)) if isinstance(result, Misshapen) else result
        if not isinstance(result, dict):
            raise self.unreadable("its answer holds no result.")
        # Only the stateless revision says that an empty cursor leads on. Older servers end their lists with one.
        if result.get("nextCursor") == "" and self.version != modern.VERSION:
            del result["nextCursor"]
        return result

    def unreadable(self, what_happened: str) -> UpstreamError:
        """Until a handshake has succeeded, the likelier cause is a wrong address."""
        if not self.version:
            return NotMcp(what_happened)
        return BadReply(f"The server broke the MCP protocol: {what_happened}")

    async def answer_server(self, client: Client, message: Json, during: RpcRequest | None = None) -> None:
        """Answer a ping, pass a question on and decline anything else, so that the server does not wait for ever."""
        if not isinstance(message.get("id"), str | int) or self.version == modern.VERSION:
            return
        declined = {"error": {"code": METHOD_NOT_FOUND, "message": "Patchbay does not offer this."}}
        answer: Json = {"result": {}} if message["method"] == "ping" else declined
        if during and during.on_questions and (question := questions.question_in(message, client.question_modes)):
            given = (await during.on_questions({"question": question}))["question"]
            answer = _NOT_SAMPLED if questions.is_unanswered(question, given) else {"result": given}
        with suppress(UpstreamError):  # The call's own answer may still come.
            await self.tell(client, {"id": message["id"], **answer})

    async def tell(self, client: Client, message: Json) -> None:
        await self._deliver(client, payload.encode({"jsonrpc": "2.0", **message}))

    @abstractmethod
    async def _exchange(self, client: Client, request: RpcRequest, request_id: int, body: bytes) -> Json:
        """Send a request, and return the message that answers it."""

    @abstractmethod
    async def _deliver(self, client: Client, body: bytes) -> None:
        """Send a message that has no answer."""

    @abstractmethod
    def close(self) -> None:
        """End the session, without waiting for the server."""


async def messages_in(data: bytes, waiting: Mapping[int, RpcRequest]) -> list[Json]:
    """`waiting` are the requests that they may answer, by id."""
    if len(data) <= LARGE_BYTES:
        return _messages(data)
    finishers = {str(id): request.finisher for id, request in waiting.items() if request.finisher}
    with ExitStack() as reading, payload.side_process_errors():
        for request in waiting.values():
            reading.enter_context(request.reading())
        return await offload(_finished_messages, data, finishers)


def _finished_messages(data: bytes, finishers: Mapping[str, Finisher]) -> list[Json]:
    messages = _messages(data)
    for message in messages:
        finisher = type(message.get("id")) in (int, str) and finishers.get(str(message["id"]))
        if finisher and _is_complete(message.get("result")):
            outcome = _finish(message["result"], finisher.work).outcome
            message["result"] = _Finished(pack(outcome) if finisher.packs and isinstance(outcome, dict) else outcome)
    return messages


def _is_complete(result: Any) -> TypeGuard[Json]:
    return isinstance(result, dict) and result.get("resultType", "complete") == "complete"


def _finish(result: Json, work: Callable[[Json], Json]) -> _Finished:
    try:
        return _Finished(work(result))
    except (Misshapen, UpstreamError) as error:
        return _Finished(error)


def _messages(data: bytes) -> list[Json]:
    document = payload.decode(data)
    return [item for item in (document if isinstance(document, list) else [document]) if isinstance(item, dict)]


def progress_in(message: Json) -> tuple[int, Json] | None:
    """The request that a progress notification is about, and what it says."""
    params = message.get("params")
    if message.get("method") != "notifications/progress" or not isinstance(params, dict):
        return None
    token = params.get("progressToken")
    return (token, params) if type(token) is int else None
