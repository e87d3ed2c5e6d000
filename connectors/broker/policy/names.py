"""The teams, people and front ends that a condition names, so that it can follow them through a rename."""

import json
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from connectors.broker.policy.cel import values
from connectors.broker.policy.cel.environment import LOOPS, VARIABLES
from connectors.broker.policy.cel.parser import Node, path_of, read, text_of

TEAMS, EMAIL, FRONT_END = "person.teams", "person.email", "run.front_end"
_EXACT = ("==", "!=", "in", "[")
_PATTERNS = ("contains", "startsWith", "endsWith", "matches")
_LOWERED = "lowerAscii"
_Sources = frozenset[Node | str]
"""What a value is made from: quoted texts, variables, and whether it was put in lower case."""
_Met = list[tuple[str, _Sources, _Sources]]
"""Each comparison's sign, the sources of both its sides, and those of the first."""


class _Comparison(NamedTuple):
    """Of a variable with a quoted text."""

    sign: str
    literal: Node
    lowered: bool
    literal_first: bool

    def spelling(self, name: str) -> str:
        return str(values.UNARY[_LOWERED](name)) if self.lowered else name

    def holds_for(self, name: str) -> bool:
        test = values.BINARY[self.sign if self.sign in _PATTERNS else "=="]
        sides = (self.spelling(name), text_of(self.literal))
        return bool(test(*reversed(sides)) if self.literal_first else test(*sides))


def names(when: str, variable: str, name: str) -> bool:
    return any(each.sign in _EXACT and each.holds_for(name) for each in _comparisons(when, variable))


def named_in(when: str, variable: str) -> set[str]:
    """Case-folded."""
    return {text_of(each.literal).casefold() for each in _comparisons(when, variable) if each.sign in _EXACT}


def patterns_differ(when: str, variable: str, old: str, new: str) -> bool:
    """Whether a test such as `startsWith` tells the two apart. No rewriting could mend that."""
    patterns = (each for each in _comparisons(when, variable) if each.sign in _PATTERNS)
    return any(each.holds_for(old) != each.holds_for(new) for each in patterns)


def respelled(when: str, variable: str, spellings: Mapping[str, str]) -> str:
    """With each name replaced by what `spellings` has for it, case-folded. The same text elsewhere stays."""
    exact = {each.literal.at: each for each in _comparisons(when, variable) if each.sign in _EXACT}
    for at, each in sorted(exact.items(), reverse=True):
        if (new := spellings.get(text_of(each.literal).casefold())) and not each.holds_for(new):
            when = when[:at] + json.dumps(each.spelling(new), ensure_ascii=False) + when[at + len(each.literal.text) :]
    return when


def _comparisons(when: str, variable: str) -> Iterator[_Comparison]:
    met: _Met = []
    _sources(read(when), {}, met)
    for sign, sources, first in met:
        if variable in sources:
            literals = (it for it in sources if isinstance(it, Node))
            yield from (_Comparison(sign, it, _LOWERED in sources, variable not in first) for it in literals)


def _sources(node: Node, bound: Mapping[str, _Sources], met: _Met) -> _Sources:
    if node.kind == "text":
        return frozenset([node])
    if path_of(node) in VARIABLES:
        return frozenset([path_of(node)])
    if node.kind == "name":
        return bound.get(node.text, frozenset())
    if node.kind == "method" and node.text in LOOPS:
        items = _sources(node.parts[0], bound, met)
        body = _sources(node.parts[2], {**bound, node.parts[1].text: items}, met)
        return {"filter": items, "map": body}.get(node.text, frozenset())
    of_parts = [_sources(part, bound, met) for part in node.parts]
    sources = frozenset().union(*of_parts)
    if node.kind == "method" and node.text == _LOWERED:
        return sources | {_LOWERED}
    if node.kind in ("operator", "index", "method") and node.text in (*_EXACT, *_PATTERNS):
        met.append((node.text, sources, of_parts[0]))
        return sources - {it for it in sources if isinstance(it, Node)} if node.kind == "index" else frozenset()
    return sources
