"""What a schema says about each place in the arguments: which names it declares, and which values fit."""

from collections.abc import Iterator
from functools import cached_property
from typing import Any

from jsonschema_rs import Validator

from connectors.registry.schemas.compiler import validator_for
from connectors.registry.schemas.references import target
from connectors.registry.schemas.tree import Json, under

Path = tuple[str | int, ...]
_TYPES = {str: "string", bool: "boolean", int: "integer", float: "number", list: "array", dict: "object"}
_MAX_CACHED = 1000


class SchemaOutline:
    """One localised schema, read in ways that a validator does not offer."""

    def __init__(self, root: Json) -> None:
        self.root = root
        self._patterns: dict[str, Validator] = {}
        self._shapes: dict[tuple[tuple[int, ...], frozenset[int]], Shape] = {}
        self.top = self.shape([root])

    @property
    def has_room(self) -> bool:
        return len(self._shapes) < _MAX_CACHED

    def shape(self, schemas: list[Any], ruled_out: frozenset[int] = frozenset()) -> "Shape":
        nodes = {id(node): node for node in schemas if isinstance(node, dict)}
        key = (tuple(nodes), ruled_out)
        shape = self._shapes.get(key) or Shape(self, list(nodes.values()), ruled_out)
        if self.has_room:
            self._shapes[key] = shape
        return shape

    def matches(self, pattern: str, name: str) -> bool:
        if pattern not in self._patterns:
            self._patterns[pattern] = validator_for({"pattern": pattern})
        return self._patterns[pattern].is_valid(name)

    def for_property(self, node: Json, name: str) -> list[Any]:
        found = [child for pattern, child in node.get("patternProperties", {}).items() if self.matches(pattern, name)]
        if name in node.get("properties", ()):
            found.append(node["properties"][name])
        return found or under(node, "additionalProperties")

    def for_item(self, node: Json, index: int) -> list[Any]:
        positions, rest = node.get("prefixItems"), "items"
        if isinstance(node.get("items"), list):
            positions, rest = node["items"], "additionalItems"
        return [positions[index]] if isinstance(positions, list) and index < len(positions) else under(node, rest)

    def always(self, node: Json) -> list[Any]:
        return [*under(node, "allOf"), *([target(self.root, node)] if "$ref" in node else [])]

    def admits(self, node: Any, value: Any) -> bool:
        """False only where the value's type, its required names or a fixed value rule it out."""
        return self._could_be(node, value, look_inside=isinstance(value, dict))

    def _could_be(self, node: Any, value: Any, *, look_inside: bool) -> bool:
        if not isinstance(node, dict):
            return bool(node)
        if not _has_type(node, value) or not _is_listed(node, value):
            return False
        if look_inside and not (
            all(name in value for name in node.get("required", ()))
            and all(
                _is_listed(child, value[name]) for name, child in node.get("properties", {}).items() if name in value
            )
        ):
            return False
        groups = [*([part] for part in self.always(node)), under(node, "anyOf"), under(node, "oneOf")]
        return all(
            any(self._could_be(part, value, look_inside=look_inside) for part in group) for group in groups if group
        )

    def takes_objects(self, node: Any) -> bool:
        if not isinstance(node, dict):
            return bool(node)
        fixed = node.get("enum", [node.get("const", {})])
        return (
            _has_type(node, {})
            and any(isinstance(value, dict) for value in fixed)
            and all(map(self.takes_objects, self.always(node)))
        )


def _has_type(node: Json, value: Any) -> bool:
    if "type" not in node:
        return True
    types = node["type"] if isinstance(node["type"], list) else [node["type"]]
    name = "integer" if isinstance(value, float) and value.is_integer() else _TYPES.get(type(value), "null")
    return name in types or (name == "integer" and "number" in types)


def _is_listed(node: Any, value: Any) -> bool:
    return not isinstance(node, dict) or (node.get("const", value) == value and value in node.get("enum", (value,)))


