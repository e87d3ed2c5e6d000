"""A chat request and a model's own request settings, cut down to what is safe to send on."""

from audit.text import printable
from connectors.upstream.llm.request_settings import CONTENT, without_idle
from connectors.upstream.source import Json
from people.api.json import dump, load_object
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
# An admin may also set these, which tune one vendor's models. None of them names a model or a server, or holds a key.
_OWN_SETTINGS: dict[str, tuple[type, ...]] = {
    **{name: types for name, types in _SETTINGS.items() if name not in CONTENT},
    **dict.fromkeys(("thinking", "output_config", "cache_control", "reasoning", "chat_template_kwargs"), (dict,)),
    **dict.fromkeys(("enable_thinking", "store"), (bool,)),
    **dict.fromkeys(("repeat_penalty", "repetition_penalty", "thinking_budget"), _NUMBER),
    **dict.fromkeys(("service_tier", "reasoning_format", "inference_geo"), (str,)),
    "stop_sequences": (list,),
}
_LONGEST_SETTINGS = 2000
_TYPE_NAMES = {list: "a list", dict: "an object", str: "a string", bool: "true or false", int: "a whole number"}


def clean_request(given: Json) -> Json:
    """Without `model` or anything else that is not listed here."""
    request = {name: value for name, value in given.items() if name in _SETTINGS and value is not None}
    for name, value in request.items():
        _check_type(name, name, value, _SETTINGS[name])
    if not request.get("messages"):
        raise Invalid.field("messages", "messages must hold at least one message.")
    for index, message in enumerate(request["messages"]):
        if not (isinstance(message, dict) and isinstance(message.get("role"), str)):
            raise Invalid.field("messages", f"messages[{index}] must be an object with a role.")
    return without_idle(request)


def clean_settings(given: Json) -> Json:
    field, text = "request_settings", dump({name.strip().lower(): value for name, value in given.items()})
    if len(text) > _LONGEST_SETTINGS or b"\\u0000" in text:
        raise Invalid.field(field, f"Request settings can have at most {_LONGEST_SETTINGS:,} characters, and no NUL.")
    settings = load_object(text, "The request settings")
    for name, value in settings.items():
        if name not in _OWN_SETTINGS:
            known = ", ".join(sorted(_OWN_SETTINGS))
            raise Invalid.field(field, f"“{printable(name, 80)}” cannot be set. These can: {known}.")
        if value is not None:
            _check_type(field, name, value, _OWN_SETTINGS[name])
    return settings


def _check_type(field: str, name: str, value: object, types: tuple[type, ...]) -> None:
    if type(value) not in types:
        wanted = "a number" if types == _NUMBER else " or ".join(_TYPE_NAMES[it] for it in types)
        raise Invalid.field(field, f"{name} must be {wanted}.")
