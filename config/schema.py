"""The OpenAPI document: what drf-spectacular cannot find by itself, and the route that serves it."""

from functools import cache
from typing import Any

from django.conf import settings
from drf_spectacular.extensions import OpenApiAuthenticationExtension
from drf_spectacular.generators import SchemaGenerator
from drf_spectacular.plumbing import get_lib_doc_excludes
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from people.api.serializers import Strict
from people.api.views import AlwaysJson, ApiView

Json = dict[str, Any]

_ERROR: Json = {
    "type": "object",
    "required": ["error", "code", "message"],
    "properties": {
        "error": {"type": "string", "description": "The kind of failure, such as `invalid` or `refused`."},
        "code": {"type": "string", "description": "Its exact cause. Codes never change, so programs can rely on them."},
        "message": {"type": "string", "description": "The cause in words, for a person or a model."},
        "fields": {
            "type": "object",
            "additionalProperties": {"type": "array", "items": {"type": "string"}},
            "description": "On a 400: what is wrong with each field.",
        },
        "connector": {"type": "string", "nullable": True, "description": "On a refused call: the connector's slug."},
        "tool": {"type": "string", "nullable": True, "description": "On a refused call: the tool's name."},
        "fix_url": {"type": "string", "nullable": True, "description": "On a refused call: where to put it right."},
        "line": {"type": "integer", "description": "On a faulty rule: where its condition goes wrong."},
        "column": {"type": "integer", "description": "On a faulty rule: where in that line."},
    },
}
_PROBES = {"healthz": "Answers while the process runs.", "readyz": "Answers 200 while the database can be read."}


class TokenScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "people.api.authentication.TokenAuthentication"
    name = "token"

    def get_security_definition(self, auto_schema: Any) -> Json:
        return {"type": "http", "scheme": "bearer", "description": "The token of a person, an agent or a front end."}


class SessionScheme(OpenApiAuthenticationExtension):  # type: ignore[no-untyped-call]
    target_class = "people.api.authentication.SessionAuthentication"
    name = "session"

    def get_security_definition(self, auto_schema: Any) -> Json:
        description = "From /accounts/login/. To change anything, also send the `csrftoken` cookie as X-CSRFToken."
        return {"type": "apiKey", "in": "cookie", "name": settings.SESSION_COOKIE_NAME, "description": description}


def classes_without_public_docs() -> list[type]:
    """A view or serializer with no docstring would be described by its base's."""
    return [*get_lib_doc_excludes(), ApiView, Strict]  # type: ignore[no-untyped-call]


def close_strict_requests(result: Json, generator: Any, **_: Any) -> Json:
    for name, schema in result["components"]["schemas"].items():
        if name.endswith("Request") and isinstance(generator.registry[name, "schemas"].object, Strict):
            schema["additionalProperties"] = False
    return result


def add_probes(result: Json, **_: Any) -> Json:
    status = {"type": "object", "required": ["status"], "properties": {"status": {"type": "string", "enum": ["ok"]}}}
    for name, description in _PROBES.items():
        responses = {"200": _response("Healthy.", status)}
        operation = {"operationId": name, "description": description, "tags": ["health"], "responses": responses}
        result["paths"][f"/{name}"] = {"get": operation}
    return result


def add_errors(result: Json, **_: Any) -> Json:
    schemas = result["components"]["schemas"]
    of_a_call = {
        name: {**schemas["Call"]["properties"][name], "description": "On a refused or failed call: as in `Call`."}
        for name in ("id", "status", "result", "details", "review_mode", "conversation", "pinned")
    }
    schemas["Error"] = {**_ERROR, "properties": _ERROR["properties"] | of_a_call}
    result["components"]["responses"] = {"Error": _response("A failure.", {"$ref": "#/components/schemas/Error"})}
    for operations in result["paths"].values():
        for operation in operations.values():
            operation["responses"].setdefault("default", {"$ref": "#/components/responses/Error"})
    return result


def _response(description: str, schema: Json) -> Json:
    return {"description": description, "content": {"application/json": {"schema": schema}}}


class SchemaView(APIView):
    """This document. It needs no token."""

    authentication_classes = []
    permission_classes = []
    content_negotiation_class = AlwaysJson

    @extend_schema(responses=OpenApiTypes.OBJECT, auth=[])
    def get(self, request: Request) -> Response:
        return Response(_document())


@cache
def _document() -> Any:
    return SchemaGenerator().get_schema(public=True)  # type: ignore[no-untyped-call]
