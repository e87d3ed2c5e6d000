from typing import Any

from rest_framework import serializers

from connectors.broker.approvals.queue import Card
from connectors.broker.approvals.standing import LONGEST_BY_THE_HOUR
from connectors.broker.calls.reading_on import LONGEST_SELECTION
from connectors.broker.models import Origin, Status
from connectors.registry.kinds import Kind
from people import page_urls
from people.api.serializers import Choice, Strict


class HandOffSerializer(Strict):
    agent = serializers.CharField(max_length=100, help_text="The agent's slug.")


class NewRun(HandOffSerializer):
    conversation = serializers.CharField(
        required=False,
        allow_blank=True,
        allow_null=True,
        max_length=500,
        help_text="Runs with one key share review mode.",
    )
    origin = Choice(Origin.values, required=False, allow_null=True)
    person = serializers.CharField(
        required=False, allow_null=True, max_length=254, help_text="Front ends only: the email of the person who asks."
    )


class OpenedRun(serializers.Serializer[Any]):
    id = serializers.CharField(source="run.pk")
    token = serializers.CharField(help_text="Shown once. It works on this run alone.")
    agent = serializers.CharField(source="run.agent.slug")
    origin = serializers.ChoiceField(Origin.values, source="run.origin")
    review_mode = serializers.BooleanField(source="run.conversation.review_mode")
    expires_at = serializers.DateTimeField(source="run.expires_at")


class OfferQuery(serializers.Serializer[Any]):
    q = serializers.CharField(
        required=False, allow_blank=True, max_length=500, help_text="The best 50 matches, in order."
    )
    format = Choice(["openai", "anthropic"], required=False, help_text="Give each tool in that vendor's shape.")


class OfferedTool(serializers.Serializer[Any]):
    """With `format`, each tool has that vendor's fields instead."""

    name = serializers.CharField(required=False)
    title = serializers.CharField(required=False, allow_blank=True)
    description = serializers.CharField(required=False, allow_blank=True)
    input_schema = serializers.DictField(required=False)
    output_schema = serializers.DictField(required=False, allow_null=True)
    annotations = serializers.DictField(required=False)
    cuts = serializers.ListField(child=serializers.CharField(), required=False)
    kind = serializers.ChoiceField(Kind.choices, required=False)
    type = serializers.CharField(required=False, help_text="With `format=openai`: always `function`.")
    function = serializers.DictField(required=False, help_text="With `format=openai`: the tool.")


class OfferSerializer(serializers.Serializer[Any]):
    results = OfferedTool(many=True)
    next = serializers.CharField(allow_null=True)
    agent_instructions = serializers.CharField(allow_blank=True, help_text="The agent's own, from its settings.")
    instructions = serializers.CharField(allow_blank=True, help_text="The admins' notes for agents.")
    review_mode = serializers.BooleanField()


class NewCall(serializers.Serializer[Any]):
    tool = serializers.CharField(help_text="Either of the tool's names.")
    arguments = serializers.JSONField(required=False, help_text="An object, or a string that holds one.")


class AwaitedApproval(serializers.Serializer[Any]):
    id = serializers.CharField()
    url = serializers.URLField()
    approvers = serializers.ListField(child=serializers.EmailField())
    expires_at = serializers.DateTimeField()


class ReadingSerializer(serializers.Serializer[Any]):
    """What a conversation has read."""

    read = serializers.ListField(
        child=serializers.CharField(), help_text="The slugs of connectors, and `(webhook)` or `(unknown)`."
    )
    # A serializer takes its fields off the class, so this one does not hide `Field.label`.
    label = serializers.CharField(  # type: ignore[assignment]
        allow_null=True, help_text="The strictest: personal, confidential or internal."
    )


