"""The one family of errors that sources raise."""

from collections.abc import Mapping
from typing import ClassVar, Self

from connectors.upstream.reasons import Reason, reason_for, seconds_to_wait

SAID = " It said: "
"""Stands between Patchbay's words and the server's, which end a message."""

# GitHub and Google answer 403 to a client that is too fast.
_MAY_ASK_FOR_A_WAIT = (403, 429, 503)


class UpstreamError(Exception):
    """`message` is for people: it holds no key and no control character."""

    code = "upstream_error"
    typed: ClassVar[Reason | None] = None
    """Its reason, where the status does not give it."""
    upstream_status: int | None = None
    retry_after: int | None = None
    """The seconds for which the server asks not to be sent this key."""
    at_sign_in = False
    """It was the sign-in service that failed."""

    def __init__(self, message: str, *, may_have_run: bool = False) -> None:
        super().__init__(message)
        self.message = message
        self.may_have_run = may_have_run
        """True when the request can have arrived and no answer says what became of it."""

    def answered(self, status: int, headers: Mapping[str, str]) -> Self:
        """Notes the HTTP reply that it stands for."""
        self.upstream_status = status
        if status in _MAY_ASK_FOR_A_WAIT:
            self.retry_after = seconds_to_wait(headers.get("retry-after", ""), headers.get("date", ""))
        return self

    @property
    def reason(self) -> Reason:
        if self.upstream_status == 429 or (self.upstream_status == 403 and self.retry_after):
            return Reason.RATE_LIMITED
        return Reason.SIGN_IN_FAILED if self.at_sign_in else self.typed or reason_for(self.upstream_status)

    @property
    def said(self) -> str:
        """The server's own sentence, if it gave one."""
        return self.message.partition(SAID)[2]

    @property
    def own_words(self) -> str:
        """What the message adds to the reason, where the server can have written none of that."""
        return self.message.partition(SAID)[0] if self.reason in (Reason.UNREACHABLE, Reason.TIMEOUT) else ""

    def for_request(self, *, may_have_run: bool) -> "UpstreamError":
        """A copy for one request: a failed handshake or stream is shared by requests whose fates differ."""
        error = type(self).__new__(type(self), *self.args)
        error.__dict__.update(self.__dict__, may_have_run=may_have_run)
        return error


class Unreachable(UpstreamError):
    code = "upstream_unreachable"
    typed = Reason.UNREACHABLE


class Busy(Unreachable):
    """Patchbay is at a limit of its own, which says nothing about the server."""

    typed = Reason.BUSY


class AskedToWait(UpstreamError):
    """Nothing was sent, because an earlier `Retry-After` still holds."""

    code = "rate_limited"
    typed = Reason.RATE_LIMITED

    def __init__(self, seconds: int) -> None:
        super().__init__(f"{asks_for_a_wait(seconds)} Nothing was sent: try again after that.")
        self.retry_after = seconds


def asks_for_a_wait(seconds: int) -> str:
    return f"The server asks for a wait of {seconds:,} second{'' if seconds == 1 else 's'}."


class BadReply(UpstreamError):
    """Something answered, but not as this kind of server does."""

    typed = Reason.BAD_REPLY


class AddressRefused(Unreachable):
    """The egress guard does not allow the address, or it is not a usable one."""

    typed = Reason.ADDRESS_REFUSED


class TimedOut(UpstreamError):
    code = "upstream_timeout"
    typed = Reason.TIMEOUT

    @classmethod
    def silent(cls, seconds: float) -> "TimedOut":
        return cls(f"The request timed out: no answer or progress came within the idle limit of {seconds:g} seconds.")


class Cancelled(UpstreamError):
    code = "cancelled"
    typed = Reason.CANCELLED


class ReplyTooLarge(UpstreamError):
    code = "result_too_large"
    typed = Reason.TOO_LARGE

    @classmethod
    def reply(cls, limit: int) -> "ReplyTooLarge":
        return cls(f"The server's reply is larger than the limit of {limit:,} bytes.")


class AccessDenied(UpstreamError):
    """The server answered 401 or 403."""

    scopes: tuple[str, ...] = ()
    """Those that it asks for, when it said that the token's are not enough."""
    offers_oauth = False
    unconfirmed = False
    """A second request with the same key was not refused."""
    key_works = False
    """That request needs the key, and succeeded."""

    def __init__(self, message: str, *, status: int, suggested_header: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.suggested_header = suggested_header

    @property
    def reason(self) -> Reason:
        found = Reason.SCOPE_MISSING if self.scopes else super().reason
        return reason_for(self.status) if found == Reason.OTHER else found


class ProtocolError(UpstreamError):
    """The server answered with a JSON-RPC error."""

    typed = Reason.RPC_ERROR

    def __init__(self, message: str, *, rpc_code: int, rpc_message: str, needs: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.rpc_code = rpc_code
        self.rpc_message = rpc_message
        self.needs = needs
        """The capabilities that it missed in its client."""


class Dropped(Unreachable):
    """The connection broke before the answer was complete."""
