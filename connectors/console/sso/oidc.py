"""OpenID Connect's authorization code flow.

allauth's is not used: it sends no nonce, and takes an ID token without checking its signature. Call these
inside the provider's organisation and outside any transaction.
"""

import hashlib
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import quote, urlencode

import jwt
from django.utils.http import urlsafe_base64_encode

from audit.text import printable
from connectors.console.sso.claims import GOOGLE, Claims, SignInRefused, with_details
from connectors.console.sso.http import ask_provider
from connectors.console.sso.models import Provider, redirect_uri
from connectors.registry.endpoints import egress_policy
from connectors.upstream.errors import UpstreamError
from connectors.upstream.http import address
from connectors.upstream.source import Json
from people.credentials import RECENT_SIGN_IN_SECONDS
from people.models import Organisation
from vault.sealing import load_keyring

WELL_KNOWN = "/.well-known/openid-configuration"
CLOCK_SKEW_SECONDS = 60
# Any limit obliges the provider to say when the person last proved who they are.
OLDEST_PROOF_SECONDS = 30 * 24 * 3600

_ENDPOINTS = ("authorization_endpoint", "token_endpoint", "jwks_uri")
_ALGORITHMS = ["RS256", "RS384", "RS512", "PS256", "PS384", "PS512", "ES256", "ES384", "ES512", "EdDSA"]
_TOKEN_FAULTS = {
    jwt.InvalidSignatureError: "its signature is wrong",
    jwt.InvalidIssuerError: "it is from another issuer",
    jwt.InvalidAudienceError: "it is for another client",
    jwt.ExpiredSignatureError: "it has expired",
    jwt.ImmatureSignatureError: "it is dated in the future, so check the clocks",
    jwt.MissingRequiredClaimError: "a required claim is missing",
}


def discover(issuer: str, organisation: Organisation) -> Json:
    """What a sign-in needs of the provider's configuration, with the issuer as the provider spells it."""
    with _asking("its configuration"):
        found = ask_provider("GET", issuer.removesuffix("/") + WELL_KNOWN)
        named = printable(str(found.get("issuer")), 500)
        if named.removesuffix("/") != issuer.removesuffix("/"):
            raise UpstreamError(f"It names another issuer: {named}")
        policy = egress_policy(organisation)
        kept: Json = {"issuer": named}
        for name in (*_ENDPOINTS, *(["userinfo_endpoint"] if found.get("userinfo_endpoint") else [])):
            if not isinstance(found.get(name), str):
                raise UpstreamError(f"It has no {name}.")
            kept[name] = address.normalise_address(found[name])
            address.check_address(kept[name], policy)
    methods = found.get("token_endpoint_auth_methods_supported")
    return {**kept, "basic_auth": not isinstance(methods, list) or "client_secret_basic" in methods}


def begin(provider: Provider, *, confirming: bool) -> Json:
    """What the browser's session keeps until the provider sends it back."""
    return {
        "discovered": discover(provider.issuer, provider.organisation),
        "pkce": {"code_verifier": secrets.token_urlsafe(64)},
        "nonce": secrets.token_urlsafe(32),
        "confirming": confirming,
    }


def authorization_url(provider: Provider, attempt: Json, state: str) -> str:
    endpoint, _, query = attempt["discovered"]["authorization_endpoint"].partition("?")
    again = {"prompt": "select_account"} if provider.issuer == GOOGLE else {"max_age": 0, "prompt": "login"}
    asked = {
        "client_id": provider.client_id,
        "redirect_uri": redirect_uri(provider.organisation),
        "scope": " ".join(dict.fromkeys(["openid", "email", "profile", *provider.extra_scopes])),
        "response_type": "code",
        "state": state,
        "nonce": attempt["nonce"],
        "code_challenge": urlsafe_base64_encode(hashlib.sha256(attempt["pkce"]["code_verifier"].encode()).digest()),
        "code_challenge_method": "S256",
        **(again if attempt["confirming"] else {"max_age": OLDEST_PROOF_SECONDS}),
    }
    url = f"{endpoint}?{urlencode(asked)}"
    return f"{url}&{query}" if query else url


