"""Where a document says that its API is. That is only ever a suggestion: calls go to the connector's address."""

import re
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin, urlsplit

from connectors.upstream.errors import AddressRefused
from connectors.upstream.http.address import normalise_address
from connectors.upstream.openapi.document import Document, UnusableError, line, mapping, sequence, term, text
from connectors.upstream.openapi.operations import Operation

_MOST = 20


def servers_of(document: Document, origin: str) -> list[str]:
    """Addresses, or bare paths where the document is relative and `origin`, its own address, is not known."""
    root = document.root
    if not document.is_swagger:
        return _addresses(root.get("servers") or [{"url": "/"}], origin)
    host, path = text(root.get("host")).rpartition("://")[2].strip("/ "), "/" + text(root.get("basePath")).lstrip("/")
    schemes = list(map(term, sequence(root.get("schemes"))))
    scheme = "http" if "http" in schemes and "https" not in schemes else "https"
    return _addresses([{"url": f"{scheme}://{host}{path}" if host else path}], origin)


def path_prefix(operation: Operation, servers: list[str], address: str) -> str:
    """What an operation with a server of its own adds to the connector's address. It can never leave that address."""
    given = operation.node.get("servers") or operation.shared.get("servers")
    own = _addresses(given, next((server for server in servers if "://" in server), ""))
    for base in (*servers, address.rstrip("/"), urlsplit(address).path.rstrip("/")):
        for server in own:
            if f"{server}/".startswith(f"{base.rstrip('/')}/"):
                return server.removeprefix(base.rstrip("/")).rstrip("/")
    if own:
        raise UnusableError(f"It is served from {own[0]}, not from this connector's address. Add a connector there.")
    return ""


def absolute(reference: Any, base: str) -> str:
    """An address that the document names, or nothing if it is not a usable one."""
    with suppress(AddressRefused, ValueError):
        if "://" in (joined := urljoin(base, line(reference, 2000))) and line(reference):
            return normalise_address(joined)
    return ""


def _addresses(servers: Any, base: str) -> list[str]:
    found = []
    for server in sequence(servers)[:_MOST]:
        url = _filled_in(mapping(server) or {"url": server})
        if url.startswith("//") or re.match(r"[\w-]+(\.[\w-]+)*\.[a-z]{2,}(:\d+)?(/|$)", url):
            url = f"https://{url.removeprefix('//')}"
        if "://" in url or base:
            found.append(absolute(url or "/", base).rstrip("/"))
        else:
            found.append("/" + url.removeprefix(".").strip("/"))
    return list(dict.fromkeys(filter(None, found)))


def _filled_in(server: dict[str, Any]) -> str:
    variables = mapping(server.get("variables"))
    return re.sub(
        r"\{([^{}]*)\}",
        lambda name: line(mapping(variables.get(name[1])).get("default")) or name[1],
        line(server.get("url"), 2000),
    )
