"""A write that a standing approval covers, beside a read of the same server, at both doors."""

import os
import statistics
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import uvloop

from tests.benchmarks import gateways, load
from tests.benchmarks.report import Figure, table
from tests.support.processes import Site

ROUNDS, SECONDS, TARGET = 5, 1, 1.5


def _approve_ahead(demo):
    """With a limit on each argument and a condition, so that every bound is checked on every call."""
    ada = demo.api("ada")
    ada.patch("/api/connectors/bench/tools/note", json={"on": True}).raise_for_status()
    toolset = {"name": "Notes", "tools": ["note"], "agents": ["sales-assistant"]}
    ada.post("/api/connectors/bench/toolsets", json=toolset).raise_for_status()
    terms = {
        "agent": "sales-assistant",
        "connector": "bench",
        "tools": ["note"],
        "covers": "me",
        "arguments": {"text": "anything"},
        "when": 'arguments.text.startsWith("n")',
        "calls_per_day": 1_000_000,
        "expires_at": (datetime.now(UTC) + timedelta(days=1)).isoformat(),
        "after_reading": ["bench"],
    }
    demo.session("alice").post("/api/standing-approvals", json=terms).raise_for_status()


def _writing(read):
    def body(number, arguments):
        request = read.body(number, arguments)
        holder, name = (request["params"], "name") if "params" in request else (request, "tool")
        holder[name] = holder[name].replace("echo", "note")
        return request

    return replace(read, body=body)


async def _round(target):
    return await load.median_ms(target, SECONDS), await load.calls_per_second(target, SECONDS)


def _compare(read):
    """The medians of a read's and a write's latency and throughput. They take turns, after a round to warm up."""
    rounds = [[it for target in (read, _writing(read)) for it in uvloop.run(_round(target))] for _ in range(ROUNDS + 1)]
    return [statistics.median(each) for each in zip(*rounds[1:], strict=True)]


def main():
    databases = {"SQLite": {"DATABASE_URL": ""}, **({"PostgreSQL": {}} if os.environ.get("TEST_DATABASE_URL") else {})}
    measured = {}
    with gateways.echo_server() as (upstream, folder):
        for database, environment in databases.items():
            with Site(folder / database, **environment) as site:
                demo = gateways.add_echo(site.demo(), upstream)
                _approve_ahead(demo)
                doors = gateways.doors_of(demo)
                measured[f"{database}, REST"] = _compare(doors.target)
                measured[f"{database}, MCP"] = _compare(doors.door)
    headings = ["Door", "Read p50 ms", "Reads/s", "Write p50 ms", "Writes/s"]
    table(headings, [[name, *row] for name, row in measured.items()])
    return [
        Figure(f"{name}: covered write, times a read, {how}", ratio, at_most=TARGET)
        for name, (read_ms, reads, write_ms, writes) in measured.items()
        for how, ratio in (("one caller", write_ms / read_ms), ("16 callers", reads / writes))
    ]
