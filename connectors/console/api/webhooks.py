"""The routes that set up webhooks and look after their deliveries."""

from typing import Any

from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.broker.webhooks import actions, intake, leases
from connectors.broker.webhooks.models import Delivery, DeliveryState, Scheme, Webhook
from connectors.broker.webhooks.serializers import DeliverySerializer
from connectors.console.api.people.base import DirectoryView, deletes, find
from people import validators
from people.api.serializers import AgentReference, Choice, Strict
from vault.secret import Secret


class PastedSecret(serializers.CharField):
    def __init__(self) -> None:
        help_text = "The sender's own. With none, Patchbay makes one and returns it once."
        super().__init__(required=False, write_only=True, allow_blank=True, allow_null=True, help_text=help_text)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return Secret(super().run_validation(data) or "")


class WebhookSettings(Strict):
    name = serializers.CharField()
    instructions = serializers.CharField(required=False, allow_blank=True, help_text="Handed over with each delivery.")
    signature_header = serializers.CharField(required=False, allow_blank=True, help_text="For the scheme `hmac`.")
    id_header = serializers.CharField(
        required=False, allow_blank=True, help_text="For `hmac`: tells apart two messages with the same body."
    )
    run_here = serializers.BooleanField(required=False, help_text="Patchbay runs the agent, and no program collects.")
    paused = serializers.BooleanField(required=False)


class WebhookSerializer(WebhookSettings):
    id = serializers.CharField(read_only=True)
    agent = AgentReference()
    url = serializers.SerializerMethodField(help_text="Where the sender posts.")
    scheme = Choice(Scheme.choices, required=False)
    secret = PastedSecret()
    old_secret_until = serializers.DateTimeField(read_only=True, allow_null=True)
    refused_at = serializers.DateTimeField(read_only=True, allow_null=True)
    refusal = serializers.CharField(read_only=True, help_text="Why the latest signed request was refused.")
    created_at = serializers.DateTimeField(read_only=True)

    def get_url(self, webhook: Webhook) -> str:
        return actions.address_of(webhook)


class WebhookWithSecret(WebhookSerializer):
    secret = serializers.SerializerMethodField(help_text="Shown once. Null if it was pasted.")  # type: ignore[assignment]

    def get_secret(self, webhook: Webhook) -> str | None:
        made: Secret | None = self.context["secret"]
        return made.reveal() if made else None


class Rotation(Strict):
    secret = PastedSecret()
    overlap_hours = serializers.IntegerField(
        default=24, min_value=0, max_value=actions.LONGEST_OVERLAP_HOURS, help_text="How long the old secret works."
    )


@extend_schema(tags=["webhooks"])
class WebhookView(DirectoryView):
    def webhook(self, id: str) -> Webhook:
        return actions.visible_webhooks(self.by).fetch(pk=id)

    def reveal(self, made: actions.WithSecret, status: int = 200) -> Response:
        return Response(WebhookWithSecret(made.webhook, context={"secret": made.secret}).data, status=status)


class Webhooks(WebhookView):
    @extend_schema(
        operation_id="webhooks_list",
        parameters=[OpenApiParameter("agent", str)],
        responses=WebhookSerializer(many=True),
    )
    def get(self, request: Request) -> Response:
        rows = actions.visible_webhooks(self.by)
        if agent := request.query_params.get("agent"):
            rows = rows.filter(agent=find(AgentReference, agent))
        return self.show_page(WebhookSerializer, rows)

    @extend_schema(request=WebhookSerializer, responses={201: WebhookWithSecret})
    def post(self, request: Request) -> Response:
        return self.reveal(actions.create_webhook(by=self.by, **self.parse(WebhookSerializer)), 201)


class OneWebhook(WebhookView):
    @extend_schema(responses=WebhookSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(WebhookSerializer, self.webhook(id))

    @extend_schema(request=WebhookSettings, responses=WebhookSerializer)
    def patch(self, request: Request, id: str) -> Response:
        changed = actions.change_webhook(self.webhook(id), by=self.by, **self.parse(WebhookSettings, partial=True))
        return self.show(WebhookSerializer, changed)

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        actions.delete_webhook(self.webhook(id), by=self.by)
        return Response(status=204)


class Rotate(WebhookView):
    @extend_schema(summary="Change a webhook's secret", request=Rotation, responses=WebhookWithSecret)
    def post(self, request: Request, id: str) -> Response:
        return self.reveal(actions.rotate_secret(self.webhook(id), by=self.by, **self.parse(Rotation)))


class SendSample(WebhookView):
    @extend_schema(summary="Store a test delivery", request=None, responses={201: DeliverySerializer})
    def post(self, request: Request, id: str) -> Response:
        return self.show(DeliverySerializer, intake.send_sample(self.webhook(id), by=self.by), status=201)


class Deliveries(WebhookView):
    @extend_schema(
        summary="List a webhook's deliveries, without their payloads",
        parameters=[OpenApiParameter("state", str, description=", ".join(DeliveryState.values))],
        responses=DeliverySerializer(many=True),
    )
    def get(self, request: Request, id: str) -> Response:
        rows = self.webhook(id).deliveries.defer("sealed")
        if state := request.query_params.get("state"):
            rows = rows.filter(state=validators.choice("state", state, DeliveryState.values))
        return self.show_page(DeliverySerializer, rows)


class OfferAgain(WebhookView):
    @extend_schema(summary="Offer a delivery again", request=None, responses=DeliverySerializer)
    def post(self, request: Request, id: str) -> Response:
        delivery = Delivery.objects.fetch(pk=id, webhook__in=actions.visible_webhooks(self.by))
        return self.show(DeliverySerializer, leases.offer_again(delivery, by=self.by))
