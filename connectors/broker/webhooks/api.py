"""The routes that senders and collecting agents use."""

from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.views import APIView

from connectors.broker.api.runs import RunView
from connectors.broker.webhooks import intake, leases, serializers
from connectors.broker.webhooks.models import Delivery
from people.api.views import AlwaysJson, ApiView

_RETRY_AFTER_SECONDS = 60


@extend_schema(tags=["webhooks"])
class Hook(APIView):
    """The signature is the credential. A repeat is answered with 200 and the first delivery's id."""

    authentication_classes = []
    permission_classes = []
    content_negotiation_class = AlwaysJson

    @extend_schema(
        summary="Deliver a signed message",
        auth=[],
        request={"*/*": OpenApiTypes.BINARY},
        responses={200: serializers.Receipt, 202: serializers.Receipt},
    )
    def post(self, request: Request, id: str) -> Response:
        headers = {name.lower(): value for name, value in request.headers.items()}
        try:
            received = intake.receive(id, headers, request.body)
        except intake.TooMany as problem:
            return Response(problem.body(), status=problem.status, headers={"Retry-After": str(_RETRY_AFTER_SECONDS)})
        return Response(serializers.Receipt(received).data, status=200 if received.repeat else 202)


@extend_schema(tags=["webhooks"])
class Collect(ApiView):
    """With the agent's own token. The oldest delivery comes with a trigger run in review mode."""

    for_agents = True

    @extend_schema(
        summary="Collect a delivery", request=serializers.CollectSerializer, responses=serializers.WorkSerializer
    )
    def post(self, request: Request) -> Response:
        agent, asked = leases.collector_of(self.by), self.parse(serializers.CollectSerializer)
        return Response(serializers.work_in(leases.collect(agent, by=self.by, lease_seconds=asked["lease_seconds"])))


@extend_schema(tags=["webhooks"])
class Done(RunView):
    """With the run's token or the one that collected it, or as an admin. The payload is erased."""

    @extend_schema(summary="Mark a delivery as done", request=None, responses=serializers.DeliverySerializer)
    def post(self, request: Request, id: str) -> Response:
        delivery = leases.finish(Delivery.objects.fetch(pk=id), by=self.by, shown=self.access)
        return self.show(serializers.DeliverySerializer, delivery)


@extend_schema(tags=["webhooks"])
class Extend(RunView):
    @extend_schema(
        summary="Keep a delivery for longer",
        request=serializers.LeaseSerializer,
        responses=serializers.DeliverySerializer,
    )
    def post(self, request: Request, id: str) -> Response:
        delivery = Delivery.objects.fetch(pk=id)
        extended = leases.extend_lease(
            delivery, by=self.by, shown=self.access, **self.parse(serializers.LeaseSerializer)
        )
        return self.show(serializers.DeliverySerializer, extended)
