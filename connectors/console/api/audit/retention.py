from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from audit import checkpoints
from connectors.console.audit import retention
from people.api.serializers import Strict
from people.api.views import ApiView


class RetentionSerializer(Strict):
    retention_days = serializers.IntegerField(
        allow_null=True,
        min_value=retention.SHORTEST_RETENTION_DAYS,
        max_value=retention.LONGEST_RETENTION_DAYS,
        help_text="Null keeps events for ever.",
    )


class ChainSerializer(Strict):
    signed = serializers.BooleanField(help_text="Whether the chain's ends are as Patchbay signed them.")
    chained = serializers.IntegerField(source="chain.number")
    removed = serializers.IntegerField(source="chain.removed_number")
    waiting = serializers.IntegerField()
    retention_days = serializers.IntegerField(source="chain.retention_days", allow_null=True)
    checkpoint = serializers.SerializerMethodField(help_text="Of the present end, to keep elsewhere.")

    def get_checkpoint(self, state: retention.ChainState) -> dict[str, Any] | None:
        checkpoint = state.checkpoint
        return checkpoints.to_json(checkpoint) if checkpoint else None


class KeptArgumentsSerializer(Strict):
    arguments = serializers.JSONField()


class OwnChain(ApiView):
    @extend_schema(responses=ChainSerializer)
    def get(self, request: Request) -> Response:
        return self.show(ChainSerializer, retention.chain_state(by=self.by))

    @extend_schema(request=RetentionSerializer, responses=ChainSerializer)
    def patch(self, request: Request) -> Response:
        self.by.require_admin("change how long the audit log is kept")
        if given := self.parse(RetentionSerializer, partial=True):
            retention.change_retention(given["retention_days"], by=self.by)
        return self.get(request)


class KeptArguments(ApiView):
    """A write's arguments, where the organisation keeps them for its auditors. By session only, and recorded."""

    @extend_schema(responses=KeptArgumentsSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(KeptArgumentsSerializer, {"arguments": retention.view_arguments(id, by=self.by)})
