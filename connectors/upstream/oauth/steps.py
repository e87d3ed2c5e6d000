"""The steps of OAuth, on the SDK's. They store nothing and raise only `UpstreamError`."""

import json
import time
from base64 import urlsafe_b64decode
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from urllib.parse import parse_qsl, urlencode

from mcp.client import oauth as sdk

from connectors.upstream import payload
from connectors.upstream.http.address import check_address, split_address
from connectors.upstream.mask import Mask
from connectors.upstream.oauth import entra
from connectors.upstream.oauth.errors import ClientRejected, GrantEnded, SignInFailed
from connectors.upstream.oauth.failures import translating
from connectors.upstream.oauth.shapes import Endpoints, Setup, SignInService, Started
from connectors.upstream.oauth.transport import guarded_client
from connectors.upstream.scopes import clean_scopes, granted_scopes
from connectors.upstream.secret_parts import secrets_in_address, without_secrets
from connectors.upstream.source import EgressPolicy
from vault.assertions import is_private_key, sign_assertion
from vault.secret import Secret
from vault.tokens import OAuthTokens

_LONGEST_LIFE_SECONDS = 10 * 365 * 86400

_steps = sdk.OAuthSteps()


async def find_service(setup: Setup) -> SignInService:
    context = _context(setup)
    async with translating(*_address_secrets(setup)):
        found = _entered(setup, setup.endpoints) if setup.endpoints else await _discover(setup, context)
        scopes = clean_scopes(await _steps.select_scopes(context, found))
        server = found.authorization_server
        if server.authorization_endpoint:
            check_address(server.authorization_endpoint, setup.egress)
    endpoints = Endpoints(server.token_endpoint, server.authorization_endpoint or "", server.revocation_endpoint or "")
    takes_address = bool(setup.metadata_url) and server.client_id_metadata_document_supported
    takes_new_clients = bool(server.registration_endpoint) or takes_address
    return SignInService(server.issuer, endpoints, scopes, takes_new_clients, found.model_dump_json())


async def start(
    setup: Setup, service: SignInService, scopes: Sequence[str], registration: Secret | None = None
) -> Started:
    """`registration` is what an earlier start at this service gave."""
    found = sdk.Discovery.model_validate_json(service.document)
    known = _entered_client(setup, service) or _still_usable(registration, setup, service, scopes)
    context = _context(setup) if setup.client_id else replace(_context(setup), reusable_client=known)
    async with translating(*_address_secrets(setup)):
        client = known if known and setup.client_id else await _steps.get_client(context, found, scopes)
        prompt = entra.prompt_param(service.endpoints.authorization, scopes)
        params = {**prompt, **setup.authorization_params, **_resource_param(found)}
        storable = client.model_copy(update={"assertion_provider": None})
        pending = await _steps.start_authorization(context, found, storable, scopes, **params)
    registered = None
    if client is not known and client.kind == "dynamic":
        kept = {"client": client.model_dump_json(), "redirect_uri": setup.redirect_uri, "scopes": list(scopes)}
        registered = Secret(json.dumps(kept))
    return Started(pending.url, Secret(pending.state), Secret(pending.model_dump_json()), registered)


async def finish(setup: Setup, started: Secret, query: str) -> OAuthTokens:
    """Checks the answer that came back to `setup.redirect_uri`, and exchanges its code."""
    pending = sdk.PendingAuthorization.model_validate_json(started.reveal())
    answer = parse_qsl(query, keep_blank_values=True)
    secrets = pending.client.client_secret, pending.code_verifier, dict(answer).get("code"), *_address_secrets(setup)
    async with translating(*secrets):
        server = pending.discovery.authorization_server
        if setup.client_secret and is_private_key(setup.client_secret):  # What signs was not stored with the client.
            client = _with_secret(pending.client, setup.client_secret, server.token_endpoint)
            pending = pending.model_copy(update={"client": client})
        if not server.issuer:
            answer = _without_own_issuer(answer, server.authorization_endpoint or "")
        callback, params = f"{setup.redirect_uri}?{urlencode(answer)}", _resource_param(pending.discovery)
        return _kept(await _steps.finish_authorization(_context(setup), pending, callback, **params))


