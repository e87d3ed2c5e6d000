"""Webhooks and their deliveries, without secrets or payloads."""

from django.contrib import admin

from connectors.broker.webhooks import actions, leases
from connectors.broker.webhooks.models import Delivery, Webhook
from people.admin_site.operations import acting, operation
from people.admin_site.rows import LargeRowsAdmin, RowsAdmin


@operation("Pause")
def pause(webhook: Webhook, operator: str) -> None:
    actions.change_webhook(webhook, by=acting(webhook, operator), paused=True)


@operation("Resume")
def resume(webhook: Webhook, operator: str) -> None:
    actions.change_webhook(webhook, by=acting(webhook, operator), paused=False)


@operation("Offer again")
def offer_again(delivery: Delivery, operator: str) -> None:
    leases.offer_again(delivery, by=acting(delivery, operator))


@admin.register(Webhook)
class WebhookAdmin(RowsAdmin):
    columns = ("name", "agent", "scheme", "paused", "refused_at")
    details = ("id", "run_here", "id_header", "old_secret_until", "refusal", "created_at")
    search_fields = ("id", "name", "agent__slug")
    list_filter = ("paused", "scheme")
    actions = (pause, resume)


@admin.register(Delivery)
class DeliveryAdmin(LargeRowsAdmin):
    columns = ("id", "webhook", "state", "attempts", "received_at")
    details = ("sender_id", "content_type", "size", "run_id", "lease_until")
    search_fields = ("id",)
    search_help_text = "A delivery's id."
    points_to = {"run_id": "broker.Run"}
    actions = (offer_again,)
