"""The one family of errors that sources raise."""


class UpstreamError(Exception):
    """`message` is for people: it holds no key and no control character."""

    code = "upstream_error"

    def __init__(self, message: str, *, may_have_run: bool = False) -> None:
        super().__init__(message)
        self.message = message
        self.may_have_run = may_have_run
        """True when the request can have arrived and no answer says what became of it."""

    def for_request(self, *, may_have_run: bool) -> "UpstreamError":
        """A copy for one request: a failed handshake or stream is shared by requests whose fates differ."""
        error = type(self).__new__(type(self), *self.args)
        error.__dict__.update(self.__dict__, may_have_run=may_have_run)
        return error


class Unreachable(UpstreamError):
    code = "upstream_unreachable"


class AddressRefused(Unreachable):
    """The egress guard does not allow the address, or it is not a usable one."""


class TimedOut(UpstreamError):
    code = "upstream_timeout"

    @classmethod
    def silent(cls, seconds: float) -> "TimedOut":
        return cls(f"The request timed out: no answer or progress came within the idle limit of {seconds:g} seconds.")


class Cancelled(UpstreamError):
    code = "cancelled"


class ReplyTooLarge(UpstreamError):
    code = "result_too_large"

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


class ProtocolError(UpstreamError):
    """The server answered with a JSON-RPC error."""

    def __init__(self, message: str, *, rpc_code: int, rpc_message: str, needs: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.rpc_code = rpc_code
        self.rpc_message = rpc_message
        self.needs = needs
        """The capabilities that it missed in its client."""


class Dropped(Unreachable):
    """The connection broke before the answer was complete."""
