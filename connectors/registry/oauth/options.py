"""The `oauth_client` setting. Its secret is never a part of it: that goes to the vault."""

from collections.abc import Callable, Mapping
from typing import Any

from connectors.registry.validators import trimmed
from connectors.upstream.errors import AddressRefused
from connectors.upstream.http.address import normalise_address
from connectors.upstream.scopes import MAX_SCOPES, is_scope

ENDPOINTS = ("authorization_endpoint", "token_endpoint", "revocation_endpoint")
GRANTS = ("authorization_code", "client_credentials")
REGISTRATIONS = ("automatic", "dynamic")
NO_RESOURCE = "none"

_HARMLESS = ("scopes", "registration")


def clean_oauth_client(given: Mapping[str, Any] | None) -> dict[str, Any]:
    """Holds only what differs from the defaults."""
    if unknown := (given or {}).keys() - _CLEANERS.keys():
        raise ValueError(f"An OAuth client has no setting {min(unknown)}. It has {', '.join(_CLEANERS)}.")
    cleaned = {}
    for name, value in (given or {}).items():
        try:
            cleaned[name] = _CLEANERS[name](value) if value and (name == "scopes" or trimmed(value)) else ""
        except AddressRefused as error:
            raise ValueError(f"The {name.replace('_', ' ')} is not usable. {error.message}") from None
    client = {name: value for name, value in cleaned.items() if value}
    if client.keys() & ENDPOINTS and "token_endpoint" not in client:
        raise ValueError("Enter the token endpoint too, or leave all the endpoints empty to have them discovered.")
    if "token_endpoint" in client and "authorization_endpoint" not in client and not signs_in_as_client(client):
        raise ValueError("Enter the authorization endpoint too: it is where people are sent to sign in.")
    return client


def signs_in_as_client(client: Mapping[str, Any]) -> bool:
    return bool(client.get("grant") == "client_credentials")


def identity(client: Mapping[str, Any]) -> dict[str, Any]:
    """The part that grants depend on. When it changes, they are cleared."""
    return {name: value for name, value in client.items() if name not in _HARMLESS}


def _word(what: str) -> Callable[[str], str]:
    def clean(text: str) -> str:
        word = trimmed(text)
        if len(word) > 2000 or not (word.isascii() and word.isprintable()):
            raise ValueError(f"The {what} is at most 2,000 plain letters, digits and signs. Copy it again.")
        return word

    return clean


def _choice(what: str, choices: tuple[str, ...]) -> Callable[[str], str]:
    def clean(text: str) -> str:
        if (choice := trimmed(text).lower()) not in choices:
            raise ValueError(f"The {what} is {' or '.join(choices)}.")
        return "" if choice == choices[0] else choice

    return clean


def _scopes(given: str | list[str]) -> list[str]:
    words = (given if isinstance(given, str) else " ".join(given)).split()
    scopes = list(dict.fromkeys(filter(None, (trimmed(word).strip(",") for word in words))))
    if len(scopes) > MAX_SCOPES or not all(map(is_scope, scopes)):
        raise ValueError(f"Give at most {MAX_SCOPES} scopes, with spaces between them and no quotes.")
    return scopes


_CLEANERS: dict[str, Callable[[Any], Any]] = {
    "client_id": _word("client id"),
    "grant": _choice("grant", GRANTS),
    "scopes": _scopes,
    **dict.fromkeys(ENDPOINTS, normalise_address),
    "issuer": _word("issuer"),
    "resource": _word("resource"),
    "registration": _choice("registration", REGISTRATIONS),
}
