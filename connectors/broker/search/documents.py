"""What search keeps of one tool. It outlives the organisation's revision, for as long as the tool reads the same."""

import json
from array import array
from collections import defaultdict
from dataclasses import dataclass
from threading import Lock

from cachetools import LRUCache, cached

from connectors.broker.gate.facts import ToolFacts
from connectors.broker.search.words import name_in_words, phrase_term, text_terms

NAME_WEIGHT = 2.0
PARAMETER_WEIGHT = 0.5
BYTES_KEPT = 64 * 2**20
_FIXED_BYTES = 2500
"""A document's objects, and room for its vector."""
_PASSAGE_LENGTH = 600


@dataclass(slots=True)
class ToolDocument:
    names: tuple[str, ...]
    """Those that an exact match can have, in lower case."""
    terms: "array[int]"
    counts: "array[float]"
    """How often each term occurs, weighted by where."""
    length: float
    heading: str
    passage: str
    """These two are what the model reads."""
    vector: bytes | None = None

    @property
    def size(self) -> int:
        return _FIXED_BYTES + 12 * len(self.terms) + len(self.passage)


def identity(tool: ToolFacts) -> int:
    """Changes with anything that is indexed. It takes in the tool's id, so that organisations share no entry."""
    return hash((tool.id, tool.name, tool.alias, tool.served, tool.connector.slug, tool.connector.name))


@cached(LRUCache(BYTES_KEPT, getsizeof=lambda document: document.size), key=identity, lock=Lock(), info=True)
def document_of(tool: ToolFacts) -> ToolDocument:
    """Reads only what agents are shown: words that were cut from a definition find nothing."""
    served = json.loads(tool.served)
    title = served["title"] or served["annotations"].get("title", "")
    name = tool.alias or tool.name
    counts: dict[int, float] = defaultdict(float)
    for terms, weight in (
        ({*text_terms(name), phrase_term(name)}, NAME_WEIGHT),
        (text_terms(f"{tool.connector.name} {title} {served['description']}"), 1.0),
        (text_terms(" ".join(served["input_schema"].get("properties", ()))), PARAMETER_WEIGHT),
    ):
        for term in terms:
            counts[term] += weight
    names = dict.fromkeys((name, tool.offered_name, tool.model_name, tool.name, *tool.servers_names))
    heading = name_in_words(name)
    passage = ": ".join(filter(None, (title, served["description"]))) or heading
    return ToolDocument(
        names=tuple(name.casefold() for name in names),
        terms=array("q", counts),
        counts=array("f", counts.values()),
        length=sum(counts.values()),
        heading=heading,
        passage=passage[:_PASSAGE_LENGTH],
    )
