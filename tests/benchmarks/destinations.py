"""Pushes a large audit log through an outage, a killed worker and a race; then measures what pushing costs calls.

DESTINATION_EVENTS sets the size. The receiver is the Standard Webhooks library, in this process.
"""

import asyncio
import os
import signal
import statistics
import tempfile
import time

from tests.benchmarks.gateways import add_echo, doors_of, echo_server, processor_seconds
from tests.benchmarks.load import make_calls, median_ms
from tests.benchmarks.report import Figure, table
from tests.cluster.stage import Cluster
from tests.fakes.destinations import Webhook, checked_chain
from tests.support.processes import Site, wait_for

EVENTS = int(os.environ.get("DESTINATION_EVENTS", 100_000))
CALLS = 8000
STEALS = 8


def _reached(receiver):
    return max((batch[-1]["chain"]["number"] for batch in list(receiver.taken)), default=0)


def _through_trouble():
    with (
        tempfile.TemporaryDirectory() as folder,
        Cluster(folder, PATCHBAY_DESTINATION_SECONDS="3") as site,
        Webhook() as hook,
    ):
        id, hook.key, ids = site.backstage("new_destination", hook.url, EVENTS)
        hook.down, started = True, time.monotonic()
        first = site.launch("worker")
        site.launch("beat")
        wait_for(lambda: hook.requests, "a request to fail")
        hook.down = False
        wait_for(lambda: _reached(hook) > EVENTS // 4, "a quarter")
        hook.released.clear()
        wait_for(hook.holding.is_set, "a batch to be taken but not yet answered")
        first.stop(signal.SIGKILL)
        hook.released.set()
        killed_at = _reached(hook)
        for _ in range(2):
            site.launch("worker")
        for step in range(1, STEALS + 1):
            # The first wait is for the dead worker's lease to end. Then leases are cut short under those who hold them.
            mark = killed_at + step * (EVENTS - killed_at) // (STEALS + 2)
            wait_for(lambda mark=mark: _reached(hook) > mark, "more events")
            site.backstage("race_for_feeds", id)
        wait_for(lambda: _reached(hook) == len(ids), "the last event")
        seconds = time.monotonic() - started
    events = checked_chain(received := hook.records)
    missing = len(set(ids) - {event["id"] for event in events})
    rows = [["Received, in order, every link checked", len(events)], ["Repeats", len(received) - len(events)]]
    table([f"{len(ids):,} events: an outage, a kill and a race", ""], [*rows, ["Seconds", seconds]])
    return [Figure("Destinations: events missing", missing, at_most=0)]


def _beside_calls():
    """The worker chains the events and counts usage whether or not they are pushed, so that is part of a call."""
    with echo_server() as (upstream, folder), Site(folder) as site, Webhook() as hook, Webhook() as hung:
        demo = add_echo(site.demo(), upstream)
        target, ada = doors_of(demo).target, demo.session("ada")
        pids = [demo.children(role)[0] for role in ("web", "worker")]

        def spent(work):
            before = [processor_seconds(pid) for pid in pids]
            work()
            return [processor_seconds(pid) - was for pid, was in zip(pids, before, strict=True)]

        def chained():
            state = ada.get("/api/audit/chain").json()
            return not state["waiting"] and state["chained"]

        def add(name, receiver):
            body = {"name": name, "kind": "webhook", "address": receiver.url, "sends": ["events"]}
            made = ada.post("/api/destinations", json=body).raise_for_status().json()
            receiver.key = made["key"]
            return f"/api/destinations/{made['id']}"

        asyncio.run(make_calls(target, 320))
        web, worker = spent(lambda: asyncio.run(make_calls(target, CALLS)))
        worker += spent(lambda: wait_for(lambda: time.sleep(0.5) or chained(), "the chain"))[1]
        total = chained()
        hook.released.clear()
        add("Live", hook)
        wait_for(hook.holding.is_set, "the first batch")
        started, before = time.monotonic(), _reached(hook)
        hook.released.set()
        pushing = spent(lambda: wait_for(lambda: _reached(hook) >= total, "every event"))[1] / (total - before)
        rate = (total - before) / (time.monotonic() - started)

        hung.released.clear()
        ratios = []
        for _ in range(3):
            alone = asyncio.run(median_ms(target, 1))
            seen, path = len(hung.requests), add("Hung", hung)
            wait_for(lambda seen=seen: len(hung.requests) > seen, "a request that hangs")
            ratios.append(asyncio.run(median_ms(target, 1)) / alone)
            ada.delete(path).raise_for_status()
    call = (web + worker) / CALLS
    rows = [["A call, web", 1e6 * web / CALLS], ["A call, worker", 1e6 * worker / CALLS]]
    table(["Processor microseconds", ""], [*rows, ["Pushing its two events, worker", 2e6 * pushing]])
    return [
        Figure("Destinations: events pushed a second", rate, at_least=1000),
        Figure("Destinations: processor time that pushing adds to a call, %", 200 * pushing / call, at_most=5),
        Figure("Destinations: a call's time beside one that hangs", statistics.median(ratios), at_most=1.05),
    ]


def main():
    return [*_through_trouble(), *_beside_calls()]
