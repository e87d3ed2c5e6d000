"""A model's reply as typed pieces, for an agent that runs inside Patchbay."""

from collections.abc import AsyncGenerator, Sequence
from contextlib import aclosing
from dataclasses import dataclass
from typing import Any

from audit.ids import new_id
from connectors.assistant.llm.completions import chunks_from, route_for
from connectors.assistant.llm.errors import CutShort, MalformedToolCall
from connectors.assistant.llm.requests import clean_request
from connectors.broker.access import Access
from connectors.upstream.llm.chunks import Assembly
from connectors.upstream.llm.reasoning import reasoning_in
from connectors.upstream.source import Json
from people.api.json import load_object
from people.errors import Invalid
from people.levels import Clearance

_CUT_SHORT = {
    "length": "The model {} reached its limit on length {}. An admin can raise max_tokens in its request settings.",
    "content_filter": "The model {} stopped {}, because its vendor's content filter objected.",
}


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
class WholeReply:
    message: Json
    """The assistant's message, to add to the history as it is."""
    tool_calls: tuple[ToolRequest, ...]
    reason: str
    """`stop` or `tool_calls`."""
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
) -> AsyncGenerator[TextDelta | ToolCallDelta | WholeReply, None]:
    """Deltas, then one `WholeReply`. Messages, tools and settings have OpenAI's shape. Iterate inside `aclosing`.

    `holding` is the clearance that the results among the messages call for.
    Raises `Forbidden` when the run has no route, and a `ModelFailed` when the model errors, stalls, garbles a call
    or is cut short.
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
    yield finished(assembly, route.model.name, pinned=route.pinned)


def finished(assembly: Assembly, model_name: str, *, pinned: bool) -> WholeReply:
    choice = assembly.completion()["choices"][0]
    said, reason = choice["message"], choice["finish_reason"]
    calls = said.get("tool_calls", [])
    if reason in _CUT_SHORT:
        # Arguments that were cut off can still be valid JSON.
        when = "in the middle of a tool call, which was not made" if calls else "before it had finished"
        raise CutShort(_CUT_SHORT[reason].format(model_name, when))
    wanted = tuple(_tool_request(call, model_name) for call in calls)
    message = {"role": "assistant", "content": said["content"] or (None if calls else ""), **reasoning_in(said)}
    if calls:
        message["tool_calls"] = calls
    return WholeReply(message, wanted, reason, model_name, pinned)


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
