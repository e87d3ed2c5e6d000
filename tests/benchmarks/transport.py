"""Whether our own HTTP/1.1 framing, and the MCP source's way around httpx, each save a tenth of a whole call.

A real web process runs each combination in turn. The measure is its processor time, which other load disturbs least.
"""

import itertools
import signal
import statistics
import time

import httpcore2
import uvloop

from tests.benchmarks import gateways, load
from tests.benchmarks.record import ROOT
from tests.benchmarks.report import Figure, table
from tests.support.processes import Site, wait_for

CALLS, ROUNDS = 320, 9
WAYS = list(itertools.product(("direct", "httpx"), ("our framing", "h11")))


class H11Reply:
    """`http11.ResponseParser`, by httpcore over the same socket."""

    @classmethod
    async def ask(cls, stream, method, target, headers, body):
        url = httpcore2.URL(scheme=b"http", host=b"upstream", port=80, target=target.encode())
        if not hasattr(stream, "h11"):
            stream.h11 = httpcore2.AsyncHTTP11Connection(url.origin, stream)
        response = await stream.h11.handle_async_request(httpcore2.Request(method, url, headers=headers, content=body))
        reply = cls()
        reply.status, reply.headers = response.status, [(name.lower(), value) for name, value in response.headers]
        reply.response, reply.pieces, reply.leaves_connection_usable = response, aiter(response.stream), False
        return reply

    async def piece(self):
        if not (piece := await anext(self.pieces, b"")):
            await self.response.aclose()
            self.leaves_connection_usable = True
        return piece


class HttpxReply:
    """As much of `Response` as a tool call reads."""

    is_event_stream = False

    def __init__(self, response):
        self.status, self.response = response.status_code, response

    async def read(self, limit):
        return self.response.content


def serve():
    """Runs inside the site. Each SIGUSR1 prints the processor time so far, and moves on to the next way."""
    from config.serving import commands
    from connectors.upstream.connector_pool import ConnectorPool
    from connectors.upstream.http import http11
    from connectors.upstream.http.transport import send

    class ThroughHttpx:
        def __init__(self, client):
            self.client = client
            vars(self).update(vars(client))

        async def send(self, method, target, headers, body, fate, cookies):
            response = await send(self.client, method, target, fate, headers=headers, content=body)
            return HttpxReply(response), target

    ways, our_ask, plain_client = itertools.cycle(WAYS), http11.ask, ConnectorPool.client

    def next_way(*_):
        path, framing = next(ways)
        http11.ask = H11Reply.ask if framing == "h11" else our_ask
        ConnectorPool.client = (lambda *args: ThroughHttpx(plain_client(*args))) if path == "httpx" else plain_client
        print("spent", time.process_time(), flush=True)

    signal.signal(signal.SIGUSR1, next_way)
    commands.web("127.0.0.1", 0, 1)


def _switch(web):
    def printed():
        return [line for line in web.output.splitlines() if line.startswith("spent ")]

    before = len(printed())
    web.popen.send_signal(signal.SIGUSR1)
    return float(wait_for(lambda: printed()[before:])[0].removeprefix("spent "))


def main():
    micros = {way: [] for way in WAYS}
    with gateways.echo_server() as (upstream, folder), Site(folder / "site", PYTHONPATH=str(ROOT)) as site:
        gateways.add_echo(site.demo(), upstream).stop()
        web = site.start("shell", "-c", "from tests.benchmarks.transport import serve; serve()")
        door = gateways.doors_of(web).door
        uvloop.run(load.make_calls(door, 160))
        before = _switch(web)
        for way in WAYS * ROUNDS:
            uvloop.run(load.make_calls(door, CALLS))
            after = _switch(web)
            micros[way].append((after - before) * 1e6 / CALLS)
            before = after
    cost = {way: statistics.median(rounds) for way, rounds in micros.items()}
    table(
        ["Processor microseconds a whole call, 16 callers", "Median", "Least", "Most"],
        [(", ".join(way), cost[way], min(micros[way]), max(micros[way])) for way in WAYS],
    )

    def saved(name, ours, other):
        return Figure(f"Per cent of a call saved by {name}", 100 * (1 - cost[ours] / cost[other]), at_least=10)

    return [
        saved("the direct path", ("direct", "our framing"), ("httpx", "our framing")),
        saved("our framing, on the direct path", ("direct", "our framing"), ("direct", "h11")),
        saved("our framing, under httpx", ("httpx", "our framing"), ("httpx", "h11")),
    ]
