"""Small documents, and what Patchbay makes of one, without a database."""

import json

from connectors.registry.tools.definitions import read_listing
from connectors.upstream.openapi.configuration import Importing, taken_by
from connectors.upstream.openapi.importer import import_document
from connectors.upstream.openapi.paths import Paths
from connectors.upstream.openapi.requests import build_request
from connectors.upstream.source import Endpoint

TEXT = {"type": "string"}


def document(paths, **top):
    return {"openapi": "3.0.3", "info": {"title": "Shop", "version": "1"}, "paths": paths, **top}


def operation(name, *parameters, body=None, media_type="application/json", encoding=None, **rest):
    made = {"operationId": name, "parameters": list(parameters), "responses": {"200": {"description": "OK"}}, **rest}
    if body:
        made["requestBody"] = {"required": True, "content": {media_type: {"schema": body, "encoding": encoding or {}}}}
    return made


def parameter(name, place="query", schema=TEXT, **rest):
    return {"name": name, "in": place, "required": place == "path", "schema": schema, **rest}


def fields(**properties):
    return {"type": "object", "properties": properties}


def ref(name):
    return {"$ref": f"#/components/schemas/{name}"}


class Api:
    """A document imported, and checked as the registry checks any listing."""

    def __init__(self, content, *, address="https://api.example.com", url="", picked=None, **settings):
        content = json.dumps(content) if isinstance(content, dict) else content
        self.endpoint = Endpoint("", "openapi", address, configuration=Importing(url=url, picked=picked), **settings)
        self.imported = import_document(content.encode() if isinstance(content, str) else content, self.endpoint)
        kept, refused = read_listing(self.imported.tools, in_use=set(), routes=self.imported.routes)
        self.tools = {tool.name: tool for tool in kept}
        self.left_out = dict([*refused, *self.imported.left_out])
        self.outline = self.imported.outline
        self.paths = Paths(f"{each['method']} {each['path']}" for each in self.outline.operations)

    def arguments(self, name):
        return self.tools[name].input_schema["properties"]

    def request(self, name, arguments, base="/"):
        return build_request(self.tools[name].route, arguments, base, self.paths, taken_by(self.endpoint))
