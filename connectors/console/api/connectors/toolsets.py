from functools import cached_property
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.connectors.connectors import ConnectorApiView
from connectors.console.api.connectors.fields import UnderstoodSerializer
from connectors.toolsets import actions
from connectors.toolsets.access import visible_toolsets
from connectors.toolsets.models import Toolset
from connectors.toolsets.rules import Label
from connectors.toolsets.shared_key import agents_with_triggers
from connectors.toolsets.warnings import warnings_for, with_contents
from people.api.serializers import AgentReference, Choice, References, TeamReference
from people.errors import Forbidden
from people.models import Agent


class ToolsetSettingsSerializer(UnderstoodSerializer):
    name = serializers.CharField(max_length=1000)
    label = Choice(Label.choices, required=False)  # type: ignore[assignment]
    tools = References(child=serializers.CharField(max_length=200), required=False, max_length=5000)
    resources = serializers.BooleanField(required=False, help_text="Whether it gives the server's resources.")
    prompts = serializers.BooleanField(required=False, help_text="Whether it gives the server's prompts.")
    agents = References(child=AgentReference(), required=False, max_length=1000)
    teams = References(child=TeamReference(), required=False, max_length=1000)
    roles = serializers.ListField(child=serializers.CharField(max_length=200), required=False, max_length=1000)


class ToolsetSerializer(ToolsetSettingsSerializer):
    id = serializers.CharField()
    connector = serializers.CharField(source="connector.slug")
    limited = serializers.BooleanField(help_text="Whether it admits only the teams and roles named.")
    warnings = serializers.SerializerMethodField()

    def get_warnings(self, toolset: Toolset) -> list[str]:
        return warnings_for(toolset, self._triggered)

    @cached_property
    def _triggered(self) -> set[str]:
        return agents_with_triggers()


class ToolsetApiView(ConnectorApiView):
    def toolset(self, id: str) -> Toolset:
        toolset = Toolset.objects.fetch(pk=id)
        if not visible_toolsets(self.by).filter(pk=id).exists():
            raise Forbidden("You manage neither this toolset's connector nor an agent that holds it.")
        return toolset

    def show_toolset(self, toolset: Toolset, status: int = 200) -> Response:
        loaded = with_contents(Toolset.objects.including("connector__connection").filter(pk=toolset.pk))
        return self.show(ToolsetSerializer, loaded.first() or toolset, status=status)

    def show_toolsets(self, **lookup: Any) -> Response:
        return self.show_page(ToolsetSerializer, with_contents(visible_toolsets(self.by).filter(**lookup)))


@extend_schema(tags=["toolsets"])
class ConnectorToolsetsView(ToolsetApiView):
    @extend_schema(operation_id="list_connector_toolsets", responses=ToolsetSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.show_toolsets(connector=self.managed(slug))

    @extend_schema(operation_id="create_toolset", request=ToolsetSettingsSerializer, responses={201: ToolsetSerializer})
    def post(self, request: Request, slug: str) -> Response:
        toolset = actions.create_toolset(self.managed(slug), by=self.by, **self.parse(ToolsetSettingsSerializer))
        return self.show_toolset(toolset, status=201)


@extend_schema(tags=["toolsets"])
class ToolsetsView(ToolsetApiView):
    @extend_schema(operation_id="list_toolsets", responses=ToolsetSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_toolsets()


@extend_schema(tags=["toolsets"])
class ToolsetView(ToolsetApiView):
    @extend_schema(operation_id="get_toolset", responses=ToolsetSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show_toolset(self.toolset(id))

    @extend_schema(operation_id="change_toolset", request=ToolsetSettingsSerializer, responses=ToolsetSerializer)
    def patch(self, request: Request, id: str) -> Response:
        toolset = self.toolset(id)
        contents = self.parse(ToolsetSettingsSerializer, partial=True)
        return self.show_toolset(actions.change_toolset(toolset, by=self.by, **contents))

    @extend_schema(operation_id="delete_toolset", responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        actions.delete_toolset(self.toolset(id), by=self.by)
        return Response(status=204)


@extend_schema(tags=["toolsets"])
class GiftView(ToolsetApiView):
    @extend_schema(operation_id="give_toolset", request=UnderstoodSerializer, responses=ToolsetSerializer)
    def put(self, request: Request, id: str, slug: str) -> Response:
        toolset, agent = self.toolset(id), Agent.objects.fetch(slug=slug)
        return self.show_toolset(actions.give_toolset(toolset, agent, by=self.by, **self.parse(UnderstoodSerializer)))

    @extend_schema(operation_id="take_toolset", responses={204: None})
    def delete(self, request: Request, id: str, slug: str) -> Response:
        actions.take_toolset(self.toolset(id), Agent.objects.fetch(slug=slug), by=self.by)
        return Response(status=204)
