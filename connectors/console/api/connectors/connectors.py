from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.connectors.connector_shapes import (
    ConnectorSerializer,
    ConnectorSettingsSerializer,
    NewConnectorSerializer,
    show_connectors,
)
from connectors.console.api.connectors.documents import UploadParser, check_size, with_document
from connectors.console.api.connectors.fields import UnderstoodSerializer
from connectors.registry.access import managed_connector, visible_connectors
from connectors.registry.actions import states
from connectors.registry.actions.connectors import change_connector, create_connector, delete_connector
from connectors.registry.models import Connector
from people.api.serializers import Strict
from people.api.views import ApiView


class ReturnSerializer(Strict):
    note = serializers.CharField()


class ConnectorApiView(ApiView):
    def managed(self, slug: str) -> Connector:
        return managed_connector(self.by, slug=slug)

    def show_connector(self, connector: Connector, status: int = 200) -> Response:
        return Response(show_connectors([connector], self.by)[0], status=status)


@extend_schema(tags=["connectors"])
class ConnectorsView(ConnectorApiView):
    parser_classes = [UploadParser]

    @extend_schema(operation_id="list_connectors", responses=ConnectorSerializer(many=True))
    def get(self, request: Request) -> Response:
        page = self.paginate_queryset(visible_connectors()) or []
        return self.get_paginated_response(show_connectors(page, self.by))

    @extend_schema(
        operation_id="create_connector", request=NewConnectorSerializer, responses={201: ConnectorSerializer}
    )
    def post(self, request: Request) -> Response:
        check_size(request)
        settings = self.parse(NewConnectorSerializer)
        settings = with_document(settings, self.by, settings["connection"].kind if "connection" in settings else "")
        settings.pop("understood", None)
        return self.show_connector(create_connector(by=self.by, **settings), status=201)


@extend_schema(tags=["connectors"])
class OneConnectorView(ConnectorApiView):
    parser_classes = [UploadParser]

    @extend_schema(operation_id="get_connector", responses=ConnectorSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return self.show_connector(visible_connectors().fetch(slug=slug))

    @extend_schema(operation_id="change_connector", request=ConnectorSettingsSerializer, responses=ConnectorSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        connector = self.managed(slug)
        check_size(request)
        given = self.parse(ConnectorSettingsSerializer, partial=True)
        settings = with_document(given, self.by, connector.connection.kind)
        return self.show_connector(change_connector(connector, by=self.by, **settings))

    @extend_schema(operation_id="delete_connector", responses={204: None})
    def delete(self, request: Request, slug: str) -> Response:
        delete_connector(self.managed(slug), by=self.by)
        return Response(status=204)


@extend_schema(tags=["connectors"])
class LiveView(ConnectorApiView):
    @extend_schema(operation_id="make_connector_live", request=UnderstoodSerializer, responses=ConnectorSerializer)
    def post(self, request: Request, slug: str) -> Response:
        return self.show_connector(states.make_live(self.managed(slug), by=self.by, **self.parse(UnderstoodSerializer)))


@extend_schema(tags=["connectors"])
class PauseView(ConnectorApiView):
    @extend_schema(operation_id="pause_connector", request=None, responses=ConnectorSerializer)
    def post(self, request: Request, slug: str) -> Response:
        return self.show_connector(states.pause_connector(self.managed(slug), by=self.by))


@extend_schema(tags=["connectors"])
class ResumeView(ConnectorApiView):
    @extend_schema(operation_id="resume_connector", request=None, responses=ConnectorSerializer)
    def post(self, request: Request, slug: str) -> Response:
        return self.show_connector(states.resume_connector(self.managed(slug), by=self.by))


@extend_schema(tags=["connectors"])
class SendForReviewView(ConnectorApiView):
    @extend_schema(operation_id="send_connector_for_review", request=None, responses=ConnectorSerializer)
    def post(self, request: Request, slug: str) -> Response:
        return self.show_connector(states.send_for_review(self.managed(slug), by=self.by))


@extend_schema(tags=["connectors"])
class ReturnView(ConnectorApiView):
    @extend_schema(operation_id="return_connector", request=ReturnSerializer, responses=ConnectorSerializer)
    def post(self, request: Request, slug: str) -> Response:
        connector = self.managed(slug)
        return self.show_connector(states.return_draft(connector, self.parse(ReturnSerializer)["note"], by=self.by))
