import gzip
import json
import tracemalloc

import pytest

from connectors.upstream.errors import ProtocolError, ReplyTooLarge
from people.packed import unpack
from tests.connectors.upstream.mcp.wire import ERAS, Wire
from tests.fakes.mcp import Status, text

RESULTS = [
    {"structuredContent": {"big": 2**80 + 1, "half": "\ud83d", "nul": "\0", "small": 0.1}},
    text("That did not work.", isError=True),
    {
        "content": [
            {"type": "text", "text": "one\u2028line\r\n😀"},
            {"type": "image", "data": "iVBORw==", "mimeType": "image/png"},
            {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"},
            {"type": "resource", "resource": {"uri": "file:///a", "blob": "AAE="}},
            {"type": "resource_link", "uri": "file:///b", "name": "b"},
            {"type": "from-the-future"},
        ],
        "_meta": {"vendor": 1},
    },
    text("x" * 3_000_000),
]


def replying(fake, result, encode=bytes, headers=None):
    """The server answers with these exact bytes as its result."""

    def handler(call):
        body = b'{"jsonrpc":"2.0","id":%d,"result":%s}' % (call.request.body["id"], result)
        return Status(200, encode(body), headers or {})

    fake.handlers["write"] = handler
    return Wire(fake.url, key="company-key")


@pytest.mark.parametrize("reply", ["json", "sse"])
@pytest.mark.parametrize("era", ERAS)
def test_results_pass_whole(start_fake, era, reply):
    fake = start_fake(era=era, reply=reply, handlers={"get": lambda call: RESULTS[call.arguments["n"]]})
    for n, result in enumerate(RESULTS):
        answer = Wire(fake.url, key="company-key").start("get", {"n": n}).result()
        assert unpack(answer.result) == result
        assert answer.bytes_received >= len(json.dumps(result))
        assert answer.bytes_sent == int(fake.calls[-1].headers["content-length"])


def test_what_json_cannot_hold_is_replaced(fake):
    result = replying(fake, b'{"structuredContent":[NaN,-Infinity,1e999,"\xff"]}').call("write")
    assert result == {"structuredContent": [None, None, None, "\ufffd"]}


def test_arguments_pass_whole_or_are_not_sent(fake):
    Wire(fake.url).call("write", RESULTS[0])
    assert not Wire(fake.url).failure("write", {"n": float("nan")}).may_have_run
    assert [call.arguments for call in fake.calls] == [RESULTS[0]]


@pytest.mark.parametrize(
    "result", [b"null", b"[]", b'"ok"', b"{", b'{"content":"ok"}', b'{"content":[1]}', b'{"isError":"no"}']
)
def test_a_malformed_result_leaves_a_write_in_doubt(fake, result):
    error = replying(fake, result).failure("write")
    assert ("broke the MCP protocol" in error.message, error.may_have_run, len(fake.calls)) == (True, True, 1)


@pytest.mark.parametrize("depth", [64, 100_000])
def test_nesting_is_limited(fake, depth):
    assert isinstance(replying(fake, b'{"a":%s}' % (b"[" * depth + b"]" * depth)).failure("write"), ReplyTooLarge)
    assert "a" in replying(fake, b'{"a":%s}' % (b"[" * 63 + b"]" * 63)).call("write")


@pytest.mark.parametrize(("era", "reply"), [("legacy", "json"), ("legacy", "sse"), ("sse", "sse")])
def test_size_is_limited_and_the_next_call_works(start_fake, era, reply):
    fake = start_fake(era=era, reply=reply, handlers={"write": lambda call: text("x" * 5000)})
    wire = Wire(fake.url).within(reply_bytes=4000)
    error = wire.failure("write")
    assert (type(error), error.may_have_run, "4,000 bytes" in error.message) == (ReplyTooLarge, True, True)
    assert wire.call() == text("{}")


def test_size_is_counted_while_decompressing(fake):
    gzipped = {"content-encoding": "gzip"}
    assert unpack(replying(fake, json.dumps(RESULTS[3]).encode(), gzip.compress, gzipped).call("write")) == RESULTS[3]
    bomb = gzip.compress(bytes(40_000_000))
    wire = replying(fake, b"", lambda body: bomb, gzipped).within(reply_bytes=500_000)
    tracemalloc.start()
    try:
        assert isinstance(wire.failure("write"), ReplyTooLarge)
        assert tracemalloc.get_traced_memory()[1] < 10_000_000
    finally:
        tracemalloc.stop()
    assert "compressed" in replying(fake, b"{}", bytes, gzipped).failure("write").message


@pytest.mark.parametrize("era", ERAS)
def test_a_protocol_error_keeps_its_code_and_sentence(start_fake, era):
    error = Wire(start_fake(era=era).url).failure("gone")
    assert isinstance(error, ProtocolError)
    assert (error.rpc_code, error.rpc_message, error.may_have_run) == (-32602, "Unknown tool: gone", False)