class CallSerializer(serializers.Serializer[Any]):
    id = serializers.CharField()
    status = serializers.ChoiceField(Status.values)
    result = serializers.DictField(
        allow_null=True, help_text="The MCP result. Null when there is none, or it is not kept."
    )
    details = serializers.CharField()
    connector = serializers.CharField(allow_null=True)
    tool = serializers.CharField()
    review_mode = serializers.BooleanField()
    conversation = ReadingSerializer()
    pinned = serializers.BooleanField()
    code = serializers.CharField(required=False)
    message = serializers.CharField(required=False)
    fix_url = serializers.URLField(required=False, allow_null=True)
    retry_after = serializers.IntegerField(required=False, help_text="Seconds that the server asks this key to wait.")
    approval = AwaitedApproval(required=False)
    redacted = serializers.DictField(
        child=serializers.IntegerField(),
        required=False,
        help_text="Where the connector redacts: counts by kind, `fields` and `patterns`. `unchecked` counts files.",
    )


class ResultQuery(serializers.Serializer[Any]):
    offset = serializers.IntegerField(default=0, min_value=0, help_text="The character to start at.")
    select = serializers.CharField(default="", allow_blank=True, max_length=LONGEST_SELECTION, help_text="JMESPath.")


class ResultPart(serializers.Serializer[Any]):
    id = serializers.CharField(source="report.id")
    result = serializers.DictField(source="report.result", help_text="This part, as an MCP result.")
    characters = serializers.IntegerField(source="part.characters", help_text="Of the whole, or of what was selected.")
    next_offset = serializers.IntegerField(source="part.next_offset", allow_null=True)
    review_mode = serializers.BooleanField(source="report.read")
    pinned = serializers.BooleanField(source="report.pinned")


class ApprovalCardSerializer(serializers.Serializer[Any]):
    id = serializers.CharField(source="approval.pk")
    url = serializers.SerializerMethodField()
    call = serializers.CharField(source="approval.call_id")
    status = serializers.ChoiceField(Status.values, source="approval.call.status", help_text="The call's status.")
    code = serializers.CharField(source="approval.call.code", allow_blank=True)
    message = serializers.CharField(source="approval.call.message", allow_blank=True)
    details = serializers.CharField(source="approval.call.details")
    agent = serializers.CharField(source="approval.call.about.agent")
    person = serializers.CharField(source="approval.call.about.person", allow_blank=True)
    connector = serializers.CharField(source="approval.call.about.connector")
    tool = serializers.CharField(source="approval.call.about.tool")
    kind = serializers.ChoiceField(Kind.choices, source="approval.call.about.kind")
    arguments = serializers.JSONField(allow_null=True)
    rules = serializers.ListField(
        source="approval.call.about.rules", default=list, child=serializers.CharField(), help_text="Those that held it."
    )
    not_covered = serializers.CharField(
        source="approval.not_covered", allow_blank=True, help_text="Which bound of a standing approval it is outside."
    )
    conversation = ReadingSerializer(source="approval.reading.summary", help_text="As it was when the call was made.")
    leak = serializers.CharField(source="approval.leak", allow_blank=True, help_text="How it could carry that away.")
    approvers = serializers.SerializerMethodField(help_text="Those whose word is still awaited.")
    expires_at = serializers.DateTimeField(source="approval.expires_at")

    def get_url(self, card: Card) -> str:
        return page_urls.absolute(page_urls.approval(card.approval.pk), self.context["request"].auth.organisation.slug)

    def get_approvers(self, card: Card) -> list[str]:
        return list(dict.fromkeys(person.email for seat in card.waits_for for person in seat))


class ApproveSerializer(Strict):
    standing_hours = serializers.IntegerField(
        required=False,
        min_value=1,
        max_value=LONGEST_BY_THE_HOUR.days * 24,
        help_text="Also approve this tool for this agent for so long, outside review mode.",
    )


class RejectSerializer(Strict):
    reason = serializers.CharField(
        required=False, allow_blank=True, max_length=400, help_text="The agent is told this."
    )
