"""Arguments that an admin has fixed: whether a value fits a schema, and the schema that agents see without them."""

import json
from collections.abc import Collection, Mapping
from typing import Any

from connectors.registry.schemas.compiler import compile_schema, validator_for
from connectors.registry.schemas.cost import Effort
from connectors.registry.schemas.references import localise
from connectors.registry.schemas.shapes import SchemaOutline, Shape
from connectors.registry.schemas.tree import Json, SchemaError, levels, shorten, walk

PERSON_EMAIL = "$person.email"
"""As a whole text, at any depth of a fixed value, it stands for the email of the run's person."""

_MOST_VISITS = 10_000
_TOGETHER = (
    ("if", "then", "else"),
    *((key,) for key in ("not", "dependentRequired", "dependentSchemas", "dependencies", "default", "examples")),
)


def needs_person(value: Any) -> bool:
    return any(PERSON_EMAIL in level for level in levels(value))


def with_email(value: Any, email: str) -> Any:
    """A copy."""
    if isinstance(value, dict):
        return {name: with_email(part, email) for name, part in value.items()}
    if isinstance(value, list):
        return [with_email(part, email) for part in value]
    return email if value == PERSON_EMAIL else value


def folded(name: str) -> str:
    """The same for `repo_path`, `Repo-Path` and `repoPath`."""
    return "".join(filter(str.isalnum, name.casefold()))


def shape_of(schema: Json) -> Shape:
    return SchemaOutline(localise(schema)).top


def types_of(shape: Shape, name: str) -> set[str]:
    given = [node.get("type", []) for node in shape.child(name).nodes]
    return {each for types in given for each in ([types] if isinstance(types, str) else types)}


def why_unfit(schema: Json, name: str, value: Any) -> str:
    """In words that follow the argument's name. Each call is checked again, as a whole."""
    root = compile_schema(schema).schema
    if needs_person(value):
        # Only a call knows the address.
        for node in walk(root):
            for keyword in ("pattern", "minLength", "maxLength"):
                node.pop(keyword, None)
    outline, alone = SchemaOutline(root), {name: value}
    if name not in outline.top.names:
        return "is not one of its arguments"
    if Effort(outline).visits(alone) > _MOST_VISITS:
        return "is too large to check against its schema"
    if unknown := next((path for path, _ in outline.top.undeclared(alone) if len(path) > 1), None):
        return f"has no field {shorten(str(unknown[-1]), 80)}"
    for error in validator_for(root).iter_errors(alone):
        if error.instance_path and error.kind.name == "enum":
            # The library's own words name only the first two.
            choices = ", ".join(json.dumps(it, ensure_ascii=False) for it in error.kind.as_dict()["options"])
            return f"does not fit its schema: use one of {shorten(choices, 400)}"
        if error.instance_path:
            return f"does not fit its schema: {shorten(error.message, 200)}"
    # Under alternatives, a fault in one argument is reported of the whole.
    ways: Json = {key: root[key] for key in ("$schema", "$defs") if key in root}
    ways["properties"] = {name: {"anyOf": outline.top.child(name).schemas or [{}]}}
    try:
        fits = validator_for(ways).is_valid(alone)
    except SchemaError:
        fits = False
    return "" if fits else "does not fit its schema"


def broken_by(fixed: Mapping[str, Any], before: Json, after: Json) -> list[str]:
    """The fixed arguments that a new schema drops, retypes or no longer takes the value of."""
    if not fixed:
        return []
    old, new = shape_of(before), shape_of(after)
    return [
        name
        for name, value in sorted(fixed.items())
        if why_unfit(after, name, value) or (name in old.names and types_of(old, name) != types_of(new, name))
    ]


def without(schema: Json, names: Collection[str]) -> Json:
    """A copy. It may allow more than the original, against which calls are still checked."""
    root = localise(schema)
    quoted = [json.dumps(name) for name in names]
    for node in SchemaOutline(root).top.nodes:
        node.pop("minProperties", None)
        for keywords in _TOGETHER:
            said = json.dumps([node.get(keyword) for keyword in keywords])
            for keyword in keywords if any(name in said for name in quoted) else ():
                node.pop(keyword, None)
        for name in names:
            node.get("properties", {}).pop(name, None)
        if required := [name for name in node.pop("required", ()) if name not in names]:
            node["required"] = required
        if "oneOf" in node and "anyOf" not in node:
            node["anyOf"] = node.pop("oneOf")  # What told the alternatives apart may be gone.
    return localise(root)
