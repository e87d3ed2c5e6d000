"""Fetches a Discovery document from Google, and boils it down to a method table."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from connectors.upstream.errors import ReplyTooLarge, TimedOut, Unreachable, UpstreamError
from connectors.upstream.google.discovery.table import Api, reachable
from connectors.upstream.google.errors import GoogleInvalid, GoogleNotFound
from connectors.upstream.google.hosts import ADDRESS, API_URL, locate
from connectors.upstream.http.fetch import fetch_json
from connectors.upstream.source import Endpoint, Json

_NAME = re.compile(r"[a-z][A-Za-z0-9]{0,60}")
_VERSION = re.compile(r"[a-z0-9][a-z0-9_.]{0,40}")
_DOCUMENT_URL = re.compile(
    r"https://www\.googleapis\.com/discovery/v1/apis/(\w+)/([\w.]+)/rest"
    r"|https://(\w+)\.googleapis\.com/\$discovery/rest\?version=([\w.]+)"
)
_VERBS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_OURS = ("account", "body")
_FIELDS = {"location": "query", "type": "string", "description": "Which fields to return, such as items(id,name)."}
_ALT = {"location": "query", "type": "string", "enum": ["json", "media"], "description": "media gives the content."}


def api_name_and_version(text: str) -> tuple[str, str]:
    """From `tasks v1`, `tasks:v1` or `tasks/v1`, or from the address of the API's Discovery document."""
    found = _DOCUMENT_URL.fullmatch(text.strip())
    parts = [part for part in found.groups() if part] if found else re.split(r"[\s:/]+", text.strip())
    name, version = parts if len(parts) == 2 else ("", "")
    name, version = name.lower() if name.isupper() else name[:1].lower() + name[1:], version.lower()
    if not (_NAME.fullmatch(name) and _VERSION.fullmatch(version)):
        raise GoogleInvalid("Name the API and its version as Google's reference does, such as tasks v1.")
    return name, version


async def fetch_api(endpoint: Endpoint, name: str, version: str) -> Api:
    """No token is sent. Older APIs are in Google's directory; newer ones describe themselves at their own host."""
    name, version = api_name_and_version(f"{name} {version}")
    for url in (
        f"{ADDRESS}/discovery/v1/apis/{name}/{version}/rest",
        f"https://{name.lower()}.googleapis.com/$discovery/rest?version={version}",
    ):
        try:
            document = await fetch_json(
                locate(endpoint, url),
                endpoint.egress,
                max_bytes=endpoint.limits.reply_bytes,
                seconds=endpoint.limits.listing_seconds,
            )
        except (Unreachable, TimedOut, ReplyTooLarge):
            raise
        except UpstreamError as error:
            reason = error.message
        else:
            api = read_api(document)
            if (api.name, api.version) != (name, version):
                raise GoogleInvalid(f"Google calls that API {api.name} {api.version}. Add it under that name.")
            return api
    raise GoogleNotFound(f"Google gave no Discovery document for {name} {version}. {reason}")


def read_api(document: Any) -> Api:
    try:
        methods = sorted((_method(document, raw) for raw in _walk(document)), key=lambda method: method["id"])
        schemas = {name: _schema(raw, 120) for name, raw in document.get("schemas", {}).items()}
        table = {"methods": methods, "schemas": reachable(schemas, [it["body"] for it in methods if it["body"]])}
        name, version = document["name"], document["version"]
        if not (methods and _NAME.fullmatch(name) and _VERSION.fullmatch(version)):
            raise ValueError
        title, written = _short(document.get("title", name), 100), json.dumps(table, sort_keys=True)
        # A database takes neither NUL nor half a surrogate pair.
        if b"\\u0000" in json.dumps([title, table], ensure_ascii=False).encode().replace(b"\\\\", b""):
            raise ValueError
        return Api(name, version, title, hashlib.sha256(written.encode()).hexdigest(), table)
    except (AttributeError, KeyError, TypeError, ValueError, OverflowError, RecursionError):
        raise GoogleInvalid("That is not a Discovery document with methods.") from None


def _walk(resource: Json) -> Iterator[Json]:
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from _walk(child)


def _method(document: Json, raw: Json) -> Json:
    url = document["rootUrl"] + document.get("servicePath", "") + raw["path"]
    if not API_URL.fullmatch(url):
        raise GoogleInvalid("The Discovery document names a host that is not one of Google's APIs.")
    # The other parameters that every method takes would replace the token or the reply's format.
    given: Json = {"fields": _FIELDS, **({"alt": _ALT} if raw.get("supportsMediaDownload") else {})}
    given |= raw.get("parameters", {})
    in_path = {name for name, parameter in given.items() if parameter["location"] == "path"}
    if raw["httpMethod"] not in _VERBS or in_path != set(re.findall(r"\{\+?([^}]*)\}", url)):
        raise ValueError
    return {
        "id": raw["id"].strip(),
        "verb": raw["httpMethod"],
        "url": url,
        "description": _short(raw.get("description", ""), 400),
        "parameters": {f"{name}_" if name in _OURS else name: _parameter(name, it) for name, it in given.items()},
        "body": raw.get("request", {}).get("$ref", ""),
        "scopes": [scope.strip() for scope in raw.get("scopes", [])],
    }


def _parameter(name: str, raw: Json) -> Json:
    schema, in_path = _schema(raw, 240), raw["location"] == "path"
    schema |= {bound: int(float(raw[bound])) for bound in ("minimum", "maximum") if bound in raw}
    if "pattern" in raw:
        schema["pattern"] = raw["pattern"]
    if raw.get("repeated"):
        schema = {"type": "array", "description": schema.pop("description", ""), "items": schema}
    if in_path and "default" in raw:
        schema["default"] = raw["default"]
    required = bool(in_path or raw.get("required")) and "default" not in schema
    return {"name": name, "location": raw["location"], "required": required, "schema": schema}


def _schema(raw: Json, room: int) -> Json:
    schema: Json = {"description": _short(raw["description"], room)} if raw.get("description") else {}
    if "$ref" in raw:
        return {**schema, "$ref": f"#/$defs/{raw['$ref']}"}
    if raw.get("type") in _TYPES:
        schema["type"] = raw["type"]
    if "enum" in raw:
        schema["enum"] = list(raw["enum"])
    if "items" in raw:
        schema["items"] = _schema(raw["items"], room)
    if "properties" in raw:
        schema["properties"] = {name: _clearable(_schema(it, room)) for name, it in raw["properties"].items()}
        schema["additionalProperties"] = False
    if "additionalProperties" in raw:
        schema["additionalProperties"] = _clearable(_schema(raw["additionalProperties"], room))
    return schema


def _clearable(schema: Json) -> Json:
    """A patch clears a field with null."""
    return {**schema, "type": [schema["type"], "null"]} if "type" in schema and "enum" not in schema else schema


def _short(text: str, room: int) -> str:
    """Whole sentences where they fit."""
    text = " ".join(text.split())
    if len(text) <= room:
        return text
    sentences = text[:room].rpartition(". ")[0]
    return f"{sentences}." if len(sentences) > room // 4 else f"{text[: room - 1]}…"