class Shape:
    """Everything that may apply to one place. Shapes are worked out when first reached, and kept."""

    def __init__(self, outline: SchemaOutline, schemas: list[Json], ruled_out: frozenset[int]) -> None:
        self.outline, self.schemas, self.ruled_out = outline, schemas, ruled_out
        self.nodes: list[Json] = []
        self.choices: list[list[Any]] = []
        self._children: dict[str | int, Shape] = {}
        seen = set(ruled_out)
        waiting: list[Any] = list(schemas)
        for node in waiting:
            if not isinstance(node, dict) or id(node) in seen:
                continue
            seen.add(id(node))
            self.nodes.append(node)
            waiting += outline.always(node)
            for keyword in ("anyOf", "oneOf", "then", "else", "dependentSchemas", "dependencies"):
                waiting += under(node, keyword)
            self.choices += [group for group in self._alternatives(node) if len(group) > 1]
        conditions = [part for node in self.nodes for part in under(node, "if") if isinstance(part, dict)]
        self.required = {name for node in self.nodes for name in node.get("required", ())}
        self.names = {name for node in self.nodes + conditions for name in node.get("properties", ())} | self.required
        self.patterns = [pattern for node in self.nodes for pattern in node.get("patternProperties", ())]
        self.positions = max(
            (len(under(node, key)) for node in self.nodes for key in ("prefixItems", "items")), default=0
        )

    @cached_property
    def closed(self) -> bool:
        """Properties are listed, and nothing says that others are allowed."""
        others = ("additionalProperties", "unevaluatedProperties")
        if any(node.get(keyword, False) is not False for node in self.nodes for keyword in others):
            return False
        schemas = [schema for schema in self.schemas if self.outline.takes_objects(schema)]
        return bool(schemas) and all(map(self._lists_properties, schemas))

    def _alternatives(self, node: Json) -> list[list[Any]]:
        return [
            [part for part in under(node, key) if id(part) not in self.ruled_out and self.outline.takes_objects(part)]
            for key in ("anyOf", "oneOf")
        ]

    def _lists_properties(self, node: Any) -> bool:
        return isinstance(node, dict) and (
            bool(node.get("properties"))
            or any(map(self._lists_properties, self.outline.always(node)))
            or any(group and all(map(self._lists_properties, group)) for group in self._alternatives(node))
        )

    def declares(self, name: str) -> bool:
        return name in self.names or any(self.outline.matches(pattern, name) for pattern in self.patterns)

    def narrowed(self, value: Json) -> "Shape":
        """Without the alternatives that this object plainly is not, so that their names do not count."""
        ruled_out: set[int] = set()
        for group in self.choices:
            unfit = [id(part) for part in group if not self.outline.admits(part, value)]
            if len(unfit) < len(group):
                ruled_out.update(unfit)
        return self.outline.shape(self.schemas, frozenset(ruled_out)) if ruled_out else self

    def child(self, step: str | int) -> "Shape":
        if isinstance(step, int):
            step = min(step, self.positions)
        if step in self._children:
            return self._children[step]
        if isinstance(step, int):
            shape = self.outline.shape([part for node in self.nodes for part in self.outline.for_item(node, step)])
        else:
            shape = self.outline.shape([part for node in self.nodes for part in self.outline.for_property(node, step)])
        if self.outline.has_room and (isinstance(step, int) or step in self.names):
            self._children[step] = shape
        return shape

    def undeclared(self, value: Any, path: Path = ()) -> Iterator[tuple[Path, "Shape"]]:
        """The path of each undeclared property, with the shape of the object that holds it."""
        shape = self
        if isinstance(value, dict):
            if self.choices:
                shape = self.narrowed(value)
            if shape.closed and not value.keys() <= shape.names:
                yield from (((*path, name), shape) for name in value if not shape.declares(name))
        for step, part in value.items() if isinstance(value, dict) else enumerate(value):
            if isinstance(part, (dict, list)) and (child := shape.child(step)).nodes:
                yield from child.undeclared(part, (*path, step))