async def sign_in_as_client(setup: Setup, service: SignInService, scopes: Sequence[str]) -> OAuthTokens:
    found, client = sdk.Discovery.model_validate_json(service.document), _entered_client(setup, service)
    async with translating(client.client_secret if client else None, *_address_secrets(setup)):
        return await _as_client(_context(setup), found, client, scopes)


async def refresh(held: OAuthTokens, client_secret: Secret | None, egress: EgressPolicy) -> OAuthTokens:
    """Raises `GrantEnded` only when the service says that the grant is over."""
    tokens, context = _restored(held, client_secret), _bare_context(egress)
    client = tokens.client
    try:
        async with translating(*_secrets(tokens), refreshing=True):
            if tokens.extra.get("as_client"):
                found = sdk.Discovery(authorization_server=tokens.authorization_server, resource=tokens.resource or "")
                return await _as_client(context, found, client, tokens.requested_scopes)
            return _kept(await _steps.refresh(context, tokens))
    except ClientRejected as error:
        if tokens.extra.get("as_client"):
            raise GrantEnded(error.message) from None
        if client and client.kind == "dynamic":
            raise GrantEnded("The sign-in service has forgotten Patchbay's registration. Connect again.") from None
        raise


async def revoke(held: OAuthTokens, client_secret: Secret | None, egress: EgressPolicy) -> bool:
    """False when the service has no way to revoke. A token that it no longer knows counts as revoked."""
    tokens = _restored(held, client_secret)
    async with translating(*_secrets(tokens)):
        try:
            return await _steps.revoke(_bare_context(egress), tokens)
        except sdk.OAuthError as error:
            if error.error_code not in ("invalid_token", "invalid_grant"):
                raise
            return True


def with_refresh_token_of(new: OAuthTokens, old: OAuthTokens) -> OAuthTokens:
    """For a service that gives a refresh token only at the first consent."""
    earlier = {"refresh_token": _restored(old, None).refresh_token}
    return _kept(_restored(new, None).model_copy(update=earlier))


async def _as_client(
    context: sdk.StepContext, found: sdk.Discovery, client: sdk.RegisteredClient | None, scopes: Sequence[str]
) -> OAuthTokens:
    params = {"grant_type": "client_credentials", **_resource_param(found)}
    tokens = await _steps.request_tokens(context, found, client, scopes, **params)
    return _kept(tokens.model_copy(update={"extra": {"as_client": True}}))


async def _discover(setup: Setup, context: sdk.StepContext) -> sdk.Discovery:
    """The resource goes to the sign-in service and through each person's browser, so it must hold no secret."""
    found = await _steps.discover(context)
    if Mask([], secrets_in_address(setup.address, whole=setup.secret_address)).text(found.resource) == found.resource:
        return found
    return found.model_copy(update={"resource": without_secrets(found.resource, whole=setup.secret_address)})


def _address_secrets(setup: Setup) -> list[str]:
    found = secrets_in_address(setup.address, whole=setup.secret_address) + secrets_in_address(setup.resource)
    return [secret for _, secret in found + secrets_in_address(setup.endpoints.token if setup.endpoints else "")]


def _bare_context(egress: EgressPolicy) -> sdk.StepContext:
    return sdk.StepContext(server_url="", http_client_factory=partial(guarded_client, egress))


def _context(setup: Setup) -> sdk.StepContext:
    # Each connector has a redirect address of its own, and the egress guard decides about plain http.
    settings = sdk.ServerSettings(
        scopes=setup.scopes or None,
        redirect_uri=setup.redirect_uri,
        allow_fixed_redirect_uri=True,
        allow_insecure_http=True,
    )
    named = {"client_name": "Patchbay", "client_metadata_url": setup.metadata_url or None}
    return replace(_bare_context(setup.egress), server_url=setup.address, settings=settings, **named)  # type: ignore[arg-type]


def _entered(setup: Setup, endpoints: Endpoints) -> sdk.Discovery:
    server = sdk.AuthorizationServerMetadata(
        issuer=endpoints.issuer,
        token_endpoint=endpoints.token,
        authorization_endpoint=endpoints.authorization or None,
        revocation_endpoint=endpoints.revocation or None,
        code_challenge_methods_supported=("S256",),
    )
    return sdk.Discovery(authorization_server=server, resource=setup.resource)


def _entered_client(setup: Setup, service: SignInService) -> sdk.RegisteredClient | None:
    if not setup.client_id:
        return None
    client = sdk.RegisteredClient(issuer=service.issuer, client_id=setup.client_id)
    return _with_secret(client, setup.client_secret, service.endpoints.token) if setup.client_secret else client


