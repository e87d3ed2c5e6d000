"""A light keep-alive load generator that checks every reply. One built on an HTTP library would be the limit."""

import asyncio
import json
import statistics
import time
from collections.abc import Callable
from dataclasses import dataclass
from itertools import count
from urllib.parse import urlsplit

import httptools

PATIENCE_SECONDS = 120

_numbers = count()


@dataclass
class Target:
    url: str
    headers: dict
    body: Callable
    """Makes the request's JSON from a number and the tool's arguments."""


class Caller(asyncio.Protocol):
    def __init__(self, target):
        self.target, self.parser = target, httptools.HttpResponseParser(self)
        address = urlsplit(target.url)
        headers = {"Host": address.netloc, "Content-Type": "application/json", **target.headers}
        self.headers = "".join(f"{name}: {value}\r\n" for name, value in headers.items()).encode()
        self.line = f"POST {address.path}"
        self.done = None

    @classmethod
    async def connect(cls, target):
        port = urlsplit(target.url).port
        return (await asyncio.get_running_loop().create_connection(lambda: cls(target), "127.0.0.1", port))[1]

    def connection_made(self, transport):
        self.transport = transport

    def connection_lost(self, error):
        if self.done and not self.done.done():
            self.done.set_exception(ConnectionError("The gateway closed the connection."))

    def data_received(self, data):
        self.parser.feed_data(data)

    def on_body(self, body):
        self.parts.append(body)

    def on_message_complete(self):
        if not self.done.done():
            self.done.set_result(None)

    async def send(self, line, body=b"", headers=b""):
        """Returns the reply's status and body. `line` is a method and a path."""
        self.parts, self.done = [], asyncio.get_running_loop().create_future()
        head = b"%s HTTP/1.1\r\n%s%sContent-Length: %d\r\n\r\n" % (line.encode(), self.headers, headers, len(body))
        self.transport.write(head + body)
        await self.done
        return self.parser.get_status_code(), b"".join(self.parts)

    async def call(self, headers=b"", **arguments):
        number = next(_numbers)
        body = json.dumps(self.target.body(number, {"text": f"n{number}.", **arguments})).encode()
        status, reply = await self.send(self.line, body, headers)
        if status != 200 or b"said n%d." % number not in reply:
            raise ValueError(f"Wrong reply, status {status}: {reply[:300]!r}")
        return reply


async def _with_callers(target, number, work):
    callers = [await Caller.connect(target) for _ in range(number)]
    try:
        started = time.perf_counter()
        results = await asyncio.wait_for(asyncio.gather(*map(work, callers)), PATIENCE_SECONDS)
        return results, time.perf_counter() - started
    finally:
        for caller in callers:
            caller.transport.close()


async def _latencies(target, callers, seconds):
    async def repeat(caller):
        times, until = [], time.perf_counter() + seconds
        while (started := time.perf_counter()) < until:
            await caller.call()
            times.append(time.perf_counter() - started)
        return times

    each, elapsed = await _with_callers(target, callers, repeat)
    return [took for times in each for took in times], elapsed


async def median_ms(target, seconds):
    times, _ = await _latencies(target, 1, seconds)
    return statistics.median(times) * 1000


async def calls_per_second(target, seconds):
    times, elapsed = await _latencies(target, 16, seconds)
    return len(times) / elapsed


async def make_calls(target, number, callers=16):
    async def repeat(caller):
        for _ in range(number // callers):
            await caller.call()

    await _with_callers(target, callers, repeat)


async def slow_calls_seconds(target):
    """The wall time of 200 simultaneous calls that each take a second upstream."""
    _, elapsed = await _with_callers(target, 200, lambda caller: caller.call(seconds=1))
    return elapsed
