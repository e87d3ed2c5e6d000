"""What only a Google connector has: its presets, and Diagnose."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.connectors.connectors import ConnectorApiView
from connectors.registry.access import visible_connectors
from connectors.registry.google.diagnosis import diagnose
from connectors.registry.google.presets import apply_preset
from connectors.upstream.google.classify import Preset
from people.api.serializers import Strict
from people.api.views import ApiView


def _names(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.CharField(), help_text=help_text)


class PresetSerializer(Strict):
    preset = serializers.CharField(max_length=100, help_text=", ".join(Preset))


class SwitchedOnSerializer(serializers.Serializer[Any]):
    on = _names("The tools that are now on. All others are off.")


class ServiceFindingSerializer(serializers.Serializer[Any]):
    service = serializers.CharField()
    code = serializers.CharField(help_text="`ok`, or the type of the error.")
    message = serializers.CharField()


class StandingsSerializer(serializers.Serializer[Any]):
    callable = _names("Tools that the account's scopes cover.")
    needs_consent = _names("Connecting the account again can allow these.")
    unavailable = _names("The connector's settings rule these out.")


class DiagnosisSerializer(serializers.Serializer[Any]):
    alias = serializers.CharField()
    account = serializers.CharField()
    ok = serializers.BooleanField()
    services = ServiceFindingSerializer(many=True)
    tools = StandingsSerializer()


@extend_schema(tags=["connectors"])
class PresetView(ConnectorApiView):
    @extend_schema(operation_id="apply_preset", request=PresetSerializer, responses=SwitchedOnSerializer)
    def post(self, request: Request, slug: str) -> Response:
        """Sets all the tool switches of a Google connector."""
        on = apply_preset(self.managed(slug), self.parse(PresetSerializer)["preset"], by=self.by)
        return self.show(SwitchedOnSerializer, {"on": on})


@extend_schema(tags=["keys"])
class DiagnoseView(ApiView):
    for_agents = True

    @extend_schema(operation_id="diagnose_own_accounts", request=None, responses=DiagnosisSerializer(many=True))
    def post(self, request: Request, slug: str) -> Response:
        """Makes one small read for each of the person's Google accounts and each built-in service."""
        self.by.require_session("diagnose their accounts")
        return self.show_all(DiagnosisSerializer, diagnose(visible_connectors().fetch(slug=slug), by=self.by))
