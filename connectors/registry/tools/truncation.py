"""What agents are shown of a tool: its definition, cut to the connector's caps."""

import json
from collections.abc import Mapping, Set
from copy import deepcopy
from dataclasses import asdict, dataclass
from typing import Any, NamedTuple

import jsonschema_rs

from connectors.registry.schemas.caps import trim
from connectors.registry.schemas.compiler import compile_schema
from connectors.registry.schemas.dialect import modernise
from connectors.registry.schemas.header_marks import without_marks
from connectors.registry.schemas.invisible import hides_text, visible
from connectors.registry.schemas.references import check_references
from connectors.registry.schemas.tree import Json, shorten, walk
from connectors.registry.tools.definitions import Definition, LeftOut, read_listing
from connectors.registry.tools.outside import looks_outside

TITLE_LENGTH = 200


@dataclass(frozen=True, slots=True)
class Caps:
    description: int
    string: int
    levels: int
    schema_bytes: int


STANDARD_CAPS = Caps(description=1000, string=1000, levels=12, schema_bytes=16 * 1024)
RAISED_CAPS = Caps(description=4000, string=2000, levels=20, schema_bytes=32 * 1024)


@dataclass(frozen=True, slots=True)
class Served:
    title: str
    description: str
    input_schema: Json
    output_schema: Json | None
    annotations: Json
    cuts: list[str]
    """A sentence for each thing that agents are not shown."""

    def to_json(self) -> Json:
        return asdict(self)


class ReadyToSave(NamedTuple):
    definition: str
    served: str
    looks_outside: bool


def read_and_serve(
    listed: list[Any], routes: Mapping[str, Json], in_use: Set[str], known: Set[str], caps: Caps
) -> tuple[list[Definition], list[LeftOut], dict[str, ReadyToSave]]:
    """Reads a listing, and prepares the rows of definitions whose digests are not `known`."""
    definitions, left_out = read_listing(listed, in_use=in_use, routes=routes)
    ready = {
        it.digest: ReadyToSave(json.dumps(it.to_json()), json.dumps(serve(it, caps).to_json()), looks_outside(it))
        for it in definitions
        if it.digest not in known
    }
    return definitions, left_out, ready


def serve(definition: Definition, caps: Caps) -> Served:
    cuts: list[str] = []

    def text(what: str, value: str, limit: int) -> str:
        if hides_text(value):
            cuts.append(f"Invisible characters were taken out of the {what}.")
            value = visible(value)
        if len(value) > limit:
            cuts.append(f"The {what} was cut from {len(value):,} to {limit:,} characters.")
        return shorten(value, limit)

    def schema(what: str, value: Json) -> Json:
        if hides_text(value):
            cuts.append(f"Invisible characters were taken out of the {what}.")
            value = _with_visible_prose(value)
        trimmed, notes = trim(_publishable(value), string=caps.string, levels=caps.levels, max_bytes=caps.schema_bytes)
        if notes:
            cuts.append(f"The {what} was cut: {', and '.join(notes)}.")
        return trimmed

    title = text("title", definition.title, TITLE_LENGTH)
    description = text("description", definition.description, caps.description)
    input_schema = schema("input schema", {**definition.input_schema, "type": "object"})
    output_schema = definition.output_schema
    if output_schema is not None and output_schema.get("type") != "object":
        # Clients of the older protocol revisions refuse a whole list over one such schema.
        cuts.append("The output schema was left out, because it does not describe an object.")
        output_schema = None
    if output_schema is not None:
        output_schema = schema("output schema", output_schema)
    annotations = dict(definition.annotations)
    if "title" in annotations:
        annotations["title"] = text("annotated title", annotations["title"], TITLE_LENGTH)
    return Served(title, description, input_schema, output_schema, annotations, cuts)


def _with_visible_prose(schema: Json) -> Json:
    schema = deepcopy(schema)
    for node in walk(schema):
        node.update({key: visible(node[key]) for key in ("title", "description") if isinstance(node.get(key), str)})
    return schema


def _publishable(schema: Json) -> Json:
    """As the server wrote it, unless a reader would then find it invalid."""
    local = compile_schema(schema).schema
    if local.get("$schema") != schema.get("$schema"):
        modern = modernise(local)
        schema = modern if _is_sound(modern) else local
    elif not _is_sound(schema):
        # The fault lies in a definition that nothing uses, and the localised copy has none of those.
        schema = local
    return without_marks(schema)


def _is_sound(schema: Json) -> bool:
    try:
        check_references(schema)
        return jsonschema_rs.meta.is_valid(schema)
    except (ValueError, jsonschema_rs.ReferencingError):
        return False
