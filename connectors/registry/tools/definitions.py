"""A tool as its server defines it, and the reading of a server's list of them."""

import hashlib
import json
import math
import re
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple, Self

from connectors.registry.kinds import Kind
from connectors.registry.schemas.compiler import MAX_BYTES, MAX_DEPTH, Allowance, compile_schema
from connectors.registry.schemas.header_marks import check_marks
from connectors.registry.schemas.tree import Json, SchemaError, depth, shorten, walk

HINTS = ("readOnlyHint", "destructiveHint", "idempotentHint", "openWorldHint")
TOOL_NAME = re.compile(r"[A-Za-z0-9_.-]{1,128}")
_UNSTORABLE = re.compile("[\x00\ud800-\udfff]")


@dataclass(frozen=True)
class Definition:
    name: str
    title: str = ""
    description: str = ""
    input_schema: Json = field(default_factory=lambda: {"type": "object"})
    output_schema: Json | None = None
    annotations: Json = field(default_factory=dict)
    route: Json | None = None
    """How its source makes a request of a call, where the source needs to be told."""

    def to_json(self) -> Json:
        """Its parts are shared, not copied."""
        return {part.name: getattr(self, part.name) for part in fields(self)}

    @classmethod
    def from_json(cls, data: Json) -> Self:
        return cls(**data)

    @cached_property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps(self.to_json(), sort_keys=True).encode()).hexdigest()

    @property
    def kind(self) -> Kind:
        """Destructive only when the server says so: real servers omit that hint on ordinary writes."""
        if self.annotations.get("readOnlyHint") is True:
            return Kind.READ
        return Kind.DESTRUCTIVE if self.annotations.get("destructiveHint") is True else Kind.WRITE

    @property
    def hintless(self) -> bool:
        """The server says nothing of whether the tool writes."""
        return not any(isinstance(self.annotations.get(hint), bool) for hint in ("readOnlyHint", "destructiveHint"))


class LeftOut(NamedTuple):
    name: str
    reason: str


class _UnusableError(Exception):
    pass


def read_listing(
    raw_tools: Iterable[Any], *, in_use: Set[str], max_tools: int = 500, routes: Mapping[str, Json] | None = None
) -> tuple[list[Definition], list[LeftOut]]:
    """The usable tools in the server's order, and the others with the reason for each."""
    kept: dict[str, Definition] = {}
    left_out: list[LeftOut] = []
    shared, spared = Allowance(), set(in_use)
    for position, raw in enumerate(raw_tools, start=1):
        name = raw.get("name") if isinstance(raw, dict) else None
        if not isinstance(name, str) or not name:
            left_out.append(LeftOut(f"(entry {position})", "It is not a tool with a name."))
        elif not TOOL_NAME.fullmatch(name):
            reason = "A name must be 1 to 128 letters, digits, underscores, dots or hyphens."
            left_out.append(LeftOut(_storable(shorten(name, 160)), reason))
        elif len(kept) >= max_tools and name not in in_use and name not in kept:
            left_out.append(LeftOut(name, f"A connector holds at most {max_tools} tools."))
        else:
            allowance = Allowance() if name in spared else shared
            spared.discard(name)
            try:
                definition = _read_tool(raw, allowance)
            except _UnusableError as error:
                left_out.append(LeftOut(name, str(error)))
                continue
            if routes and name in routes:
                definition = replace(definition, route=_storable(routes[name]))
            if name in kept:
                left_out.append(LeftOut(name, "The server lists this name more than once; one entry was kept."))
            # The server may run either of two namesakes, so the one that does more is believed.
            kept[name] = max(kept.get(name, definition), definition, key=lambda tool: tool.kind.rank)
    return list(kept.values()), left_out


def _read_tool(raw: Json, allowance: Allowance) -> Definition:
    try:
        input_schema = _read_input_schema(raw.get("inputSchema"), allowance)
    except SchemaError as error:
        raise _UnusableError(f"Its input schema {error}.") from None
    try:
        output_schema = _read_schema(raw.get("outputSchema"), allowance)
    except SchemaError:
        output_schema = None
    given = raw["annotations"] if isinstance(raw.get("annotations"), dict) else {}
    annotations = {hint: given[hint] for hint in HINTS if isinstance(given.get(hint), bool)}
    if title := _read_text(given, "title"):
        annotations["title"] = title
    return Definition(
        raw["name"], _read_text(raw, "title"), _read_text(raw, "description"), input_schema, output_schema, annotations
    )


def _read_text(raw: Json, key: str) -> str:
    text = raw.get(key)
    if not isinstance(text, str):
        return ""
    if len(text) > MAX_BYTES:
        raise _UnusableError(f"Its {key} is longer than {MAX_BYTES:,} characters.")
    return str(_storable(text))


def _read_input_schema(raw: Any, allowance: Allowance) -> Json:
    schema = _read_schema({"type": "object"} if raw is None else raw, allowance)
    types = schema.get("type", "object")
    if "object" not in (types if isinstance(types, list) else [types]):
        raise SchemaError("does not describe an object")
    check_marks(schema)
    return schema


def _read_schema(raw: Any, allowance: Allowance) -> Json:
    if not isinstance(raw, dict):
        raise SchemaError("is not an object")
    if depth(raw) > MAX_DEPTH:
        raise SchemaError(f"is nested more than {MAX_DEPTH} levels deep")
    schema: Json = _storable(raw)
    for node in walk(schema):
        # Some languages write an unset keyword as null.
        for keyword in [key for key, value in node.items() if value is None and key not in ("const", "default")]:
            del node[keyword]
    compile_schema(schema, allowance)
    return schema


def _storable(value: Any) -> Any:
    """A copy that every database and JSON library takes."""
    if isinstance(value, str):
        return _UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_storable(key): _storable(part) for key, part in value.items()}
    if isinstance(value, list):
        return [_storable(part) for part in value]
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        return float(value) if value.bit_length() < 1024 else None
    return None if isinstance(value, float) and not math.isfinite(value) else value
