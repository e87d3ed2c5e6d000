import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.upstream.errors import ReplyTooLarge
from connectors.upstream.http.sse import EventParser, ServerEvent

seeded = settings(derandomize=True, max_examples=200, deadline=None)
lines = st.text(st.characters(codec="utf-8", exclude_characters="\r\n"), max_size=8).map(str.encode)
cuts = st.lists(st.integers(0, 80), max_size=12).map(sorted)
noise = st.lists(st.sampled_from([b"data", b"id", b"event", b"retry", b":", b" ", b"\r", b"\n", b"1", b"\xff"]))


def parse(stream, cuts=()):
    parser = EventParser(10_000)
    chunks = [stream[start:end] for start, end in zip([0, *cuts], [*cuts, None], strict=True)]
    return [event for chunk in chunks for event in parser.feed(chunk)], parser.last_id, parser.retry_seconds


@seeded
@given(st.lists(st.lists(lines, min_size=1, max_size=3), max_size=4), st.sampled_from([b"\n", b"\r", b"\r\n"]), cuts)
def test_events_survive_any_line_ending_and_any_chunks(events, end, cuts):
    blocks = [b"".join(b"data: " + line + end for line in event) + b": comment" + end + end for event in events]
    expected = [ServerEvent(b"message", b"\n".join(event)) for event in events]
    assert parse(b"\xef\xbb\xbf" + b"".join(blocks), cuts)[0] == expected


@seeded
@given(noise.map(b"".join), cuts)
def test_chunking_never_changes_what_is_read(stream, cuts):
    assert parse(stream, cuts) == parse(stream)


def test_fields():
    stream = b"event:endpoint\ndata:/a\nid: 7\nretry: 1500\n\nretry: soon\nid: 8\ndata: unfinished\n"
    assert parse(stream) == ([ServerEvent(b"endpoint", b"/a")], b"7", 1.5)


@pytest.mark.parametrize("stream", [b"x" * 10_001, b"data: x\n" * 6000], ids=["one line", "many lines"])
def test_an_endless_event_is_refused(stream):
    with pytest.raises(ReplyTooLarge):
        parse(stream)
