"""OpenAPI documents as the API takes them, and their operations as it shows them."""

from typing import Any

from django.conf import settings
from drf_spectacular.utils import OpenApiParameter, extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.registry import documents
from connectors.registry.access import managed_connector
from connectors.registry.actions.documents import read_document
from connectors.upstream.openapi.parser import make_room
from connectors.upstream.openapi.upload import as_file, parse_upload
from people.api.json import JsonParser
from people.api.views import ApiView
from people.errors import Invalid, TooLarge
from people.principal import Principal


@extend_schema_field({"oneOf": [{"type": "string"}, {"type": "object", "additionalProperties": {}}]})
class DocumentField(serializers.Field[bytes, Any, None, Any]):
    def to_internal_value(self, data: Any) -> bytes:
        if not isinstance(data, str | dict | bytes):
            raise serializers.ValidationError("Give the document as its JSON or YAML text, or as an object.")
        return data if isinstance(data, bytes) else as_file(data)


class UploadParser(JsonParser):
    parse_large = staticmethod(parse_upload)


def check_size(request: Request) -> None:
    """The router lets more through on these routes, but only a document may use the room."""
    limit = settings.MAX_BODY_BYTES
    if len(request.body) <= limit:
        return
    make_room(request.body)
    if not (b'"document"' in request.body and isinstance(request.data, dict) and request.data.get("document")):
        raise TooLarge(f"The request body is larger than the limit of {limit:,} bytes.")


def with_document(given: dict[str, Any], by: Principal, kind: str) -> dict[str, Any]:
    """The settings, with a document that was sent read and stored."""
    content = given.pop("document", None)
    if not content:
        return given
    if given.get("kind", kind).strip().lower() != "openapi":
        raise Invalid.field("document", "Only a connector of the kind openapi has a document.")
    if given.get("document_url"):
        raise Invalid.field("document", "Give document or document_url, not both.")
    return {**given, "document_id": read_document(by=by, content=content).pk, "document_url": None}


class OperationSerializer(serializers.Serializer[Any]):
    name = serializers.CharField(help_text="The name of its tool.")
    method = serializers.CharField()
    path = serializers.CharField()
    summary = serializers.CharField()
    tags = serializers.ListField(child=serializers.CharField())
    picked = serializers.BooleanField()


@extend_schema(tags=["connectors"])
class OperationsView(ApiView):
    @extend_schema(
        operation_id="list_operations",
        parameters=[OpenApiParameter("tag"), OpenApiParameter("q", description="Words that must all occur.")],
        responses=OperationSerializer(many=True),
    )
    def get(self, request: Request, slug: str) -> Response:
        """The operations of the connector's OpenAPI document, as it was last read."""
        connector, asked = managed_connector(self.by, slug=slug), request.query_params
        document = documents.document_of(connector)
        found = documents.matching(
            document.operations if document else [], tag=asked.get("tag", ""), words=asked.get("q", "")[:200]
        )
        picked = documents.picked_names(connector, found)
        return self.show_all(OperationSerializer, [{**each, "picked": each["name"] in picked} for each in found])
