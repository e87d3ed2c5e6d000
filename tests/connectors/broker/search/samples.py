"""Tools as the gate hands them to search, with no database, and the labelled queries."""

import csv
import gzip
import hashlib
import json
import math
from itertools import cycle, islice
from types import SimpleNamespace

from connectors.broker.gate.facts import ToolFacts
from connectors.broker.search import semantic
from connectors.broker.search.index import index_of
from connectors.broker.search.rank import best_first
from connectors.registry.tools.definitions import Definition, read_listing
from connectors.registry.tools.truncation import STANDARD_CAPS, serve
from tests.connectors.registry.samples import real_servers
from tests.support.needs import shared_data
from tests.support.processes import wait_for

MODEL = "Xenova/all-MiniLM-L6-v2"


def facts(definitions, name="Store", owner="acme"):
    connector = SimpleNamespace(slug=name.lower().replace(" ", "-"), name=name)
    return [
        ToolFacts(
            id=f"{owner}/{connector.slug}/{it.name}",
            name=it.name,
            connector=connector,
            kind="read",
            risk="low",
            on=True,
            state="ok",
            needs_own_key=False,
            digest="",
            definition="",
            served=json.dumps(serve(it, STANDARD_CAPS).to_json()),
            gifts=(),
        )
        for it in definitions
    ]


def described(descriptions, **options):
    return facts([Definition(name, description=text) for name, text in descriptions.items()], **options)


def found(tools, query):
    return [tool.name for tool in best_first(tools, query)]


def wait_for_meaning(tools, seconds=100):
    wait_for(semantic.current_model, "the model to load")
    best_first(tools, "start")
    index = index_of(tools)
    wait_for(lambda: index.vectors, "the tools to be embedded", seconds)


def labelled_tools():
    return described(json.loads(shared_data("retrieval/toole-tools.json").read_bytes()))


def labelled_queries(*, held_out):
    """Half of the (query, tool) pairs. The text decides which, so a repeated query is never in both."""
    with gzip.open(shared_data("retrieval/toole-queries.csv.gz"), "rt", encoding="utf-8", newline="") as file:
        rows = [(row["Query"], row["Tool"]) for row in csv.DictReader(file)]
    return [row for row in rows if hashlib.sha256(row[0].strip().casefold().encode()).digest()[0] % 2 == held_out]


def ndcg_at_5(tools, queries):
    """Each query has one right tool, so the ideal gain is 1."""
    tops = ((found(tools, query)[:5], wanted) for query, wanted in queries)
    return sum(1 / math.log2(top.index(wanted) + 2) for top, wanted in tops if wanted in top) / len(queries)


def real_tools(count):
    """The real servers' tools, repeated under other connector names until there are enough."""
    servers = [read_listing(tools, in_use=set())[0] for tools in real_servers()]
    every = (tool for number, it in enumerate(cycle(servers)) for tool in facts(it, f"System {number}"))
    return list(islice(every, count))
