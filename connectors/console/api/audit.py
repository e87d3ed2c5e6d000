"""The audit log's routes: its events, their export, the chain and retention."""

import re
from typing import Any

from django.http import StreamingHttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from audit import checkpoints
from audit.export import CONTENT_TYPES
from audit.ids import ID_LENGTH
from audit.queries import COLUMNS, flatten
from connectors.broker.calls import outcome_queue
from connectors.console.audit import cursors, retention
from connectors.console.audit.exports import download
from connectors.console.audit.filters import FILTERS, given_filters, select
from people.api.pagination import Pages
from people.api.serializers import Strict
from people.api.views import ApiView
from people.errors import Invalid

_FILTERS = [OpenApiParameter(name, description=description) for name, description in FILTERS.items()]
_ALWAYS_SET = ("id", "type", "at", "actor", "actor_kind", "door")
_EVENT = {
    "type": "object",
    "description": "Each type of event adds keys of its own.",
    "required": list(COLUMNS),
    "properties": {name: {"type": "string", "nullable": name not in _ALWAYS_SET} for name in COLUMNS},
    "additionalProperties": True,
}
_PAGE = Pages().get_paginated_response_schema({"type": "array", "items": _EVENT})
_PAGE["properties"]["cursor"] = {"type": "string", "description": "With `after`: what to give as `after` next time."}
_AFTER = "Oldest first, in chain order, each with its `chain` link. Give 0 to start. For admins and auditors."


class Events(ApiView):
    """Newest first. Admins and auditors see every event; others see what they did or what was done in their name."""

    @extend_schema(
        operation_id="audit_events_list",
        parameters=[
            *_FILTERS,
            OpenApiParameter("after", description=_AFTER),
            OpenApiParameter("cursor"),
            OpenApiParameter("limit", int),
        ],
        responses={200: _PAGE},
    )
    def get(self, request: Request) -> Response:
        cursor = request.query_params.get("cursor", "")
        if cursor and not re.fullmatch(f"[0-9a-f]{{{ID_LENGTH}}}", cursor):
            raise Invalid.field("cursor", "This is not a cursor. Follow the address in next.")
        size = Pages().get_page_size(request) or Pages.page_size
        if not cursor:
            outcome_queue.wait_for_other_processes()
        if "after" in request.query_params:
            return self._forwards(request, size)
        rows = select(given_filters(request.query_params.dict()), by=self.by).newest(size + 1, cursor)
        more = len(rows) > size
        following = replace_query_param(request.build_absolute_uri(), "cursor", rows[size - 1]["id"]) if more else None
        return Response({"results": [flatten(row) for row in rows[:size]], "next": following})

    def _forwards(self, request: Request, size: int) -> Response:
        query = request.query_params.dict()
        if query.get("cursor"):
            raise Invalid.field("cursor", "Give after, which goes forwards, or cursor, which goes back. Not both.")
        pulled = cursors.pull(query["after"], size, given_filters(query), by=self.by)
        following = replace_query_param(request.build_absolute_uri(), "after", pulled.cursor) if pulled.more else None
        return Response({"results": pulled.events, "next": following, "cursor": pulled.cursor})


class Export(ApiView):
    """Every event that the list would give, as one streamed file. The export is itself recorded."""

    @extend_schema(
        parameters=[*_FILTERS, OpenApiParameter("format", enum=list(CONTENT_TYPES), default="jsonl")],
        responses={(200, media.partition(";")[0]): OpenApiTypes.STR for media in CONTENT_TYPES.values()},
    )
    def get(self, request: Request) -> StreamingHttpResponse:
        outcome_queue.wait_for_other_processes()
        return download(request.query_params.dict(), by=self.by)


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
