"""Between the two vendors' dialects, and from servers that keep to neither."""

import copy
import random

import pytest
from anthropic.types.message_create_params import MessageCreateParamsStreaming

from connectors.upstream.errors import UpstreamError
from connectors.upstream.llm.anthropic_reply import Translator, events_of
from connectors.upstream.llm.anthropic_request import translate
from connectors.upstream.llm.chunks import Assembly, ChunkNormaliser, as_chunk

CALL = {"id": "call.1", "type": "function", "function": {"name": "search", "arguments": '{"days": 30}'}}
PICTURE = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
REQUEST = {
    "messages": [
        {"role": "developer", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Who?"}, PICTURE]},
        {"role": "assistant", "content": " ", "tool_calls": [CALL]},
        {"role": "tool", "tool_call_id": "call.1", "content": "Nobody"},
        {"role": "user", "content": "Sure?"},
    ],
    "tools": [{"type": "function", "function": {"name": "search"}}],
    "tool_choice": "required",
    "parallel_tool_calls": False,
    "stop": "END",
    "max_completion_tokens": 50,
    "response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": {"type": "object"}}},
    "stream": True,
}
USE = {"type": "tool_use", "id": "call_1", "name": "search", "input": {"days": 30}}


def text(words):
    return {"type": "text", "text": words}


def assembled(chunks):
    checker, assembly = ChunkNormaliser(), Assembly()
    for chunk in chunks:
        assembly.add(checker.check(chunk))
    return assembly.completion()


def test_a_request_reaches_anthropic_in_its_own_shape():
    picture = {"type": "image", "source": {"type": "base64", "media_type": "image/png", "data": "AAAA"}}
    result = {"type": "tool_result", "tool_use_id": "call_1", "content": [text("Nobody")]}
    body = translate(REQUEST, "m")
    assert body == {
        "model": "m",
        "max_tokens": 50,
        "system": [text("Be brief.")],
        "messages": [
            {"role": "user", "content": [text("Who?"), picture]},
            {"role": "assistant", "content": [USE]},
            {"role": "user", "content": [result, text("Sure?")]},
        ],
        "tools": [{"name": "search", "input_schema": {"type": "object"}}],
        "tool_choice": {"type": "any", "disable_parallel_tool_use": True},
        "stop_sequences": ["END"],
        "output_config": {"format": {"type": "json_schema", "schema": {"type": "object"}}},
        "stream": True,
    }
    assert body.keys() <= MessageCreateParamsStreaming.__annotations__.keys()


def test_what_anthropic_cannot_take_is_named():
    audio = [{"role": "user", "content": [{"type": "input_audio"}]}]
    for change, words in [({"n": 2}, "n must be 1"), ({"logprobs": True}, "logprobs"), ({"messages": audio}, "images")]:
        with pytest.raises(UpstreamError, match=words):
            translate({**REQUEST, **change}, "m")


def test_calls_with_no_number_or_a_repeated_name_are_told_apart():
    pieces = [("a", "one", '{"x"'), ("a", "one", ":1}"), ("b", "two", "{"), (None, None, "}")]
    calls = [{"id": id, "function": {"name": name, "arguments": part}} for id, name, part in pieces]
    completion = assembled({"choices": [{"delta": {"tool_calls": [call]}}]} for call in calls)
    whole = [(call["id"], *call["function"].values()) for call in completion["choices"][0]["message"]["tool_calls"]]
    assert whole == [("a", "one", '{"x":1}'), ("b", "two", "{}")]


def _damaged(value, dice):
    value = node = copy.deepcopy(value)
    while True:
        key = dice.choice(list(node) if isinstance(node, dict) else range(len(node)))
        if not (node[key] and isinstance(node[key], dict | list)) or dice.random() < 0.25:
            node[key] = dice.choice([None, True, 3, 1.5, "", "x", [], [None], [[]], {}, {"type": []}])
            return value
        node = node[key]


def test_damaged_input_gives_an_answer_or_the_wire_s_own_error():
    dice, usage = random.Random(8), {"prompt_tokens": 1, "input_tokens": 1}
    completion = {"choices": [{"index": 0, "message": {"content": "Hi", "tool_calls": [CALL]}}], "usage": usage}
    message = {"content": [text("Hi"), USE], "stop_reason": "tool_use", "usage": usage}

    def from_anthropic(events):
        translator = Translator()
        return assembled(chunk for event in events if isinstance(event, dict) for chunk in translator.chunks(event))

    for sample, read in [
        (REQUEST, lambda it: translate(it, "m")),
        (completion, lambda it: assembled([as_chunk(it)])),
        (as_chunk(copy.deepcopy(completion)), lambda it: assembled([it])),
        (message, lambda it: from_anthropic(events_of(it))),
        (list(events_of(message)), from_anthropic),
    ]:
        outcomes = set()
        for _ in range(400):
            try:
                outcomes.add(type(read(_damaged(sample, dice))))
            except UpstreamError:
                outcomes.add(UpstreamError)
        assert outcomes == {dict, UpstreamError}
