"""The interface of a source whose calls choose, by their arguments, which accounts and which method they reach."""

from dataclasses import dataclass
from typing import NamedTuple, Protocol

from connectors.registry.waits import Waits
from connectors.upstream.source import Caller, Endpoint, Json, Reply, ToolCall
from vault.keys import SealedKey, Slot

Accounts = tuple[SealedKey, ...]


class Objection(NamedTuple):
    """Why the source rules a call out."""

    code: str
    """`tool_off`, `invalid_arguments`, or its own for a rule of its own."""
    message: str
    fix: str = ""
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Target:
    """Where one call goes."""

    accounts: Accounts = ()
    scopes: frozenset[str] | None = None
    """An account needs one of them. None for a tool that answers without reaching the system."""
    kind: str = ""
    """What this call does, when its arguments have been read."""
    method: str = ""
    """The one that an open-ended tool is asked to call."""
    overlaps: tuple[str, ...] = ()
    """The names of the connector's other tools whose job that method does."""
    objection: Objection | None = None

    @property
    def reached(self) -> Accounts:
        return () if self.scopes is None else self.accounts


class TargetConnector(Protocol):
    @property
    def name(self) -> str: ...
    @property
    def slug(self) -> str: ...
    @property
    def endpoint(self) -> Endpoint: ...
    @property
    def slot(self) -> Slot: ...


class Targets(Protocol):
    """All but `call` are pure, since the gate asks them. `accounts` are those that the asker has connected."""

    def foresee(self, connector: TargetConnector, tool: str, accounts: Accounts) -> Target:
        """What holds whatever the arguments."""

    def resolve(self, connector: TargetConnector, tool: str, kind: str, accounts: Accounts, arguments: Json) -> Target:
        """`kind` is the one that the tool was switched on as."""

    def is_open_ended(self, tool: str) -> bool:
        """Whether the tool calls any method that its arguments name."""

    async def call(
        self,
        connector: TargetConnector,
        organisation_id: str,
        target: Target,
        caller: Caller,
        call: ToolCall,
        waits: Waits,
    ) -> tuple[Reply, Accounts]:
        """The reply, and the accounts whose sign-in turned out to have ended."""
