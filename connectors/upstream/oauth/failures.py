"""Turns the SDK's errors into the wire's, in words for the people who see them."""

import asyncio
import re
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from mcp.client.oauth import OAuthError, OAuthUnavailableError, PreRegistrationRequiredError

from connectors.upstream import payload
from connectors.upstream.errors import SAID, AccessDenied, TimedOut, Unreachable, UpstreamError
from connectors.upstream.mask import Mask
from connectors.upstream.oauth.errors import ClientMissing, ClientRejected, EndpointsUnknown, GrantEnded, SignInFailed

STEP_SECONDS = 25

_GRANT_IS_OVER = {
    "invalid_grant",
    "bad_refresh_token",  # GitHub, HubSpot
    "invalid_refresh_token",  # Slack
    "interaction_required",  # Entra, when a policy wants the person back
    "consent_required",
    "login_required",
}
_BLAMES_THE_TOKEN = re.compile(
    r"token (is|was|has)( \w+)? (invalid|expired|revoked)|(invalid|expired|revoked|unknown) refresh.token",
    re.IGNORECASE,
)
_ENTER_THEM = "An admin can enter the endpoints instead."
_NOT_DISCOVERED = {
    "metadata_not_found": "The server does not say where to sign in.",
    "resource_mismatch": "The server's sign-in metadata is about another address.",
    "pkce_not_advertised": "The sign-in service does not say that it supports PKCE with S256.",
}
_NOT_FINISHED = {
    "access_denied": "Access was not granted.",
    "expired": "The sign-in took too long.",
    "iss_missing": "The answer does not say which sign-in service it came from.",
    "iss_mismatch": "The answer came from another sign-in service than the one that was asked.",
    "redirect_uri_mismatch": "The answer came back to another connector's address.",
}


@asynccontextmanager
async def translating(*secrets: str | None, refreshing: bool = False) -> AsyncIterator[None]:
    """No OAuth request is a tool's call, so none of these errors leaves a call in doubt."""
    mask = Mask(filter(None, secrets))
    try:
        async with asyncio.timeout(STEP_SECONDS):
            yield
    except TimeoutError:
        raise _at_sign_in(TimedOut(f"The sign-in service did not answer within {STEP_SECONDS} seconds.")) from None
    except OAuthError as error:
        failure = _translated(error, mask, refreshing)
        if error.response is not None:
            failure.answered(error.response.status_code, error.response.headers)
        raise _at_sign_in(failure) from None
    except AccessDenied:
        raise
    except UpstreamError as error:
        error.message = mask.text(error.message)
        raise _at_sign_in(error.for_request(may_have_run=False)) from None
    except ValueError:
        raise _at_sign_in(SignInFailed("The sign-in service's answer cannot be read.")) from None


def _at_sign_in(error: UpstreamError) -> UpstreamError:
    error.at_sign_in = not isinstance(error, GrantEnded)
    return error


def _translated(error: OAuthError, mask: Mask, refreshing: bool) -> UpstreamError:
    said = SAID + mask.sentence(error.description) if error.description else ""
    cause = f"{mask.sentence(str(error))}.{said}"
    if refreshing and _grant_is_over(error):
        return GrantEnded(f"The sign-in has expired or was withdrawn. Connect again.{said}")
    if isinstance(error, OAuthUnavailableError):
        return Unreachable(f"The sign-in service is not available. {cause}")
    if isinstance(error, PreRegistrationRequiredError):
        return ClientMissing("The sign-in service does not let Patchbay register itself.")
    if error.reason == "client_rejected":
        return ClientRejected(
            f"The sign-in service refused the OAuth client. An admin can check its id and secret.{said}"
        )
    if error.reason in ("issuer_mismatch", "unsafe_url"):
        return EndpointsUnknown(f"{cause} {_ENTER_THEM}")
    if error.reason in _NOT_DISCOVERED:
        return EndpointsUnknown(f"{_NOT_DISCOVERED[error.reason]} {_ENTER_THEM}")
    return SignInFailed(_NOT_FINISHED[error.reason] + said if error.reason in _NOT_FINISHED else cause)


def _grant_is_over(error: OAuthError) -> bool:
    if error.response is None or error.reason == "server_unavailable":
        return error.reason == "no_refresh_token"
    body = payload.decode(error.response.content)
    status = body.get("status") if isinstance(body, dict) else None  # Where HubSpot puts its code.
    if {str(error.error_code).lower(), str(status).lower()} & _GRANT_IS_OVER:
        return True
    # Atlassian's code for a dead grant is others' for a wrong secret, which must not disconnect everyone.
    unclear = error.error_code in ("unauthorized_client", "invalid_request")
    return unclear and _BLAMES_THE_TOKEN.search(error.description or "") is not None
