"""Anthropic's events, or its whole message, as OpenAI's chunks."""

import json
from collections.abc import Iterator
from typing import Any

from connectors.upstream.llm.anthropic_request import THOUGHTS
from connectors.upstream.llm.chunks import typed
from connectors.upstream.llm.errors import Garbled
from connectors.upstream.llm.reasoning import THINKING
from connectors.upstream.source import Json

_FINISH_REASONS = {
    "tool_use": "tool_calls",
    "max_tokens": "length",
    "model_context_window_exceeded": "length",
    "refusal": "content_filter",
}
_INPUT_COUNTS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def events_of(message: Json) -> Iterator[Json]:
    """The events that would have streamed this message."""
    if not isinstance(message.get("content"), list):
        raise Garbled
    yield {"type": "message_start", "message": message}
    for index, block in enumerate(message["content"]):
        yield {"type": "content_block_start", "index": index, "content_block": block}
        yield {"type": "content_block_stop", "index": index}
    yield {"type": "message_delta", "delta": {"stop_reason": message.get("stop_reason")}}


class Translator:
    """For one reply, to a request with this prefix. Its thinking comes whole, in the last chunk of its message."""

    def __init__(self, prefix: str = "") -> None:
        self._prefix = prefix
        self._layout: dict[int, Json] = {}
        """Thinking blocks in full, and enough of the others to put each back in its place."""
        self._top: Json = {}
        self._counts: dict[str, int] = {}
        self._calls: dict[int, int] = {}
        """A tool call's number, by its block's."""
        self._unsent: dict[int, str] = {}
        """The arguments that a block began with, until a delta takes their place."""

    def chunks(self, event: Json) -> list[Json]:
        block = typed(event.get("index"), int, 0)
        match event.get("type"):
            case "message_start":
                message = typed(event.get("message"), dict, {})
                self._top = {"id": message.get("id"), "model": message.get("model")}
                self._count(message.get("usage"))
                return [self._chunk({"role": "assistant"})]
            case "ping" if self._top:
                return [self._chunk({})]  # So that the client, and any proxy before it, also keeps waiting.
            case "content_block_start":
                return self._start(block, typed(event.get("content_block"), dict, {}))
            case "content_block_delta":
                return self._go_on(block, typed(event.get("delta"), dict, {}))
            case "content_block_stop" if block in self._unsent:
                return [self._call(block, function={"arguments": self._unsent.pop(block)})]
            case "message_delta":
                self._count(event.get("usage"))
                reason = typed(typed(event.get("delta"), dict, {}).get("stop_reason"), str, "")
                return [self._chunk(self._thinking(), _FINISH_REASONS.get(reason, "stop")), self._usage()]
        return []

    def _start(self, block: int, content: Json) -> list[Json]:
        if (kind := content.get("type")) in THOUGHTS:
            self._layout[block] = dict(content)
            return []
        if kind == "tool_use":
            self._layout[block] = {"type": kind}
            self._calls[block] = len(self._calls)
            self._unsent[block] = json.dumps(content.get("input") or {}, ensure_ascii=False)
            function = {"name": content.get("name"), "arguments": ""}
            return [self._call(block, id=content.get("id"), type="function", function=function)]
        return self._go_on(block, content)

    def _go_on(self, block: int, delta: Json) -> list[Json]:
        if delta.get("type") in ("text", "text_delta") and (text := typed(delta.get("text"), str, "")):
            held = self._layout.setdefault(block, {"type": "text"})
            held["length"] = typed(held.get("length"), int, 0) + len(text)
            return [self._chunk({"content": text})]
        if delta.get("type") in ("thinking_delta", "signature_delta") and block in self._layout:
            held, name = self._layout[block], delta["type"].removesuffix("_delta")
            held[name] = typed(held.get(name), str, "") + typed(delta.get(name), str, "")
        if block in self._calls and delta.get("partial_json"):
            self._unsent.pop(block, None)
            return [self._call(block, function={"arguments": delta["partial_json"]})]
        return []

    def _thinking(self) -> Json:
        blocks, self._layout = list(self._layout.values()), {}
        thought = any(block["type"] in THOUGHTS for block in blocks)
        return {THINKING: json.dumps({"prefix": self._prefix, "blocks": blocks})} if thought else {}

    def _call(self, block: int, **fields: Any) -> Json:
        return self._chunk({"tool_calls": [{"index": self._calls[block], **fields}]})

    def _chunk(self, delta: Json, finish_reason: str | None = None) -> Json:
        return {**self._top, "choices": [{"index": 0, "delta": delta, "finish_reason": finish_reason}]}

    def _count(self, usage: Any) -> None:
        self._counts.update({name: count for name, count in typed(usage, dict, {}).items() if type(count) is int})

    def _usage(self) -> Json:
        read = sum(self._counts.get(name, 0) for name in _INPUT_COUNTS)
        usage = {"prompt_tokens": read, "completion_tokens": self._counts.get("output_tokens", 0)}
        return {**self._top, "choices": [], "usage": usage}
