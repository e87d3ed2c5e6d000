"""The quiet tenant's agent. It has a process of its own, so that making the noise does not slow its clock."""

import asyncio
import multiprocessing
import secrets
import time
from contextlib import contextmanager
from itertools import count

import uvloop

from tests.benchmarks.load import Caller, Target

PAUSE_SECONDS = 0.01


async def _call_until_told(target, pipe):
    caller, times = await Caller.connect(target), []
    pipe.send("calling")
    for number in count():
        # A call with a key takes another way, through the shared threads.
        headers = b"Idempotency-Key: %s\r\n" % secrets.token_hex().encode() if number % 2 else b""
        started = time.perf_counter()
        await caller.call(headers)
        times.append((time.perf_counter() - started) * 1000)
        if pipe.poll():
            break
        await asyncio.sleep(PAUSE_SECONDS)
    caller.transport.close()
    return times


def _serve(url, headers, pipe):
    target = Target(url, headers, lambda number, arguments: {"tool": "conn.bench.echo", "arguments": arguments})
    while pipe.recv():
        times = uvloop.run(_call_until_told(target, pipe))
        pipe.recv()
        pipe.send(times)


class Bystander:
    def __init__(self, target):
        context = multiprocessing.get_context("spawn")
        self._pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(target.url, target.headers, theirs), daemon=True)
        self._process.start()
        theirs.close()

    def close(self):
        self._process.kill()

    @contextmanager
    def calling(self):
        """Afterwards the list holds each call's milliseconds. A call that fails ends the benchmark."""
        times = []
        self._pipe.send("start")
        self._pipe.recv()
        yield times
        self._pipe.send("stop")
        times += self._pipe.recv()
