"""The one place where an outsider's schema is compiled: bounded first, and always offline."""

from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter
from typing import Any

import jsonschema_rs

from connectors.registry.schemas.patterns import BACKTRACK_LIMIT, pattern_cost
from connectors.registry.schemas.references import localise, target
from connectors.registry.schemas.tree import DEPENDENT, SAME_VALUE, Json, SchemaError, depth, shorten, size, under, walk

MAX_BYTES = 512 * 1024
MAX_DEPTH = 64
MAX_DEFINITIONS = 500
MAX_FAN_OUT = 5_000
MAX_CHAIN = 40
MAX_PATTERN_STATES = 50_000
_STATES_PER_NODE = 4
DRAFT_4 = "http://json-schema.org/draft-04/schema#"
_KEYWORD_TYPES = {"required": list, "enum": list, "properties": dict, "patternProperties": dict, "pattern": str}


@dataclass(frozen=True, slots=True)
class Compiled:
    schema: Json
    """Localised, and naming draft 4 if it compiled only as that."""
    validator: jsonschema_rs.Validator


@dataclass(slots=True)
class Allowance:
    """Work that a whole listing may cause, in pattern states, so that many tolerable schemas cannot add up."""

    left: int = 1_000_000

    def spend(self, work: int) -> None:
        self.left -= work
        if self.left < 0:
            raise SchemaError("was not read, because the server's schemas are too complex taken together")


def compile_schema(schema: Json, allowance: Allowance | None = None) -> Compiled:
    """Raises `SchemaError` for a schema that is invalid, or too costly to check arguments with."""
    if depth(schema) > MAX_DEPTH:
        raise SchemaError(f"is nested more than {MAX_DEPTH} levels deep")
    if size(schema) > MAX_BYTES:
        raise SchemaError(f"is larger than {MAX_BYTES // 1024} KB")
    allowance = allowance or Allowance()
    allowance.spend(0)
    local = localise(schema, on_node=lambda: allowance.spend(_STATES_PER_NODE))
    _bound(local, allowance)
    try:
        return Compiled(local, validator_for(local))
    except SchemaError as error:
        if "$schema" in local:
            raise
        local["$schema"] = DRAFT_4
        try:
            return Compiled(local, validator_for(local))
        except SchemaError:
            raise error from None


def validator_for(schema: Json) -> jsonschema_rs.Validator:
    """For a schema that is already bounded. Formats are left to the server, whose reading of them counts."""
    try:
        return jsonschema_rs.validator_for(
            schema,
            offline=True,
            validate_formats=False,
            mask="the value",
            pattern_options=jsonschema_rs.FancyRegexOptions(backtrack_limit=BACKTRACK_LIMIT),
        )
    except (ValueError, jsonschema_rs.ReferencingError) as error:
        place = "/".join(map(str, getattr(error, "instance_path", [])))
        detail = shorten(str(error).partition("\n")[0], 160)
        raise SchemaError(f"is not valid JSON Schema at /{shorten(place, 120)}: {detail}") from None


def same_value(root: Json, node: Json) -> list[Any]:
    """The subschemas that apply to the very value that `node` applies to."""
    found = [child for key in node if key in SAME_VALUE or key in DEPENDENT for child in under(node, key)]
    return [*found, target(root, node)] if "$ref" in node else found


def passes(node: Json) -> int:
    """How often a node runs its subschemas: finding what is unevaluated runs them again."""
    return 1 + ("unevaluatedProperties" in node) + ("unevaluatedItems" in node)


def patterns(node: Json) -> list[str]:
    return [*node.get("patternProperties", ()), *([node["pattern"]] if "pattern" in node else ())]


def _check_keywords(node: Json) -> None:
    """A validator skips parts that its draft does not know, but capping and the argument check read them all."""
    for keyword, expected in _KEYWORD_TYPES.items():
        if keyword in node and not isinstance(node[keyword], expected):
            raise SchemaError(f"is not valid JSON Schema: it has a malformed {keyword!r}")
    if not all(isinstance(name, str) for name in node.get("required", ())):
        raise SchemaError("is not valid JSON Schema: it has a malformed 'required'")


def _bound(root: Json, allowance: Allowance) -> None:
    if len(root.get("$defs", ())) > MAX_DEFINITIONS:
        raise SchemaError(f"refers to more than {MAX_DEFINITIONS} definitions")
    nodes = {id(node): node for node in walk(root)}
    for node in nodes.values():
        _check_keywords(node)
    texts = {text for node in nodes.values() for text in patterns(node)}
    states = sum(_STATES_PER_NODE + pattern_cost(text).states for text in texts)
    if states > MAX_PATTERN_STATES:
        raise SchemaError("has patterns that are too large to check")
    allowance.spend(states)
    graph = {
        key: [id(child) for child in same_value(root, node) if isinstance(child, dict)] for key, node in nodes.items()
    }
    try:
        order = list(TopologicalSorter(graph).static_order())
    except CycleError:
        raise SchemaError("has references that go round in a circle") from None
    fan_out: dict[int, int] = {}
    chain: dict[int, int] = {}
    for key in order:
        fan_out[key] = 1 + passes(nodes[key]) * sum(fan_out[child] for child in graph[key])
        chain[key] = 1 + max((chain[child] for child in graph[key]), default=0)
        if fan_out[key] > MAX_FAN_OUT or chain[key] > MAX_CHAIN:
            raise SchemaError("expands into too many checks of one value")
