"""A model's reasoning, which some vendors need back with a tool's result and others refuse.

A reply that holds any is marked with its author. The mark travels in the message, so nothing need be remembered.
"""

from connectors.upstream.source import Json

AUTHOR = "patchbay_reasoner"
THINKING = "patchbay_thinking"
"""Anthropic's signed blocks, as one text, which every client can put together from a stream."""

_PLAIN = "reasoning_content"
_ON_CALLS = "extra_content"
_FIELDS = (AUTHOR, THINKING, _PLAIN, "reasoning", "reasoning_details", _ON_CALLS)


class Marker:
    """For one reply. Each choice is marked once, since clients join a field's pieces."""

    def __init__(self, author: str) -> None:
        self._author = author
        self._marked: set[int] = set()

    def mark(self, chunk: Json) -> Json:
        for choice in chunk["choices"]:
            delta = choice["delta"]
            delta.pop(AUTHOR, None)
            reasons = reasoning_in(delta) or any(_ON_CALLS in call for call in delta.get("tool_calls") or ())
            if reasons and choice["index"] not in self._marked:
                self._marked.add(choice["index"])
                delta[AUTHOR] = self._author
        return chunk


def reasoning_in(message: Json) -> Json:
    return {name: message[name] for name in _FIELDS if message.get(name) is not None}


def without_reasoning(message: Json) -> Json:
    plain = _without(message, *_FIELDS)
    if isinstance(calls := message.get("tool_calls"), list):
        plain["tool_calls"] = [_without(call, _ON_CALLS) if isinstance(call, dict) else call for call in calls]
    return plain


def for_reader(messages: list[Json], reader: str) -> list[Json]:
    """Without what another model reasoned. Reasoning with no mark is the client's own affair."""
    # DeepSeek wants the field in every reply once it uses it, and takes an empty one.
    needs_field = any(it.get(AUTHOR) == reader and _PLAIN in it for it in messages)
    own = [_without(it, AUTHOR) if it.get(AUTHOR) in (None, reader) else without_reasoning(it) for it in messages]
    return [{**it, _PLAIN: it.get(_PLAIN) or ""} if needs_field and it["role"] == "assistant" else it for it in own]


def _without(fields: Json, *names: str) -> Json:
    return {name: value for name, value in fields.items() if name not in names}
