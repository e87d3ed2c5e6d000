"""How asking a model fails. Each message is for the person who asked."""

from connectors.upstream.errors import AccessDenied, TimedOut, Unreachable, UpstreamError
from connectors.upstream.llm.errors import Busy, RequestRejected
from people.errors import Problem


class ModelFailed(Problem):
    status, error, code = 502, "upstream", "model_error"


class ModelUnreachable(ModelFailed):
    code = "model_unreachable"


class ModelKeyRefused(ModelFailed):
    code = "model_key_refused"


class ModelStalled(ModelFailed):
    status, code = 504, "model_timeout"


class ModelBusy(ModelFailed):
    status, code = 429, "model_busy"


class ModelRejected(ModelFailed):
    status, error, code = 400, "invalid", "model_rejected"


class MalformedToolCall(ModelFailed):
    code = "malformed_tool_call"


class CutShort(ModelFailed):
    code = "reply_cut_short"


def failure_of(error: UpstreamError, model_name: str, *, pinned: bool = False) -> ModelFailed:
    no_fallback = ", and no other is tried, since this conversation holds sensitive data" if pinned else ""
    message = f"The model {model_name} failed{no_fallback}. {error.message}"
    match error:
        case RequestRejected():
            return ModelRejected(message, code=error.vendor_code)
        case Busy():
            return ModelBusy(message, retry_after=error.asked_wait)
        case AccessDenied():
            return ModelKeyRefused(f"{message} An admin can enter a new key.")
        case TimedOut():
            return ModelStalled(message)
        case Unreachable():
            return ModelUnreachable(message)
    return ModelFailed(message)
