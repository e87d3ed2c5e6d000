"""Where Microsoft Entra ID departs from the standards. It is known by its paths, which all its clouds share."""

from collections.abc import Sequence
from urllib.parse import parse_qs, urlsplit


def prompt_param(authorization_endpoint: str, scopes: Sequence[str]) -> dict[str, None]:
    """OpenID Connect wants `prompt=consent` with `offline_access`, and strict services give no refresh token without.

    Entra needs none, and takes it to mean that an admin's consent for the whole tenant does not count. Its scopes give
    it away behind a proxy.
    """
    parts = urlsplit(authorization_endpoint)
    its_scopes = any(scope.startswith("api://") or scope.endswith("/.default") for scope in scopes)
    is_entra = its_scopes or _is_entra(authorization_endpoint)
    return {"prompt": None} if is_entra and "prompt" not in parse_qs(parts.query) else {}


def audience(issuer: str, token_endpoint: str) -> str:
    """Of a client's assertion. Entra wants its token endpoint, but another issuer must not get one made out to that."""
    own = urlsplit(issuer)[:2] == urlsplit(token_endpoint)[:2]
    return token_endpoint if not issuer or (own and _is_entra(token_endpoint)) else issuer


def _is_entra(endpoint: str) -> bool:
    parts = urlsplit(endpoint)
    return "/oauth2/v2.0/" in parts.path or parts.hostname == "login.microsoftonline.com"
