"""The MCP door's Streamable HTTP: reads a request's messages, and hands each to the server.

The SDK's own transport is not used: it has no batches, and in its stateless mode an older client can neither cancel
nor be asked anything.
"""

import re
from typing import Any

from django.conf import settings
from mcp.shared.exceptions import MCPError
from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp_types import (
    DEFAULT_NEGOTIATED_VERSION,
    HEADER_MISMATCH,
    INTERNAL_ERROR,
    INVALID_REQUEST,
    METHOD_NOT_FOUND,
    MISSING_REQUIRED_CLIENT_CAPABILITY,
    PARSE_ERROR,
)
from mcp_types.version import HANDSHAKE_PROTOCOL_VERSIONS

from connectors.broker.api.requests import wait_in
from connectors.broker.arguments.large import parse_message
from connectors.broker.mcp import elicitation, server
from connectors.broker.mcp.admission import Admission
from connectors.broker.mcp.auth import Address
from connectors.broker.mcp.reply import Headers, ReplyWriter, send_whole
from connectors.broker.mcp.request import McpClient, McpRequest, as_text, cancellation_key
from connectors.broker.mcp.resources import subscriptions
from connectors.broker.runtime import mailbox
from connectors.upstream.source import Json
from people.api.asgi import RawRequest, Receive, Send
from people.api.json import load
from people.credentials import bearer_token
from people.errors import Invalid, NotFound, Problem, Unauthenticated
from people.offload import offload
from people.packed import LARGE_BYTES

_BATCHING_VERSION = "2025-03-26"
_LARGEST_BATCH = 50


class BadMessage(Exception):
    """A message that never reaches a handler, and so gets HTTP 400."""

    def __init__(self, code: int, message: str, id: Any = None, data: Any = None) -> None:
        super().__init__(message)
        self.answer = error(id, code, message, data)


def error(id: Any, code: int, message: str, data: Any = None) -> Json:
    details = {} if data is None else {"data": data}
    return {"jsonrpc": "2.0", "id": id if _is_id(id) else None, "error": {"code": code, "message": message, **details}}


def error_for(problem: Problem, id: Any = None) -> Json:
    link = problem.extra.get("fix_url")
    code = INTERNAL_ERROR if problem.status >= 500 else INVALID_REQUEST
    return error(id, code, f"{problem.message} {link}" if link else problem.message, {"code": problem.code})


async def parse(body: bytes, version: str) -> Json | list[Any]:
    """One checked message, or a batch of unchecked ones."""
    try:
        large = len(body) > LARGE_BYTES
        sent = await offload(parse_message, body, settings.MAX_JSON_DEPTH) if large else load(body)
    except Invalid as problem:
        raise BadMessage(PARSE_ERROR, problem.message) from None
    if not isinstance(sent, list):
        return checked(sent)
    if version != _BATCHING_VERSION:
        raise BadMessage(INVALID_REQUEST, f"Only MCP {_BATCHING_VERSION} has batches. Send one message in each POST.")
    if not 0 < len(sent) <= _LARGEST_BATCH:
        raise BadMessage(INVALID_REQUEST, f"A batch holds from 1 to {_LARGEST_BATCH} messages.")
    return sent


def checked(message: Any) -> Json:
    if not isinstance(message, dict):
        raise BadMessage(INVALID_REQUEST, "A JSON-RPC message is an object.")
    if message.get("jsonrpc") != "2.0":
        fault = 'A message must say "jsonrpc": "2.0".'
    elif "id" in message and not _is_id(message["id"]):
        fault = "An id is a string or a whole number."
    elif "method" not in message and "id" in message and ("result" in message) != ("error" in message):
        return message
    elif not isinstance(message.get("method"), str):
        fault = "A request names its method in a string."
    elif not isinstance(message.get("params"), dict | None):
        fault = "A request's params are an object."
    else:
        return message
    raise BadMessage(INVALID_REQUEST, fault, message.get("id"))


def _is_id(value: Any) -> bool:
    return type(value) in (str, int)


_ADDRESS = re.compile(r"/mcp/([^/]{1,200})/([^/]{1,200})/?")
_MODERN_ENVELOPE = "io.modelcontextprotocol/protocolVersion"
_NO_TOKEN = (
    "This address is for programs. Paste it into an MCP client, which will sign you in, "
    "or send a token as: Authorization: Bearer TOKEN"
)
_MODERN_STATUSES = {METHOD_NOT_FOUND: 404, HEADER_MISMATCH: 400, MISSING_REQUIRED_CLIENT_CAPABILITY: 400}


class _NotAllowed(Problem):
    status, code = 405, "method_not_allowed"


def serves(path: str) -> bool:
    return path == "/mcp" or path.startswith("/mcp/")


async def refuse(send: Send, problem: Problem) -> None:
    await send_whole(send, problem.status, error_for(problem))


