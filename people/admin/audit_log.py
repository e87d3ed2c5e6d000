"""The audit log. It is registered here because `audit` imports no other app."""

from typing import Any

from django.contrib import admin
from django.db.models import QuerySet
from django.http import HttpRequest

from audit import models
from audit.types import EventType
from people.admin_site.rows import ORGANISATION, LargeRowsAdmin, RowsAdmin


class TypeFilter(admin.SimpleListFilter):
    """Offered only within one organisation, since the index starts with that."""

    title = parameter_name = "type"

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, Any]]:
        return list(EventType.choices) if request.GET.get(ORGANISATION) else []

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(type=self.value()) if self.value() else queryset


@admin.register(models.Event)
class EventAdmin(LargeRowsAdmin):
    columns = ("at", "type", "actor", "connector", "tool", "outcome")
    details = ("actor_kind", "door", "credential", "person", "agent", "run", "data")
    search_fields = ("id", "actor", "person", "agent", "connector", "tool", "run", "outcome")
    list_filter = (TypeFilter,)
    search_help_text = "An event's id. Within one organisation, also a whole email, slug, tool name, run id or outcome."

    def exact_fields(self, request: HttpRequest) -> list[str]:
        return super().exact_fields(request) if request.GET.get(ORGANISATION) else ["id"]


@admin.register(models.Link)
class LinkAdmin(LargeRowsAdmin):
    columns = ("number", "event")
    search_fields = ("pk",)
    points_to = {"event": "audit.Event"}
    unindexed = (ORGANISATION,)
    search_help_text = "An event's id."


@admin.register(models.Unchained)
class UnchainedAdmin(RowsAdmin):
    columns = ("event_id",)
    points_to = {"event_id": "audit.Event"}
    unindexed = (ORGANISATION,)


@admin.register(models.Chain)
class ChainAdmin(RowsAdmin):
    columns = ("number", "removed_number", "retention_days")


@admin.register(models.Checkpoint)
class CheckpointAdmin(RowsAdmin):
    columns = ("number", "at")
