"""Adds up the work that a condition could take before it starts, because a running one cannot be stopped.

A step is about a microsecond.
"""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from connectors.broker.policy.cel.environment import ARGUMENTS, GROUPS, LOOPS, VARIABLES
from connectors.broker.policy.cel.parser import Node, text_of
from connectors.registry.schemas.patterns import pattern_cost

MAX_STEPS = 100_000
"""For all of an organisation's rules, on one call."""
STEPS_TO_HAND_OVER = 4
"""For weighing each value that a condition is given."""
_CHARACTERS_PER_STEP = 100
_DEEPEST_VALUE = 64
_ESCAPE_OR_SET = re.compile(r"\\.|\[(?:\\.|[^\]\\])*+\]?|\.", re.DOTALL)
_LARGE_SET = re.compile(r"\\[wWpP]")
_BEYOND_ASCII = re.compile(r"^\.|^\[\^|\\[dDsSxuU]|[^ -~]")
_WIDE_RANGE = re.compile(r"\\[pPxuUWSD]|-[^\x00-\x7f]|\[:\^|(?<=.)\[\^")


class Size(NamedTuple):
    """At least how large a value is."""

    weight: float = 1
    """Steps to copy or compare it."""
    longest: float = 0
    """The most items in any list or map in it."""

    def rounded_up(self) -> "Size":
        return Size(*(1 << int(part).bit_length() for part in self))


def bulk_of(values: Iterable[Any]) -> Size:
    """Gives up, with a bulk that no budget covers, as soon as they are too many or too deep."""
    level, weight, longest = list(values), 0.0, 0
    for _ in range(_DEEPEST_VALUE):
        inside: list[Any] = []
        weight += len(level)
        for value in level:
            if isinstance(value, str):
                weight += len(value) / _CHARACTERS_PER_STEP
            elif isinstance(value, (dict, list, tuple)):
                longest = max(longest, len(value))
                if (weight + len(inside) + len(value)) * STEPS_TO_HAND_OVER > MAX_STEPS:
                    return Size(MAX_STEPS, MAX_STEPS)
                inside += [*value, *value.values()] if isinstance(value, dict) else value
        if not inside:
            return Size(weight, longest)
        level = inside
    return Size(MAX_STEPS, MAX_STEPS)


def is_broken(arguments: Mapping[str, Any]) -> bool:
    """Half a surrogate pair is no text, and a server may read it in a way that no rule foresaw."""
    try:
        json.dumps(arguments, ensure_ascii=False).encode()
    except ValueError:
        return True
    return False


def steps(tree: Node, facts: Size, arguments: Size) -> float:
    lists = dict.fromkeys(GROUPS, facts)
    return _work(tree, {**dict.fromkeys(VARIABLES, Size(3)), **lists, ARGUMENTS: arguments})[0]


def pattern_steps(pattern: str, text: Size) -> float:
    """A pattern may have to be built again for any match, and a class such as all letters takes a millisecond."""
    pattern = re.sub(r"\s+(?=[\s\d,]*\})", "", pattern)
    weighed = _ESCAPE_OR_SET.sub(_weighed, pattern)
    building = 100 + 10 * pattern_cost(weighed).states
    if re.search(r"\(\?[a-zA-Z]*i", pattern):
        sets = _ESCAPE_OR_SET.findall(pattern)
        nested = any("[" in it[1:] for it in sets if it[0] == "[")
        building += 20_000 * sum(len(_WIDE_RANGE.findall(it)) for it in ([pattern] if nested else sets))
    return building + pattern_cost(pattern).states * text.weight * 3


def _weighed(found: re.Match[str]) -> str:
    if large := len(_LARGE_SET.findall(found[0])):
        return "(" + r"\p{L}" * large + ")"
    return "(x{10})" if _BEYOND_ASCII.search(found[0]) else "x"


def _work(node: Node, names: Mapping[str, Size]) -> tuple[float, Size]:
    """The steps that it takes, and the bulk of what it gives."""
    if node.kind == "name":
        return 0.5, names.get(node.text, Size())
    if node.kind == "method" and node.text in LOOPS:
        return _loop(node, names)
    parts = [_work(part, names) for part in node.parts]
    weight = 1 + sum(bulk.weight for _, bulk in parts)
    work = sum(spent for spent, _ in parts) + weight / 2
    lengths = [bulk.longest for _, bulk in parts]
    if node.kind == "text":
        return work, Size(1 + len(node.text) / _CHARACTERS_PER_STEP)
    if node.kind in ("field", "index"):
        return work, parts[0][1]
    if node.kind in ("list", "map"):
        return work, Size(weight, max([len(parts), *lengths]))
    if node.text in ("+", "?"):
        return work, Size(weight, sum(lengths))
    if node.text in ("string", "lowerAscii", "trim"):
        return work + 10 + weight, Size(weight + 3)
    if node.text == "matches":
        work += pattern_steps(text_of(node.parts[1]), parts[0][1])
    return work, Size()


def _loop(node: Node, names: Mapping[str, Size]) -> tuple[float, Size]:
    over, name, body = node.parts
    work, items = _work(over, names)
    turns = max(items.longest, 1)
    # Work grows in step with weight, so items of average weight cost what uneven ones do.
    item = Size(1 + items.weight / turns, items.longest)
    each, result = _work(body, {**names, name.text: item})
    work += items.weight + turns * (each + 2)
    if node.text not in ("map", "filter"):
        return work, Size()
    made = items if node.text == "filter" else Size(1 + turns * result.weight, max(turns, result.longest))
    return work + made.weight / 4, made
