"""The routes for an organisation's rules."""

from functools import cached_property

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.broker.models import Effect, Rule
from connectors.broker.policy import actions
from connectors.broker.policy.trial import try_rule
from connectors.broker.policy.warnings import Cautions
from people.api.serializers import Choice, Strict
from people.api.views import ApiView


class RuleSerializer(Strict):
    id = serializers.CharField(read_only=True)
    name = serializers.CharField(max_length=80)
    when = serializers.CharField(help_text="A condition in CEL. A refusal gives its `line` and `column`.")
    effect = Choice(Effect.choices)
    enabled = serializers.BooleanField(required=False)
    cautions = serializers.SerializerMethodField(help_text="Names in the condition that match nothing.")

    @cached_property
    def _cautions(self) -> Cautions:
        return Cautions()

    def get_cautions(self, rule: Rule) -> list[str]:
        return self._cautions.about(rule.when)


class SampleCall(Strict):
    when = serializers.CharField()
    effect = Choice(Effect.choices, default=Effect.DENY)
    agent = serializers.CharField(max_length=100, help_text="The agent's slug.")
    person = serializers.CharField(
        default="", allow_blank=True, max_length=254, help_text="The asker's email. With none, the call is a trigger's."
    )
    tool = serializers.CharField(max_length=250)
    arguments = serializers.DictField(default=dict)


class RuleTrial(Strict):
    result = serializers.CharField(help_text="deny, approve, no_match, or error, which denies.")
    message = serializers.CharField()
    variables = serializers.JSONField(help_text="What the rule could read, with the arguments as they would be sent.")


@extend_schema(tags=["rules"])
class AllRules(ApiView):
    @extend_schema(summary="List the rules", operation_id="rules_list", responses=RuleSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(RuleSerializer, actions.rules_for(self.by))

    @extend_schema(summary="Add a rule", request=RuleSerializer, responses={201: RuleSerializer})
    def post(self, request: Request) -> Response:
        return self.show(RuleSerializer, actions.create_rule(by=self.by, **self.parse(RuleSerializer)), status=201)


@extend_schema(tags=["rules"])
class OneRule(ApiView):
    @extend_schema(summary="Read a rule", responses=RuleSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(RuleSerializer, actions.rule_for(id, self.by))

    @extend_schema(summary="Change a rule", request=RuleSerializer, responses=RuleSerializer)
    def patch(self, request: Request, id: str) -> Response:
        rule, changes = actions.rule_for(id, self.by), self.parse(RuleSerializer, partial=True)
        return self.show(RuleSerializer, actions.change_rule(rule, by=self.by, **changes))

    @extend_schema(summary="Delete a rule", responses={204: None})
    def delete(self, request: Request, id: str) -> Response:
        actions.delete_rule(actions.rule_for(id, self.by), by=self.by)
        return Response(status=204)


@extend_schema(tags=["rules"])
class Trials(ApiView):
    @extend_schema(summary="Try a condition on a sample call, sending nothing", request=SampleCall, responses=RuleTrial)
    def post(self, request: Request) -> Response:
        return self.show(RuleTrial, try_rule(by=self.by, **self.parse(SampleCall)))
