"""A method as a tool."""

import re
from functools import lru_cache, partial

from connectors.upstream.google.curated.results import attach
from connectors.upstream.google.discovery.table import Kind, Method, destroys, reachable
from connectors.upstream.google.outbound import method_recipients
from connectors.upstream.google.session import GoogleSession, segment
from connectors.upstream.google.tool import GoogleTool, record
from connectors.upstream.source import Json


@lru_cache(maxsize=256)
def method_tool(method: Method) -> GoogleTool:
    properties = {name: parameter["schema"] for name, parameter in method.parameters.items()}
    schema = record(properties, *(name for name, parameter in method.parameters.items() if parameter["required"]))
    if method.body:
        properties["body"] = {"$ref": f"#/$defs/{method.body}"}
        schema["$defs"] = reachable(method.schemas, [method.body])
    run, recipients = partial(_call, method), partial(method_recipients, method)
    scopes = frozenset(method.scopes)
    return GoogleTool(method.id, method.description, method.api, method.kind, scopes, schema, run, recipients)


def kind_with(method: Method, arguments: Json) -> Kind:
    """A general write is destructive when its arguments make it so."""
    match arguments.get("body"):
        case {"trashed": True} | {"pendingOwner": True}:
            ends = True
        case {"status": str(status)}:
            ends = status.strip().lower() == "cancelled"
        case {"addLabelIds": list(labels)}:
            ends = any(str(label).strip().upper() in ("TRASH", "SPAM") for label in labels)
        case {"requests": list(edits)}:
            ends = any(destroys(name) for edit in edits if isinstance(edit, dict) for name in edit)
        case _:
            ends = False
    return "destructive" if method.kind == "write" and (ends or arguments.get("transferOwnership")) else method.kind


async def _call(method: Method, google: GoogleSession, arguments: Json) -> Json:
    path: Json = {}
    query: Json = {}
    for name, parameter in method.parameters.items():
        value = arguments.get(name, parameter["schema"].get("default"))
        (path if parameter["location"] == "path" else query)[parameter["name"]] = value

    def fill(place: re.Match[str]) -> str:
        value = str(path[place[2]])
        return "/".join(map(segment, value.split("/"))) if place[1] else segment(value)

    url = re.sub(r"\{(\+?)([^}]*)\}", fill, method.url)
    body = arguments.get("body", {}) if method.body else None
    content = await google.send(method.verb, url, query, body, read=method.kind == "read")
    if not content.data:
        return {"result": {}} if method.kind == "read" else {"result": {}, "done": True}
    if (
        content.media_type.startswith("application/json")
        and (document := await google.decode(content.data)) is not None
    ):
        return {"result": document}
    if content.media_type.startswith("text/"):
        return {"text": content.data.decode("utf-8-sig", "replace")}
    return attach(google, method.id, content.media_type, content.data)
