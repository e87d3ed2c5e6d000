from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.connectors.setting_fields import SettingsSerializer
from connectors.registry.access import visible_connections
from connectors.registry.actions.connections import create_connection, delete_connection
from connectors.registry.actions.connectors import change_connection
from connectors.registry.connector_settings import ENDPOINT_SETTINGS
from connectors.registry.models import Connection
from people.api.views import ApiView


class EndpointSerializer(SettingsSerializer):
    names = ENDPOINT_SETTINGS


class ConnectionSerializer(EndpointSerializer):
    id = serializers.CharField(read_only=True)
    connectors = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField(read_only=True)

    def get_connectors(self, connection: Connection) -> list[str]:
        return sorted(connector.slug for connector in connection.connectors.all())


@extend_schema(tags=["connections"])
class ConnectionsView(ApiView):
    @extend_schema(operation_id="list_connections", responses=ConnectionSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(ConnectionSerializer, visible_connections(self.by))

    @extend_schema(operation_id="create_connection", request=EndpointSerializer, responses={201: ConnectionSerializer})
    def post(self, request: Request) -> Response:
        self.by.require_admin("add a connection")
        settings = self.parse(EndpointSerializer)
        settings.pop("understood", None)
        return self.show(ConnectionSerializer, create_connection(by=self.by, **settings), status=201)


@extend_schema(tags=["connections"])
class ConnectionView(ApiView):
    @extend_schema(operation_id="get_connection", responses=ConnectionSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(ConnectionSerializer, self._connection(id))

    @extend_schema(operation_id="change_connection", request=EndpointSerializer, responses=ConnectionSerializer)
    def patch(self, request: Request, id: str) -> Response:
        changed = change_connection(self._connection(id), by=self.by, **self.parse(EndpointSerializer, partial=True))
        return self.show(ConnectionSerializer, changed)

    @extend_schema(operation_id="delete_connection", responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        delete_connection(self._connection(id), by=self.by)
        return Response(status=204)

    def _connection(self, id: str) -> Connection:
        connection = Connection.objects.fetch(pk=id)
        self.by.require_admin("see or change a connection")
        return connection
