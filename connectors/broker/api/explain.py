"""The routes that explain the gate's answers without making a call."""

from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from connectors.broker.api.serializers import ReadingSerializer
from connectors.broker.explain import who_can_reach, why
from connectors.broker.models import Covers
from connectors.registry.models import Connector
from people import page_urls
from people.api.views import ApiView
from people.errors import NotFound


class WhyQuery(serializers.Serializer[Any]):
    agent = serializers.CharField(max_length=100, help_text="The agent's slug.")
    person = serializers.CharField(
        default="", allow_blank=True, max_length=254, help_text="The asker's email. With none, the call is a trigger's."
    )
    tool = serializers.CharField(
        max_length=250, help_text="Either of the tool's names, or conn.SLUG.resources/read or conn.SLUG.prompts/get."
    )
    conversation = serializers.CharField(
        default="",
        allow_blank=True,
        max_length=64,
        help_text="A run's id, or `clients` for the asker's MCP clients. Empty is a new one.",
    )


class RefusedSerializer(serializers.Serializer[Any]):
    code = serializers.CharField(source="refusal.code", allow_null=True)
    message = serializers.CharField(source="refusal.message", allow_null=True)
    fix_url = serializers.SerializerMethodField()

    def get_fix_url(self, about: why.CheckResult | why.Explanation) -> str | None:
        if about.refusal is None or not about.refusal.fix:
            return None
        return page_urls.absolute(about.ask or about.refusal.fix, self.context["request"].auth.organisation.slug)


class FindingSerializer(RefusedSerializer):
    check = serializers.CharField(source="name")
    description = serializers.CharField(source="check.value")
    result = serializers.CharField(help_text="passed, failed or not_checked.")


class CoveringSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    person = serializers.EmailField(source="giver_email")
    covers = serializers.ChoiceField(Covers.choices)
    calls_per_day = serializers.IntegerField(allow_null=True)
    expires_at = serializers.DateTimeField()


class ExplanationSerializer(RefusedSerializer):
    agent = serializers.CharField(source="agent.slug")
    person = serializers.CharField(source="person.email", allow_null=True)
    tool = serializers.CharField(source="tool_name")
    verdict = serializers.CharField(help_text="allowed, waiting_approval or refused, if the arguments fit.")
    key_kind = serializers.CharField(allow_null=True)
    retry_after = serializers.IntegerField(help_text="The seconds left of a wait that the server has asked for, or 0.")
    approvers = serializers.SerializerMethodField(help_text="One person from each list would have to approve.")
    standing_approval = serializers.BooleanField(source="standing", help_text="Within their bounds, they cover it.")
    covered_by = CoveringSerializer(many=True, help_text="The standing approvals that would fill a seat.")
    not_covered = serializers.CharField(allow_blank=True, help_text="Why others that name the tool would not.")
    conversation = ReadingSerializer(source="read.summary")
    leak = serializers.CharField(
        source="leak.message", allow_null=True, help_text="How the call could carry that away."
    )
    held_by_rules = serializers.SerializerMethodField(help_text="Rules that ask for approval whatever the arguments.")
    undecided_rules = serializers.SerializerMethodField(help_text="Rules whose answer turns on the arguments.")
    checks = FindingSerializer(source="findings", many=True)

    def get_held_by_rules(self, explanation: why.Explanation) -> list[str]:
        return [rule.name for rule in explanation.ruling.held_by]

    def get_undecided_rules(self, explanation: why.Explanation) -> list[str]:
        return [rule.name for rule in explanation.ruling.undecided]

    def get_approvers(self, explanation: why.Explanation) -> list[list[str]]:
        return [[person.email for person in seat] for seat in explanation.seats or []]


class ReachQuery(serializers.Serializer[Any]):
    after = serializers.CharField(default="", allow_blank=True, max_length=254, help_text="Taken from `next`.")
    limit = serializers.IntegerField(default=200, min_value=1, max_value=1000)


class WaySerializer(serializers.Serializer[Any]):
    agent = serializers.CharField(source="agent.slug")
    needs_key = serializers.BooleanField(help_text="They must first add a working key of their own.")


class ReacherSerializer(serializers.Serializer[Any]):
    person = serializers.EmailField(source="email")
    name = serializers.CharField()
    through = WaySerializer(source="ways", many=True)


class NamingSerializer(CoveringSerializer):
    person = serializers.EmailField(source="person.email")


class HolderSerializer(serializers.Serializer[Any]):
    agent = serializers.CharField(source="agent.slug")
    toolsets = serializers.ListField(child=serializers.CharField())
    people = serializers.IntegerField(help_text="How many people have a way through this agent.")
    code = serializers.CharField(source="refusal.code", allow_null=True, help_text="Why nobody has, if nobody has.")
    rules = serializers.ListField(child=serializers.CharField(), help_text="Those that may hold or deny a call.")
    standing_approvals = NamingSerializer(source="standing", many=True, help_text="Those that name the tool.")
    triggers = serializers.SerializerMethodField(help_text="Whether its triggers have a way.")

    def get_triggers(self, holder: who_can_reach.Holder) -> bool:
        return holder.trigger_refusal is None


class ReachedSerializer(serializers.Serializer[Any]):
    agents = HolderSerializer(many=True, help_text="Every agent that holds the tool.")
    results = ReacherSerializer(many=True)
    next = serializers.URLField(allow_null=True)


@extend_schema(tags=["explanations"])
class Why(ApiView):
    @extend_schema(
        summary="Explain each check of a call, without making it",
        parameters=[WhyQuery],
        responses=ExplanationSerializer,
    )
    def get(self, request: Request) -> Response:
        query = WhyQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        asked = query.validated_data
        return self.show(
            ExplanationSerializer,
            why.explain(asked["agent"], asked["person"], asked["tool"], asked["conversation"], by=self.by),
        )


@extend_schema(tags=["explanations"])
class WhoCanReach(ApiView):
    @extend_schema(
        summary="List the agents and people with a way to a tool", parameters=[ReachQuery], responses=ReachedSerializer
    )
    def get(self, request: Request, slug: str, name: str) -> Response:
        tools = who_can_reach.tools_to_trace(Connector.objects.fetch(slug=slug), by=self.by)
        tool = next((tool for tool in tools if tool.name == name), None)
        if tool is None:
            raise NotFound("There is no such tool.")
        query = ReachQuery(data=request.query_params)
        query.is_valid(raise_exception=True)
        after, limit = query.validated_data["after"], query.validated_data["limit"]
        holders, people = who_can_reach.reach(tool, by=self.by)
        people = [person for person in people if person.email > after]
        following = None
        if len(people) > limit:
            following = replace_query_param(request.build_absolute_uri(), "after", people[limit - 1].email)
        return self.show(ReachedSerializer, {"agents": holders, "results": people[:limit], "next": following})
