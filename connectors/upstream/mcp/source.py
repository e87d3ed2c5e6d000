"""The MCP source: lists every page of a server's tools, and calls one."""

import asyncio
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from connectors.upstream import payload
from connectors.upstream.connector_pool import ConnectorPool, PooledSource
from connectors.upstream.errors import AccessDenied, Dropped, ReplyTooLarge, TimedOut, UpstreamError
from connectors.upstream.http.client import Client, RequestFate
from connectors.upstream.mask import Mask
from connectors.upstream.mcp import modern, questions
from connectors.upstream.mcp.failures import SessionLost
from connectors.upstream.mcp.session import Finisher, Misshapen, RpcRequest, Session
from connectors.upstream.source import TOOL_CALL, Caller, Endpoint, Json, Limits, Listing, Reply, ToolCall

_REPLIES_WORTH = 4
"""All the pages together may weigh as much as this many of the largest reply."""


async def read_listing(session: Session, client: Client) -> Listing:
    entries = await _read_pages(session, client)
    tools = [entry for entry in entries if not isinstance(entry, _LeftOut)]
    left_out = tuple((entry.name, entry.reason) for entry in entries if isinstance(entry, _LeftOut))
    return Listing(tools, session.server_name, session.version, left_out)


class _LeftOut(NamedTuple):
    name: str
    reason: str


def _finish_page(mask: Mask, depth: int, is_modern: bool, page: Json) -> Json:
    def finished(entry: Any) -> Any:
        if reason := _why_unusable(entry, depth, is_modern):
            name = entry.get("name") if isinstance(entry, dict) else None
            return _LeftOut(mask.sentence(name) if isinstance(name, str) else "", reason)
        return mask.value(entry)

    if not isinstance(page.get("tools"), list):
        raise Misshapen("its answer holds no list of tools.")
    return {"tools": list(map(finished, page["tools"])), "nextCursor": page.get("nextCursor")}


async def _read_pages(session: Session, client: Client) -> list[Any]:
    limits = client.limits
    entries: list[Any] = []
    cursors: set[str | int] = set()
    finish = partial(_finish_page, client.mask, limits.json_depth, session.version == modern.VERSION)
    request = RpcRequest(method="tools/list", finisher=Finisher(finish, packs=False))
    for _ in range(limits.listing_pages):
        page = await session.ask(client, request)
        if "resultType" in page:
            raise session.unreadable("its answer holds no list of tools.")
        entries += page["tools"]
        if len(entries) > limits.listing_tools:
            raise ReplyTooLarge(f"The server lists more than the limit of {limits.listing_tools:,} tools.")
        if request.bytes_received > _REPLIES_WORTH * limits.reply_bytes:
            raise ReplyTooLarge.reply(_REPLIES_WORTH * limits.reply_bytes)
        cursor = page.get("nextCursor")
        if cursor is None:
            return entries
        if not isinstance(cursor, str | int):
            raise session.unreadable("its cursor for the next page is not text.")
        if cursor in cursors:
            raise UpstreamError("The server's list of tools never ends: it repeats a page's cursor.")
        cursors.add(cursor)
        request.params = {"cursor": cursor}
    raise ReplyTooLarge(f"The server's list of tools runs past the limit of {limits.listing_pages:,} pages.")


def _why_unusable(entry: Any, depth: int, is_modern: bool) -> str:
    if payload.deeper_than(entry, depth):
        return f"Its definition is nested deeper than the limit of {depth} levels."
    if is_modern and isinstance(entry, dict) and modern.has_invalid_marks(entry.get("inputSchema")):
        return "Its schema marks arguments as headers (x-mcp-header) in a way that MCP forbids."
    match entry:
        case {"_meta": {"ui": {"visibility": list(callers)}}} if "model" not in callers:
            return "The server keeps it for its own app, and says that no model may be offered it."
    return ""


_MAX_ROUNDS = 10
_CANNOT_ASK = "The tool stopped to ask a question, which Patchbay cannot pass on to this client."


