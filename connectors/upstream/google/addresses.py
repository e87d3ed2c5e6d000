"""Mail addresses, read one strict way, so that what the allowlist judged is what gets sent."""

import re
from collections.abc import Iterable
from typing import NamedTuple

import idna

from connectors.upstream.google.errors import GoogleInvalid, OutboundRefused

_LONGEST = 20_000
# No quotes, % or !: some mail servers read those as a route to another domain.
_LOCAL = re.compile(r"[A-Za-z0-9#$&'*+/=^_`{|}~.-]{1,64}")
_DOMAIN = re.compile(r"([a-z0-9-]{1,63}\.)+[a-z0-9-]{2,63}")
_ENTRY = re.compile(
    r'[\s,;]*+(?:(?:"(?P<quoted>[^"\\]*+)"\s*+|(?P<name>[^"<>@,;:()\\]*+))<(?P<inner>[^<>\s]++)>'
    r"|(?P<bare>[^<>\s,;]++))\s*+(?:[,;][\s,;]*+|$)"
)


class Mailbox(NamedTuple):
    name: str
    address: str


def mailboxes(given: str | Iterable[str]) -> list[Mailbox]:
    """Each text may hold several, as `a@b.example` or `Name <a@b.example>`, between commas or semicolons."""
    found = []
    for entry in [given] if isinstance(given, str) else given:
        text, position = entry.strip(), 0
        while position < len(text):
            match = _ENTRY.match(text, position) if len(text) < _LONGEST and len(text.splitlines()) == 1 else None
            if not match:
                raise GoogleInvalid(f"{text[:120]!r} is not a mail address, or a list of them on one line.")
            name = match["quoted"] or match["name"] or ""
            found.append(Mailbox(name.strip(), plain_address(match["inner"] or match["bare"])))
            position = match.end()
    return found


def plain_address(text: str) -> str:
    local, _, domain = text.removeprefix("mailto:").rpartition("@")
    if not (_LOCAL.fullmatch(local) and (domain := _domain(domain))):
        raise GoogleInvalid(f"{text[:120]!r} is not a mail address.")
    return f"{local}@{domain}"


def plain_domain(text: str) -> str:
    if not (domain := _domain(text.strip().removeprefix("@"))):
        raise GoogleInvalid(f"{text[:120]!r} is not a domain, such as example.com.")
    return domain


def read_allowlist(text: str) -> frozenset[str]:
    """Addresses and domains as an admin types or pastes them. A domain does not cover its subdomains."""
    entries: set[str] = set()
    for line in text.replace("\ufeff", "").replace("\u200b", "").splitlines():
        for named in re.findall(r'(?:"[^"]*+"|[^,;\t"])++', line):
            for entry in [named] if "<" in named else named.replace('"', " ").split():
                entry = entry.removeprefix("*@")
                is_address = "@" in entry[1:]
                entries.update([it.address.lower() for it in mailboxes(entry)] if is_address else [plain_domain(entry)])
    return frozenset(entries)


def require_allowed(allowlist: frozenset[str] | None, recipients: Iterable[str]) -> None:
    """A recipient is an address or a whole domain."""
    if allowlist is None:
        return
    outside = [it for it in recipients if not {it.lower(), it.lower().rpartition("@")[2]} & allowlist]
    if outside:
        raise OutboundRefused(f"The outbound allowlist does not include {', '.join(outside[:10])}.")


def _domain(text: str) -> str:
    try:
        domain = (text if text.isascii() else idna.encode(text, uts46=True).decode()).lower()
    except UnicodeError:
        return ""
    return domain if _DOMAIN.fullmatch(domain) else ""
