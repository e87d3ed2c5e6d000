"""Which of a server's requests may be put to the caller. Its requests for files never are."""

from typing import Any

from connectors.upstream.source import SAMPLING, Json

MOST_AT_ONCE = 10
# Not `includeContext` or `tools`, which would show the server what the model has had from others.
_SAMPLING_FIELDS = ("messages", "maxTokens", "systemPrompt", "temperature", "stopSequences", "modelPreferences")


def capabilities(modes: tuple[str, ...]) -> Json:
    shown: Json = {mode: {} for mode in modes if mode != SAMPLING}
    return {**({"elicitation": shown} if shown else {}), **({SAMPLING: {}} if SAMPLING in modes else {})}


def question_in(request: Any, modes: tuple[str, ...]) -> Json | None:
    """The params of a well-formed request in one of the caller's modes, with that mode and no other field."""
    match request:
        case {"method": "elicitation/create", "params": params}:
            return _elicitation(params, modes)
        case {"method": "sampling/createMessage", "params": dict(params)} if SAMPLING in modes:
            return _sampling(params)
    return None


def is_unanswered(question: Json, answer: Json) -> bool:
    """A dismissal answers an elicitation. Sampling has no way to say that."""
    return question["mode"] == SAMPLING and "action" in answer


def _sampling(params: Json) -> Json | None:
    from mcp_types import CreateMessageRequestParams  # Slow to import, and few servers ask for this.

    kept = {name: params[name] for name in _SAMPLING_FIELDS if params.get(name) is not None}
    try:
        CreateMessageRequestParams.model_validate(kept, by_name=False)
    except ValueError:
        return None
    return {"mode": SAMPLING, **kept}


def _elicitation(params: Any, modes: tuple[str, ...]) -> Json | None:
    match params:
        case {"mode": "url", "message": str(message), "url": str(url)}:
            if "url" in modes and url.lower().startswith(("https://", "http://")):
                return {"mode": "url", "message": message, "url": url}
        case {"message": str(message), "requestedSchema": dict(schema), **rest}:
            if "form" in modes and rest.get("mode") in (None, "form"):
                return {"mode": "form", "message": message, "requestedSchema": schema}
    return None
