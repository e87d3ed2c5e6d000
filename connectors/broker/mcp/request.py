"""One request at the MCP door: its run, and what its client can do."""

import asyncio
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

from mcp.shared.jsonrpc_dispatcher import progress_token_from_params
from mcp_types.version import MODERN_PROTOCOL_VERSIONS

from connectors.broker.gate.facts import RunFacts
from connectors.broker.mcp.admission import Admission
from connectors.broker.mcp.reply import ReplyWriter
from connectors.broker.offer import Offer, offer_for
from connectors.broker.runtime import mailbox
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.source import SAMPLING, Json

TASKS = "io.modelcontextprotocol/tasks"

_MODES = ("form", "url")
_SESSION = re.compile(r"[0-9a-f]{32}(\.form)?(\.url)?(\.sampling)?")


@dataclass(frozen=True, slots=True)
class McpClient:
    version: str
    modes: tuple[str, ...] = ()
    """The kinds of question that it can answer."""
    session: str = ""
    takes_tasks: bool = False

    @property
    def is_modern(self) -> bool:
        return self.version in MODERN_PROTOCOL_VERSIONS

    @classmethod
    def of_envelope(cls, version: str, capabilities: Any) -> "McpClient":
        extensions = capabilities.get("extensions") if isinstance(capabilities, dict) else None
        takes_tasks = isinstance(extensions, dict) and isinstance(extensions.get(TASKS), dict)
        return cls(version, modes_in(capabilities), takes_tasks=takes_tasks)

    @classmethod
    def of_session(cls, version: str, session: str) -> "McpClient":
        if not _SESSION.fullmatch(session):
            return cls(version)
        return cls(version, tuple(session.split(".")[1:]), session)


def modes_in(capabilities: Any) -> tuple[str, ...]:
    if not isinstance(capabilities, dict):
        return ()
    lends = (SAMPLING,) if isinstance(capabilities.get(SAMPLING), dict) else ()
    if not isinstance(declared := capabilities.get("elicitation"), dict):
        return lends
    return (tuple(mode for mode in _MODES if declared.get(mode) is not None) or ("form",)) + lends


def new_session(version: str, capabilities: Any) -> str:
    """An id that no process stores. It carries the client's modes, and keeps its request ids apart from others'.

    It grants nothing, so it needs no signature.
    """
    since = {"form": "2025-06-18", "url": "2025-11-25", SAMPLING: ""}
    return ".".join([secrets.token_hex(16), *(mode for mode in modes_in(capabilities) if version >= since[mode])])


@dataclass(slots=True)
class McpRequest:
    """Every request but `tools/call` reaches its handler with the admission confirmed."""

    admission: Admission
    client: McpClient
    reply: ReplyWriter
    id: str | int
    method: str
    params: Json
    size: int
    """Of the request, in bytes."""
    raw_headers: dict[bytes, bytes]
    hold: float | None = None
    """The seconds for which its address asks to be held while a person acts."""
    withdrawn: bool = False
    """The client has cancelled it, and so is owed no answer."""

    @property
    def run(self) -> RunFacts:
        return self.admission.run

    @property
    def headers(self) -> dict[str, str]:
        return as_text(self.raw_headers)

    @property
    def modes(self) -> tuple[str, ...]:
        """The kinds of question that can be put to the client during this request."""
        return self.client.modes if self.client.is_modern or self.reply.may_stream else ()

    async def offer(self) -> Offer:
        await self.admission.confirm()
        return await in_db_thread(offer_for, self.run, self.admission.access)

    @property
    def hears_progress(self) -> bool:
        return self.reply.may_stream and progress_token_from_params(self.params) is not None

    def pass_on_progress(self, progress: Json) -> None:
        token = progress_token_from_params(self.params)
        if token is not None and type(progress.get("progress")) in (int, float):
            said = {name: value for name, value in progress.items() if value is not None}
            self.reply.emit({"method": "notifications/progress", "params": {**said, "progressToken": token}})

    @contextmanager
    def cancellation(self) -> Iterator["asyncio.Future[Any]"]:
        """Done once the client cancels. An older revision does that in a POST of its own, and not by hanging up."""
        if self.client.is_modern:
            yield self.reply.hung_up
        else:
            with mailbox.watching(cancellation_key(self.run, self.client, self.id)) as cancelled:
                yield cancelled
                self.withdrawn = cancelled.done()

    async def has_given_up(self) -> bool:
        """Asks the database, since a cancellation may have reached another process a moment ago."""
        key = cancellation_key(self.run, self.client, self.id)
        cancelled = bool(self.client.session) and await in_db_thread(mailbox.read, self.run, key) is not None
        return cancelled or self.reply.hung_up.done()


def as_text(headers: dict[bytes, bytes]) -> dict[str, str]:
    return {name.decode("latin-1"): value.decode("latin-1").strip() for name, value in headers.items()}


def cancellation_key(run: RunFacts, client: McpClient, request_id: Any) -> str:
    return mailbox.key(run, "cancel", run.conversation_id, client.session, str(request_id))
