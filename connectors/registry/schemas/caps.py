"""Cuts a schema down to size. A cut only ever widens what the schema accepts."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from connectors.registry.schemas.invisible import hides_text
from connectors.registry.schemas.references import localise, target
from connectors.registry.schemas.tree import DIRECT, NAMED, Json, depth, longest_string, shorten, size, walk

_PROSE = frozenset({"description", "title"})
_RULES = frozenset(
    {"type", "enum", "const", "required", "dependentRequired", "pattern", "multipleOf", "uniqueItems"}
    | {"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
    | {end + what for end in ("min", "max") for what in ("Length", "Items", "Properties", "Contains")}
)
_HELPFUL = frozenset({"$schema", "default", "format", "deprecated"})
# Widening what is inside or beside one of these can narrow the whole, so they go once any rule has gone.
_NARROWING = frozenset({"not", "if", "then", "else", "maxContains", "unevaluatedProperties", "unevaluatedItems"})
# Each of these speaks of "the rest", which grows when one of its neighbours is cut.
_REST = {"properties": "additionalProperties", "patternProperties": "additionalProperties", "prefixItems": "items"}
_ALL = 10**9


@dataclass(frozen=True, slots=True)
class _Plan:
    string: int
    levels: int
    prose: int
    extras: bool = True
    """Examples, comments and vendors' own keywords."""
    value_bytes: int = _ALL
    hops: int = _ALL
    properties: int = _ALL


def trim(schema: Json, *, string: int, levels: int, max_bytes: int) -> tuple[Json, list[str]]:
    """The schema within the limits, and what was done to it. Levels count JSON objects and lists."""
    if depth(schema) <= levels and size(schema) <= max_bytes and _can_show(schema, string):
        return schema, []
    root = localise(schema)
    for plan in _plans(_Plan(string, levels, prose=string), len(root.get("properties", ()))):
        cut = _Cut(root, plan, widened=False)
        trimmed = cut.result()
        if cut.lost_rules:
            trimmed = _Cut(root, plan, widened=True).result()
        if size(trimmed) <= max_bytes and not hides_text(trimmed):
            notes = ["long text was shortened or left out"] * cut.lost_text + [
                "some rules were left out"
            ] * cut.lost_rules
            return trimmed, notes or ["unused parts were left out"]
    return {"type": "object"}, ["all of its rules were left out"]


def _can_show(value: Any, string: int) -> bool:
    """A name or value with invisible characters goes whole, since without them it would be another one."""
    return longest_string(value) <= string and not hides_text(value)


def _plans(plan: _Plan, properties: int) -> Iterator[_Plan]:
    """Ever harder cuts: extras, prose, long lists of values, depth, and last the arguments themselves."""
    yield plan
    for prose in (plan.prose, 400, 200, 100, 50, 0):
        yield (plan := replace(plan, extras=False, prose=min(prose, plan.prose)))
    for value_bytes in (4000, 1000, 200):
        yield (plan := replace(plan, value_bytes=value_bytes))
    for levels, hops in ((_ALL, 4), (10, 3), (8, 2), (6, 1), (5, 1), (4, 0), (3, 0)):
        yield (plan := replace(plan, levels=min(levels, plan.levels), hops=hops))
    while properties := min(properties * 3 // 4, 1000):
        yield replace(plan, properties=properties)


class _Cut:
    def __init__(self, root: Json, plan: _Plan, *, widened: bool) -> None:
        self.root, self.plan, self.widened = root, plan, widened
        self.lost_text = self.lost_rules = False
        self.hops = 0

    def result(self) -> Json:
        trimmed: Json = self.node(self.root, 1)
        definitions: Json = {}
        waiting = deque([(trimmed, 1)])
        while waiting:
            parent, self.hops = waiting.popleft()
            for node in walk(parent):
                name = node.get("$ref", "#").rpartition("/")[2]
                if name != "#" and name not in definitions:
                    definitions[name] = self.node(target(self.root, node), 3)
                    waiting.append((definitions[name], self.hops + 1))
        return {**trimmed, "$defs": definitions} if definitions else trimmed

    def node(self, node: Any, level: int) -> Any:
        if not isinstance(node, dict):
            return node
        kept: Json = {}
        for keyword, value in node.items():
            if keyword == "$defs" or (self.widened and keyword in _NARROWING):
                continue
            if keyword in NAMED or keyword in DIRECT:
                self.keep_subschemas(kept, keyword, node, level)
            else:
                self.keep_value(kept, keyword, value, level)
        for keyword, rest in _REST.items():
            if isinstance(node.get(keyword), dict | list) and len(kept.get(keyword, ())) < len(node[keyword]):
                kept.pop(rest, None)
        if self.widened and "oneOf" in kept:
            kept.setdefault("anyOf", kept.pop("oneOf"))
        return kept

    def keep_subschemas(self, kept: Json, keyword: str, node: Json, level: int) -> None:
        value = node[keyword]
        below = level + (2 if keyword in NAMED or isinstance(value, list) else 1)
        if below > self.plan.levels and not isinstance(value, bool):
            self.lost_rules = True
        elif keyword in NAMED and isinstance(value, dict):
            names = [
                name
                for name, child in value.items()
                if _can_show(name, self.plan.string) and (isinstance(child, dict) or self.fits(child, below - 1))
            ]
            if len(names) > self.plan.properties:
                required = set(node.get("required", ()))
                names = sorted(names, key=lambda name: name not in required)[: self.plan.properties]
            kept[keyword] = {name: self.node(value[name], below) for name in names}
            self.lost_rules |= len(names) < len(value)
        elif isinstance(value, list):
            kept[keyword] = [self.node(child, below) for child in value]
        else:
            kept[keyword] = self.node(value, below)

    def keep_value(self, kept: Json, keyword: str, value: Any, level: int) -> None:
        if keyword in _PROSE and isinstance(value, str):
            self.lost_text |= len(value) > self.plan.prose
            if self.plan.prose:
                kept[keyword] = shorten(value, self.plan.prose)
        elif keyword == "$ref" and self.hops >= self.plan.hops:
            self.lost_rules = True
        elif keyword in _RULES or keyword == "$ref":
            if self.fits(value, level) and (keyword == "required" or size(value) <= self.plan.value_bytes):
                kept[keyword] = value
            else:
                self.lost_rules = True
        elif (
            (self.plan.extras or keyword in _HELPFUL)
            and _can_show(keyword, self.plan.string)
            and self.fits(value, level)
            and size(value) <= self.plan.value_bytes
        ):
            kept[keyword] = value
        else:
            self.lost_text = True

    def fits(self, value: Any, level: int) -> bool:
        return level + depth(value) <= self.plan.levels and _can_show(value, self.plan.string)
