"""Mends the slips that models make: a value sent as a string, a name in the other spelling, and null for "unset"."""

import json
import re
from functools import partial
from typing import Any

import orjson

from connectors.registry.schemas.compiler import MAX_DEPTH
from connectors.registry.schemas.shapes import Shape
from connectors.registry.schemas.tree import Json, depth

_EDITING_METHODS = ("PATCH", "PUT", "DELETE")
_EDITING_WORDS = {"update", "edit", "patch", "modify", "change", "set", "upsert", "delete", "remove"}


def edits(definition: Json) -> bool:
    """Whether a null may mean "clear this", or narrow what is removed. Without it, the call would be another."""
    if (definition.get("annotations") or {}).get("readOnlyHint") is True:
        return False
    words = map(str.lower, re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])", definition.get("name", "")))
    return (definition.get("route") or {}).get("method") in _EDITING_METHODS or not _EDITING_WORDS.isdisjoint(words)


def repaired(value: Any, shape: Shape, *, eager: bool, keep_nulls: bool, level: int = 0) -> Any:
    """A mended copy. It changes what no reading of the schema allows; if `eager`, what any reading refuses."""
    if not shape.nodes or level > MAX_DEPTH:
        return value
    inner = partial(repaired, eager=eager, keep_nulls=keep_nulls, level=level + 1)
    if isinstance(value, str):
        value = _converted(value, shape, eager)
    if isinstance(value, dict):
        value = _renamed(value, shape.narrowed(value), eager)
        value = value if keep_nulls else _without_unset(value, shape.narrowed(value), eager)
        shape = shape.narrowed(value)
        return {name: inner(part, shape.child(name)) for name, part in value.items()}
    if isinstance(value, list):
        return [inner(item, shape.child(at)) for at, item in enumerate(value)]
    return value


def _converted(text: str, shape: Shape, eager: bool) -> Any:
    if (all if eager else any)(shape.outline.admits(schema, text) for schema in shape.schemas):
        return text
    if text.strip().lower() in ("true", "false"):
        return text.strip().lower() == "true"
    try:
        # The first parser refuses NaN, infinities and broken text; the second keeps long integers exact.
        orjson.loads(text)
        parsed = json.loads(text)
        orjson.dumps(parsed)
    except (ValueError, TypeError, RecursionError):
        return text
    return text if parsed is None or isinstance(parsed, str) or depth(parsed) > MAX_DEPTH else parsed


def _without_unset(value: Json, shape: Shape, eager: bool) -> Json:
    """A null that any reading allows may clear something, and so may one under a name of the caller's choosing."""
    optional = shape.names if eager else shape.names - shape.required

    def is_unset(name: str) -> bool:
        schemas = shape.child(name).schemas if name in optional else []
        return bool(schemas) and not any(shape.outline.admits(schema, None) for schema in schemas)

    return {name: part for name, part in value.items() if part is not None or not is_unset(name)}


def _renamed(value: Json, shape: Shape, eager: bool) -> Json:
    if value.keys() <= shape.names:
        return value
    absent: dict[str, list[str]] = {}
    for name in (shape.names if eager or shape.closed else shape.required) - value.keys():
        absent.setdefault(_folded(name), []).append(name)
    renamed = {}
    for name, part in value.items():
        twins = [] if shape.declares(name) else absent.pop(_folded(name), [])
        renamed[twins[0] if len(twins) == 1 else name] = part
    return renamed


def _folded(name: str) -> str:
    return name.replace("_", "").lower()
