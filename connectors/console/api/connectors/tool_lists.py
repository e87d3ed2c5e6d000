from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.connectors.connectors import ConnectorApiView
from connectors.console.api.connectors.fields import KeyField
from connectors.registry.listing.actions import refresh_tools, run_test
from people.api.pagination import NewestFirst
from people.api.serializers import Strict


class TrialKeySerializer(Strict):
    key = KeyField(required=False, allow_blank=True, allow_null=True, help_text="Saved if the test passes.")


class LeftOutSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    reason = serializers.CharField()


class DifferenceSerializer(serializers.Serializer[Any]):
    field = serializers.CharField()
    lines = serializers.ListField(child=serializers.CharField())


class ToolChangeSerializer(serializers.Serializer[Any]):
    tool = serializers.CharField()
    code = serializers.CharField()
    message = serializers.CharField(source="sentence")
    waits = serializers.BooleanField(help_text="Whether someone still has something to decide.")
    diff = DifferenceSerializer(many=True)


class HistoryLineSerializer(ToolChangeSerializer):
    id = serializers.CharField()
    at = serializers.DateTimeField()
    actor = serializers.CharField()


class TestOutcomeSerializer(serializers.Serializer[Any]):
    ok = serializers.BooleanField()
    message = serializers.CharField()
    suggested_header = serializers.SerializerMethodField()
    left_out = LeftOutSerializer(many=True)
    changes = ToolChangeSerializer(many=True)

    def get_suggested_header(self, outcome: Any) -> str | None:
        return outcome.suggested_header or None


@extend_schema(tags=["connectors"])
class TestView(ConnectorApiView):
    @extend_schema(operation_id="test_connector", request=TrialKeySerializer, responses=TestOutcomeSerializer)
    def post(self, request: Request, slug: str) -> Response:
        outcome = run_test(self.managed(slug), by=self.by, **self.parse(TrialKeySerializer))
        return self.show(TestOutcomeSerializer, outcome)


@extend_schema(tags=["connectors"])
class RefreshView(ConnectorApiView):
    @extend_schema(operation_id="refresh_tools", request=TrialKeySerializer, responses=TestOutcomeSerializer)
    def post(self, request: Request, slug: str) -> Response:
        outcome = refresh_tools(self.managed(slug), by=self.by, **self.parse(TrialKeySerializer))
        return self.show(TestOutcomeSerializer, outcome)


@extend_schema(tags=["connectors"])
class HistoryView(ConnectorApiView):
    pagination_class = NewestFirst

    @extend_schema(operation_id="list_history", responses=HistoryLineSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.show_page(HistoryLineSerializer, self.managed(slug).history.all())
