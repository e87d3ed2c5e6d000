"""Which network addresses an organisation may reach. Pure: nothing here resolves or connects."""

from contextlib import suppress
from functools import lru_cache
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network, ip_network

from connectors.upstream.source import EgressPolicy

Ip = IPv4Address | IPv6Address
Network = IPv4Network | IPv6Network

PUBLIC = "a public address"
LOOPBACK = "a loopback address"
PRIVATE = "a private address"
CARRIER_NAT = "a private address (carrier NAT)"
RESERVED = "a reserved address"
METADATA = "a cloud metadata address"
LINK_LOCAL = "a link-local address"
MULTICAST = "a multicast address"
UNSPECIFIED = "an unspecified address"
WRAPPED = "an IPv4 address wrapped in IPv6"

# No company system lives at these, so no allowance opens them.
NEVER_ALLOWED = frozenset({METADATA, LINK_LOCAL, MULTICAST, UNSPECIFIED, WRAPPED})

# The first match wins. `is_global` is no substitute: it passes multicast, NAT64, 6to4 and site-local addresses.
_DENY_TABLE = [
    (ip_network(network), kind)
    for kind, networks in (
        (METADATA, "169.254.169.254/32 100.100.100.200/32 168.63.129.16/32 192.0.0.192/32"),
        (METADATA, "fd00:ec2::/32 fd20:ce::254/128"),
        (UNSPECIFIED, "0.0.0.0/8 ::/128"),
        (LOOPBACK, "127.0.0.0/8 ::1/128"),
        (PRIVATE, "10.0.0.0/8 172.16.0.0/12 192.168.0.0/16 fc00::/7 fec0::/10"),
        (CARRIER_NAT, "100.64.0.0/10"),
        (LINK_LOCAL, "169.254.0.0/16 fe80::/10"),
        (MULTICAST, "224.0.0.0/4 ff00::/8"),
        (WRAPPED, "::/96 ::ffff:0:0/96 ::ffff:0:0:0/96 64:ff9b::/96 64:ff9b:1::/48 2001::/32 2002::/16"),
        (RESERVED, "192.0.0.0/24 192.0.2.0/24 192.88.99.0/24 198.18.0.0/15 198.51.100.0/24 203.0.113.0/24"),
        (RESERVED, "240.0.0.0/4 2001::/23 2001:db8::/32 3fff::/20 ::/3 4000::/2 8000::/1"),
    )
    for network in networks.split()
]


@lru_cache(maxsize=1024)
def classify(ip: Ip) -> str:
    return next((kind for network, kind in _DENY_TABLE if ip in network), PUBLIC)


@lru_cache(maxsize=1024)
def allowed_networks(allowed: tuple[str, ...]) -> tuple[Network, ...]:
    networks = []
    for entry in allowed:
        with suppress(ValueError):  # The other entries are host names.
            networks.append(ip_network(entry))
    return tuple(networks)


def refusal(host: str, ip: Ip, policy: EgressPolicy, *, secure: bool) -> str:
    """Why `host`, found at `ip`, may not be dialled; empty when it may."""
    kind = classify(ip)
    subject = f"{host} is" if host == str(ip) else f"{host} leads to {ip}, which is"
    if kind in NEVER_ALLOWED:
        return f"{subject} {kind}. Patchbay never connects to those."
    if host in policy.allowed or any(ip in network for network in allowed_networks(policy.allowed)):
        return ""
    if kind == LOOPBACK and policy.allow_loopback:
        return ""
    if kind == PUBLIC:
        return "" if secure else plain_http_refusal(host, policy)
    return f"{subject} {kind}, and Patchbay connects only to public ones. {what_to_ask(host, policy)}"


def plain_http_refusal(host: str, policy: EgressPolicy) -> str:
    return f"Plain http to {host} is not encrypted: use https. {what_to_ask(host, policy)}"


def what_to_ask(host: str, policy: EgressPolicy) -> str:
    command = f"patchbay network allow {policy.organisation or 'ORGANISATION'} {host}"
    return f"If it is on your company's network, ask the operator to run: {command}"
