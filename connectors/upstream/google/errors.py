"""Google's refusals by type. The status and the reason decide; Google's sentence is kept."""

from typing import Any

from connectors.upstream.errors import UpstreamError
from connectors.upstream.mask import Mask
from connectors.upstream.reasons import Reason


class _FromGoogle(UpstreamError):
    advice = ""

    @property
    def said(self) -> str:
        return self.message.partition(f"Google said (HTTP {self.upstream_status}): ")[2] or super().said


class GoogleError(_FromGoogle):
    """A definite no: the request was not carried out."""


class SignInAgain(GoogleError):
    code = "sign_in_again"
    typed = Reason.SIGN_IN_AGAIN
    advice = "Google no longer accepts this account's sign-in. Connect it again."


class ScopeMissing(GoogleError):
    code = "scope_missing"
    typed = Reason.SCOPE_MISSING
    advice = "This account has not allowed that. Connect it again and tick the permission."


class ApiNotEnabled(GoogleError):
    code = "api_not_enabled"
    typed = Reason.API_NOT_ENABLED
    advice = "An admin must enable this API in the Google Cloud project."


class GoogleNotFound(GoogleError):
    code = "not_found"
    typed = Reason.NOT_FOUND
    advice = "It does not exist, or this account cannot see it."


class RateLimited(GoogleError):
    code = "rate_limited"
    typed = Reason.RATE_LIMITED
    advice = "Google is limiting requests. Try again later."


class GoogleForbidden(GoogleError):
    code = "forbidden"
    typed = Reason.FORBIDDEN
    advice = "Google does not let this account do that."


class GoogleInvalid(GoogleError):
    code = "invalid"
    typed = Reason.INVALID
    advice = "Google found the request invalid."


class NotOffered(GoogleError):
    """The connector's settings rule it out, whatever an account consents to."""

    code = "not_offered"
    typed = Reason.FORBIDDEN


class OutboundRefused(GoogleError):
    code = "outbound_refused"
    typed = Reason.FORBIDDEN


class GoogleFault(_FromGoogle):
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
