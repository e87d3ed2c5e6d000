from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.connectors.connectors import ConnectorApiView
from connectors.console.api.connectors.fields import UnderstoodSerializer
from connectors.console.api.connectors.tool_lists import DifferenceSerializer
from connectors.registry.actions.tools import change_tool, confirm_change, switch_tools
from connectors.registry.kinds import Kind, ToolState
from connectors.registry.models import Tool
from connectors.registry.tools.drift import differences
from people.api.serializers import Choice, Strict
from people.levels import Risk


class ToolSettingsSerializer(UnderstoodSerializer):
    on = serializers.BooleanField(required=False)
    kind = Choice(
        Kind.choices,
        required=False,
        help_text="`read` marks a hintless tool, but not by token. `write` makes a read wait.",
    )
    risk = Choice(Risk.choices, required=False)
    needs_own_key = serializers.BooleanField(required=False)
    sensitive = serializers.BooleanField(required=False, help_text="What it returns stays on a local model.")
    outside = serializers.BooleanField(
        required=False, help_text="Reaches outside. `kind: read` puts it on. Only an admin's session takes it off."
    )
    approvable_ahead = serializers.BooleanField(
        required=False, help_text="Standing approvals may cover it, though destructive. A token cannot turn this on."
    )
    slashes = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        help_text="By path argument of a REST tool, how a slash is sent: `encoded`, `plain` or `refused`.",
    )
    alias = serializers.CharField(
        required=False, allow_blank=True, help_text="The name that agents see. Empty for none."
    )
    own_description = serializers.CharField(
        required=False, allow_blank=True, help_text="What agents are told in place of the server's description."
    )
    fixed_arguments = serializers.DictField(
        required=False, help_text="All that are fixed, by name. `$person.email` is the email of the run's person."
    )
    confirm = serializers.CharField(
        required=False, allow_blank=True, max_length=100, help_text="LOWER, to lower a destructive tool's risk."
    )


class SwitchesSerializer(Strict):
    tools = serializers.DictField(child=serializers.BooleanField(), help_text="By tool name, whether it is on.")


class ConfirmationSerializer(Strict):
    digest = serializers.CharField(required=False, max_length=64, help_text="The pending change that was read.")


class PendingChangeSerializer(serializers.Serializer[Any]):
    digest = serializers.CharField()
    kind = serializers.ChoiceField(Kind.choices)
    diff = DifferenceSerializer(many=True)


class ToolSerializer(serializers.Serializer[Any]):
    name = serializers.CharField()
    title = serializers.CharField()
    description = serializers.CharField()
    kind = serializers.ChoiceField(Kind.choices)
    risk = serializers.ChoiceField(Risk.choices)
    on = serializers.BooleanField()
    needs_own_key = serializers.BooleanField()
    sensitive = serializers.BooleanField(help_text="Its own mark. The connector's mark covers it too.")
    outside = serializers.BooleanField(help_text="Its arguments can get to someone beyond the company.")
    state = serializers.ChoiceField(ToolState.choices)
    hintless = serializers.BooleanField(help_text="The server does not say whether it writes.")
    approvable_ahead = serializers.BooleanField()
    marked_read = serializers.BooleanField()
    slashes = serializers.DictField(child=serializers.CharField(), help_text="Only what an admin has set.")
    alias = serializers.CharField(help_text="An admin's name for it, which agents see.")
    own_description = serializers.CharField()
    fixed_arguments = serializers.DictField(help_text="They are left out of `input_schema`.")
    input_schema = serializers.JSONField()
    output_schema = serializers.JSONField(allow_null=True)
    annotations = serializers.JSONField()
    cuts = serializers.ListField(child=serializers.CharField(), help_text="What agents are not shown.")
    pending = PendingChangeSerializer(allow_null=True)

    def to_representation(self, instance: Tool) -> dict[str, Any]:
        in_force, proposed = instance.in_force, instance.proposed
        pending = proposed and {
            "digest": proposed.digest,
            "kind": proposed.kind,
            "diff": differences(in_force, proposed),
        }
        derived = {**instance.shown, "hintless": in_force.hintless, "pending": pending}
        return super().to_representation({**vars(instance), **derived})


class ToolApiView(ConnectorApiView):
    def tool(self, slug: str, name: str) -> Tool:
        return Tool.objects.fetch(connector=self.managed(slug), name=name)


@extend_schema(tags=["tools"])
class ToolsView(ToolApiView):
    @extend_schema(operation_id="list_tools", responses=ToolSerializer(many=True))
    def get(self, request: Request, slug: str) -> Response:
        return self.show_all(ToolSerializer, self.managed(slug).tools.order_by("name"))

    @extend_schema(operation_id="switch_tools", request=SwitchesSerializer, responses=ToolSerializer(many=True))
    def patch(self, request: Request, slug: str) -> Response:
        switch_tools(self.managed(slug), self.parse(SwitchesSerializer, partial=True).get("tools", {}), by=self.by)
        return self.get(request, slug)


@extend_schema(tags=["tools"])
class ToolView(ToolApiView):
    @extend_schema(operation_id="get_tool", responses=ToolSerializer)
    def get(self, request: Request, slug: str, name: str) -> Response:
        return self.show(ToolSerializer, self.tool(slug, name))

    @extend_schema(operation_id="change_tool", request=ToolSettingsSerializer, responses=ToolSerializer)
    def patch(self, request: Request, slug: str, name: str) -> Response:
        tool = change_tool(self.tool(slug, name), by=self.by, **self.parse(ToolSettingsSerializer))
        return self.show(ToolSerializer, tool)


@extend_schema(tags=["tools"])
class ConfirmView(ToolApiView):
    @extend_schema(operation_id="confirm_tool_change", request=ConfirmationSerializer, responses=ToolSerializer)
    def post(self, request: Request, slug: str, name: str) -> Response:
        tool = confirm_change(self.tool(slug, name), by=self.by, **self.parse(ConfirmationSerializer))
        return self.show(ToolSerializer, tool)
