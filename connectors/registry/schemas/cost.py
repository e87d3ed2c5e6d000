"""Adds up the work that a check could take before it starts, because a running validator cannot be stopped."""

from collections import Counter
from typing import Any

from connectors.registry.schemas.compiler import MAX_DEPTH, passes, patterns, same_value
from connectors.registry.schemas.patterns import pattern_cost
from connectors.registry.schemas.references import target
from connectors.registry.schemas.shapes import SchemaOutline
from connectors.registry.schemas.tree import Json, under, walk

MAX_VISITS = 200_000
"""Applications of one subschema to one value."""
_STEPS_PER_VISIT = 300
_SMALL_SCHEMA = 300
_FEW_ALTERNATIVES = 40
_Applied = list[tuple[Any, int]]
_LISTS = ("enum", "required", "properties")


class _OverBudgetError(Exception):
    pass


def _weight(node: Json) -> float:
    return 1 + sum(len(node.get(key, ())) for key in _LISTS) / 50


class Effort:
    def __init__(self, outline: SchemaOutline) -> None:
        self.outline = outline
        nodes = list(walk(outline.root))
        self.nodes = {id(node): node for node in nodes}
        self._expansions: dict[int, Counter[int]] = {}
        self.weights = {id(node): _weight(node) for node in nodes}
        self.beside = {id(node): same_value(outline.root, node) * passes(node) for node in nodes}
        self.costs = {text: pattern_cost(text) for node in nodes for text in patterns(node)}
        self.always_small = not self.costs and self._is_small_written_out()
        """Each value meets few subschemas, so the limit on a request's size bounds the work."""

    def _is_small_written_out(self) -> bool:
        root = self.outline.root
        waiting: list[Any] = [{**root, "$defs": {}}]
        weight = alternatives = 0.0
        while waiting:
            for node in walk(waiting.pop()):
                weight += _weight(node)
                alternatives += len(same_value(root, node)) - ("$ref" in node)
                if weight > _SMALL_SCHEMA or alternatives > _FEW_ALTERNATIVES or passes(node) > 1:
                    return False
                if "$ref" in node:
                    waiting.append(target(root, node))
        return True

    def visits(self, arguments: Json) -> float:
        """At least the validator's work, or infinity once that passes the budget."""
        try:
            return self._add([(self.outline.root, 1)], arguments, 0, 0)
        except _OverBudgetError:
            return float("inf")

    def _add(self, applied: _Applied, value: Any, level: int, total: float) -> float:
        # Repeats are multiplied rather than followed, so a schema that doubles at each level is found out at once.
        times: dict[int, int] = {}
        for schema, count in applied:
            if isinstance(schema, dict):
                for key, repeats in self._expanded(schema).items():
                    times[key] = times.get(key, 0) + count * repeats
        inside: dict[Any, _Applied] = {}
        for key, count in times.items():
            node = self.nodes[key]
            total += count * (self.weights[key] + self._reading(node, value))
            if total > MAX_VISITS or level > MAX_DEPTH:
                raise _OverBudgetError
            if isinstance(value, (dict, list)):
                for step, child in self._inside(node, value):
                    inside.setdefault(step, []).append((child, count * passes(node)))
        for step, children in inside.items():
            total = self._add(children, step[0] if isinstance(step, tuple) else value[step], level + 1, total)
        return total

    def _expanded(self, node: Json) -> Counter[int]:
        """How often each subschema meets a value that `node` meets once."""
        if id(node) not in self._expansions:
            found = Counter([id(node)])
            for child in self.beside[id(node)]:
                if isinstance(child, dict):
                    found.update(self._expanded(child))
            self._expansions[id(node)] = found
        return self._expansions[id(node)]

    def _reading(self, node: Json, value: Any) -> float:
        if isinstance(value, str):
            steps = self.costs[node["pattern"]].steps(len(value)) if "pattern" in node else len(value) // 10
        elif isinstance(value, dict):
            costs = [self.costs[text] for text in node.get("patternProperties", ())]
            steps = len(value) * (len(costs) + 1) * _STEPS_PER_VISIT
            if steps <= MAX_VISITS * _STEPS_PER_VISIT:
                steps += sum(cost.steps(len(name)) for cost in costs for name in value)
        else:
            steps = len(value) * _STEPS_PER_VISIT if isinstance(value, list) else 0
        return steps / _STEPS_PER_VISIT

    def _inside(self, node: Json, value: Json | list[Any]) -> list[tuple[Any, Any]]:
        """Each index or name with a subschema for its value. A name in a tuple stands for the name itself."""
        if isinstance(value, list):
            every = under(node, "contains") + under(node, "unevaluatedItems")
            return [(at, child) for at in range(len(value)) for child in self.outline.for_item(node, at) + every]
        every = under(node, "unevaluatedProperties")
        pairs = [(name, child) for name in value for child in self.outline.for_property(node, name) + every]
        return [*pairs, *(((name,), child) for child in under(node, "propertyNames") for name in value)]
