"""The toolkit's protocol engine, with its loose defaults closed and our own tables behind it."""

import re
from typing import Any

from django.http import HttpRequest
from django.utils.crypto import constant_time_compare
from oauth2_provider.oauth2_backends import OAuthLibCore
from oauth2_provider.oauth2_validators import OAuth2Validator
from oauthlib.oauth2 import WebApplicationServer
from oauthlib.oauth2.rfc6749 import errors

from connectors.clients import actions
from connectors.clients.addresses import read_resource, redirect_refusal
from connectors.clients.credentials import LIFETIMES, find_credential
from connectors.clients.models import CredentialKind
from connectors.clients.registration import GRANT_TYPES
from people.models import Scope
from people.models.token import hash_token

SCOPE = Scope.ASK.value
"""The only one. A client that asks for others is granted this, and told so."""


class Validator(OAuth2Validator):  # type: ignore[misc]
    """`request` is oauthlib's. Every parameter is an attribute of it, so ours is set before it is ever read."""

    def _load_application(self, client_id: str | None, request: Any) -> Any:
        """PostgreSQL cannot be asked about a NUL."""
        return super()._load_application(client_id, request) if client_id and client_id.isprintable() else None

    def _check_secret(self, provided_secret: str, stored_secret: str) -> bool:
        return constant_time_compare(provided_secret and hash_token(provided_secret), stored_secret)

    def validate_redirect_uri(self, client_id: str, redirect_uri: str, request: Any) -> bool:
        return not redirect_refusal(redirect_uri) and request.client.redirect_uri_allowed(redirect_uri)

    def validate_grant_type(self, client_id: str, grant_type: str, client: Any, request: Any) -> bool:
        return grant_type in GRANT_TYPES

    def validate_scopes(self, client_id: str, scopes: list[str], client: Any, request: Any) -> bool:
        return True

    def is_within_original_scope(self, request_scopes: list[str], refresh_token: str, request: Any) -> bool:
        return True

    def get_default_scopes(self, client_id: str, request: Any) -> list[str]:
        return [SCOPE]

    def get_original_scopes(self, refresh_token: str, request: Any) -> list[str]:
        return [SCOPE]

    def validate_code(self, client_id: str, code: str, client: Any, request: Any) -> bool:
        return self._take_up(code, CredentialKind.CODE, client, request)

    def validate_refresh_token(self, refresh_token: str, client: Any, request: Any) -> bool:
        return self._take_up(refresh_token, CredentialKind.REFRESH, client, request)

    def _take_up(self, text: str, kind: CredentialKind, client: Any, request: Any) -> bool:
        request.presented = found = find_credential(text, kind)
        return found is not None and found.consent.client_id == client.pk

    def get_code_challenge(self, code: str, request: Any) -> str:
        return str(request.presented.code_challenge)

    def get_code_challenge_method(self, code: str, request: Any) -> str:
        return "S256"

    def confirm_redirect_uri(self, client_id: str, code: str, redirect_uri: str, client: Any, request: Any) -> bool:
        return bool(redirect_uri == request.presented.redirect_uri)

    def save_bearer_token(self, token: dict[str, Any], request: Any) -> None:
        """Reuse is judged last, so that someone who saw a code but lacks its verifier cannot end the sign-in."""
        consent, named = request.presented.consent, _resources(request)
        bound = (consent.token.organisation.slug, consent.agent.slug)
        if named != [bound] and (named or request.grant_type != "refresh_token"):
            raise _invalid_target("resource must be the agent's address that the person agreed to.", request)
        issued = actions.redeem(request.presented)
        if issued is None:
            raise errors.InvalidGrantError("It was used before. Sign in again.", request=request)
        token.update(access_token=issued[0], refresh_token=issued[1], scope=SCOPE)

    def invalidate_authorization_code(self, client_id: str, code: str, request: Any) -> None:
        """It was spent in the transaction that made the tokens."""

    def revoke_token(self, token: str, token_type_hint: str, request: Any) -> None:
        found = find_credential(token, CredentialKind.ACCESS, CredentialKind.REFRESH)
        if found and found.consent.client_id == request.client.pk:
            actions.sign_out(found)


class Core(OAuthLibCore):  # type: ignore[misc]
    def _get_escaped_full_path(self, request: HttpRequest) -> str:
        """Encoded afresh, because oauthlib raises on a stray percent sign."""
        return f"{request.path}?{request.GET.urlencode()}"


def _resources(request: Any) -> list[tuple[str, str] | None]:
    parameters = [*request.uri_query_params, *(request.decoded_body or [])]
    return [read_resource(value) for name, value in parameters if name == "resource"]


def _invalid_target(description: str, request: Any) -> Any:
    return errors.CustomOAuth2Error("invalid_target", description=description, request=request)


def _check_authorisation(request: Any) -> dict[str, Any]:
    if request.code_challenge_method != "S256" or not re.fullmatch(r"[A-Za-z0-9_-]{43}", request.code_challenge):
        raise errors.InvalidRequestError("PKCE with the S256 method is required.", request=request)
    named = _resources(request)
    if len(named) != 1 or named[0] is None:
        raise _invalid_target("resource must be one agent's address, exactly as My agents shows it.", request)
    return {"slugs": named[0]}


_server = WebApplicationServer(Validator(), token_expires_in=int(LIFETIMES[CredentialKind.ACCESS].total_seconds()))
_server.auth_grant.custom_validators.post_auth.append(_check_authorisation)
core = Core(_server)
