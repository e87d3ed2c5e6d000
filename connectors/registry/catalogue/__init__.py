"""Well-known MCP servers, one file each. An entry fills in a form, and may narrow the scopes that are asked for."""

import tomllib
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal


@dataclass(frozen=True, slots=True)
class CatalogueEntry:
    slug: str
    name: str
    address: str
    source: str
    """Whose word this is, as it ends the sentence "These details come from …"."""
    tried: bool
    """Whether Patchbay has been seen to work with the vendor's own server."""
    oauth: Literal["", "automatic", "entered_client"] = ""
    key_format: str = "none"
    """How a key is sent, where it takes one."""
    key_prefix: str = ""
    key: str = ""
    """Which key it takes, in a sentence."""
    note: str = ""
    scopes: str = ""
    """Asked for in place of all that the server suggests. A tool that needs more says so."""

    @property
    def sign_in(self) -> dict[str, str]:
        """The easiest way: OAuth that needs no set-up, else a key, else OAuth with a client of the company's."""
        by_oauth = self.oauth == "automatic" or (self.oauth and self.key_format == "none")
        return {"key_format": "oauth" if by_oauth else self.key_format, "key_prefix": self.key_prefix}


@cache
def entries() -> dict[str, CatalogueEntry]:
    files = sorted(Path(__file__).parent.glob("*.toml"), key=lambda file: file.stem)
    return {file.stem: CatalogueEntry(slug=file.stem, **tomllib.loads(file.read_text("utf-8"))) for file in files}


def entry_at(address: str) -> CatalogueEntry | None:
    return next((entry for entry in entries().values() if entry.address == address), None)


def scopes_at(address: str) -> list[str]:
    """Also for an address below an entry's, which picks some of the same server's tools."""
    folder = address.partition("?")[0].rstrip("/") + "/"
    above = (entry for entry in entries().values() if folder.startswith(entry.address.rstrip("/") + "/"))
    return next((entry.scopes.split() for entry in above), [])
