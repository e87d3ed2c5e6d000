"""The escape hatch: three tools that find, describe and call any method of the enabled services."""

import json
import re

from connectors.upstream.google.discovery.table import Kind, Method, reachable
from connectors.upstream.google.discovery.tools import method_tool
from connectors.upstream.google.errors import GoogleNotFound
from connectors.upstream.google.tool import TEXT, listed, record, text, with_account
from connectors.upstream.google.workspace import Workspace
from connectors.upstream.source import Json

CALL = "call_google_method"
SCHEMAS = {
    "find_google_methods": record({"query": text("Words, such as: drive comments")}, "query"),
    "describe_google_method": record({"method": TEXT, "schema": text("A name from moreSchemas")}, "method"),
    CALL: record({"method": TEXT, "arguments": {"type": "object"}}, "method"),
}
_DESCRIPTIONS = {
    "find_google_methods": "Find a Google API method for a job that no other tool does.",
    "describe_google_method": "The arguments that a Google API method takes.",
    CALL: "Call a Google API method by id. Describe it first. A method that writes takes one account.",
}
_FOUND = 15
_SCHEMA_CHARACTERS = 12_000


def definitions(workspace: Workspace) -> list[Json]:
    call_kind: Kind = "write" if workspace.writable else "read"
    return [
        listed(name, _DESCRIPTIONS[name], with_account(schema, "read"), call_kind)
        if name == CALL
        else listed(name, _DESCRIPTIONS[name], schema, "read")
        for name, schema in SCHEMAS.items()
    ]


def method_named(workspace: Workspace, name: str) -> Method:
    if method := workspace.methods.get(name.strip()):
        return method
    raise GoogleNotFound(f"No enabled service has the method {name[:120]!r}. Look for it with find_google_methods.")


def find(workspace: Workspace, arguments: Json) -> Json:
    """Only methods that this connector's settings and scopes could ever allow."""
    words = _words(arguments["query"])
    scored = [
        (3 * len(words & _words(method.id)) + len(words & _words(method.description)), method)
        for method in workspace.methods.values()
        if not workspace.scopes.isdisjoint(method.scopes)
        and (method.kind == "read" or method.api in workspace.writable)
    ]
    ranked = sorted(scored, key=lambda pair: (-pair[0], len(pair[1].id)))
    found = [method for score, method in ranked if score or not words]
    shown = [{"method": it.id, "kind": it.kind, "description": it.description[:160]} for it in found[:_FOUND]]
    return {"methods": shown, "matches": len(found)}


def describe(workspace: Workspace, arguments: Json) -> Json:
    """A body can refer to hundreds of schemas. The nearest are given, and the others named."""
    method = method_named(workspace, arguments["method"])
    schema = dict(method_tool(method).schema)
    every, root = schema.pop("$defs", {}), arguments.get("schema") or method.body
    if root and root not in every:
        raise GoogleNotFound(f"{method.id} uses no schema called {root[:120]!r}.")
    shown: Json = {}
    more, room = [], _SCHEMA_CHARACTERS
    for name, part in reachable(every, [root] if root else []).items():
        room -= len(json.dumps(part))
        if room > 0 or not shown:
            shown[name] = part
        else:
            more.append(name)
    about = {"method": method.id, "kind": method.kind, "description": method.description}
    return {**about, "arguments": {**schema, "$defs": shown}, "moreSchemas": more}


def _words(phrase: str) -> set[str]:
    return {word.lower().removesuffix("s") for word in re.findall(r"[A-Z]?[a-z0-9]+|[A-Z]+", phrase)}
