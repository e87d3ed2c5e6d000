"""Chunks of a chat completion: checking them, and putting them together."""

from typing import Any

from connectors.upstream.llm.errors import Garbled
from connectors.upstream.source import Json

_WHOLE_VALUES = ("role", "id", "type", "index", "name")
"""Some servers repeat these in every piece. Any other string is continued by the next piece."""


def typed(value: Any, kind: type, default: Any) -> Any:
    """A server's value, which may be absent but not of another type."""
    if value is None:
        return default
    if type(value) is not kind:
        raise Garbled
    return value


class ChunkNormaliser:
    """Gives every chunk of one reply the fields that clients rely on, and notes whether the reply ended."""

    def __init__(self) -> None:
        self.began = self.finished = False
        self._calls: dict[int, list[str]] = {}

    def check(self, chunk: Json) -> Json:
        chunk["choices"] = typed(chunk.get("choices"), list, [])
        if usage := typed(chunk.get("usage"), dict, None):
            for name in ("prompt_tokens", "completion_tokens"):
                usage[name] = typed(usage.get(name), int, 0)
            usage.setdefault("total_tokens", usage["prompt_tokens"] + usage["completion_tokens"])
        for choice in chunk["choices"]:
            if not isinstance(choice, dict):
                raise Garbled
            choice["index"] = typed(choice.get("index"), int, 0)
            choice["finish_reason"] = typed(choice.get("finish_reason"), str, None) or None
            delta = choice["delta"] = typed(choice.get("delta"), dict, {})
            if isinstance(delta.get("content"), list):
                delta["content"] = "".join(_text_of(part) for part in delta["content"])
            typed(delta.get("content"), str, None)
            for call in typed(delta.get("tool_calls"), list, []):
                self._check_call(call, self._calls.setdefault(choice["index"], []))
            self.began = True
            self.finished |= choice["finish_reason"] is not None
        return chunk

    def _check_call(self, call: Any, seen: list[str]) -> None:
        if not isinstance(call, dict):
            raise Garbled
        function = call["function"] = typed(call.get("function"), dict, {})
        typed(function.get("name"), str, None)
        typed(function.get("arguments"), str, None)
        if (id := typed(call.get("id"), str, "")) and id not in seen:
            seen.append(id)
        # Some servers number no call, and tell them apart by id alone.
        call["index"] = typed(call.get("index"), int, seen.index(id) if id else max(len(seen) - 1, 0))


def _text_of(part: Any) -> str:
    return str(typed(typed(part, dict, {}).get("text"), str, ""))


def as_chunk(completion: Json) -> Json:
    """A whole reply as its own only chunk."""
    choices = []
    for choice in typed(completion.get("choices"), list, []):
        message = typed(typed(choice, dict, {}).get("message"), dict, None)
        if message is None:
            raise Garbled
        for index, call in enumerate(typed(message.get("tool_calls"), list, [])):
            typed(call, dict, {})["index"] = index
        rest = {name: value for name, value in choice.items() if name != "message"}
        choices.append({**rest, "delta": message, "finish_reason": choice.get("finish_reason") or "stop"})
    if not choices:
        raise Garbled
    return {**completion, "choices": choices}


class Assembly:
    """Checked chunks in, a completion out."""

    def __init__(self) -> None:
        self._top: Json = {}
        self._choices: dict[int, Json] = {}
        self._calls: dict[int, dict[int, Json]] = {}

    def add(self, chunk: Json) -> None:
        self._top.update({name: value for name, value in chunk.items() if value is not None})
        for piece in chunk["choices"]:
            index, delta = piece["index"], dict(piece["delta"])
            blank = {"index": index, "message": {"role": "assistant", "content": None}, "finish_reason": "stop"}
            choice = self._choices.setdefault(index, blank)
            for call in delta.pop("tool_calls", None) or ():
                calls = self._calls.setdefault(index, {})
                unnamed = {"id": "", "type": "function", "function": {"name": "", "arguments": ""}}
                _continue(calls.setdefault(call["index"], unnamed), call)
            _continue(choice["message"], delta)
            _continue(choice, {"logprobs": piece.get("logprobs")})
            choice["finish_reason"] = piece["finish_reason"] or choice["finish_reason"]

    def completion(self) -> Json:
        for index, calls in self._calls.items():
            whole = [{name: it for name, it in call.items() if name != "index"} for call in calls.values()]
            self._choices[index]["message"]["tool_calls"] = whole
        return {**self._top, "object": "chat.completion", "choices": [it for _, it in sorted(self._choices.items())]}


def _continue(whole: Json, piece: Json) -> None:
    for name, value in piece.items():
        held = whole.get(name)
        if isinstance(held, dict) and isinstance(value, dict):
            _continue(held, value)
        elif isinstance(value, str | list) and type(held) is type(value) and name not in _WHOLE_VALUES:
            whole[name] += value
        elif value is not None and not (held and name in _WHOLE_VALUES):
            whole[name] = value
