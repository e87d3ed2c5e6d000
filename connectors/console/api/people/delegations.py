from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import DirectoryView, deletes, expiry, find, understood
from people import access
from people.actions import delegations
from people.api.serializers import AgentReference, Choice, PersonReference, Strict, TeamReference
from people.errors import Invalid
from people.levels import Risk
from people.models import Delegation


class DelegationSerializer(Strict):
    id = serializers.CharField(read_only=True)
    agent = AgentReference()
    person = PersonReference(required=False, allow_null=True)
    team = TeamReference(required=False, allow_null=True)
    everybody = serializers.BooleanField(required=False)
    expires_at = expiry()
    risk_limit = Choice(Risk.choices, required=False, allow_null=True)
    daily_budget = serializers.IntegerField(
        required=False, allow_null=True, min_value=0, max_value=delegations.LARGEST_BUDGET
    )
    understood = understood()
    created_at = serializers.DateTimeField(read_only=True)

    def validate_risk_limit(self, limit: str | None) -> str:
        return limit or Risk.CRITICAL

    def to_representation(self, delegation: Delegation) -> dict[str, Any]:
        return {**super().to_representation(delegation), "everybody": not (delegation.person_id or delegation.team_id)}


class Delegations(DirectoryView):
    @extend_schema(
        operation_id="delegations_list",
        parameters=[OpenApiParameter("agent", str)],
        responses=DelegationSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        rows = access.visible_delegations(self.by)
        if agent := request.query_params.get("agent"):
            rows = rows.filter(agent=find(AgentReference, agent))
        return self.show_page(DelegationSerializer, rows)

    @extend_schema(request=DelegationSerializer, responses={201: DelegationSerializer})
    def post(self, request: Request) -> Response:
        delegation = delegations.create_delegation(by=self.by, **self.parse(DelegationSerializer))
        return self.show(DelegationSerializer, delegation, status=201)


class OneDelegation(DirectoryView):
    @extend_schema(responses=DelegationSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(DelegationSerializer, access.visible_delegations(self.by).fetch(pk=id))

    @extend_schema(request=DelegationSerializer, responses=DelegationSerializer)
    def patch(self, request: Request, id: str) -> Response:
        delegation = Delegation.objects.fetch(pk=id)
        changes = self.parse(DelegationSerializer, partial=True)
        if changes.pop("agent", delegation.agent) != delegation.agent:
            raise Invalid.field("agent", "A delegation cannot move to another agent. Make a new one there.")
        return self.show(DelegationSerializer, delegations.change_delegation(delegation, by=self.by, **changes))

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        delegations.delete_delegation(Delegation.objects.fetch(pk=id), by=self.by)
        return Response(status=204)
