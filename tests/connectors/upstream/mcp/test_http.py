"""Replies as odd and hostile servers write them, cut into pieces at random."""

import asyncio
import random

import pytest

from connectors.upstream.http import http11

OK, CHUNKED = b"HTTP/1.1 200 OK\r\n", b"HTTP/1.1 200 OK\r\nTransfer-Encoding: chunked\r\n\r\n"
HI = b"Content-Length: 2\r\n\r\nhi"


class Recording:
    def __init__(self, reply=b"", seed=0):
        self.reply, self.sent = reply, b""
        self.chance = random.Random(seed) if seed else None

    async def write(self, data):
        self.sent += data

    async def read(self, most):
        size = self.chance.randint(1, 1 + len(self.reply) // 3) if self.chance else most
        data, self.reply = self.reply[:size], self.reply[size:]
        return data


def exchange(stream, method="GET", target="/", headers=()):
    async def whole():
        answer, body = await http11.ask(stream, method, target, list(headers), b""), b""
        while piece := await answer.piece():
            body += piece
        return answer.status, body, answer.leaves_connection_usable and not stream.reply

    return asyncio.run(whole())


@pytest.mark.parametrize(
    ("reply", "read"),
    [
        (OK + HI, (200, b"hi", True)),
        (b"HTTP/1.1 200\r\n" + HI, (200, b"hi", True)),
        (b"HTTP/1.1 200 OK\nContent-Length: 2\n\nhi", (200, b"hi", True)),
        (OK + b"Upgrade: h2\r\nConnection: Upgrade\r\n" + HI, (200, b"hi", True)),
        (OK + b"Name: caf\xe9\r\nEmpty:\r\n" + HI, (200, b"hi", True)),
        (OK + b"Connection: close\r\n" + HI, (200, b"hi", False)),
        (b"HTTP/1.0 200 OK\r\n" + HI, (200, b"hi", False)),
        (OK + b"\r\nto the end", (200, b"to the end", False)),
        (b"HTTP/1.1 103 Hints\r\nLink: x\r\n\r\nHTTP/1.1 100 Continue\r\n\r\n" + OK + HI, (200, b"hi", True)),
        (b"HTTP/1.1 204 None\r\n\r\n", (204, b"", True)),
        (b"HTTP/1.1 304 Same\r\nContent-Length: 9\r\n\r\n", (304, b"", True)),
        (CHUNKED + b"1;a=b\r\nh\r\n1 \r\ni\r\n0\r\nTrailer: x\r\n\r\n", (200, b"hi", True)),
        (OK + HI + b"stray", (200, b"hi", False)),
        (OK + HI + b"HTTP/1.1 500 Forged\r\n" + HI, (200, b"hi", False)),
    ],
)
def test_a_reply_reads_the_same_however_it_is_cut(reply, read):
    assert {exchange(Recording(reply, seed)) for seed in range(12)} == {read}


@pytest.mark.parametrize(
    "reply",
    [
        b"",
        b"SSH-2.0-OpenSSH\r\n",
        OK + b"Content-Le",
        OK + HI[:-1],
        OK + b"Content-Length: 1\r\n" + HI,
        OK + b"Content-Length: 1\r\nTransfer-Encoding: chunked\r\n\r\n2\r\nhi\r\n0\r\n\r\n",
        OK + b"Content-Length: -1\r\n\r\n",
        CHUNKED + b"2\r\nhi\r\n",
        CHUNKED + b"2\r\nhi\r\nzz\r\n",
        b"HTTP/1.1 101 Switching\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n",
        OK + b"Long: " + b"x" * 900_000 + b"\r\n" + HI,
        b"HTTP/1.1 100 Continue\r\n\r\n" * 40_000 + OK + HI,
        CHUNKED + b"0\r\n" + b"Trailer: x\r\n" * 80_000 + b"\r\n",
    ],
    ids=lambda reply: repr(reply[-40:]),
)
def test_a_garbled_short_or_endless_reply_is_refused(reply):
    for seed in range(4):
        with pytest.raises(http11.NotHttp):
            exchange(Recording(reply, seed))


def test_a_reply_to_head_has_no_body():
    assert exchange(Recording(OK + b"Content-Length: 2\r\n\r\n"), "HEAD") == (200, b"", False)
    assert exchange(Recording(OK + HI), "HEAD") == (200, b"", False)


def test_a_damaged_reply_is_read_or_refused():
    chance, whole, refused = random.Random(1), CHUNKED + b"2\r\nhi\r\n0\r\n\r\n", 0
    for seed in range(300):
        damaged = bytearray(whole)
        damaged[chance.randrange(len(whole))] = chance.randrange(256)
        try:
            exchange(Recording(bytes(damaged), seed))
        except http11.NotHttp:
            refused += 1
    assert 0 < refused < 300


@pytest.mark.parametrize(
    "parts",
    [
        {"method": "GET /"},
        {"target": "/a b"},
        {"target": "/\r\nX: y"},
        {"target": "/é"},
        {"headers": [(b"X: y", b"z")]},
        {"headers": [(b"X\n", b"z")]},
        *({"headers": [(b"X", b"a%sY: b" % gap)]} for gap in (b"\r", b"\n", b"\0")),
    ],
)
def test_nothing_is_sent_of_a_request_that_would_break_its_lines(parts):
    stream = Recording(OK + HI)
    with pytest.raises(http11.NotHttp):
        exchange(stream, **parts)
    assert stream.sent == b""
