"""Google's refusals by type. The status and the reason decide; Google's sentence is kept."""

from typing import Any

from connectors.upstream.errors import UpstreamError
from connectors.upstream.mask import Mask


class GoogleError(UpstreamError):
    """A definite no: the request was not carried out."""

    advice = ""


class SignInAgain(GoogleError):
    code = "sign_in_again"
    advice = "Google no longer accepts this account's sign-in. Connect it again."


class ScopeMissing(GoogleError):
    code = "scope_missing"
    advice = "This account has not allowed that. Connect it again and tick the permission."


class ApiNotEnabled(GoogleError):
    code = "api_not_enabled"
    advice = "An admin must enable this API in the Google Cloud project."


class GoogleNotFound(GoogleError):
    code = "not_found"
    advice = "It does not exist, or this account cannot see it."


class RateLimited(GoogleError):
    code = "rate_limited"
    advice = "Google is limiting requests. Try again later."


class GoogleForbidden(GoogleError):
    code = "forbidden"
    advice = "Google does not let this account do that."


class GoogleInvalid(GoogleError):
    code = "invalid"
    advice = "Google found the request invalid."


class NotOffered(GoogleError):
    """The connector's settings rule it out, whatever an account consents to."""

    code = "not_offered"


class OutboundRefused(GoogleError):
    code = "outbound_refused"


class GoogleFault(UpstreamError):
    advice = "Google had a fault."


_BY_STATUS: dict[int, type[GoogleError]] = {
    401: SignInAgain,
    404: GoogleNotFound,
    410: GoogleNotFound,
    429: RateLimited,
}
_BY_REASON: dict[str, type[GoogleError]] = {
    "rateLimitExceeded": RateLimited,
    "userRateLimitExceeded": RateLimited,
    "RATE_LIMIT_EXCEEDED": RateLimited,
    "insufficientPermissions": ScopeMissing,
    "ACCESS_TOKEN_SCOPE_INSUFFICIENT": ScopeMissing,
    "accessNotConfigured": ApiNotEnabled,
    "SERVICE_DISABLED": ApiNotEnabled,
    "exportSizeLimitExceeded": GoogleInvalid,
}


def failure(status: int, document: Any, mask: Mask) -> UpstreamError:
    error = document.get("error") if isinstance(document, dict) else None
    error = error if isinstance(error, dict) else {}
    kind: type[GoogleError | GoogleFault] = _BY_STATUS.get(
        status, GoogleInvalid if 400 <= status < 500 else GoogleFault
    )
    if status == 403:
        kind = next((_BY_REASON[reason] for reason in _reasons(error) if reason in _BY_REASON), GoogleForbidden)
    sentence = mask.sentence(error["message"]) if isinstance(error.get("message"), str) else ""
    return kind(f"{kind.advice} Google said (HTTP {status}): {sentence or 'nothing more.'}")


def _reasons(error: dict[str, Any]) -> list[str]:
    lists = [error[name] for name in ("errors", "details") if isinstance(error.get(name), list)]
    return [str(entry.get("reason")) for entries in lists for entry in entries if isinstance(entry, dict)]
