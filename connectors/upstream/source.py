"""What every source of tools takes and gives."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Protocol

from connectors.upstream.errors import UpstreamError
from vault.secret import Secret

Json = dict[str, Any]

TOOL_CALL = "tools/call"
SAMPLING = "sampling"
"""The mode of a question that is for the caller's model, not for a person."""


@dataclass(frozen=True, slots=True)
class EgressPolicy:
    """Where one organisation may connect, beyond https to public addresses."""

    allow_loopback: bool = False
    allowed: tuple[str, ...] = ()
    """Host names and networks that an operator allowed, plain http included."""
    organisation: str = ""
    """The slug to quote when a refusal says what to ask the operator for."""
    proxy: str = ""
    ca_bundle: str = ""


@dataclass(frozen=True, slots=True)
class Limits:
    reply_bytes: int = 16 * 1024 * 1024
    json_depth: int = 64
    listing_pages: int = 1000
    listing_tools: int = 5000
    listing_seconds: float = 60
    idle_seconds: float = 60
    total_seconds: float = 900
    calls_in_flight: int = 500
    sessions: int = 100
    """Sessions held per connector; past this, the longest unused are closed."""
    session_idle_seconds: float = 300


@dataclass(frozen=True, slots=True)
class Endpoint:
    connector_id: str
    """Connections, sessions and the in-flight limit are kept per connector, so tenants share none."""
    kind: str
    address: str = field(repr=False)
    header: str = "Authorization"
    """The header that carries the key, or the parameter's name when the format is `query`."""
    key_format: str = "none"
    key_prefix: str = ""
    extra_headers: tuple[tuple[str, str], ...] = ()
    egress: EgressPolicy = EgressPolicy()
    limits: Limits = Limits()
    configuration: Any = field(default=None, compare=False, repr=False)
    """Whatever else this kind of source needs, in a form of its own."""
    header_values: Mapping[str, Secret] = field(default_factory=dict, compare=False)
    """What each mark in `extra_headers` stands for."""
    secret_address: bool = False
    """The address's path is a secret too."""


@dataclass(frozen=True, slots=True)
class Caller:
    """On whose behalf a request goes, with the key that was chosen for it."""

    owner: str
    """The person, or the agent for work nobody asked for. Two owners never share a session."""
    key: Secret | None = None
    acting_for: tuple[str, str] | None = None
    """A header name and the person's email."""
    question_modes: tuple[str, ...] = ()
    """The kinds of question that the caller can answer: any of `form`, `url` and `sampling`."""


@dataclass(frozen=True, slots=True)
class ToolCall:
    name: str
    arguments: Json
    read_only: bool
    """A read may be repeated; a write only when it certainly was not carried out."""
    input_schema: Json = field(default_factory=dict)
    on_progress: Callable[[Json], None] | None = None
    on_questions: Callable[[dict[str, Json]], Awaitable[dict[str, Json]]] | None = None
    """Takes the params of questions by name, and gives their answers by name."""
    on_log: Callable[[Json], Awaitable[None]] | None = None
    log_level: str | None = None
    """A stateless server logs nothing unless the request names a level."""
    method: str = TOOL_CALL
    """With another of MCP's methods, `arguments` are the request's params and `name` is not sent."""
    route: Json | None = None
    """What the listing gave for this tool in `Listing.routes`."""


@dataclass(frozen=True, slots=True)
class Reply:
    result: Json
    """An MCP tool result, with any echo of the key masked. A large one is packed."""
    bytes_sent: int
    bytes_received: int
    failure: UpstreamError | None = None
    """What lies behind an error result that the source itself wrote."""


@dataclass(frozen=True, slots=True)
class Listing:
    tools: list[Any]
    """Every entry as the server sent it, unchecked, with any echo of the key masked."""
    server_name: str = ""
    protocol: str = ""
    left_out: tuple[tuple[str, str], ...] = ()
    """The name and the reason of each entry that the wire cannot carry. These are not in `tools`."""
    routes: dict[str, Json] = field(default_factory=dict)
    """By tool name, what the source needs in order to call it. It is stored with the tool, and hidden from agents."""
    note: str = ""
    """For whoever asked for the listing."""
    key_untested: bool = False
    """A key was given, and any other would have had the same answer."""
    answered: bool = True
    """The server itself was asked, and seems to work."""
    findings: Any = None
    """For the registry's own side of this kind of source."""


class Source(Protocol):
    """Its methods raise only `UpstreamError`."""

    async def list_tools(self, endpoint: Endpoint, caller: Caller) -> Listing: ...

    async def call_tool(self, endpoint: Endpoint, caller: Caller, call: ToolCall) -> Reply: ...

    async def check(self, endpoint: Endpoint, caller: Caller) -> None:
        """The least request that shows whether the server works. The caller limits the time."""

    async def takes_key(self, endpoint: Endpoint, caller: Caller) -> bool | None:
        """Asked after a call's 401, with a request of its own. None if the answer proves nothing."""
