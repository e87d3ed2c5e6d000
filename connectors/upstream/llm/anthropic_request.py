"""An OpenAI chat request as Anthropic's Messages API takes it. What cannot be carried over is refused by name."""

import re
from typing import Any

from connectors.upstream import payload
from connectors.upstream.llm.errors import RequestRejected
from connectors.upstream.source import Json

DEFAULT_MAX_TOKENS = 4096
"""Anthropic wants a limit, and every one of its models allows this one."""

_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,(.*)", re.DOTALL)
_NOT_IN_IDS = re.compile(r"[^A-Za-z0-9_-]")
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}


def translate(request: Json, model: str) -> Json:
    try:
        return _translate(request, model)
    except (KeyError, TypeError, AttributeError):
        raise RequestRejected("A message, a tool or a setting does not have the shape of OpenAI's chat API.") from None


def _translate(request: Json, model: str) -> Json:
    for name in ("functions", "logprobs"):
        if request.get(name):
            raise RequestRejected(f"Anthropic's models do not take {name}.")
    if request.get("n", 1) != 1:
        raise RequestRejected("Anthropic's models give one choice, so n must be 1.")
    system, messages = _conversation(request["messages"])
    stop, temperature = request.get("stop"), request.get("temperature")
    body = {
        "model": model,
        "max_tokens": request.get("max_completion_tokens") or request.get("max_tokens") or DEFAULT_MAX_TOKENS,
        "messages": messages,
        "system": system or None,
        "stream": request.get("stream"),
        "stop_sequences": [stop] if isinstance(stop, str) else stop,
        "temperature": None if temperature is None else min(temperature, 1),
        # Recent models refuse a request that sets both.
        "top_p": request.get("top_p") if temperature is None else None,
        "top_k": request.get("top_k"),
        "output_config": _output_config(request.get("response_format", {"type": "text"})),
    }
    if tools := request.get("tools"):
        body.update(tools=[_tool(tool["function"]) for tool in tools], tool_choice=_tool_choice(request))
    return {name: value for name, value in body.items() if value is not None}


def _conversation(given: list[Json]) -> tuple[list[Json], list[Json]]:
    system: list[Json] = []
    turns: list[Json] = []
    for message in given:
        role, blocks = message["role"], _blocks(message.get("content"))
        if role in ("system", "developer"):
            system += blocks
            continue
        if role == "tool":
            result = {"type": "tool_result", "tool_use_id": _id(message["tool_call_id"])}
            role, blocks = "user", [{**result, "content": blocks} if blocks else result]
        elif role == "assistant":
            blocks += [_tool_use(call) for call in message.get("tool_calls") or ()]
        elif role != "user":
            raise RequestRejected("Anthropic's models take only system, developer, user, assistant and tool messages.")
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return system, turns


def _blocks(content: Any) -> list[Json]:
    parts = [{"type": "text", "text": content}] if isinstance(content, str) else content or []
    # Anthropic refuses a text block that is blank.
    return [block for block in map(_block, parts) if block["type"] != "text" or block["text"].strip()]


def _block(part: Json) -> Json:
    kind = part["type"]
    if kind in ("text", "refusal"):
        return {"type": "text", "text": part[kind]}
    if kind == "image_url":
        url = part["image_url"]["url"]
        return {"type": "image", "source": _inline(url) or {"type": "url", "url": url}}
    if kind == "file" and (source := _inline(part["file"].get("file_data", ""))):
        return {"type": "document", "source": source}
    raise RequestRejected(
        "Anthropic's models take text, images and files given as data URLs. A message holds something else."
    )


def _inline(url: str) -> Json | None:
    match = _DATA_URL.fullmatch(url)
    return {"type": "base64", "media_type": match[1], "data": match[2]} if match else None


def _id(text: str) -> str:
    return _NOT_IN_IDS.sub("_", text)


def _tool_use(call: Json) -> Json:
    function = call["function"]
    arguments = payload.decode((function.get("arguments") or "{}").encode())
    if not isinstance(arguments, dict):
        raise RequestRejected("The arguments of an earlier tool call are not a JSON object.")
    return {"type": "tool_use", "id": _id(call["id"]), "name": function["name"], "input": arguments}


def _tool(function: Json) -> Json:
    tool = {"name": function["name"], "input_schema": {"type": "object", **(function.get("parameters") or {})}}
    return {**tool, "description": function["description"]} if function.get("description") else tool


def _tool_choice(request: Json) -> Json:
    asked = request.get("tool_choice", "auto")
    choice: Json = (
        {"type": _CHOICES[asked]} if isinstance(asked, str) else {"type": "tool", "name": asked["function"]["name"]}
    )
    if request.get("parallel_tool_calls") is False and choice["type"] != "none":
        choice["disable_parallel_tool_use"] = True
    return choice


def _output_config(format: Json) -> Json | None:
    if format["type"] == "text":
        return None
    if format["type"] != "json_schema":
        raise RequestRejected("Anthropic's models take a response_format only with a JSON schema.")
    return {"format": {"type": "json_schema", "schema": format["json_schema"]["schema"]}}
