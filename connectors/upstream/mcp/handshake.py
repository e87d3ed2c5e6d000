"""Finds out how a server speaks MCP, and opens a session that way."""

from enum import Enum, auto

from connectors.upstream.background import Background
from connectors.upstream.errors import AccessDenied, ProtocolError, TimedOut, Unreachable, UpstreamError
from connectors.upstream.http.client import Client
from connectors.upstream.mcp import modern
from connectors.upstream.mcp.failures import HttpFailure, NotMcp, VersionRefused, quoted
from connectors.upstream.mcp.http_sse import HttpSseSession
from connectors.upstream.mcp.session import RpcRequest, Session
from connectors.upstream.mcp.streamable import StreamableSession
from connectors.upstream.source import Json

_WRONG_DOOR = (400, 404, 405, 406, 415, 501)
_MODERN_COMPLAINTS = (-32020, -32021)


class Era(Enum):
    MODERN = auto()
    LEGACY = auto()
    HTTP_SSE = auto()


async def open_session(client: Client, background: Background, remembered: Era | None) -> tuple[Session, Era]:
    failures: dict[Era, UpstreamError] = {}
    for era in sorted(Era, key=lambda era: era is not remembered):
        try:
            return await _OPENERS[era](client, background), era
        except (AccessDenied, Unreachable, TimedOut):
            raise  # These say nothing about the era.
        except UpstreamError as error:
            if error.retry_after or (era is not Era.MODERN and not _may_be_another_era(error)):
                raise
            failures[era] = error
    failure = failures[Era.LEGACY]
    if isinstance(failure, HttpFailure):
        raise NotMcp(f"it answered HTTP {failure.status}.{quoted(failure.sentence)}").answered(failure.status, {})
    raise failure


def _may_be_another_era(error: UpstreamError) -> bool:
    return isinstance(error, NotMcp | ProtocolError) or (isinstance(error, HttpFailure) and error.status in _WRONG_DOOR)


async def _open_modern(client: Client, background: Background) -> Session:
    session = StreamableSession(background, client.target)
    await discover(session, client)
    return session


async def discover(session: Session, client: Client) -> None:
    """Raises unless the server speaks the stateless revision."""
    session.version = modern.VERSION
    try:
        result = await _discover(session, client)
    except ProtocolError as error:
        if error.rpc_code in _MODERN_COMPLAINTS:
            return
        raise
    versions, meta = result.get("supportedVersions"), result.get("_meta")
    if not isinstance(versions, list) or modern.VERSION not in versions:
        raise NotMcp("it offers no revision that Patchbay knows.")
    server_info = meta.get("io.modelcontextprotocol/serverInfo") if isinstance(meta, dict) else None
    session.note_name(client, server_info or result.get("serverInfo"))


async def _discover(session: Session, client: Client) -> Json:
    """A server in the middle of an upgrade may refuse the very revision that it says it supports."""
    try:
        return await session.ask(client, RpcRequest(method="server/discover"))
    except VersionRefused as refusal:
        if modern.VERSION not in refusal.supported:
            raise
    return await session.ask(client, RpcRequest(method="server/discover"))


async def _open_legacy(client: Client, background: Background) -> Session:
    return await _initialized(StreamableSession(background, client.target), client)


async def _open_http_sse(client: Client, background: Background) -> Session:
    session = HttpSseSession(background)
    try:
        await session.open_stream(client)
    except HttpFailure as error:  # This is the last guess, and the server's answer to a POST says more.
        raise NotMcp(f"it answered HTTP {error.status}.") from None
    return await _initialized(session, client)


async def _initialized(session: Session, client: Client) -> Session:
    try:
        await session.initialize(client)
    except BaseException:
        session.close()
        raise
    return session


_OPENERS = {Era.MODERN: _open_modern, Era.LEGACY: _open_legacy, Era.HTTP_SSE: _open_http_sse}
