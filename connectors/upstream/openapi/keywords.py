"""The keywords of one schema that hold no other schema, respelled as valid JSON Schema 2020-12."""

import math
from contextlib import suppress
from functools import lru_cache
from typing import Any

import jsonschema_rs

from connectors.upstream import payload
from connectors.upstream.openapi.document import flag, line, prose, sequence, term, text
from connectors.upstream.source import Json

_TYPES = {name: name for name in ("string", "number", "integer", "boolean", "array", "object", "null")} | {
    "file": "string",
    "int": "integer",
    "long": "integer",
    "float": "number",
    "double": "number",
    "bool": "boolean",
}
_COUNTS = frozenset(end + what for end in ("min", "max") for what in ("Length", "Items", "Properties"))
_BOUNDS = frozenset({"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"})
_UNCHECKED = frozenset(
    {"format", "not", "if", "readOnly", "discriminator", "propertyNames", "contains", "dependencies"}
    | {"dependentRequired", "dependentSchemas", "unevaluatedProperties", "unevaluatedItems"}
)
_MAX_VALUES = 2000
_MAX_VALUE_DEPTH = 8
_MAX_EXAMPLE = 100


def plain_keywords(node: Json) -> Json:
    """Whatever is malformed is dropped, which only ever widens the schema."""
    types = _types(node.get("type"))
    if types and (node.get("format") == "int-or-string" or flag(node.get("x-kubernetes-int-or-string"))):
        types = list(dict.fromkeys([*types, "string", "integer"]))
    schema: Json = {"type": types[0] if len(types) == 1 else types} if types else {}
    if description := prose(node.get("description")):
        schema["description"] = description
    schema |= _values(node, types) | _numbers(node)
    if node.get("type") == "file":
        schema["format"] = "binary"
    for keyword in ("format", "contentMediaType", "contentEncoding"):
        if keyword in node and (word := line(node[keyword], 80)):
            schema[keyword] = word
    if "pattern" in node and is_pattern(pattern := text(node["pattern"])):
        schema["pattern"] = pattern
    return schema | {keyword: True for keyword in ("uniqueItems", "deprecated") if node.get(keyword) is True}


def is_checked_loosely(node: Json) -> bool:
    """Whether it sets a condition that only the API will check."""
    return (
        not _UNCHECKED.isdisjoint(node)
        or ("pattern" in node and not is_pattern(text(node["pattern"])))
        or len(sequence(node.get("enum"))) > _MAX_VALUES
    )


def allowing_null(node: Json, schema: Json) -> Json:
    if not (flag(node.get("nullable")) or flag(node.get("x-nullable"))):
        return schema
    if schema.keys() & {"$ref", "allOf", "anyOf", "oneOf", "const"}:
        beside = {"description": schema.pop("description")} if "description" in schema else {}
        return {**beside, "anyOf": [schema, {"type": "null"}]}
    if types := _types(schema.get("type")):
        schema["type"] = list(dict.fromkeys([*types, "null"]))
    if None not in schema.get("enum", [None]):
        schema["enum"] = [*schema["enum"], None]
    return schema


@lru_cache(maxsize=512)
def is_pattern(pattern: str) -> bool:
    """Documents made from Java or .NET code hold patterns that no JSON Schema validator reads."""
    with suppress(ValueError):
        return 0 < len(pattern) <= 1000 and bool(jsonschema_rs.validator_for({"pattern": pattern}))
    return False


def _types(given: Any) -> list[str]:
    names = ["null" if name is None else term(name) for name in sequence(given)] or [term(given)]
    return list(dict.fromkeys(_TYPES[name] for name in names if name in _TYPES))


def _values(node: Json, types: list[str]) -> Json:
    found = {key: _typed(node[key], types) for key in ("const", "default") if node.get(key) is not None}
    if 0 < len(values := sequence(node.get("enum"))) <= _MAX_VALUES:
        found["enum"] = [_typed(value, types) for value in values]
    if node.get("example") is not None and 0 < len(text(node["example"])) <= _MAX_EXAMPLE:
        found["examples"] = [_typed(node["example"], types)]
    return {key: value for key, value in found.items() if not payload.deeper_than(value, _MAX_VALUE_DEPTH)}


def _typed(value: Any, types: list[str]) -> Any:
    """The value in the schema's own type: quotes are often left off text, and put round numbers."""
    wanted = [name for name in types if name != "null"]
    if wanted == ["string"] and isinstance(value, int | float):
        return text(value)
    if wanted in (["integer"], ["number"], ["boolean"]) and isinstance(value, str) and len(value) < 40:
        read = payload.decode(value.lower().encode(errors="replace"))
        return read if isinstance(read, int | float) else value
    return float(value) if isinstance(value, float) else value


def _numbers(node: Json) -> Json:
    found = {}
    for keyword in sorted(node.keys() & (_COUNTS | _BOUNDS)):
        number = _typed(node[keyword], ["number"])
        if type(number) not in (int, float) or not -math.inf < number < math.inf:
            continue
        if (number >= 0 and number == int(number)) if keyword in _COUNTS else (keyword != "multipleOf" or number > 0):
            found[keyword] = int(number) if keyword in _COUNTS else number
    for exclusive, bound in (("exclusiveMinimum", "minimum"), ("exclusiveMaximum", "maximum")):
        if node.get(exclusive) is True and bound in found:
            found[exclusive] = found.pop(bound)
    return found
