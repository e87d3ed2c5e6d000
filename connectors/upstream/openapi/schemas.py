"""A document's schemas as JSON Schema for requests. Each named one is converted once, however often it is used."""

import hashlib
import re
from dataclasses import dataclass, field
from typing import Any

from connectors.upstream.openapi.document import Document, UnusableError, flag, mapping, sequence, text
from connectors.upstream.openapi.keywords import allowing_null, is_checked_loosely, is_pattern, plain_keywords
from connectors.upstream.source import Json

PARTS_PER_TOOL = 400
"""Past this many, named schemas further from the arguments accept anything: the API still checks them."""
_MAX_DEPTH = 24
_POINTER = "The API sets this. Give it only to point at something that exists."
_CHOICES = ("oneOf", "anyOf")
_NESTING = frozenset({"$ref", "properties", "items", "additionalProperties", "allOf", *_CHOICES})
_MERGEABLE = frozenset({"type", "description", "properties", "required", "additionalProperties", "examples", "default"})


@dataclass(slots=True)
class Uses:
    """What a conversion met on its way."""

    owner: str = ""
    """The reference whose target is being converted."""
    references: dict[str, None] = field(default_factory=dict)
    parts: int = 0


class Schemas:
    def __init__(self, document: Document) -> None:
        self._document = document
        self._converted: dict[str, tuple[Json, Uses]] = {}

    def convert(self, node: Any, uses: Uses, depth: int = 0) -> Json:
        uses.parts += 1
        if not isinstance(node, dict) or depth > _MAX_DEPTH:
            return {}
        reference = node.get("$ref")
        if isinstance(reference, str) and not _NESTING & (resolved := self._document.resolve(node)).keys():
            node, reference = resolved, None
        schema = plain_keywords(node)
        if isinstance(reference, str):
            uses.references[reference] = None
            schema["$ref"] = f"#/$defs/{_name(reference)}"
        schema |= self._members(node, uses, depth + 1) | self._combinations(node, uses, depth + 1)
        # One part may require what another marks as the server's own to fill in.
        if demanding := [
            part for part in (schema, *schema.get("allOf", ())) if "allOf" in schema and "required" in part
        ]:
            fixed = {name for part in self._parts(node, uses.owner, []) for name in self._read_only(part)}
            for part in demanding:
                part["required"] = [name for name in part["required"] if name not in fixed]
        return allowing_null(node, schema)

    def expand(self, node: Any, uses: Uses) -> Json:
        """As `convert`, but with the top written out and its `allOf` merged, so that its properties show."""
        parts = self._parts(node, mapping(node).get("$ref"), [])
        fixed = {name for part in parts for name in self._read_only(part)}
        trial = Uses()
        converted = [self.convert({**part, "nullable": False}, trial) for part in parts]
        if len(converted) > 1 and not all(part.keys() <= _MERGEABLE for part in converted):
            return self.convert(node, uses)
        uses.references |= trial.references
        uses.parts += trial.parts
        merged: Json = {}
        for part in reversed(converted):
            properties = merged.get("properties", {})
            for name, child in part.get("properties", {}).items():
                if name not in fixed:
                    properties[name] = _both(properties.get(name, {}), child)
            required = sorted({*merged.get("required", ()), *part.get("required", ())} - fixed)
            merged |= {**part, "properties": properties, "required": required}
        return {key: value for key, value in merged.items() if value or key not in ("properties", "required")}

    def completed(self, schema: Json, uses: Uses) -> Json:
        """The schema with the definitions that it needs, nearest first."""
        definitions: Json = {}
        parts, cut = uses.parts, False
        waiting, seen = list(uses.references), set(uses.references)
        for reference in waiting:
            if parts > PARTS_PER_TOOL:
                definitions[_name(reference)], cut = {}, True
                continue
            definitions[_name(reference)], its = self._definition(reference)
            parts += its.parts
            waiting += [further for further in its.references if further not in seen]
            seen.update(its.references)
        whole = {**schema, "$defs": definitions} if definitions else schema
        return mapping(_widened(whole)) if cut else whole

    def _definition(self, reference: str) -> tuple[Json, Uses]:
        if reference not in self._converted:
            uses = Uses(reference)
            self._converted[reference] = self.convert(self._document.find(reference), uses), uses
        return self._converted[reference]

    def _parts(self, node: Any, owner: Any, found: list[Json]) -> list[Json]:
        resolved = self._document.resolve(self._as_parent(node, owner))
        found.append({key: value for key, value in resolved.items() if key != "allOf"})
        for member in reversed(sequence(resolved.get("allOf"))):
            if len(found) < 2 * _MAX_DEPTH:
                self._parts(member, owner, found)
        return found

    def _read_only(self, node: Json) -> set[str]:
        return {
            name
            for name, child in mapping(node.get("properties")).items()
            if flag(mapping(child).get("readOnly")) or flag(self._document.resolve(child).get("readOnly"))
        }

    def _members(self, node: Json, uses: Uses, depth: int) -> Json:
        found: Json = {}
        fixed = self._read_only(node)
        if listed := mapping(node.get("properties")):
            found["properties"] = {
                name: self._servers_own(name, node, uses, depth) if name in fixed else self.convert(child, uses, depth)
                for name, child in listed.items()
            }
        if required := sorted({text(name) for name in sequence(node.get("required"))} - fixed - {""}):
            found["required"] = required
        if patterned := mapping(node.get("patternProperties")):
            found["patternProperties"] = {
                pattern: self.convert(child, uses, depth) for pattern, child in patterned.items() if is_pattern(pattern)
            }
        # With a discriminator and no list of kinds, the fields of every kind must get through.
        is_parent = "discriminator" in node and not node.keys() & _CHOICES
        if (others := node.get("additionalProperties", is_parent or None)) is not None:
            found["additionalProperties"] = others if isinstance(others, bool) else self.convert(others, uses, depth)
        if isinstance(node.get("items"), dict):
            found["items"] = self.convert(node["items"], uses, depth)
        if positions := sequence(node.get("prefixItems")):
            found["prefixItems"] = [self.convert(child, uses, depth) for child in positions]
        return found

    def _servers_own(self, name: str, node: Json, uses: Uses, depth: int) -> Json:
        """Never required, but let through: an object points at another by id, and agents send back what they read."""
        if name == "id" or name in sequence(node.get("required")):
            return self.convert(node["properties"][name], uses, depth) | {"description": _POINTER}
        return {"readOnly": True}

    def _combinations(self, node: Json, uses: Uses, depth: int) -> Json:
        found = {
            keyword: [self.convert(self._as_parent(member, uses.owner), uses, depth) for member in members]
            for keyword in ("allOf", *_CHOICES)
            if (members := sequence(node.get(keyword)))
        }
        if "oneOf" in found and ("discriminator" in node or self._may_overlap(node["oneOf"])):
            found.setdefault("anyOf", found.pop("oneOf"))
        return found

    def _may_overlap(self, kinds: list[Any]) -> bool:
        """Whether the API may tell them apart by what we do not check, so that here a good value would fit several."""
        waiting, seen = list(kinds), set()
        for node in map(mapping, waiting):
            if is_checked_loosely(node) or len(waiting) > PARTS_PER_TOOL:
                return True
            if isinstance(reference := node.get("$ref"), str) and reference not in seen:
                seen.add(reference)
                try:
                    waiting.append(self._document.find(reference))
                except UnusableError:
                    return True
            waiting += mapping(node.get("properties")).values()
            waiting += [node[key] for key in ("items", "additionalProperties") if key in node]
            waiting += [member for key in ("allOf", "prefixItems", *_CHOICES) for member in sequence(node.get(key))]
        return False

    def _as_parent(self, member: Any, owner: Any) -> Any:
        """A kind often extends the very schema that lists it. Without that list, the two make no circle."""
        if not owner or not isinstance(mapping(member).get("$ref"), str):
            return member
        parent = self._document.resolve(member)
        if not any(mapping(kind).get("$ref") == owner for key in _CHOICES for kind in sequence(parent.get(key))):
            return member
        return {key: value for key, value in parent.items() if key not in (*_CHOICES, "discriminator")}


def _both(one: Json, other: Json) -> Json:
    """Two parts' schemas for one property. Laid over each other, the second's fields would hide the first's."""
    if all(one[key] == other[key] for key in one.keys() & other.keys() & _NESTING):
        return one | other
    return {key: value for key, value in (one | other).items() if key in ("type", "description")} | {
        "allOf": [one, other]
    }


def _name(reference: str) -> str:
    if named := re.fullmatch(r"#/(?:definitions|components/schemas)/([A-Za-z0-9_.-]{1,60})", reference):
        return named[1]
    return f"part_{hashlib.sha256(reference.encode(errors='replace')).hexdigest()[:10]}"


def _widened(value: Any) -> Any:
    """Once some kinds accept anything, a value that fits one would fit two."""
    if isinstance(value, list):
        return [_widened(item) for item in value]
    if not isinstance(value, dict):
        return value
    return {"anyOf" if key == "oneOf" and isinstance(it, list) else key: _widened(it) for key, it in value.items()}
