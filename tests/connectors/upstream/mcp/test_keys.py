import json
import logging
import traceback
from base64 import b64encode, urlsafe_b64encode
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.upstream.http.headers import HeaderRefused, check_header
from connectors.upstream.mask import HIDDEN, NOTE, Mask
from tests.connectors.upstream.mcp.wire import ERAS, Wire
from tests.fakes.mcp import RpcError, Status, text, tool

KEY = 'marker/Zq7+"é&~Kx9='


@pytest.mark.parametrize(
    ("key", "how", "header", "value"),
    [
        (" k-1\n", {}, "authorization", "Bearer k-1"),
        ("k-1", {"key_format": "raw", "header": "X-Api-Key"}, "x-api-key", "k-1"),
        ("k-1", {"key_format": "prefix", "key_prefix": "Sentry-Bearer"}, "authorization", "Sentry-Bearer k-1"),
        ("k-1", {"key_format": "prefix", "key_prefix": "Token token="}, "authorization", "Token token=k-1"),
        ("me:pw", {"key_format": "basic"}, "authorization", "Basic bWU6cHc="),
        ("bWU6cHc=", {"key_format": "basic"}, "authorization", "Basic bWU6cHc="),
        ("k-1", {"key_format": "none"}, "authorization", None),
        ("k-1", {"extra_headers": (("authorization", "fixed"),)}, "authorization", "Bearer k-1"),
        (None, {"extra_headers": (("X-Toolsets", "all"),)}, "x-toolsets", "all"),
        (None, {"acting_for": ("X-Acting-For", "zoë@acme.example")}, "x-acting-for", "zoë@acme.example"),
    ],
)
def test_key_formats(fake, key, how, header, value):
    Wire(fake.url, key=key, **how).call()
    assert {request.headers.get(header) for request in fake.requests} == {value}


@pytest.mark.parametrize("era", ERAS)
def test_a_key_in_the_query_is_sent_and_never_logged(start_fake, era, caplog):
    caplog.set_level(logging.DEBUG)
    fake = start_fake(era=era)
    wire = Wire(f"{fake.url}?tools=all", key=KEY, key_format="query", header="token")
    wire.call()
    assert {request.query["token"] for request in fake.requests} == {KEY}
    assert fake.requests[0].query["tools"] == "all"
    fake.fail("tools/call", Status(307, headers={"location": f"https://new.example/?token={quote_plus(KEY)}"}))
    assert "Zq7" not in "".join(traceback.format_exception(wire.failure())) + caplog.text


def test_a_key_with_a_line_break_is_not_sent_or_quoted(fake):
    error = Wire(fake.url, key="marker\r\nX-Other: 1").failure()
    assert ("line break" in error.message, "marker" in error.message, fake.requests) == (True, False, [])


def spellings(key):
    escaped = json.dumps(key)[1:-1]
    plain = [key, quote(key), quote_plus(key), quote(quote(key, safe="")), escaped, escaped.replace("/", "\\/")]
    return [*plain, b64encode(key.encode()).decode(), urlsafe_b64encode(key.encode()).decode()]


def test_echoes_are_masked_everywhere(fake):
    async def echo(call):
        await call.progress(message=KEY)
        return {"structuredContent": {KEY: [f"<{spelling}>" for spelling in spellings(KEY)]}}

    def complain(call):
        raise RpcError(1, f"{'x' * 390} {KEY}")

    fake.tools, fake.handlers = [tool("a", description=f"Use {KEY}.")], {"echo": echo, "complain": complain}
    wire, progress = Wire(fake.url, key=KEY), []
    assert wire.call(on_progress=progress.append) == {"structuredContent": {HIDDEN: [f"<{HIDDEN}>"] * 8}}
    assert progress[0]["message"] == HIDDEN
    assert wire.list().tools[0]["description"] == f"Use {HIDDEN}."
    assert wire.failure("complain").rpc_message.endswith(f"x {HIDDEN}")
    fake.fail("*", Status(401, {"error": f"{KEY[:4]}\0{KEY[4:]} is wrong"}))
    assert wire.failure().message.endswith(f"{HIDDEN} is wrong")


def test_a_basic_password_is_masked_alone_too(fake):
    fake.handlers["echo"] = lambda call: text(f"me, s3cret-word, {call.headers['authorization']}")
    said = Wire(fake.url, key="me:s3cret-word", key_format="basic").call()["content"]
    assert [block["text"] for block in said] == [f"me, {HIDDEN}, Basic {HIDDEN}", NOTE]


def test_a_short_key_does_not_mangle_words():
    assert Mask(["ex7"]).value(text("next: ex7 nex7")) == text(f"next: {HIDDEN} nex7")


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text(st.characters(categories=["L", "N", "P", "S"]), max_size=12), st.binary(max_size=5))
def test_any_key_is_masked_in_every_spelling(middle, before):
    key = f"QZ{middle}marker"
    mask = Mask([key])
    assert mask.value([f"( {spelling} )" for spelling in spellings(key)]) == [f"( {HIDDEN} )"] * 8
    assert HIDDEN in mask.text(b64encode(before + key.encode() + before).decode())


@pytest.mark.parametrize(
    ("name", "value", "reason"),
    [
        ("", "", "name"),
        ("X Key", "", "name"),
        ("X-Key\n", "", "name"),
        ("Transfer-Encoding", "chunked", "connection"),
        ("proxy-authorization", "x", "connection"),
        ("HOST", "x", "protocol"),
        ("Mcp-Session-Id", "x", "protocol"),
        ("Mcp-Param-Region", "x", "protocol"),
        ("X-Key", "a\r\nb", "line break"),
    ],
)
def test_headers_that_a_connector_may_not_set(name, value, reason):
    with pytest.raises(HeaderRefused, match=reason):
        check_header(name, value)


def test_no_key_makes_masking_hang():
    reply = "x" + "\\" * 100_000
    assert Mask(["\\" * 200 + "x"]).text(reply) == reply
