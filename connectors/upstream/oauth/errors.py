"""How signing in can fail."""

from connectors.upstream.errors import AccessDenied, UpstreamError
from connectors.upstream.reasons import Reason


class SignInFailed(UpstreamError):
    code = "oauth_failed"


class EndpointsUnknown(SignInFailed):
    """The server's metadata is missing or cannot be trusted, so an admin must enter the endpoints."""

    code = "oauth_endpoints_unknown"


class ClientMissing(SignInFailed):
    """The sign-in service does not let Patchbay register itself."""

    code = "oauth_client_missing"


class ClientRejected(SignInFailed):
    """The fault is the client's, so it says nothing about anyone's grant."""


class GrantEnded(AccessDenied):
    """Only signing in again helps. It counts as a 401, which is what marks a key."""

    typed = Reason.SIGN_IN_AGAIN

    def __init__(self, message: str) -> None:
        super().__init__(message, status=401)
