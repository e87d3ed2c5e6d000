"""The MCP methods that the door serves, on the SDK's server."""

from collections.abc import Awaitable, Callable, Mapping
from importlib.metadata import version
from typing import Any

import anyio
from mcp.server.connection import Connection
from mcp.server.lowlevel import Server
from mcp.server.runner import ServerRunner
from mcp.shared.dispatcher import CallOptions
from mcp.shared.exceptions import MCPError, NoBackChannelError
from mcp.shared.inbound import validate_mcp_param_headers
from mcp.shared.message import ServerMessageMetadata
from mcp.shared.transport_context import TransportContext
from mcp_types import INVALID_PARAMS, METHOD_NOT_FOUND, SERVER_INFO_META_KEY
from mcp_types.methods import validate_client_request
from pydantic import ValidationError

from connectors.broker.mcp import logs, read_tool, resources, search_first, tasks
from connectors.broker.mcp.definitions import definition_of, has_header_marks
from connectors.broker.mcp.request import TASKS, McpRequest, new_session
from connectors.broker.mcp.tool_call import ToolCallHandler
from connectors.broker.results.uncut import READ_TOOL
from connectors.upstream.source import Json
from people.fair import in_thread
from people.offload import unpacked
from people.packed import Packed, dump


async def list_tools(request: McpRequest) -> Json:
    if request.params.get("cursor"):
        raise MCPError(INVALID_PARAMS, "The list has one page, so it takes no cursor.")
    tools = (await request.offer()).tools
    reading = read_tool.definitions(request.run, tools)
    if search_first.applies(request.run.agent.discovery, len(tools)):
        return {"tools": [*search_first.definitions(tools), *reading]}
    marks = request.client.is_modern
    # Encoded one by one, here. All at once would hold the event loop.
    listed = await in_thread(lambda: [Packed(dump(definition_of(it, with_header_marks=marks))) for it in tools])
    return {"tools": [*listed, *reading]}


async def call_tool(request: McpRequest) -> Json:
    name, arguments = request.params["name"].strip(), request.params.get("arguments") or {}
    # Whatever the list now shows: a client may hold one from before the agent's tools grew or shrank.
    if name == READ_TOOL:
        return await read_tool.call(request, await unpacked(arguments))
    if name in search_first.FIXED:
        return await search_first.call(request, name, await unpacked(arguments))
    if request.client.is_modern and (tool := request.run.agent.tools_by_name.get(name)) and has_header_marks(tool):
        await _check_headers(request, name, await unpacked(arguments))
    return await ToolCallHandler(request, name, arguments).result()


async def _check_headers(request: McpRequest, name: str, arguments: Json) -> None:
    """Against what the list shows this client, so a tool that is not on offer gives nothing away."""
    offered = (await request.offer()).tools
    tool = request.run.agent.tools_by_name.get(name)
    if (
        tool
        and any(it.id == tool.id for it in offered)
        and not search_first.applies(request.run.agent.discovery, len(offered))
    ):
        schema = definition_of(tool, with_header_marks=True)["inputSchema"]
        as_listed = {tool.alias_of(name): value for name, value in arguments.items()}
        if mismatch := validate_mcp_param_headers(schema, as_listed, request.headers):
            raise MCPError(mismatch.code, mismatch.message)


METHODS: dict[str, Callable[[McpRequest], Awaitable[Json]]] = {
    "tools/list": list_tools,
    "tools/call": call_tool,
    "logging/setLevel": logs.set_level,
    **resources.METHODS,
    **tasks.METHODS,
}
"""A handler returns its result as MCP spells it, or raises `MCPError`. The core protocol's params have been checked."""

_CACHEABLE = ("tools/list", "prompts/list", "resources/list", "resources/templates/list", "resources/read")


def _capabilities(request: McpRequest) -> Json:
    extensions: Json = {"extensions": {TASKS: {}}} if request.client.is_modern else {}
    return {"tools": {"listChanged": False}, "logging": {}, **resources.capabilities(request), **extensions}


async def answer(method: str, request: McpRequest) -> Json:
    """Only what has no handler here goes to the SDK's dispatch. It would drop the fields that it does not know."""
    try:
        if method in METHODS:
            return await _serve(method, request)
        runner = ServerRunner(_server, Connection.from_envelope(request.client.version, None, None), {})
        on_request = runner.on_request
        # The runner caches that method: a cycle, which would keep each request's objects until the collector runs.
        vars(runner).pop("on_request", None)
        result = await on_request(_Channel(request), method, request.params)
    except ValidationError as invalid:
        first = invalid.errors(include_input=False)[0]
        where = ".".join(map(str, first["loc"]))[:200]
        raise MCPError(INVALID_PARAMS, f"The request is not valid at {where}: {first['msg']}.") from None
    if method in ("initialize", "server/discover"):
        await _introduce(request, result)
    return result


async def _serve(method: str, request: McpRequest) -> Json:
    try:
        if method not in tasks.METHODS:
            validate_client_request(method, request.client.version, request.params)
    except KeyError:
        raise MCPError(METHOD_NOT_FOUND, "Method not found", method) from None
    result = await METHODS[method](request)
    if not request.client.is_modern:
        return result
    meta = result["_meta"] if isinstance(result.get("_meta"), dict) else {}
    result = {"resultType": "complete", **result, "_meta": {**meta, SERVER_INFO_META_KEY: _INFO}}
    if method in _CACHEABLE and result["resultType"] == "complete":
        result.update(ttlMs=0, cacheScope="private")
    return result


async def _introduce(request: McpRequest, result: Json) -> None:
    result["capabilities"] = _capabilities(request)
    notes = (await request.offer()).instructions
    if instructions := f"{request.run.agent.instructions}\n\n{notes}".strip():
        result["instructions"] = instructions
    info = {**_INFO, "title": request.run.agent.name}
    if request.client.is_modern:
        result["_meta"] = {SERVER_INFO_META_KEY: info}
    else:
        result["serverInfo"] = info
        session = new_session(result["protocolVersion"], request.params["capabilities"])
        request.reply.headers.append((b"mcp-session-id", session.encode()))


class _Channel:
    """What the SDK's server needs to know of a transport. Handlers speak to the client through their `Visit`."""

    transport = TransportContext(kind="streamable-http", can_send_request=False)
    can_send_request = False

    def __init__(self, request: McpRequest) -> None:
        self.request_id = request.id
        self.message_metadata = ServerMessageMetadata(request_context=request)
        self._request = request

    @property
    def cancel_requested(self) -> anyio.Event:
        return anyio.Event()

    async def send_raw_request(
        self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None
    ) -> Json:
        raise NoBackChannelError(method)

    async def notify(self, method: str, params: Mapping[str, Any] | None, opts: CallOptions | None = None) -> None:
        self._request.reply.emit({"method": method, "params": dict(params or {})})

    async def progress(self, progress: float, total: float | None = None, message: str | None = None) -> None:
        said = {"progress": progress, "total": total, "message": message}
        self._request.pass_on_progress({name: value for name, value in said.items() if value is not None})


_INFO = {"name": "patchbay", "version": version("patchbay")}
_server: Server[Any] = Server(_INFO["name"], version=_INFO["version"])
_server.middleware = []
