"""The routes by which people answer for waiting calls."""

from datetime import timedelta
from typing import Any

from django.utils import timezone
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.serializers import CharField, ListField, Serializer, SerializerMethodField

from connectors.broker.api import serializers
from connectors.broker.approvals import actions, queue, standing
from people.api.serializers import Choice
from people.api.views import ApiView


class DecideSerializer(serializers.RejectSerializer):
    ids = ListField(child=CharField(max_length=40), min_length=1, max_length=actions.MOST_AT_ONCE)
    decision = Choice(["approve", "reject"])


class DecidedSerializer(Serializer[Any]):
    id = CharField()
    decided = SerializerMethodField(help_text="Whether your decision was taken. If not, `code` says why.")
    status = SerializerMethodField(help_text="The call's status, when it was.")
    code = SerializerMethodField()
    message = SerializerMethodField()

    def get_decided(self, it: actions.Decided) -> bool:
        return it.problem is None

    def get_status(self, it: actions.Decided) -> str | None:
        return it.approval.call.status if it.approval else None

    def get_code(self, it: actions.Decided) -> str:
        return it.approval.call.code if it.approval else getattr(it.problem, "code", "")

    def get_message(self, it: actions.Decided) -> str:
        return it.approval.call.message if it.approval else getattr(it.problem, "message", "")


@extend_schema(tags=["approvals"])
class Approvals(ApiView):
    for_agents = True

    @extend_schema(summary="List what waits for your approval", responses=serializers.ApprovalCardSerializer(many=True))
    def get(self, request: Request) -> Response:
        mine = queue.approvals().filter(pk__in=[approval.pk for approval in queue.waiting_for(self.by)])
        cards = queue.cards(self.paginate_queryset(mine) or [])
        if self.by.token:
            cards = queue.without_sensitive_arguments(cards)
        return self.get_paginated_response(
            serializers.ApprovalCardSerializer(cards, many=True, context={"request": request}).data
        )


@extend_schema(tags=["approvals"])
class Approve(ApiView):
    for_agents = True

    @extend_schema(
        summary="Approve a call", request=serializers.ApproveSerializer, responses=serializers.ApprovalCardSerializer
    )
    def post(self, request: Request, approval_id: str) -> Response:
        hours = self.parse(serializers.ApproveSerializer).get("standing_hours")
        ahead = standing.Terms(timezone.now() + timedelta(hours=hours)) if hours else None
        approval = actions.approve(approval_id, by=self.by, ahead=ahead)
        return self.show(serializers.ApprovalCardSerializer, queue.cards([approval])[0])


@extend_schema(tags=["approvals"])
class Reject(ApiView):
    for_agents = True

    @extend_schema(
        summary="Reject a call", request=serializers.RejectSerializer, responses=serializers.ApprovalCardSerializer
    )
    def post(self, request: Request, approval_id: str) -> Response:
        approval = actions.reject(
            approval_id, by=self.by, reason=self.parse(serializers.RejectSerializer).get("reason", "")
        )
        return self.show(serializers.ApprovalCardSerializer, queue.cards([approval])[0])


@extend_schema(tags=["approvals"])
class Decide(ApiView):
    for_agents = True

    @extend_schema(
        summary="Approve or reject many calls",
        request=DecideSerializer,
        responses=DecidedSerializer(many=True),
    )
    def post(self, request: Request) -> Response:
        self.by.require_session("decide calls")
        asked = self.parse(DecideSerializer)
        approving, reason = asked["decision"] == "approve", asked.get("reason", "")
        decided = actions.decide_many(asked["ids"], approving=approving, by=self.by, reason=reason)
        return self.show_all(DecidedSerializer, decided)
