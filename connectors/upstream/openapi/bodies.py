"""An operation's request body as arguments: its fields where it is a plain object, else one argument, `body`."""

import re

from connectors.upstream.openapi.arguments import Arguments
from connectors.upstream.openapi.document import UnusableError, flag, line, mapping, prose, text
from connectors.upstream.openapi.schemas import Schemas
from connectors.upstream.openapi.security import WithheldParameters
from connectors.upstream.openapi.swagger import FORM, MULTIPART
from connectors.upstream.source import Json

_FILE: Json = {
    "anyOf": [
        {"type": "string", "description": "The file's text."},
        {
            "type": "object",
            "properties": {
                "text": {"type": "string"},
                "base64": {"type": "string", "contentEncoding": "base64", "description": "In place of text."},
                "filename": {"type": "string"},
                "media_type": {"type": "string"},
            },
            "additionalProperties": False,
        },
    ]
}
_JSON_PATCH, _MERGE_PATCH = "application/json-patch+json", "application/merge-patch+json"
_PATCH_STEPS: Json = {
    "type": "array",
    "items": {
        "type": "object",
        "properties": {"op": {"type": "string"}, "path": {"type": "string"}, "from": {"type": "string"}, "value": {}},
        "required": ["op", "path"],
    },
}
_ENCODINGS = ("json", "form", "multipart", "raw")
_PLAIN_OBJECT = frozenset({"type", "description", "properties", "required", "additionalProperties"})
_NOTES = frozenset({"examples", "default", "deprecated"})
_JSON = re.compile(r"(application|text)/([\w.*-]+\+)?json|(\*|application)/\*")
MEDIA_TYPE = re.compile(r"[\w.+-]+/[\w.+-]+( ?;[ -~]*)?", re.ASCII)
TEXTUAL = re.compile(r"text/.*|.*(json|(?<!open)xml|yaml|javascript|urlencoded|graphql|csv).*")


def read_body(body: Json, schemas: Schemas, withheld: WithheldParameters, arguments: Arguments) -> Json | None:
    """Adds the body's arguments, and returns how they are sent."""
    content = mapping(body.get("content"))
    if not content:
        return None
    if content.keys() >= {_JSON_PATCH, _MERGE_PATCH} and "application/json" not in content:
        return _either_patch(body, schemas, arguments)
    offered = min(content, key=lambda each: (_ENCODINGS.index(_encoding(each)), each != "application/json", each))
    media, encoding = mapping(content[offered]), _encoding(offered)
    if media.keys() & {"prefixEncoding", "itemEncoding"}:
        raise UnusableError("Its body is a sequence of parts with no names, which Patchbay cannot write.")
    schema = schemas.expand(media.get("schema"), arguments.uses)
    if _is_file(schema) and "*" in offered:
        encoding = "raw"
    fallback = "application/json" if encoding == "json" else "application/octet-stream"
    route: Json = {"encoding": encoding, "media_type": offered if MEDIA_TYPE.fullmatch(offered) else fallback}
    if encoding == "raw":
        is_text = schema and not _is_file(schema) and TEXTUAL.fullmatch(offered.lower())
        schema = {"type": "string"} if is_text else _as_file(schema)
        schema = {"description": f"The body, as {route['media_type']}.", **schema}
    elif encoding != "json":
        if encoding == "multipart" and (schema.get("type") == "array" or _is_file(schema)):
            # A part needs a name and the document gives none. Servers that are described so take this one.
            file = {"format": "binary"}
            files = {"type": "array", "items": file, "minItems": 1} if schema.get("type") == "array" else file
            schema = {"properties": {"file": files}, "required": ["file"]}
        schema = {**_without_credentials(schema, withheld), "type": "object"}
        route |= _form_fields(schema, mapping(media.get("encoding")), has_files=encoding == "multipart")
    if not _is_plain_object(schema):
        described = {"description": said} if (said := prose(body.get("description"))) else {}
        required = flag(body.get("required"))
        return route | {"argument": arguments.add("body", "request", schema | described, required=required)}
    fields = {
        arguments.add(name, "body", child, required=name in schema.get("required", ())): name
        for name, child in schema.get("properties", {}).items()
    }
    return route | {"fields": fields} if fields or flag(body.get("required")) else None


