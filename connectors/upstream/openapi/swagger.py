"""The parameters and body of a 2.0 operation, respelled as OpenAPI 3 has them."""

from connectors.upstream.openapi.document import flag, mapping, sequence, term, text
from connectors.upstream.source import Json

FORM = "application/x-www-form-urlencoded"
MULTIPART = "multipart/form-data"
_DELIMITED = {"ssv": "spaceDelimited", "tsv": "tabDelimited", "pipes": "pipeDelimited"}


def respell(parameters: list[Json], consumes: object) -> tuple[list[Json], Json]:
    media_types = [text(each) for each in sequence(consumes)]
    fields = [each for each in parameters if each.get("in") == "formdata"]
    body: Json = {}
    if whole := next((each for each in parameters if each.get("in") == "body"), None):
        content = {media_type: {"schema": whole.get("schema")} for media_type in media_types or ["application/json"]}
        body = {"content": content, "required": whole.get("required"), "description": whole.get("description")}
    elif fields:
        has_file = any("file" in (field.get("type"), mapping(field.get("items")).get("type")) for field in fields)
        schema = {
            "type": "object",
            "properties": {text(field.get("name")): field for field in fields},
            "required": [field.get("name") for field in fields if flag(field.get("required"))],
        }
        encoding = {text(field.get("name")): _style(field) for field in fields if field.get("type") == "array"}
        media_type = MULTIPART if has_file or (MULTIPART in media_types and FORM not in media_types) else FORM
        body = {"content": {media_type: {"schema": schema, "encoding": encoding}}}
    return [{"schema": each, **each, **_style(each)} for each in parameters], body


def _style(parameter: Json) -> Json:
    spelling = term(parameter.get("collectionFormat"))
    plain = "simple" if parameter.get("in") in ("path", "header") else "form"
    return {"style": _DELIMITED.get(spelling, plain), "explode": spelling == "multi"}
