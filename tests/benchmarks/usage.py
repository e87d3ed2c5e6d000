"""The usage page over a month's large record, against the same page over a tenth of the events.

USAGE_EVENTS sets the size. Every pair of 20 connectors and 20 agents is busy on every day.
"""

import os
import statistics
import tempfile
import time
from datetime import timedelta
from itertools import islice
from random import Random

from tests.benchmarks.record import ROOT, _command, _events
from tests.benchmarks.report import Figure, table
from tests.support.processes import Site

EVENTS = int(os.environ.get("USAGE_EVENTS", 1_000_000))
QUERIES = ("period=24h", "period=30d", "period=30d&connector=c3")


def _fill(organisation_id, count):
    from django.db import transaction

    from audit import writer

    agents, connectors = ([f"{letter}{number}" for number in range(20)] for letter in "ac")
    events = islice(_events(organisation_id, ["someone@acme.example"], agents, connectors, Random(0)), count)
    spread = ({**it, "at": it["at"] - timedelta(days=30) * (1 - place / count)} for place, it in enumerate(events))
    while batch := list(islice(spread, 10_000)):
        with transaction.atomic():
            writer.write(batch)


def _milliseconds(client, query):
    times = []
    for _ in range(9):
        started = time.perf_counter()
        assert "By connector" in client.get(f"/usage?{query}").text
        times.append(time.perf_counter() - started)
    return 1000 * statistics.median(times)


def measure(count):
    """Runs inside the site, and prints its figures."""
    from django.test import Client

    from audit import chain
    from connectors.console.usage import tallies
    from people.scope import tenant_scope
    from tests.support.factories import OrganisationFactory, PersonFactory

    organisation, client = OrganisationFactory(name="Acme"), Client(headers={"host": "localhost"})
    with tenant_scope(organisation.pk):
        client.force_login(PersonFactory(role="admin").user)
    _fill(organisation.pk, count)
    chain.catch_up(organisation.pk)
    started = time.process_time()
    while tallies.count_more(organisation.pk):
        pass
    print(1e6 * (time.process_time() - started) / count, *(_milliseconds(client, query) for query in QUERIES))


def _figures(count):
    with tempfile.TemporaryDirectory() as folder, Site(folder, PYTHONPATH=str(ROOT)) as site:
        _, printed = _command(site, "shell", "-c", f"from tests.benchmarks.usage import measure; measure({count})")
    return [float(word) for word in printed.splitlines()[-1].split()]


def main():
    small, large = _figures(EVENTS // 10), _figures(EVENTS)
    names = ["counting, µs an event", *(f"{query}, ms" for query in QUERIES)]
    table(["Usage", f"{EVENTS // 10:,} events", f"{EVENTS:,}"], list(map(list, zip(names, small, large, strict=True))))
    return [Figure("Usage: 30 days, time for 10 times the events", large[2] / small[2], at_most=2)]
