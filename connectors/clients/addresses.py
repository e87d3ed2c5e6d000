"""An agent's address, which is the resource that a token is for, and the addresses that a client may return to."""

import re
from urllib.parse import quote, unquote, urlsplit

from django.conf import settings
from oauthlib.uri_validate import is_absolute_uri

LONGEST_REDIRECT = 1000
LOOPBACK_HOSTS = ("127.0.0.1", "::1", "localhost")

# An app's scheme is named after its maker's domain (RFC 8252) or is one of these. No list of bad ones is ever complete.
_APP_SCHEMES = frozenset(
    {"antigravity", "chatgpt", "claude", "codex", "cursor", "goose", "jetbrains", "kiro", "lmstudio", "raycast"}
    | {"trae", "vscode", "vscode-insiders", "vscodium", "warp", "windsurf", "zed"}
)
_REVERSE_DOMAIN = re.compile(r"[a-z]{2,6}(\.[a-z0-9-]+){2,}|(com|org|net|io|dev|app|ai)\.[a-z0-9-]+")


def resource_of(organisation_slug: str, agent_slug: str) -> str:
    return f"{settings.PUBLIC_URL}/mcp/{quote(organisation_slug)}/{quote(agent_slug)}"


def read_resource(text: str) -> tuple[str, str] | None:
    """The slugs of the organisation and the agent, if this is the address of one agent here.

    Some clients name the address as it was typed, with the hold that it asks for.
    """
    start = f"{settings.PUBLIC_URL}/mcp/".lower()
    address = text.lower()
    slugs = re.fullmatch(r"([^/?#]{1,1000})/([^/?#]{1,1000})/?(?:\?wait=[0-9.]+)?", address.removeprefix(start))
    if not (slugs and address.startswith(start) and unquote(address).isprintable()):
        return None
    return unquote(slugs[1]), unquote(slugs[2])


def redirect_refusal(uri: str) -> str:
    """Why a code may not be sent there; empty when it may."""
    if len(uri) > LONGEST_REDIRECT or not re.fullmatch(r"[!-~]+", uri) or not is_absolute_uri(uri):
        return f"A redirect URI must be absolute, with no fragment and at most {LONGEST_REDIRECT:,} characters."
    try:
        parts = urlsplit(uri)
        host, _ = parts.hostname, parts.port
    except ValueError:
        return "A redirect URI has a host or a port that is not valid."
    if "@" in parts.netloc or "%" in parts.netloc:
        return "A redirect URI's host must be written plainly, with no user name."
    if (parts.scheme == "https" and host) or (parts.scheme == "http" and host in LOOPBACK_HOSTS):
        return ""
    if parts.scheme in _APP_SCHEMES or _REVERSE_DOMAIN.fullmatch(parts.scheme):
        return ""
    return "A redirect URI must use https, http on loopback, or an app's own scheme such as com.example.app."


def is_on_device(uri: str) -> bool:
    parts = urlsplit(uri)
    return parts.scheme != "https" or parts.hostname in LOOPBACK_HOSTS


def destination_of(uri: str) -> str:
    """What a person is shown. An app's address may name any host, so only its scheme counts."""
    parts = urlsplit(uri)
    return (parts.hostname or "" if parts.scheme in ("http", "https") else f"{parts.scheme}:")[-300:]