def finish(provider: Provider, attempt: Json, answer: dict[str, str]) -> Claims:
    if "error" in answer or not answer.get("code"):
        cause = printable(answer.get("error", "no code"), 40)
        raise SignInRefused(f"The identity provider did not sign you in ({cause}).", code="provider_declined")
    if answer.get("iss", provider.issuer) != provider.issuer:
        raise SignInRefused("The answer came from another identity provider.", code="wrong_issuer")
    discovered = attempt["discovered"]
    tokens = _redeem(provider, attempt, answer["code"])
    said = _verified(tokens.get("id_token"), provider, attempt)
    proved_at = _proved_at(said, asked_again=attempt["confirming"] and provider.issuer != GOOGLE)
    wanted = {"email", "email_verified", *([provider.groups_claim] if provider.groups.exists() else [])}
    missing, doubt = {name for name in wanted if said.get(name) is None}, ""
    if missing and "userinfo_endpoint" in discovered:
        try:
            with _asking("your details"):
                token = str(tokens["access_token"]).strip()
                details = ask_provider("GET", discovered["userinfo_endpoint"], token=token)
        except SignInRefused as failure:
            if missing != {"email_verified"}:
                raise
            doubt = failure.message  # Whoever is known by their subject needs no address.
        else:
            if details.get("sub") != said["sub"]:
                raise SignInRefused("The identity provider sent somebody else's details.", code="invalid_id_token")
            said = with_details(said, details)
    return Claims.read(said, groups_claim=provider.groups_claim, proved_at=proved_at, doubt=doubt)


def _redeem(provider: Provider, attempt: Json, code: str) -> Json:
    discovered = attempt["discovered"]
    secret = load_keyring().open(bytes(provider.sealed_secret), *provider.secret_context).decode()
    form = {
        "grant_type": "authorization_code",
        "code": code,
        "code_verifier": attempt["pkce"]["code_verifier"],
        "redirect_uri": redirect_uri(provider.organisation),
    }
    basic = None
    if discovered["basic_auth"]:
        basic = quote(provider.client_id, safe=""), quote(secret, safe="")  # RFC 6749, 2.3.1
    else:
        form |= {"client_id": provider.client_id, "client_secret": secret}
    with _asking("a token"):
        tokens = ask_provider("POST", discovered["token_endpoint"], data=form, auth=basic)
        if "access_token" not in tokens:
            raise UpstreamError("Its answer has no access token.")
    return tokens


def _verified(id_token: Any, provider: Provider, attempt: Json) -> Json:
    with _asking("its signing keys"):
        keys = ask_provider("GET", attempt["discovered"]["jwks_uri"])
    try:
        said = jwt.decode(
            id_token,
            _signing_key(id_token, keys),
            algorithms=_ALGORITHMS,
            issuer=[provider.issuer],
            audience=provider.client_id,
            leeway=CLOCK_SKEW_SECONDS,
            options={"require": ["iss", "aud", "sub", "exp", "iat"]},
        )
    except (jwt.PyJWTError, AttributeError, KeyError, TypeError, ValueError) as error:
        fault = _TOKEN_FAULTS.get(type(error), "it is not signed with a key that the provider publishes")
    else:
        if said.get("nonce") != attempt["nonce"]:
            fault = "it belongs to another sign-in"
        elif said.get("azp", said["aud"]) not in (provider.client_id, [provider.client_id]):
            fault = _TOKEN_FAULTS[jwt.InvalidAudienceError]
        else:
            return said
    raise SignInRefused(f"The identity provider's ID token was refused: {fault}.", code="invalid_id_token")


def _signing_key(id_token: str, keys: Json) -> Any:
    key_id = jwt.get_unverified_header(id_token).get("kid")
    signing = [key for key in jwt.PyJWKSet.from_dict(keys).keys if key.public_key_use != "enc"]
    (key,) = (key for key in signing if key_id in (None, key.key_id))  # A token need not name a provider's only key.
    return key.key


def _proved_at(said: Json, *, asked_again: bool) -> float:
    """With no time given, the round trip may have been silent. Google cannot be asked to sign anyone in again."""
    now, given = time.time(), said.get("auth_time")
    if not isinstance(given, int | float):
        return 0
    proved_at = max(0, min(now, given))
    if asked_again and now - proved_at >= RECENT_SIGN_IN_SECONDS:
        raise SignInRefused(
            "The identity provider did not ask you to sign in again. Sign out there first.", code="not_recent"
        )
    return proved_at


@contextmanager
def _asking(what: str) -> Iterator[None]:
    try:
        yield
    except UpstreamError as error:
        raise SignInRefused(
            f"Patchbay asked the identity provider for {what}, and failed. {error.message}", code="provider_failed"
        ) from None
