"""Tool search: how well it ranks the held-out labelled queries, and its processor time over 5,000 tools."""

import os
import statistics
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import django

from tests.benchmarks.report import Figure, table

TOOLS, TIMED_QUERIES = 5000, 200
TARGET_MS = 20


def main():
    # A process of its own, since loading the tests' settings changes the environment.
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(_measure).result()


def _measure():
    os.environ["DJANGO_SETTINGS_MODULE"] = "tests.settings"
    django.setup()
    from django.conf import settings

    from connectors.broker.search import semantic
    from connectors.broker.search.rank import best_first
    from tests.connectors.broker.search import samples

    def ms(tools, query):
        began = time.process_time()
        best_first(tools, query)
        return 1000 * (time.process_time() - began)

    labelled, queries = samples.labelled_tools(), samples.labelled_queries(held_out=True)
    many, timed = samples.real_tools(TOOLS), queries[:: len(queries) // TIMED_QUERIES][:TIMED_QUERIES]
    once = [["First search", ms(many, "list")], ["First search after the offer changes", ms(many[1:], "list")]]
    rows, figures = [], []
    for name, model, target in (("words", "", 0.47), ("words and meaning", samples.MODEL, 0.68)):
        settings.SEARCH_MODEL = model
        if model:
            semantic.load(model)
            samples.wait_for_meaning(labelled)
            began = time.process_time()
            samples.wait_for_meaning(many, seconds=900)
            once.append(["Embedding, in the background", 1000 * (time.process_time() - began)])
        times = [ms(many, query) for query, _ in timed]
        median, slow = statistics.median(times), statistics.quantiles(times, n=20)[-1]
        ndcg = samples.ndcg_at_5(labelled, queries)
        rows.append([name, f"{ndcg:.3f}", median, slow])
        figures += [
            Figure(f"Search by {name}: nDCG@5", ndcg, at_least=target),
            Figure(f"Search by {name}: p50 ms over {TOOLS:,} tools", median, at_most=TARGET_MS),
        ]
    table(["Search by", f"nDCG@5, {len(queries):,} queries", f"p50 ms, {TOOLS:,} tools", "p95 ms"], rows)
    table([f"Once, for {TOOLS:,} tools", "ms"], once)
    return figures
