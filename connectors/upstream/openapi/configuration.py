"""What the OpenAPI source is told about a connector, and what it tells of a document. Light to import."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from connectors.upstream.openapi.paths import Paths
from connectors.upstream.source import Endpoint, Json

MAX_TOOLS = 500


@dataclass(frozen=True)
class CallSettings:
    request_lines: Sequence[str] = ()
    acting_for_header: str = "X-Acting-For"
    text_cap: int = 100_000
    test_read: str = ""
    """The route, in JSON, of the read with which the last listing tried the key, and whether it is `open` to all."""

    @cached_property
    def paths(self) -> Paths:
        return Paths(self.request_lines)


@dataclass(frozen=True)
class Importing(CallSettings):
    content: bytes = field(default=b"", repr=False)
    url: str = ""
    """Where the document is fetched from, in place of `content`."""
    max_bytes: int = 32 * 1024 * 1024
    picked: Sequence[str] | None = None
    in_use: frozenset[str] = frozenset()
    test_operation: str = ""


@dataclass(frozen=True, slots=True)
class DocumentOutline:
    """All that pages need of a document, so that none has to read it."""

    digest: str
    about: Json
    """`title`, `version`, `openapi`, `servers`, `sign_ins`, `outside_references` and, once listed, `test_read`."""
    operations: list[Json]
    """`name`, `id`, `method`, `path`, `summary` and `tags` of each."""


def taken_by(endpoint: Endpoint) -> frozenset[tuple[str, str]]:
    """The headers and query parameters that the connector fills in itself, in lower case."""
    headers = ["User-Agent", endpoint.configuration.acting_for_header, *(name for name, _ in endpoint.extra_headers)]
    taken = {("header", name.lower()) for name in headers}
    taken |= {
        ("query", pair.partition("=")[0].lower()) for pair in endpoint.address.partition("?")[2].split("&") if pair
    }
    if endpoint.key_format != "none":
        taken.add(("query" if endpoint.key_format == "query" else "header", endpoint.header.lower()))
    return frozenset(taken)


def choices_for(operation: Json) -> set[str]:
    """Each way of picking an operation of an outline."""
    request_line = f"{operation['method']} {operation['path']}"
    return {operation["name"], operation["id"], request_line, *(f"tag:{tag}" for tag in operation["tags"])}
