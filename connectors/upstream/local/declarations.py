"""The operator's list of local servers, which is read again whenever the file changes."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from connectors.upstream.errors import AddressRefused

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Server:
    organisation: str
    name: str
    command: str
    args: tuple[str, ...] = ()
    env: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cwd: str = ""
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


def declarations_in(path: Path) -> Declarations:
    try:
        found = path.stat()
        return _read(path, (found.st_ino, found.st_size, found.st_ctime_ns))
    except FileNotFoundError:
        return Declarations()
    except OSError as error:
        return Declarations(mistakes=(f"{path}: it cannot be read: {error.strerror}.",))


@lru_cache(maxsize=4)
def _read(path: Path, version: object) -> Declarations:
    from connectors.upstream.local.config_file import read_declarations  # Most installations never need YAML loaded.

    declarations = read_declarations(path.read_bytes(), path)
    for mistake in declarations.mistakes:
        log.error("%s", mistake)
    return declarations