class HttpExchange:
    """One HTTP request at the door. Whoever calls `answer` calls `fail` with what that raises, and then `close`."""

    def __init__(self, request: RawRequest, receive: Receive, send: Send) -> None:
        self._request = request
        accepted = request.headers.get(b"accept", b"")
        self._reply = ReplyWriter(receive, send, may_stream=b"text/event-stream" in accepted.lower())
        route = _ADDRESS.fullmatch(request.path)
        self._address = route and Address(route[1].lower(), route[2].lower())
        self._version = request.header(b"mcp-protocol-version") or DEFAULT_NEGOTIATED_VERSION
        self._id: Any = None
        self._hold: float | None = None

    async def answer(self) -> None:
        if not self._address:
            raise NotFound("An agent's address is /mcp/ORGANISATION/AGENT.")
        if not (authorization := self._request.header(b"authorization")):
            raise Unauthenticated(_NO_TOKEN)
        admission = Admission(bearer_token(authorization), self._address)
        await admission.enter()
        if self._request.method != "POST":
            await self._open_stream(admission)
            return
        try:
            self._hold = self._hold_asked_for()
            sent = await parse(self._request.body, self._version)
            if isinstance(sent, list):
                status, answer = await self._take_batch(admission, sent)
            else:
                self._id = sent.get("id")
                status, answer = await self._take(admission, sent)
        except BadMessage as rejected:
            await admission.confirm()
            status, answer = 400, rejected.answer
        await self._reply.finish(status, answer)

    def _hold_asked_for(self) -> float | None:
        try:
            return wait_in(self._request.query, settings.CALL_TOTAL_SECONDS)
        except Invalid as problem:
            raise BadMessage(INVALID_REQUEST, f"In the address, {problem.message}") from None

    async def fail(self, problem: Problem) -> None:
        self._reply.headers.extend(self._headers_for(problem))
        await self._reply.finish(problem.status, error_for(problem, self._id))

    def close(self) -> None:
        self._reply.close()

    def _headers_for(self, problem: Problem) -> Headers:
        if self._address and isinstance(problem, Unauthenticated):
            return [(b"www-authenticate", self._address.challenge.encode())]
        if self._address and problem.code == "scope_required":
            return [(b"www-authenticate", f'{self._address.challenge}, error="insufficient_scope"'.encode())]
        return [(b"allow", b"POST")] if isinstance(problem, _NotAllowed) else []

    async def _open_stream(self, admission: Admission) -> None:
        """It tells only of changed resources, so only an older client that could subscribe to one gets it."""
        await admission.confirm()
        client = self._older_client()
        is_wanted = self._request.method == "GET" and self._reply.may_stream and client.session and not client.is_modern
        if not (is_wanted and subscriptions.are_possible(admission.run)):
            raise _NotAllowed("Send each message in a POST. There is no stream to open and no session to end.")
        await subscriptions.tell_of_changes(
            McpRequest(admission, client, self._reply, "", "", {}, 0, self._request.headers)
        )
        await self._reply.finish(200, None)

    async def _take_batch(self, admission: Admission, batch: list[Any]) -> tuple[int, Any]:
        await admission.confirm()
        self._reply.may_stream = False
        self._hold = 0  # Its messages are served in turn, so each hold would delay the rest.
        answers = []
        for message in batch:
            try:
                answers.append((await self._take(admission, checked(message)))[1])
            except BadMessage as rejected:
                answers.append(rejected.answer)
            except Problem as problem:
                answers.append(error_for(problem, message.get("id")))
        return (200, list(filter(None, answers))) if any(answers) else (202, None)

    async def _take(self, admission: Admission, message: Json) -> tuple[int, Any]:
        method, params = message.get("method"), message.get("params") or {}
        if method != "tools/call" or "id" not in message:
            await admission.confirm()
        if method is None or "id" not in message:
            await self._note(admission, message, params)
            return 202, None
        client, size, headers = self._client(message), len(self._request.body), self._request.headers
        mcp_request = McpRequest(
            admission, client, self._reply, message["id"], method, params, size, headers, self._hold
        )
        try:
            result = await server.answer(method, mcp_request)
        except MCPError as fault:
            status = _MODERN_STATUSES.get(fault.code, 200) if client.is_modern else 200
            return status, error(mcp_request.id, fault.code, fault.error.message, fault.error.data)
        return (
            (202, None) if mcp_request.withdrawn else (200, {"jsonrpc": "2.0", "id": mcp_request.id, "result": result})
        )

    async def _note(self, admission: Admission, message: Json, params: Json) -> None:
        """Passes a cancellation or an answer on to whichever process waits for it."""
        client = self._older_client()
        if "method" not in message:
            await elicitation.deliver_answer(admission.run, message)
        elif message["method"] == "notifications/cancelled" and client.session:
            await mailbox.post(admission.run, cancellation_key(admission.run, client, params.get("requestId")), True)

    def _older_client(self) -> McpClient:
        return McpClient.of_session(self._version, self._request.header(b"mcp-session-id") or "")

    def _client(self, message: Json) -> McpClient:
        meta = (message.get("params") or {}).get("_meta")
        if self._version in HANDSHAKE_PROTOCOL_VERSIONS and not (isinstance(meta, dict) and _MODERN_ENVELOPE in meta):
            return self._older_client()
        route = classify_inbound_request(message, headers=as_text(self._request.headers))
        if isinstance(route, InboundLadderRejection):
            raise BadMessage(route.code, route.message, message["id"], route.data)
        return McpClient.of_envelope(route.protocol_version, route.client_capabilities)
