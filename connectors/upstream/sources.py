"""The one source of each kind that a process holds."""

from connectors.upstream.errors import UpstreamError
from connectors.upstream.google.source import GoogleSource
from connectors.upstream.local.source import LocalSource
from connectors.upstream.mcp.source import McpSource
from connectors.upstream.openapi.source import OpenApiSource
from connectors.upstream.source import Source

google_source = GoogleSource()
_SOURCES: dict[str, McpSource | OpenApiSource | GoogleSource] = {
    "mcp": McpSource(),
    "openapi": OpenApiSource(),
    "google": google_source,
    "stdio": LocalSource(),
}


def source_for(kind: str) -> Source:
    if kind not in _SOURCES:
        raise UpstreamError(f"Patchbay cannot connect to a source of the kind {kind!r}.")
    return _SOURCES[kind]


async def close_all() -> None:
    """End every session and connection that is held on the running loop."""
    for source in _SOURCES.values():
        await source.close()
