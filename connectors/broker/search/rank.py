"""Puts exact names, words and meaning into one order."""

import heapq
from collections.abc import Sequence

from connectors.broker.gate.facts import ToolFacts
from connectors.broker.search import semantic
from connectors.broker.search.index import index_of

MOST_RESULTS = 50
LONGEST_QUERY = 500
WORDS_WEIGHT = 0.12
"""What the best match by words adds to a cosine."""
LEAST_SIMILARITY = 0.15
"""Below this, a tool that shares no word with the query is no match."""


def best_first(tools: Sequence[ToolFacts], query: str) -> list[ToolFacts]:
    """At most `MOST_RESULTS` matches. It may compute for a while: call it off the loop."""
    # A lone surrogate is valid in Python's strings, but not in the libraries'.
    query = " ".join(query.split())[:LONGEST_QUERY].encode(errors="replace").decode()
    if not tools or not query:
        return []
    index = index_of(tools)
    scores = index.scores(query)
    if cosines := semantic.similarities(index, query.lower()):
        scores = _combined(scores, cosines)
    # Two names may differ only in case, and then the one that was typed leads.
    named = sorted(index.named(query), key=lambda at: (not query.endswith(tools[at].name), -scores[at]))
    best = heapq.nlargest(MOST_RESULTS, range(len(tools)), key=scores.__getitem__)
    places = dict.fromkeys(named + [place for place in best if scores[place] > 0])
    return [tools[place] for place in places][:MOST_RESULTS]


def _combined(by_words: list[float], cosines: list[float]) -> list[float]:
    scale = WORDS_WEIGHT / (max(by_words) or 1)
    return [
        max(cosine, 0) + scale * words if words or cosine >= LEAST_SIMILARITY else 0
        for words, cosine in zip(by_words, cosines, strict=True)
    ]
