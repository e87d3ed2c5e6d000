"""A model's reply as typed pieces, for an agent that runs inside Patchbay."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from audit.ids import new_id
from connectors.assistant.llm.completions import chunks_from, route_for
from connectors.assistant.llm.errors import MalformedToolCall
from connectors.assistant.llm.requests import clean_request
from connectors.broker.access import Access
from connectors.upstream.llm.chunks import Assembly
from connectors.upstream.source import Json
from people.api.json import load_object
from people.errors import Invalid
from people.levels import Clearance


@dataclass(frozen=True, slots=True)
class TextDelta:
    text: str


@dataclass(frozen=True, slots=True)
class ToolCallDelta:
    index: int
    name: str
    """Empty after the call's first piece."""
    arguments: str


@dataclass(frozen=True, slots=True)
class ToolRequest:
    id: str
    name: str
    arguments: dict[str, Any]


@dataclass(frozen=True, slots=True)
class Finished:
    message: Json
    """The assistant's message, to add to the history as it is."""
    tool_calls: tuple[ToolRequest, ...]
    reason: str
    """`stop`, `tool_calls`, `length` or `content_filter`."""
    model: str
    pinned: bool


async def stream_reply(
    run_id: str,
    access: Access,
    messages: Sequence[Json],
    tools: Sequence[Json] = (),
    *,
    holding: str = Clearance.INTERNAL,
    **settings: Any,
) -> AsyncGenerator[TextDelta | ToolCallDelta | Finished, None]:
    """Deltas, then one `Finished`. Messages, tools and settings have OpenAI's shape. Iterate inside `aclosing`.

    `holding` is the clearance that the results among the messages call for.
    Raises `Forbidden` when the run has no route, and a `ModelFailed` when the model errors, stalls or garbles a call.
    """
    request = clean_request({**settings, "messages": list(messages), "tools": list(tools), "stream": True, "n": None})
    route, assembly = await route_for(run_id, access, holding), Assembly()
    async with aclosing(chunks_from(route, request)) as chunks:
        async for chunk in chunks:
            assembly.add(chunk)
            for delta in (choice["delta"] for choice in chunk["choices"]):
                if text := delta.get("content"):
                    yield TextDelta(text)
                for call in delta.get("tool_calls") or ():
                    function = call["function"]
                    yield ToolCallDelta(call["index"], function.get("name") or "", function.get("arguments") or "")
    choice = assembly.completion()["choices"][0]
    calls = choice["message"].get("tool_calls", [])
    wanted = tuple(_tool_request(call, route.model.name) for call in calls)
    message = {"role": "assistant", "content": choice["message"]["content"] or (None if calls else "")}
    if calls:
        message["tool_calls"] = calls
    yield Finished(message, wanted, choice["finish_reason"], route.model.name, route.pinned)


def _tool_request(call: Json, model_name: str) -> ToolRequest:
    """Also fills in what some servers leave out, and then refuse to be sent back."""
    function = call["function"]
    call["id"], function["arguments"] = call["id"] or f"call_{new_id()}", function["arguments"].strip() or "{}"
    if not function["name"]:
        raise MalformedToolCall(f"The model {model_name} asked for a tool without naming one. Try again.")
    try:
        return ToolRequest(call["id"], function["name"], load_object(function["arguments"]))
    except Invalid:
        message = f"The model {model_name} asked for a tool with arguments that are not a JSON object. Try again."
        raise MalformedToolCall(message) from None
