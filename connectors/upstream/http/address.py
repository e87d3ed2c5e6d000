"""Addresses as people type them, and all that can be said about one without DNS."""

import re
from dataclasses import dataclass
from functools import lru_cache
from ipaddress import ip_address, ip_network
from urllib.parse import quote, urlsplit

import idna

from connectors.upstream.errors import AddressRefused
from connectors.upstream.http import egress
from connectors.upstream.source import EgressPolicy

MAX_LENGTH = 2000

_PORTS = {"http": 80, "https": 443}
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+([/?#]|$))", re.IGNORECASE)
_AUTHORITY = re.compile(r"(\[[^\[\]]+\]|[^\[\]:]*)(:\d*)?")
_NAME = re.compile(r"([a-z0-9_][a-z0-9_-]{0,62}\.)*[a-z0-9_][a-z0-9_-]{0,62}")
# Resolvers read 2130706433 and 0x7f.1 as addresses, each in its own way.
_NUMERIC_ENDING = re.compile(r"(.*\.)?(\d+|0x[0-9a-f]*)")
_INVISIBLE_EDGES = re.compile(r"^[\s\u200b\ufeff]+|[\s\u200b\ufeff]+$")


@dataclass(frozen=True, slots=True)
class WebOrigin:
    scheme: str
    host: str
    port: int

    @property
    def secure(self) -> bool:
        return self.scheme == "https"

    @property
    def authority(self) -> str:
        host = f"[{self.host}]" if ":" in self.host else self.host
        return host if self.port == _PORTS[self.scheme] else f"{host}:{self.port}"

    def __str__(self) -> str:
        return f"{self.scheme}://{self.authority}"


def normalise_address(text: str) -> str:
    """The one spelling of an address. Raises `AddressRefused` when it is not a usable one."""
    origin, target = split_address(text)
    return f"{origin}{'' if target == '/' else target}"


def split_address(text: str) -> tuple[WebOrigin, str]:
    """An address's origin, and its path with the query. No refusal quotes the text: it may hold a key."""
    text = _trimmed(text)
    if not text:
        raise AddressRefused("Enter an address, such as https://mcp.example.com/mcp.")
    if not text.replace(" ", "").isprintable():
        raise AddressRefused("The address holds a line break or another invisible character.")
    try:
        parts = urlsplit(text if _SCHEME.match(text) else f"https://{text.removeprefix('//')}")
        port = parts.port
    except ValueError:
        raise AddressRefused("The address has a host or a port that is not valid.") from None
    if "@" in parts.netloc:
        raise AddressRefused("Take the user name and password out of the address, and enter them as the key.")
    if parts.scheme not in _PORTS:
        raise AddressRefused("The address must start with https://.")
    if port == 0 or not _AUTHORITY.fullmatch(parts.netloc):
        raise AddressRefused("The address has a host or a port that is not valid.")
    origin = WebOrigin(parts.scheme, _normalise_host(parts.hostname or ""), port or _PORTS[parts.scheme])
    target = quote((parts.path or "/") + (f"?{parts.query}" if parts.query else ""), safe="!$%&'()*+,/:;=?@[]")
    if len(f"{origin}{target}") > MAX_LENGTH:
        raise AddressRefused(f"The address is longer than {MAX_LENGTH:,} characters.")
    return origin, target


def check_address(address: str, policy: EgressPolicy) -> None:
    """Raise `AddressRefused` if no answer from DNS could make the address acceptable."""
    check_origin(split_address(address)[0], policy)


@lru_cache(maxsize=1024)
def check_origin(origin: WebOrigin, policy: EgressPolicy) -> None:
    host = origin.host
    reason = ""
    if ip := known_ip(host):
        reason = egress.refusal(host, ip, policy, secure=origin.secure)
    elif not (origin.secure or host in policy.allowed or egress.allowed_networks(policy.allowed)):
        reason = egress.plain_http_refusal(host, policy)
    if reason:
        raise AddressRefused(reason)


def known_ip(host: str) -> egress.Ip | None:
    """The address that a host stands for, where that takes no lookup."""
    try:
        return ip_address("127.0.0.1" if host.rpartition(".")[2] == "localhost" else host)
    except ValueError:
        return None


def normalise_allowance(text: str) -> str:
    """A host name, an IP address or a network, as `EgressPolicy.allowed` holds it. A pasted URL gives its host."""
    text = _trimmed(text)
    try:
        network = ip_network(text, strict=False)
    except ValueError:
        if "/" in text and "://" not in text:
            raise AddressRefused("Name a host, such as crm.corp.example, or a network, such as 10.1.0.0/16.") from None
        host = split_address(text)[0].host
        try:
            network = ip_network(host)
        except ValueError:
            return host
    if "%" in text:
        raise AddressRefused("An allowance cannot name a network interface.")
    if network.prefixlen < 7:
        raise AddressRefused(f"{network} is too wide. Name the networks that the organisation needs.")
    kinds = {egress.classify(network.network_address), egress.classify(network.broadcast_address)}
    if kinds <= egress.NEVER_ALLOWED:
        raise AddressRefused(f"{network.network_address} is {min(kinds)}. Patchbay never connects to those.")
    return str(network.network_address if network.num_addresses == 1 else network)


def _trimmed(text: str) -> str:
    if len(text) > 2 * MAX_LENGTH:
        raise AddressRefused(f"The address is longer than {MAX_LENGTH:,} characters.")
    return _INVISIBLE_EDGES.sub("", text)


def _normalise_host(host: str) -> str:
    try:
        host = (host if host.isascii() else idna.encode(host, uts46=True).decode()).lower().removesuffix(".")
        if _NAME.fullmatch(host) and len(host) <= 253 and not _NUMERIC_ENDING.fullmatch(host):
            return host
        if "%" not in host:
            return str(ip_address(host))
    except ValueError:
        pass
    raise AddressRefused("The address has no valid host name or IP address.")
