"""Checks a request against Google's own Discovery documents. It shares no code with the source's reading of them."""

import json
import re
from datetime import datetime
from email import message_from_bytes
from functools import cache

from connectors.demo.fakes.google.exchange import read_mask
from tests.support.needs import shared_data

_TYPES = {"string": str, "boolean": bool, "integer": int, "number": int | float, "array": list, "object": dict}


@cache
def documents():
    found = (json.loads(path.read_text()) for path in sorted(shared_data("google-discovery").glob("*.json")))
    return {document["name"]: document for document in found}


def methods(resource):
    yield from resource.get("methods", {}).values()
    for child in resource.get("resources", {}).values():
        yield from methods(child)


@cache
def _routes():
    routes = []
    for document in documents().values():
        root = document["rootUrl"].removeprefix("https://")
        for method in methods(document):
            paths = [document["servicePath"] + method["path"]]
            if "mediaUpload" in method:
                paths.append(method["mediaUpload"]["protocols"]["simple"]["path"].lstrip("/"))
            for path in paths:
                pattern = re.sub(r"\\\{\w+\\\}", "[^/:]+", re.escape(root + path))
                routes.append((path.count("{"), re.compile(pattern), document, method))
    return sorted(routes, key=lambda route: route[0])


def check(request, *, scopes=True):
    """The id of the method that the request is a valid call of."""
    found = [it[2:] for it in _routes() if it[3]["httpMethod"] == request.verb and it[1].fullmatch(request.url)]
    assert found, f"Google has no {request.verb} {request.url}"
    document, method = found[0]
    known = document["parameters"] | method.get("parameters", {})
    for name, values in request.queries.items():
        assert known.get(name, {}).get("location") == "query", f"{method['id']} has no parameter {name}"
        assert len(values) == 1 or known[name].get("repeated"), f"{name} cannot be repeated"
        for value in values:
            _check_value(value if known[name]["type"] == "string" else json.loads(value), known[name], document, name)
    needed = {
        name for name, it in method.get("parameters", {}).items() if it.get("required") and it["location"] == "query"
    }
    assert needed <= set(request.queries), f"{method['id']} needs {needed}"
    if request.get("fields"):
        _check_mask(read_mask(request.get("fields")), method["response"], document)
    assert request.get("alt") != "media" or method.get("supportsMediaDownload"), "It has no media"
    if request.body:
        assert "request" in method, f"{method['id']} takes no body"
        _check_value(_body(request), method["request"], document, "body", nulls=request.verb == "PATCH")
    if scopes and request.email:
        assert request.scopes & set(method["scopes"]), f"No scope of the token allows {method['id']}"
    return method["id"]


def _body(request):
    if "/upload/" not in request.url:
        assert request.headers["content-type"] == "application/json"
        return request.json
    assert request.get("uploadType") == "multipart"
    whole = message_from_bytes(f"Content-Type: {request.headers['content-type']}\r\n\r\n".encode() + request.body)
    about, _ = whole.get_payload()
    assert (whole.get_content_type(), about.get_content_type()) == ("multipart/related", "application/json")
    return json.loads(about.get_payload())


def _check_value(value, schema, document, place, nulls=False):
    schema = document["schemas"][schema["$ref"]] if "$ref" in schema else schema
    if schema["type"] == "any" or (nulls and value is None):
        return
    assert isinstance(value, _TYPES[schema["type"]]), f"{place} is not of the type {schema['type']}"
    assert value in schema.get("enum", [value]), f"{place} cannot be {value}"
    if schema["type"] == "integer":
        assert int(schema.get("minimum", value)) <= value <= int(schema.get("maximum", value)), (
            f"{place} is out of range"
        )
    if schema.get("format") == "date-time":
        assert datetime.fromisoformat(value).tzinfo, f"{place} has no offset"
    for item in value if isinstance(value, list) else []:
        _check_value(item, schema["items"], document, place, nulls)
    for name, item in value.items() if isinstance(value, dict) else []:
        inner = schema.get("properties", {}).get(name) or schema.get("additionalProperties")
        assert inner, f"{place} has no field {name}"
        _check_value(item, inner, document, f"{place}.{name}", nulls)


def _check_mask(mask, schema, document):
    schema = schema.get("items", schema)
    schema = document["schemas"][schema["$ref"]] if "$ref" in schema else schema
    for name, inner in mask.items():
        assert name in schema.get("properties", {}), f"The reply has no field {name}"
        _check_mask(inner, schema["properties"][name], document)
