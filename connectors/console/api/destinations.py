"""The routes that set up destinations. No reply holds an address, or a key that was pasted."""

from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from connectors.console.api.people.base import deletes
from connectors.console.destinations import actions
from connectors.console.destinations.models import Destination, DestinationKind
from connectors.console.destinations.progress import progress_of
from people.api.serializers import Choice, Strict
from people.api.views import ApiView
from vault.secret import Secret


class Pasted(serializers.CharField):
    def __init__(self, help_text: str) -> None:
        super().__init__(required=False, write_only=True, allow_blank=True, allow_null=True, help_text=help_text)

    def run_validation(self, data: Any = serializers.empty) -> Any:
        return Secret(super().run_validation(data) or "")


class DestinationSettings(Strict):
    name = serializers.CharField()
    address = Pasted("Never read back. A new one destroys the stored key. Slack with only a bot token needs none.")
    key = Pasted("A signing secret, a Splunk or OTLP token, or a Slack bot token. Null removes it.")
    sends = serializers.ListField(child=Choice([subject.value for subject in actions.CHOSEN]), max_length=10)
    history = serializers.BooleanField(
        required=False, write_only=True, help_text="False starts events from now, instead of from the oldest."
    )


class FeedSerializer(Strict):
    subject = serializers.CharField(source="feed.subject", help_text="alerts, events or approvals.")
    state = serializers.CharField(help_text="working, slow, failing or unknown.")
    behind = serializers.IntegerField(allow_null=True, help_text="How many it has yet to take.")
    oldest_at = serializers.DateTimeField(allow_null=True, help_text="When the oldest of those happened.")
    delivered_at = serializers.DateTimeField(source="feed.delivered_at", allow_null=True)
    error = serializers.CharField(help_text="Why the latest try failed.")


class DestinationSerializer(DestinationSettings):
    id = serializers.CharField(read_only=True)
    kind = Choice(DestinationKind.choices)
    has_key = serializers.BooleanField(read_only=True)
    feeds = serializers.SerializerMethodField()
    created_at = serializers.DateTimeField(read_only=True)

    @extend_schema_field(FeedSerializer(many=True))
    def get_feeds(self, destination: Destination) -> Any:
        return FeedSerializer([progress_of(feed) for feed in destination.feeds.all()], many=True).data


class DestinationWithKey(DestinationSerializer):
    key = serializers.SerializerMethodField(help_text="A signing secret that Patchbay made. Shown once.")  # type: ignore[assignment]

    def get_key(self, destination: Destination) -> str | None:
        made: Secret | None = self.context["key"]
        return made.reveal() if made else None


class DestinationTestSerializer(Strict):
    ok = serializers.BooleanField()
    message = serializers.CharField()


@extend_schema(tags=["destinations"])
class DestinationView(ApiView):
    """For admins. Every change takes a session."""

    def destination(self, id: str) -> Destination:
        return actions.visible_destinations(self.by).fetch(pk=id)

    def reveal(self, saved: actions.Saved, status: int = 200) -> Response:
        return Response(DestinationWithKey(saved.destination, context={"key": saved.made_key}).data, status=status)


class Destinations(DestinationView):
    @extend_schema(operation_id="destinations_list", responses=DestinationSerializer(many=True))
    def get(self, request: Request) -> Response:
        return self.show_page(DestinationSerializer, actions.visible_destinations(self.by))

    @extend_schema(request=DestinationSerializer, responses={201: DestinationWithKey})
    def post(self, request: Request) -> Response:
        self.by.require_admin("add a destination")
        return self.reveal(actions.create_destination(by=self.by, **self.parse(DestinationSerializer)), 201)


class OneDestination(DestinationView):
    @extend_schema(responses=DestinationSerializer)
    def get(self, request: Request, id: str) -> Response:
        return self.show(DestinationSerializer, self.destination(id))

    @extend_schema(request=DestinationSettings, responses=DestinationWithKey)
    def patch(self, request: Request, id: str) -> Response:
        destination = self.destination(id)
        changes = self.parse(DestinationSettings, partial=True)
        return self.reveal(actions.change_destination(destination, by=self.by, **changes))

    @deletes
    def delete(self, request: Request, id: str) -> Response:
        actions.delete_destination(self.destination(id), by=self.by)
        return Response(status=204)


class SendTest(DestinationView):
    @extend_schema(summary="Send a test to a destination", request=None, responses=DestinationTestSerializer)
    def post(self, request: Request, id: str) -> Response:
        return self.show(DestinationTestSerializer, actions.send_test(self.destination(id), by=self.by))
