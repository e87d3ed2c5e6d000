"""A model's own request settings: putting them into a request, and naming the one that would mend a refusal."""

import json
import re

from connectors.upstream.source import Json

CONTENT = ("model", "messages", "system", "tools", "functions", "function_call", "stream", "n")
"""What a request is made of. No setting changes these."""

_LIMITS = ("max_tokens", "max_completion_tokens")
_NOT_TAKEN = re.compile(r"unsupported|not (\w+ )?(support|compatible|permitted)|deprecated|unrecogni|unknown", re.I)


def with_settings(body: Json, settings: Json) -> Json:
    """Each replaces what the request says, and None leaves it out."""
    changed = {name: value for name, value in body.items() if name not in settings}
    if any(settings.get(name) for name in _LIMITS):
        changed = {name: value for name, value in changed.items() if name not in _LIMITS}
    changed |= {name: value for name, value in settings.items() if value is not None}
    if "output_config" in body and settings.get("output_config"):
        changed["output_config"] = body["output_config"] | settings["output_config"]
    if body.get("tool_choice") in ("none", {"type": "none"}):
        changed["tool_choice"] = body["tool_choice"]
    return without_idle(changed)


def without_idle(request: Json) -> Json:
    """OpenAI refuses each of these where it has nothing to apply to, as when a run is offered no tools."""
    idle = [] if request.get("stream") else ["stream_options"]
    idle += [] if request.get("tools") else ["tools", "tool_choice", "parallel_tool_calls"]
    return {name: value for name, value in request.items() if name not in idle}


def advice(refusal: str, body: Json) -> str:
    """A sentence to add to the server's refusal of this body, or nothing."""
    fix: Json = {}
    if "reasoning_effort" in refusal and "tools" in refusal and body.get("reasoning_effort") != "none":
        fix = {"reasoning_effort": "none"}
    elif "reasoning_content" in refusal and "thinking mode" in refusal:
        fix = {"thinking": {"type": "disabled"}}
    elif most := re.search(r"max_tokens: \d+ > (\d{1,9})", refusal):
        fix = {"max_tokens": int(most[1])}
    elif _NOT_TAKEN.search(refusal):
        fix = {name: None for name in body if name not in CONTENT and re.search(rf"\b{name}\b", refusal)}
    return f" An admin can add {json.dumps(fix)} to the model's request settings." if fix else ""
