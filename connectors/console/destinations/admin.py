"""Destinations and how they fare, without their addresses or keys."""

from django.contrib import admin

from connectors.console.destinations import actions
from connectors.console.destinations.models import Destination, DirectMessage, Feed
from people.admin_site.operations import acting, operation
from people.admin_site.rows import RowsAdmin


@operation("Try again now")
def try_again(destination: Destination, operator: str) -> None:
    actions.try_again_now(destination, by=acting(destination, operator))


@operation("Delete", warning="Nothing more is sent there, and retention no longer waits for it.")
def delete(destination: Destination, operator: str) -> None:
    actions.delete_destination(destination, by=acting(destination, operator))


@admin.register(Destination)
class DestinationAdmin(RowsAdmin):
    columns = ("name", "kind", "created_at")
    search_fields = ("id", "name")
    list_filter = ("kind",)
    actions = (try_again, delete)


@admin.register(Feed)
class FeedAdmin(RowsAdmin):
    columns = ("subject", "destination", "position", "failures", "delivered_at")
    details = ("error", "failing_since", "due_at", "batch_size", "behind_since", "behind_by", "told")
    search_fields = ("id", "destination__name")
    list_filter = ("subject",)


@admin.register(DirectMessage)
class DirectMessageAdmin(RowsAdmin):
    columns = ("id", "person", "at", "delivered")
    search_fields = ("person__email",)
