"""Patchbay beside other gateways: latency, throughput, slow upstreams and memory, taking turns in one run."""

import os
import statistics
from contextlib import ExitStack
from typing import NamedTuple

import uvloop

from tests.benchmarks import gateways, load
from tests.benchmarks.report import Figure, table

ROUNDS = 5
SECONDS = 1.5
PEERS = {"FastMCP": gateways.fastmcp, "ContextForge": gateways.contextforge, "LiteLLM": gateways.litellm}


class Targets(NamedTuple):
    """As multiples of the FastMCP proxy's figures in the same run."""

    rest_rate: float
    p50: float
    mcp_rate: float


TARGETS = {"Patchbay, SQLite": Targets(3, 1, 2.5), "Patchbay, PostgreSQL": Targets(2.5, 1.3, 2)}
SLOW_CALLS_SECONDS, MEMORY_MB = 1.3, 190


async def _round(target):
    await load.calls_per_second(target, 0.5)
    return (
        await load.median_ms(target, SECONDS),
        await load.calls_per_second(target, SECONDS),
        await load.slow_calls_seconds(target),
    )


def main(all_peers=False):
    with ExitStack() as stack:
        upstream, folder = stack.enter_context(gateways.echo_server())
        ours = {"Patchbay, SQLite": gateways.patchbay(upstream, folder / "sqlite", "")}
        if url := os.environ.get("TEST_DATABASE_URL"):
            ours["Patchbay, PostgreSQL"] = gateways.patchbay(upstream, folder / "postgresql", url)
        peers = {name: start(upstream, folder) for name, start in PEERS.items() if all_peers or name == "FastMCP"}
        running = {name: stack.enter_context(gateway) for name, gateway in {**ours, **peers}.items()}
        doors = {f"{name}, MCP door": running[name]._replace(target=running[name].door) for name in ours}
        running.update(doors)
        rounds = [{name: uvloop.run(_round(it.target)) for name, it in running.items()} for _ in range(ROUNDS)]
        measured = {
            name: [*map(statistics.median, zip(*(each[name] for each in rounds), strict=True)), gateway.memory_mb()]
            for name, gateway in running.items()
        }
    table(
        ["Gateway", "p50 ms", "calls/s", "200 x 1 s", "MB after load"], [[name, *row] for name, row in measured.items()]
    )
    peer_ms, peer_rate, *_ = measured["FastMCP"]
    figures = []
    for name in ours:
        ms, rate, slow, memory = measured[name]
        figures += [
            Figure(f"{name}: calls/s, times FastMCP's", rate / peer_rate, at_least=TARGETS[name].rest_rate),
            Figure(f"{name}: p50, times FastMCP's", ms / peer_ms, at_most=TARGETS[name].p50),
            Figure(f"{name}: 200 x 1 s, seconds", slow, at_most=SLOW_CALLS_SECONDS),
            Figure(f"{name}: web process, MB", memory, at_most=MEMORY_MB),
        ]
    for name in ours:
        door = f"{name}, MCP door"
        _, rate, slow, _ = measured[door]
        figures += [
            Figure(f"{door}: calls/s, times FastMCP's", rate / peer_rate, at_least=TARGETS[name].mcp_rate),
            Figure(f"{door}: 200 x 1 s, seconds", slow, at_most=SLOW_CALLS_SECONDS),
        ]
    return figures
