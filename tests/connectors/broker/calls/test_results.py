import copy
import json

import pytest

from connectors.broker.results.finish import Finishing, finish
from connectors.broker.results.uncut import read_part

IMAGE = {"type": "image", "data": "AAAA" * 50, "mimeType": "image/png"}


def text(words):
    return {"type": "text", "text": words}


def finish_result(result, **how):
    """With only the first sentence of a cut's mark."""
    finished, uncut = finish(result, Finishing(**how))
    if uncut:
        del finished["_meta"]
        finished["content"][-1]["text"] = finished["content"][-1]["text"].partition(" For an hour")[0] + "]"
    return finished


def resource(words):
    return {"type": "resource", "resource": {"uri": "crm://1", "text": words}}


@pytest.mark.parametrize(
    "result",
    [
        {"content": [text("a"), IMAGE, resource("b"), {"type": "resource_link", "uri": "crm://2"}], "_meta": {"a": 1}},
        {"content": [], "structuredContent": {}},
        {"content": [text("No such lead.")], "isError": True},
    ],
)
def test_a_result_passes_whole(result):
    assert finish_result(copy.deepcopy(result), text_cap=20) == result


@pytest.mark.parametrize("result", [{}, {"content": None}, {"content": []}, {"content": [text(" \n")]}])
def test_an_empty_result_says_so(result):
    assert "Nothing was found" in finish_result(result, text_cap=None)["content"][0]["text"]
    assert "error" in finish_result({**result, "isError": True}, text_cap=None)["content"][0]["text"]


def test_a_cut_is_marked_and_spares_everything_but_text():
    result = {"content": [text("abc"), resource("defg"), text("hi"), IMAGE], "structuredContent": {}}
    before = copy.deepcopy(result)
    mark = text("[Cut: only the first 5 of 9 characters are shown.]")
    assert finish_result(result, text_cap=5) == {**before, "content": [text("abc"), resource("de"), IMAGE, mark]}
    assert result == before


@pytest.mark.parametrize("result", [{}, {"content": [text("")]}, {"content": [], "structuredContent": {}}])
def test_an_empty_write_says_that_it_was_done(result):
    assert finish_result(result, text_cap=5, wrote=True)["content"][0]["text"].startswith("Done")
    assert "error" in finish_result({**result, "isError": True}, text_cap=5, wrote=True)["content"][0]["text"]


@pytest.mark.parametrize(
    ("content", "kept", "total"),
    [([], ['{"a":"bbbb'], 107), ([text("See:")], ["See:", '{"a":"'], 111), ([text("c" * 107)], ["c" * 10], 214)],
)
def test_structured_content_past_the_cap_goes_on_as_cut_text(content, kept, total):
    cut = finish_result({"content": content, "structuredContent": {"a": "b" * 99}}, text_cap=10)
    assert cut == {"content": [*map(text, kept), text(f"[Cut: only the first 10 of {total} characters are shown.]")]}


def test_the_words_of_links_count_against_the_cap():
    link = {"type": "resource_link", "uri": "crm://2", "name": "a", "description": "bcd"}
    mark = text("[Cut: only the first 4 of 146 characters are shown.]")
    assert finish_result({"content": [link] * 3}, text_cap=5) == {"content": [link, mark]}
    rest = read_part(finish({"content": [link] * 3}, Finishing(5)).uncut, 500, 4, "")
    assert list(map(json.loads, rest.texts)) == [link] * 2


@pytest.mark.parametrize("result", [{"content": [{"a": "b" * 99}]}, {"content": [], "toolResult": {"a": "b" * 99}}])
def test_the_cap_binds_blocks_and_fields_of_a_servers_own(result):
    cut = finish_result({**result, "content": [IMAGE, *result["content"]]}, text_cap=10)
    mark = text("[Cut: only the first 10 of 107 characters are shown.]")
    assert cut == {"content": [IMAGE, text('{"a":"bbbb'), mark]}
