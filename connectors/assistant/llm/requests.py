"""A chat request, cut down to what is safe to send on."""

from connectors.upstream.source import Json
from people.errors import Invalid

_NUMBER = (int, float)
# A list of what may pass, because gateways take further settings that pick another model or server.
_SETTINGS: dict[str, tuple[type, ...]] = {
    **dict.fromkeys(("messages", "tools", "functions"), (list,)),
    **dict.fromkeys(("tool_choice", "function_call"), (str, dict)),
    **dict.fromkeys(("stream", "parallel_tool_calls", "logprobs"), (bool,)),
    **dict.fromkeys(("max_tokens", "max_completion_tokens", "n", "seed", "top_k", "top_logprobs"), (int,)),
    **dict.fromkeys(("temperature", "top_p", "min_p", "presence_penalty", "frequency_penalty"), _NUMBER),
    **dict.fromkeys(("response_format", "stream_options", "logit_bias"), (dict,)),
    **dict.fromkeys(("reasoning_effort", "verbosity"), (str,)),
    "stop": (str, list),
}
_TYPE_NAMES = {list: "a list", dict: "an object", str: "a string", bool: "true or false", int: "a whole number"}


def clean_request(given: Json) -> Json:
    """Without `model` or anything else that is not listed here."""
    request = {name: value for name, value in given.items() if name in _SETTINGS and value is not None}
    for name, value in request.items():
        if type(value) not in (types := _SETTINGS[name]):
            wanted = "a number" if types == _NUMBER else " or ".join(_TYPE_NAMES[it] for it in types)
            raise Invalid.field(name, f"{name} must be {wanted}.")
    if not request.get("messages"):
        raise Invalid.field("messages", "messages must hold at least one message.")
    for index, message in enumerate(request["messages"]):
        if not (isinstance(message, dict) and isinstance(message.get("role"), str)):
            raise Invalid.field("messages", f"messages[{index}] must be an object with a role.")
    # OpenAI refuses each of these where it has nothing to apply to, as when a run is offered no tools.
    idle = [] if request.get("stream") else ["stream_options"]
    idle += [] if request.get("tools") else ["tools", "tool_choice", "parallel_tool_calls"]
    return {name: value for name, value in request.items() if name not in idle}
