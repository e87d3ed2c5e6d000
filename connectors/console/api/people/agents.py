from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import deletes, find, several
from people import access
from people.actions import agents
from people.api.serializers import AgentReference, Choice, ModelReference, PersonReference, Strict, TeamReference
from people.api.views import ApiView
from people.levels import Risk
from people.models import Agent, Discovery
from people.models.tenant import TenantQuerySet


def _seconds() -> serializers.IntegerField:
    return serializers.IntegerField(required=False, min_value=1, max_value=agents.LONGEST_APPROVAL_SECONDS)


def _tokens(about: str) -> serializers.IntegerField:
    return serializers.IntegerField(
        required=False, allow_null=True, min_value=0, max_value=agents.MOST_TOKENS, help_text=about
    )


class AgentSerializer(Strict):
    id = serializers.CharField(read_only=True)
    slug = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=80)
    team = TeamReference(required=False, allow_null=True)
    instructions = serializers.CharField(required=False, allow_blank=True, max_length=agents.LONGEST_INSTRUCTIONS)
    model = ModelReference(required=False, allow_null=True)
    routed = serializers.BooleanField(required=False, help_text="It reaches its model through Patchbay.")
    active = serializers.BooleanField(required=False)
    open_to_anyone = serializers.BooleanField(read_only=True, help_text="True until its first delegation.")
    hands_on_to = several(AgentReference)
    approvers = several(PersonReference)
    approve_from_risk = Choice(Risk.choices, required=False, allow_blank=True, allow_null=True)
    approval_seconds = _seconds()
    trigger_approval_seconds = _seconds()
    discovery = Choice(Discovery.choices, required=False, help_text="How an MCP client learns of its tools.")
    daily_tokens = _tokens("Model tokens per day in all, counted in UTC. Null is no limit.")
    daily_tokens_per_person = _tokens("The same, for each person that it acts for.")
    created_at = serializers.DateTimeField(read_only=True)

    def validate_approve_from_risk(self, risk: str | None) -> str:
        return risk or ""


class AgentCopySerializer(Strict):
    name = serializers.CharField(required=False, max_length=80)


class AgentView(ApiView):
    def visible(self) -> TenantQuerySet[Agent]:
        return (
            access.visible_agents(self.by).select_related("team", "model").prefetch_related("hands_on_to", "approvers")
        )


class Agents(AgentView):
    @extend_schema(operation_id="agents_list", responses=AgentSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(AgentSerializer, self.visible())

    @extend_schema(request=AgentSerializer, responses={201: AgentSerializer})
    def post(self, request: Request) -> Response:
        access.require_directory(self.by)
        return self.show(AgentSerializer, agents.create_agent(by=self.by, **self.parse(AgentSerializer)), status=201)


class OneAgent(AgentView):
    @extend_schema(responses=AgentSerializer)
    def get(self, request: Request, slug: str) -> Response:
        return self.show(AgentSerializer, self.visible().fetch(pk=find(AgentReference, slug).pk))

    @extend_schema(request=AgentSerializer, responses=AgentSerializer)
    def patch(self, request: Request, slug: str) -> Response:
        agent = find(AgentReference, slug)
        access.require_directory(self.by)
        changes = self.parse(AgentSerializer, partial=True)
        return self.show(AgentSerializer, agents.change_agent(agent, by=self.by, **changes))

    @deletes
    def delete(self, request: Request, slug: str) -> Response:
        agents.delete_agent(find(AgentReference, slug), by=self.by)
        return Response(status=204)


class AgentCopy(ApiView):
    @extend_schema(request=AgentCopySerializer, responses={201: AgentSerializer})
    def post(self, request: Request, slug: str) -> Response:
        copy = agents.copy_agent(find(AgentReference, slug), by=self.by, **self.parse(AgentCopySerializer))
        return self.show(AgentSerializer, copy, status=201)
