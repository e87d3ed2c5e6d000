"""The index of one offer. Every statistic comes from that offer alone, so no other tool can sway a result."""

import math
from array import array
from collections import defaultdict
from collections.abc import Sequence
from threading import Condition

from cachetools import LRUCache, cached

from connectors.broker.gate.facts import ToolFacts
from connectors.broker.search.documents import ToolDocument, document_of, identity
from connectors.broker.search.words import query_terms

SATURATION = 1.5
LENGTH_PENALTY = 0.5
"""BM25's k1 and b."""
BYTES_KEPT = 96 * 2**20
_BYTES_PER_TERM = 300


class Index:
    """Knows each tool by its place in the offer."""

    def __init__(self, documents: list[ToolDocument]) -> None:
        self.documents = documents
        self.vectors: bytes | None = None
        """The documents' vectors end to end, once all have one."""
        self.being_embedded = False
        self._postings: dict[int, tuple[array[int], array[float]]] = defaultdict(lambda: (array("I"), array("f")))
        self._named: dict[str, list[int]] = defaultdict(list)
        usual_length = sum(document.length for document in documents) / len(documents)
        for place, document in enumerate(documents):
            damping = SATURATION * (1 - LENGTH_PENALTY + LENGTH_PENALTY * document.length / usual_length)
            for term, count in zip(document.terms, document.counts, strict=True):
                places, weights = self._postings[term]
                places.append(place)
                weights.append(count / (count + damping))
            for name in document.names:
                self._named[name].append(place)
        # Twice each document: it stays alive with the index, which also copies its counts and its vector.
        self.size = 2 * sum(document.size for document in documents) + _BYTES_PER_TERM * len(self._postings)

    def named(self, name: str) -> list[int]:
        return self._named.get(name.casefold(), [])

    def scores(self, query: str) -> list[float]:
        """BM25 for each place."""
        scores = [0.0] * len(self.documents)
        for places, weights in filter(None, map(self._postings.get, query_terms(query, self._postings))):
            rarity = math.log(1 + (len(scores) - len(places) + 0.5) / (len(places) + 0.5))
            for place, weight in zip(places, weights, strict=True):
                scores[place] += rarity * weight
        return scores


@cached(
    # An index that is larger than the whole cache still gets in, alone.
    LRUCache(BYTES_KEPT, getsizeof=lambda index: min(index.size, BYTES_KEPT)),
    key=lambda tools: array("q", map(identity, tools)).tobytes(),
    condition=Condition(),
    info=True,
)
def index_of(tools: Sequence[ToolFacts]) -> Index:
    """Searches that arrive together wait for one build."""
    return Index([document_of(tool) for tool in tools])
