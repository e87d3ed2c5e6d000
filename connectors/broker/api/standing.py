"""The routes by which people give, see and withdraw standing approvals."""

from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.broker.approvals import standing
from connectors.broker.arguments.bounds import ArgumentBounds
from connectors.broker.models import Covers, StandingApproval
from connectors.registry.models import Connector
from people.api.serializers import AgentReference, Choice, Reference, References, Strict
from people.api.views import ApiView

_ARGUMENTS = 'By name: `{"is": value}`, `{"at_most": number}` or `"anything"`. A call with any other argument waits.'


class ConnectorReference(Reference):
    model = Connector
    shown_as = named_by = "slug"
    also_by = "name"


class NewStandingApprovalSerializer(Strict):
    agent = AgentReference()
    connector = ConnectorReference()
    tools = serializers.ListField(child=serializers.CharField(max_length=128), min_length=1, max_length=500)
    covers = Choice(Covers.choices)
    arguments = serializers.DictField(required=False, allow_null=True, help_text=_ARGUMENTS)
    when = serializers.CharField(required=False, allow_blank=True, allow_null=True, help_text="CEL, on `arguments`.")
    calls_per_day = serializers.IntegerField(min_value=1, max_value=standing.MOST_CALLS_PER_DAY)
    expires_at = serializers.DateTimeField()
    after_reading = References(
        child=ConnectorReference(),
        required=False,
        max_length=500,
        help_text="The connectors that the conversation may have read. A write's own result counts as read.",
    )
    after_webhooks = serializers.BooleanField(required=False, help_text="It may have read a webhook's payload.")


class StandingApprovalSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="standing.pk")
    person = serializers.EmailField(source="standing.person.email", help_text="Who gave it.")
    agent = serializers.CharField(source="standing.agent.slug")
    connector = serializers.CharField(source="standing.connector.slug")
    tools = serializers.ListField(source="standing.tool_names", child=serializers.CharField())
    covers = serializers.ChoiceField(Covers.choices, source="standing.covers")
    arguments = serializers.DictField(source="bounds.limits", allow_null=True, help_text=_ARGUMENTS)
    when = serializers.CharField(source="bounds.when", allow_blank=True)
    sentence = serializers.CharField(help_text="`arguments` and `when`, in words.")
    calls_per_day = serializers.IntegerField(source="standing.calls_per_day", allow_null=True)
    used_today = serializers.IntegerField(source="standing.used_today", help_text="Since midnight UTC.")
    expires_at = serializers.DateTimeField(source="standing.expires_at")
    after_reading = References(child=ConnectorReference())
    after_webhooks = serializers.BooleanField(source="standing.after_webhooks")
    suspended = serializers.ListField(child=serializers.CharField(), help_text="Why, for each tool not covered now.")


class OwnStandingApprovalSerializer(StandingApprovalSerializer):
    tool = serializers.SerializerMethodField(help_text="The first of `tools`.")

    def get_tool(self, shown: standing.Shown) -> str:
        return shown.standing.tool_names[0]


class _Listing(ApiView):
    def listed(self, serializer: type[StandingApprovalSerializer], rows: QuerySet[StandingApproval]) -> Response:
        shown = standing.shown(self.paginate_queryset(rows) or [])
        if self.by.token:
            shown = standing.without_sensitive_values(shown)
        return self.get_paginated_response(serializer(shown, many=True).data)


@extend_schema(tags=["approvals"])
class StandingApprovals(_Listing):
    @extend_schema(
        summary="List your standing approvals or, as an admin, everyone's",
        responses=StandingApprovalSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        return self.listed(StandingApprovalSerializer, standing.visible_to(self.by))

    @extend_schema(
        summary="Give a standing approval, in a session",
        request=NewStandingApprovalSerializer,
        responses={201: StandingApprovalSerializer},
    )
    def post(self, request: Request) -> Response:
        self.by.require_session("give a standing approval")
        new = self.parse(NewStandingApprovalSerializer)
        terms = standing.Terms(
            new["expires_at"],
            new["calls_per_day"],
            ArgumentBounds(new.get("arguments"), new.get("when") or ""),
            new.get("after_reading", ()),
            new.get("after_webhooks", False),
        )
        given = standing.give(new["agent"], new["connector"], new["tools"], new["covers"], terms, by=self.by)
        return self.show(StandingApprovalSerializer, standing.shown([given])[0], status=201)


@extend_schema(tags=["approvals"])
class OneStandingApproval(ApiView):
    @extend_schema(summary="Withdraw a standing approval: your own or, as an admin, anyone's", responses={204: None})
    def delete(self, request: Request, standing_id: str) -> Response:
        standing.withdraw(standing_id, by=self.by)
        return Response(status=204)


@extend_schema(tags=["approvals"])
class OwnStandingApprovals(_Listing):
    @extend_schema(summary="List your standing approvals", responses=OwnStandingApprovalSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.listed(OwnStandingApprovalSerializer, standing.in_force().filter(person=self.by.person))


@extend_schema(tags=["approvals"])
class OneOwnStandingApproval(ApiView):
    @extend_schema(summary="Withdraw a standing approval", responses={204: None})
    def delete(self, request: Request, standing_id: str) -> Response:
        standing.withdraw(standing_id, by=self.by, only_own=True)
        return Response(status=204)