def _either_patch(body: Json, schemas: Schemas, arguments: Arguments) -> Json:
    fields = schemas.expand(mapping(body["content"][_MERGE_PATCH]).get("schema"), arguments.uses)
    schema = {
        "description": "An object is sent as a merge patch, and a list of steps as a JSON Patch.",
        "anyOf": [{**fields, "type": "object"}, _PATCH_STEPS],
    }
    argument = arguments.add("body", "request", schema, required=True)
    return {"encoding": "json", "media_type": _MERGE_PATCH, "list_media_type": _JSON_PATCH, "argument": argument}


def _encoding(media_type: str) -> str:
    bare = media_type.partition(";")[0].strip().lower()
    return "json" if _JSON.fullmatch(bare) else {FORM: "form", MULTIPART: "multipart"}.get(bare, "raw")


def _is_plain_object(schema: Json) -> bool:
    listed, others = schema.get("properties", {}), schema.get("additionalProperties")
    return (
        schema.keys() <= _PLAIN_OBJECT | _NOTES
        and schema.get("type", "object") == "object"
        and (others is False or (others is None and bool(listed)))
        and set(schema.get("required", ())) <= listed.keys()
    )


def _without_credentials(schema: Json, withheld: WithheldParameters) -> Json:
    listed = schema.get("properties", {})
    gone = {name for name, child in listed.items() if withheld.covers("form", name, child.get("description", ""))}
    if not gone:
        return schema
    return {
        "additionalProperties": False,
        **schema,
        "properties": {name: child for name, child in listed.items() if name not in gone},
        "required": [name for name in schema.get("required", ()) if name not in gone],
    }


def _form_fields(schema: Json, encodings: Json, *, has_files: bool) -> Json:
    """How each field of a form is written, where that is not the default. Files get the schema of a file."""
    styles, media_types, files = {}, {}, []
    for name, child in schema.get("properties", {}).items():
        given = mapping(encodings.get(name))
        if given.keys() & {"style", "explode"}:
            style = text(given.get("style")) or "form"
            styles[name] = {"style": line(style), "explode": flag(given.get("explode", style == "form"))}
        if MEDIA_TYPE.fullmatch(media_type := line(given.get("contentType")).partition(",")[0]):
            media_types[name] = media_type
        bare = _unwrapped(child)
        each = _unwrapped(bare.get("items", bare))
        # A lone field of base64 is often meant as text. A list of them, or one with a file's media type, is not.
        declared = name in media_types and not TEXTUAL.fullmatch(media_types[name])
        as_bytes = each.get("format") == "byte" and ("items" in bare or declared)
        untyped = each.keys() <= {"description"} and (declared or "items" in bare)
        if has_files and (_is_file(each) or as_bytes or untyped):
            files.append(name)
            schema["properties"][name] = {**bare, "items": _FILE} if "items" in bare else _as_file(bare)
    found = {"styles": styles, "media_types": media_types, "files": sorted(files)}
    return {key: value for key, value in found.items() if value}


def _unwrapped(schema: Json) -> Json:
    """Generators put a schema in a list of one to describe it, or beside null to make it optional."""
    for keyword in ("allOf", "anyOf", "oneOf"):
        members = [member for member in schema.get(keyword, ()) if member.get("type") != "null"]
        if len(members) == 1:
            return _unwrapped(members[0]) | {key: schema[key] for key in schema.keys() & {"description"}}
    return schema


def _is_file(schema: Json) -> bool:
    return schema.get("format") == "binary" or ("contentMediaType" in schema and "contentEncoding" not in schema)


def _as_file(schema: Json) -> Json:
    return {key: schema[key] for key in schema.keys() & {"description"}} | _FILE