class _Patience:
    """One call's idle and total limits."""

    def __init__(self, limits: Limits) -> None:
        self._now = asyncio.get_running_loop().time
        self._idle = self._left = limits.idle_seconds
        self._since, self._pauses = self._now(), 0
        self.last_moment = self._since + limits.total_seconds
        self.deadline = asyncio.timeout_at(min(self._since + self._idle, self.last_moment))

    def renew(self) -> None:
        self._left = self._idle
        self._schedule()

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Idle time stands still. Pauses overlap, since calls can share the stream that is being read."""
        if not self._pauses:
            self._left -= self._now() - self._since
        self._pauses += 1
        self._schedule()
        try:
            yield
        finally:
            self._pauses -= 1
            self._schedule()

    def _schedule(self) -> None:
        self._since = self._now()
        moment = self.last_moment if self._pauses else min(self._since + self._left, self.last_moment)
        with suppress(RuntimeError):  # The call has ended.
            self.deadline.reschedule(moment)


class McpSource(PooledSource):
    async def list_tools(self, endpoint: Endpoint, caller: Caller) -> Listing:
        seconds = endpoint.limits.listing_seconds
        with self.in_flight(endpoint, RequestFate()) as holdings:
            client = holdings.client(endpoint, caller)
            try:
                async with asyncio.timeout(seconds):
                    try:
                        return await _list(holdings, client, endpoint)
                    except SessionLost:
                        return await _list(holdings, client, endpoint)
            except TimeoutError:
                raise TimedOut(f"Listing the tools timed out at the limit of {seconds:g} seconds.") from None

    async def check(self, endpoint: Endpoint, caller: Caller) -> None:
        with self.in_flight(endpoint, RequestFate()) as holdings:
            client = holdings.client(endpoint, caller)
            with closing(await holdings.open(client, endpoint.address)) as session:
                await session.ask(client, RpcRequest(method="tools/list"))

    async def takes_key(self, endpoint: Endpoint, caller: Caller) -> bool | None:
        with self.in_flight(endpoint, RequestFate()) as holdings:
            try:
                (await holdings.open(holdings.client(endpoint, caller), endpoint.address)).close()
            except AccessDenied as error:
                return False if error.status == 401 else None
        return None  # Some servers shake hands with any key.

    async def call_tool(self, endpoint: Endpoint, caller: Caller, call: ToolCall) -> Reply:
        limits = endpoint.limits
        request = RpcRequest(
            repeatable=call.read_only,
            method=call.method,
            params={"name": call.name, "arguments": call.arguments} if call.method == TOOL_CALL else call.arguments,
            input_schema=call.input_schema,
            log_level=call.log_level,
        )
        patience = _Patience(limits)

        def on_progress(progress: Json) -> None:
            patience.renew()
            if call.on_progress and not payload.deeper_than(progress, limits.json_depth):
                call.on_progress(client.mask.value(progress))

        async def on_log(entry: Json) -> None:
            if call.on_log and not payload.deeper_than(entry, limits.json_depth):
                await call.on_log(client.mask.value(entry))

        async def on_questions(asked: dict[str, Json]) -> dict[str, Json]:
            if call.on_questions is None or payload.deeper_than(asked, limits.json_depth):
                raise UpstreamError(_CANNOT_ASK)
            with patience.paused():  # While a person thinks, the server is not being idle.
                patience.renew()
                return await call.on_questions(client.mask.value(asked))

        request.on_progress, request.on_log, request.on_questions = on_progress, on_log, on_questions
        request.reading = patience.paused
        with self.in_flight(endpoint, request) as holdings:
            client = holdings.client(endpoint, caller)
            request.finisher = Finisher(partial(_finish_result, client.mask, limits.json_depth), packs=True)
            try:
                async with patience.deadline:
                    result = await _call(holdings, client, endpoint, caller, request)
            except TimeoutError:
                if patience.deadline.when() != patience.last_moment:
                    raise TimedOut.silent(limits.idle_seconds) from None
                raise TimedOut(f"The call timed out at the total limit of {limits.total_seconds:g} seconds.") from None
            return Reply(result, request.bytes_sent, request.bytes_received)


async def _list(holdings: ConnectorPool, client: Client, endpoint: Endpoint) -> Listing:
    session = await holdings.open(client, endpoint.address)
    try:
        return await read_listing(session, client)
    finally:
        session.close()


async def _call(
    holdings: ConnectorPool, client: Client, endpoint: Endpoint, caller: Caller, request: RpcRequest
) -> Json:
    """Call in the caller's session, and once more in a new one if the server has lost that."""
    may_repeat = True
    while True:
        lease = holdings.borrow(client, endpoint, caller)
        try:
            session = await lease.session()
            try:
                return await _complete(session, client, request)
            except AccessDenied as error:
                if error.status == 401:  # Some servers say so of a session that they have ended.
                    holdings.retire(lease)
                raise
            except (SessionLost, Dropped) as error:
                if isinstance(error, Dropped) and session.alive:
                    raise
                holdings.retire(lease)
                if not may_repeat or (request.in_doubt and not request.repeatable):
                    raise
                may_repeat = False
        finally:
            holdings.give_back(lease)


async def _complete(session: Session, client: Client, request: RpcRequest) -> Json:
    """A stateless server may hand back its state or questions, and ask to be called again with those."""
    first_params = request.params
    for _ in range(_MAX_ROUNDS):
        result = await session.ask(client, request)
        kind = result.pop("resultType", "complete")
        if kind == "complete":
            return result
        if kind != "input_required":
            raise session.unreadable("it answered with a kind of result that was not asked for.")
        request.in_doubt = False
        request.params = {**first_params, **await _wanted_back(result, client, request)}
    raise UpstreamError(f"The tool was still not finished after being called again {_MAX_ROUNDS} times.")


async def _wanted_back(result: Json, client: Client, request: RpcRequest) -> Json:
    state, requests = result.get("requestState"), result.get("inputRequests")
    wanted: Json = {"requestState": state} if isinstance(state, str) else {}
    if wanted and not requests:
        return wanted
    if not (isinstance(requests, dict) and 0 < len(requests) <= questions.MOST_AT_ONCE and request.on_questions):
        raise UpstreamError(_CANNOT_ASK)
    asked = {name: it for name in requests if (it := questions.question_in(requests[name], client.question_modes))}
    if len(asked) < len(requests):
        raise UpstreamError(_CANNOT_ASK)
    answers = await request.on_questions(asked)
    if any(questions.is_unanswered(question, answers[name]) for name, question in asked.items()):
        raise UpstreamError("The tool asked for the client's model, and the client did not lend it.")
    return {**wanted, "inputResponses": answers}


def _finish_result(mask: Mask, depth: int, result: Json) -> Json:
    """It checks just enough shape for others to rely on. The blocks themselves pass as they are."""
    result.pop("resultType", None)
    content = result.get("content")
    if content is not None and not (isinstance(content, list) and all(isinstance(block, dict) for block in content)):
        raise Misshapen("the result's content is not a list of blocks.")
    if not isinstance(result.get("isError"), bool | None):
        raise Misshapen("the result's isError is neither true nor false.")
    if payload.deeper_than(result, depth):
        raise ReplyTooLarge(f"The result is nested deeper than the limit of {depth} levels.")
    return mask.result(result)
