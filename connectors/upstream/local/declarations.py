"""The operator's list of local servers."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from connectors.upstream.errors import AddressRefused


@dataclass(frozen=True, slots=True)
class Server:
    organisation: str
    name: str
    command: str
    args: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cwd: str = ""
    reads: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    confine: str = "fully"
    """Or `partly`, as far as an older kernel can, or `no`."""
    key_env: str = ""
    acting_for_env: str = ""
    max_processes: int = 10
    description: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)


@dataclass(frozen=True, slots=True)
class Declarations:
    servers: Mapping[tuple[str, str], Server] = field(default_factory=dict)
    """By organisation and name. One with a mistake is left out."""
    mistakes: tuple[str, ...] = ()
    """For the operator alone: they can quote any organisation's part of the file."""

    def of(self, organisation: str) -> list[Server]:
        return [server for (owner, _), server in sorted(self.servers.items()) if owner == organisation]

    def find(self, organisation: str, name: str) -> Server:
        if server := self.servers.get((organisation, name)):
            return server
        names = ", ".join(server.name for server in self.of(organisation))
        raise AddressRefused(
            f"The operator's mcp.yaml has no usable local server called {name} for {organisation}. "
            + (f"It has: {names}. " if names else "")
            + "The operator can add one, and find mistakes with `patchbay doctor`."
        )
