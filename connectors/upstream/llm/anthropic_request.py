"""An OpenAI chat request as Anthropic's Messages API takes it. What cannot be carried over is refused by name."""

import json
import re
from hashlib import sha256
from typing import Any

from connectors.upstream import payload
from connectors.upstream.llm.errors import RequestRejected
from connectors.upstream.llm.reasoning import THINKING
from connectors.upstream.source import Json

THOUGHTS = ("thinking", "redacted_thinking")

_STREAMED_TOKENS, _WHOLE_TOKENS = 32_000, 16_000
"""Anthropic wants a limit, and thinking counts towards it. Every one of its models allows these."""
_DATA_URL = re.compile(r"data:([\w.+-]+/[\w.+-]+);base64,(.*)", re.DOTALL)
_NOT_IN_IDS = re.compile(r"[^A-Za-z0-9_-]")
_INSTRUCTING = ("system", "developer")
_CHOICES = {"auto": "auto", "none": "none", "required": "any"}


class _Prefix:
    """A digest of all that comes before a reply. Anthropic refuses a thinking block once any of that has changed."""

    def __init__(self, system: list[Json], tools: list[Json]) -> None:
        self._hash = sha256()
        self.add("system", system)
        self.add("tools", tools)

    def add(self, role: str, blocks: list[Json]) -> None:
        for block in blocks:
            self._hash.update(json.dumps([role, block]).encode())

    def __str__(self) -> str:
        return self._hash.hexdigest()[:32]


def prefix_of(body: Json) -> str:
    prefix = _Prefix(body.get("system", []), body.get("tools", []))
    for turn in body["messages"]:
        prefix.add(turn["role"], turn["content"])
    return str(prefix)


def translate(request: Json, model: str, context_tokens: int | None = None) -> Json:
    limit = _STREAMED_TOKENS if request.get("stream") else _WHOLE_TOKENS
    try:
        return _translate(request, model, min(limit, context_tokens // 4) if context_tokens else limit)
    except (KeyError, TypeError, AttributeError):
        raise RequestRejected("A message, a tool or a setting does not have the shape of OpenAI's chat API.") from None


def _translate(request: Json, model: str, limit: int) -> Json:
    for name in ("functions", "logprobs"):
        if request.get(name):
            raise RequestRejected(f"Anthropic's models do not take {name}.")
    if request.get("n", 1) != 1:
        raise RequestRejected("Anthropic's models give one choice, so n must be 1.")
    tools = [_tool(tool["function"]) for tool in request.get("tools") or ()]
    system, messages = _conversation(request["messages"], tools)
    stop, temperature = request.get("stop"), request.get("temperature")
    body = {
        "model": model,
        "max_tokens": request.get("max_completion_tokens") or request.get("max_tokens") or limit,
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
    if tools:
        body.update(tools=tools, tool_choice=_tool_choice(request))
    return {name: value for name, value in body.items() if value is not None}


def _conversation(given: list[Json], tools: list[Json]) -> tuple[list[Json], list[Json]]:
    system = [block for it in given if it["role"] in _INSTRUCTING for block in _blocks(it.get("content"))]
    turns: list[Json] = []
    prefix = _Prefix(system, tools)
    for message in (it for it in given if it["role"] not in _INSTRUCTING):
        role, blocks = message["role"], _blocks(message.get("content"))
        if role == "tool":
            result = {"type": "tool_result", "tool_use_id": _id(message["tool_call_id"])}
            role, blocks = "user", [{**result, "content": blocks} if blocks else result]
        elif role == "assistant":
            uses = [_tool_use(call) for call in message.get("tool_calls") or ()]
            blocks = _with_thinking(message, uses, str(prefix)) or blocks + uses
        elif role != "user":
            raise RequestRejected("Anthropic's models take only system, developer, user, assistant and tool messages.")
        prefix.add(role, blocks)
        if turns and turns[-1]["role"] == role:
            turns[-1]["content"] += blocks
        elif blocks:
            turns.append({"role": role, "content": blocks})
    return system, turns


def _with_thinking(message: Json, uses: list[Json], prefix: str) -> list[Json]:
    """The reply's blocks as they came. None, if it did no thinking or its thinking would now be refused."""
    kept, text = payload.decode((message.get(THINKING) or "").encode()), message.get("content") or ""
    if not (isinstance(kept, dict) and kept["prefix"] == prefix and isinstance(text, str)):
        return []
    blocks: list[Json] = []
    waiting, start = uses[::-1], 0
    for block in kept["blocks"]:
        if block["type"] in THOUGHTS:
            blocks.append(block)
        elif block["type"] == "text":
            blocks += _blocks(text[start : start + block["length"]])
            start += block["length"]
        elif waiting:
            blocks.append(waiting.pop())
        else:
            return []
    return blocks if start == len(text) and not waiting and (text.strip() or uses) else []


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