def _with_secret(client: sdk.RegisteredClient, secret: Secret, token_endpoint: str) -> sdk.RegisteredClient:
    if is_private_key(secret):
        sign = partial(sign_assertion, secret, client.client_id)
        signing = {"assertion_provider": lambda issuer: sign(entra.audience(issuer, token_endpoint))}
        return client.model_copy(update=signing)
    method = client.token_endpoint_auth_method
    entered = {
        "client_secret": secret.reveal(),
        "token_endpoint_auth_method": None if method in ("none", "private_key_jwt") else method,
    }
    return client.model_copy(update=entered)


def _still_usable(
    registration: Secret | None, setup: Setup, service: SignInService, scopes: Sequence[str]
) -> sdk.RegisteredClient | None:
    if registration is None:
        return None
    kept = json.loads(registration.reveal())
    client = sdk.RegisteredClient.model_validate_json(kept["client"])
    expired = client.client_secret_expires_at is not None and client.client_secret_expires_at < time.time() + 3600
    fits = (client.issuer, kept["redirect_uri"]) == (service.issuer, setup.redirect_uri)
    return client if fits and not expired and set(scopes) <= set(kept["scopes"]) else None


def _resource_param(found: sdk.Discovery) -> dict[str, str | None]:
    return {} if found.resource else {"resource": None}


def _without_own_issuer(answer: list[tuple[str, str]], authorization_endpoint: str) -> list[tuple[str, str]]:
    """Where no issuer was entered, one at the authorization endpoint's origin passes. Any other is a mismatch."""
    origin = f"{split_address(authorization_endpoint)[0]}/"
    return [(name, value) for name, value in answer if name != "iss" or not f"{value}/".startswith(origin)]


def _secrets(tokens: sdk.Tokens) -> tuple[str | None, ...]:
    in_address = [secret for _, secret in secrets_in_address(tokens.authorization_server.token_endpoint)]
    return (
        tokens.access_token,
        tokens.refresh_token,
        tokens.client.client_secret if tokens.client else None,
        *in_address,
    )


def _restored(held: OAuthTokens, client_secret: Secret | None) -> sdk.Tokens:
    tokens = sdk.Tokens.model_validate_json(held.document.reveal())
    if not (client_secret and tokens.client and tokens.client.kind == "pre_registered"):
        return tokens
    client = _with_secret(tokens.client, client_secret, tokens.authorization_server.token_endpoint)
    return tokens.model_copy(update={"client": client})


def _kept(tokens: sdk.Tokens) -> OAuthTokens:
    """An entered client's secret is kept once, apart from the grants, so that it can be rotated."""
    client = tokens.client
    if client and client.client_secret == tokens.access_token:
        raise SignInFailed("The sign-in service gave the client's secret back in place of an access token.")
    if client and client.kind == "pre_registered":
        client = client.model_copy(update={"client_secret": None})
    subject, email = _account(tokens.extra.get("id_token"))
    extra = {"as_client": True} if tokens.extra.get("as_client") is True else {}
    document = tokens.model_copy(update={"client": client, "extra": extra, "resource": tokens.resource or None})
    life = min(tokens.expires_at - tokens.issued_at, _LONGEST_LIFE_SECONDS) if tokens.expires_at else None
    return OAuthTokens(
        access=Secret(tokens.access_token),
        refresh=Secret(tokens.refresh_token or ""),
        document=Secret(document.model_dump_json()),
        issued_at=tokens.issued_at,
        expires_at=tokens.issued_at + life if life else None,
        scopes=granted_scopes(tokens.scopes),
        subject=subject,
        email=email,
    )


def _account(id_token: object) -> tuple[str, str]:
    """The token came straight from the token endpoint, so its signature adds nothing (OpenID Connect, 3.1.3.7)."""
    try:
        claims = payload.decode(urlsafe_b64decode(str(id_token).split(".")[1] + "=="))
    except (ValueError, IndexError):
        return "", ""
    named = (claims.get(name) if isinstance(claims, dict) else None for name in ("sub", "email"))
    subject, email = (
        text if isinstance(text, str) and text.isprintable() and len(text) < 255 else "" for text in named
    )
    return subject, email
