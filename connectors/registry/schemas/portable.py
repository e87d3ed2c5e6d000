"""An input schema in the form that every model API and client takes. Calls are still checked against the original."""

import hashlib
import re
import unicodedata
from collections.abc import Callable, Collection
from copy import deepcopy
from typing import Any

from connectors.registry.schemas.compiler import validator_for
from connectors.registry.schemas.dialect import modernise
from connectors.registry.schemas.references import REFERENCES, target
from connectors.registry.schemas.tree import Json, rebuild, under, walk

_CURRENT = "https://json-schema.org/draft/2020-12/schema"
_META = validator_for({"$ref": _CURRENT})
_LONGEST_NAME = 64
_DIGEST_LENGTH = 6
_REFUSED_AT_THE_TOP = ("allOf", "anyOf", "oneOf", "not", "enum", "const", "$ref")
_TAKE_BOOLEANS = ("additionalProperties", "unevaluatedProperties")
_QUOTE_NAMES = (
    *("if", "then", "else", "dependentRequired", "dependentSchemas", "dependencies"),
    *("propertyNames", "unevaluatedProperties", "default", "examples"),
)


def is_portable(name: str) -> bool:
    """Gemini's rule for an argument's name, which is the narrowest. No vendor has one for the names inside a value."""
    return name.isascii() and name.isidentifier() and len(name) <= _LONGEST_NAME


def aliases_for(names: Collection[str], is_taken: Callable[[str], bool]) -> dict[str, str]:
    """Another name for each that is not portable: `filter` for `$filter`, with a digest where that could mislead."""
    stems: dict[str, list[str]] = {}
    for name in sorted(name for name in names if not is_portable(name)):
        letters = "".join(it for it in unicodedata.normalize("NFKD", name) if not unicodedata.combining(it))
        stem = "_".join(re.findall(r"\w+", letters, re.ASCII))
        stems.setdefault(f"_{stem}" if stem[:1].isdigit() else stem, []).append(name)
    aliases = {
        alike[0]: stem for stem, alike in stems.items() if len(alike) == 1 and is_portable(stem) and not is_taken(stem)
    }
    used = {*names, *aliases.values()}
    for stem, alike in stems.items():
        for name in (it for it in alike if it not in aliases):
            alias = name
            while alias in used:
                digest = hashlib.sha256(alias.encode(errors="replace")).hexdigest()[:_DIGEST_LENGTH]
                alias = f"{stem[: _LONGEST_NAME - _DIGEST_LENGTH - 1] or 'argument'}_{digest}"
            aliases[name] = alias
            used.add(alias)
    return aliases


def portable(schema: Json, alias_of: Callable[[str], str] = str) -> Json:
    """A copy that changes only what someone refuses."""
    root = deepcopy(schema) if _is_plain(schema) else modernise(schema)
    _drop_malformed(root)
    top = _one_object(root, alias_of)
    is_renamed = any(alias_of(name) != name for name in (*root.get("properties", ()), *root.get("required", ())))
    top_differs = is_renamed or not root.keys().isdisjoint(_REFUSED_AT_THE_TOP)
    for node in walk(top):
        if top_differs and node.get("$ref") == "#":
            # It meant the top as it was, and a second copy of that could pass the connector's cap.
            node["type"] = "object"
            del node["$ref"]
        _spell_out(node)
    return top


def _is_plain(schema: Json) -> bool:
    """It names the current draft, and each reference names one of its definitions."""
    if schema.get("$schema") != _CURRENT:
        return False
    known = [f"#/$defs/{name}" for name in schema.get("$defs", ()) if is_portable(name)]
    return all(
        node.keys().isdisjoint(("$id", *REFERENCES[1:])) and ("$ref" not in node or node["$ref"] in known)
        for node in walk(schema)
    )


def _drop_malformed(root: Json) -> None:
    """An older draft ignores the newer keywords, whatever they hold."""
    for node in () if _META.is_valid(root) else walk(root):
        for key, value in rebuild(node, lambda child: {} if isinstance(child, dict) else child).items():
            if not _META.is_valid({key: value}):
                del node[key]


def _one_object(root: Json, alias_of: Callable[[str], str]) -> Json:
    """Vendors want one object at the top, so alternatives are merged."""
    described, required = _gather(root, root)
    top = {key: value for key, value in root.items() if key not in _REFUSED_AT_THE_TOP}
    if len(top) < len(root):
        top.pop("unevaluatedProperties", None)
    top.update(type="object", properties={})
    for name in dict.fromkeys([*described, *required]):
        ways = deepcopy(described.get(name, [{}]))
        merged = _as_object(ways[0]) if len(ways) == 1 else {"anyOf": ways}
        if (alias := alias_of(name)) != name:
            # The server's descriptions and errors use its own name.
            merged["description"] = f"({name}) {merged.get('description', '')}".strip()
            for key in _QUOTE_NAMES:
                top.pop(key, None)
        top["properties"][alias] = merged
    if required:
        top["required"] = [alias_of(name) for name in required]
    for key in ("anyOf", "oneOf"):
        sets = [[alias_of(it) for it in _gather(root, part)[1] if it not in required] for part in under(root, key)]
        if sets and all(sets):
            choice = " or ".join(f"({', '.join(names)})" for names in sets)
            top["description"] = f"{top.get('description', '')} Give {choice}.".strip()
    return top


def _gather(root: Json, node: Any) -> tuple[dict[str, list[Any]], list[str]]:
    """Every way in which each property is described, and the names that are always required."""
    if not isinstance(node, dict):
        return {}, []
    properties = {name: [child] for name, child in node.get("properties", {}).items()}
    required = list(node.get("required", ()))
    always = [*under(node, "allOf"), *([target(root, node)] if "$ref" in node else [])]
    for alternatives in [*([part] for part in always), under(node, "anyOf"), under(node, "oneOf")]:
        gathered = [_gather(root, part) for part in alternatives]
        for described, needed in gathered:
            required += [name for name in needed if all(name in other for _, other in gathered)]
            for name, ways in described.items():
                if name not in node.get("properties", ()):
                    known = properties.setdefault(name, [])
                    known += [way for way in ways if way not in known]
    return properties, list(dict.fromkeys(required))


def _spell_out(node: Json) -> None:
    """OpenAI wants an array's items, Gemini every required property, and clients an object for each schema."""
    types = node.get("type")
    if types == "array" or (isinstance(types, list) and "array" in types):
        node.setdefault("items", {})
    if types == "object":
        for name in node.get("required", ()):
            node.setdefault("properties", {}).setdefault(name, {})
    node.update(rebuild({key: value for key, value in node.items() if key not in _TAKE_BOOLEANS}, _as_object))


def _as_object(schema: Any) -> Any:
    return ({} if schema else {"not": {}}) if isinstance(schema, bool) else schema
