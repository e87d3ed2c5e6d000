"""Where a call's time goes: a real web process, with a stopwatch around each part. It has no targets."""

import json
import signal
import time

import uvloop

from tests.benchmarks import gateways, load, stopwatch
from tests.benchmarks.record import ROOT
from tests.benchmarks.report import table
from tests.support.processes import Site, wait_for

CALLS = 1600
TRANSACTION = "Begin, lock, read the run and commit"
PARTS = {
    "Request id, metrics, Host and size": ["uvicorn.protocols.http.httptools_impl:RequestResponseCycle.run_asgi"],
    "Door: token and JSON": [
        "connectors.broker.api.fast_path:serve",
        "connectors.broker.mcp.transport:HttpExchange.answer",
    ],
    "Check and digest the arguments": ["connectors.broker.calls.intent:PreparedCall.__init__"],
    "Gate": ["connectors.broker.calls.intent:PreparedCall.judge"],
    TRANSACTION: ["connectors.broker.store.group_commit:_write"],
    "Write the call and two events": ["connectors.broker.store.batch:CallBatch.flush"],
    "Unseal the key, lease, outcome": ["connectors.broker.calls.pipeline:send", "connectors.broker.mcp.tool_call:send"],
    "MCP client, key masking": ["connectors.upstream.mcp.source:McpSource.call_tool"],
    "HTTP to the upstream": [
        "connectors.upstream.http.client:Client.send",
        "connectors.upstream.http.response:Response.read",
    ],
    "Write the reply": ["uvicorn.protocols.http.httptools_impl:RequestResponseCycle.send"],
}


def serve():
    """Runs inside the site. Each SIGUSR1 prints the totals so far."""
    from config.serving import commands

    def print_totals(*_):
        totals = {**stopwatch.spent, "all": time.process_time()}
        totals |= {"commits": stopwatch.entered[TRANSACTION], "committing": stopwatch.elapsed[TRANSACTION]}
        print("totals", json.dumps(totals), flush=True)

    for part, names in PARTS.items():
        for name in names:
            stopwatch.watch(part, name)
    signal.signal(signal.SIGUSR1, print_totals)
    commands.web("127.0.0.1", 0, 1)


def _totals(web):
    def printed():
        return [line for line in web.output.splitlines() if line.startswith("totals ")]

    before = len(printed())
    web.popen.send_signal(signal.SIGUSR1)
    return json.loads(wait_for(lambda: printed()[before:])[0].removeprefix("totals "))


def _column(web, target, callers):
    uvloop.run(load.make_calls(target, 160))
    before, started = _totals(web), time.perf_counter()
    uvloop.run(load.make_calls(target, CALLS, callers))
    seconds, after = time.perf_counter() - started, _totals(web)
    micros = {name: (after[name] - before[name]) * 1e6 / CALLS for name in after}
    column = {part: micros[part] for part in PARTS}
    column["Event loop, reading sockets, thread hand-overs"] = micros["all"] - sum(column.values())
    column["All processor time of the web process"] = micros["all"]
    column["On the clock: in transactions"] = micros["committing"]
    column["On the clock: in all"] = seconds * 1e6 / CALLS
    column["Commits in 1,000 calls"] = (after["commits"] - before["commits"]) * 1000 / CALLS
    return {name: f"{value:,.0f}" for name, value in column.items()}


def main():
    with gateways.echo_server() as (upstream, folder), Site(folder / "site", PYTHONPATH=str(ROOT)) as site:
        gateways.add_echo(site.demo(), upstream).stop()
        web = site.start("shell", "-c", "from tests.benchmarks.breakdown import serve; serve()")
        gateway = gateways.doors_of(web)
        columns = [_column(web, target, callers) for target in (gateway.target, gateway.door) for callers in (1, 16)]
    headings = ["Microseconds a call", "REST, 1 caller", "REST, 16", "MCP, 1 caller", "MCP, 16"]
    table(headings, [[name, *(column[name] for column in columns)] for name in columns[0]])
    return []
