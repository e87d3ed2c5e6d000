"""Destinations, how far behind each is, and the latest alerts."""

from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase

from audit.models import Event
from audit.queries import COLUMNS
from audit.types import EventType
from connectors.console.destinations import actions
from connectors.console.destinations.models import Destination, DestinationKind, DirectMessage
from connectors.console.destinations.progress import Progress, progress_of
from connectors.console.pages.audit.sentences import Told
from connectors.console.pages.base import ActionView, FormPage, Outcome, PageView
from connectors.console.pages.destinations.forms import GUIDES, DestinationForm
from people.models import Alert, Person

_LATEST = 20


def _progress(destination: Destination) -> list[Progress]:
    return [progress_of(feed) for feed in destination.feeds.all()]


class DestinationsView(PageView):
    def load(self) -> None:
        self.destinations = actions.visible_destinations(self.by)
        if "id" in self.kwargs:
            self.destination = self.destinations.fetch(pk=self.kwargs["id"])


class DestinationList(DestinationsView):
    template_name = "console/destinations/list.html"

    def get_context(self) -> dict[str, Any]:
        return {
            "destinations": [(each, _progress(each)) for each in self.destinations.order_by("name")],
            "alerts": Alert.objects.order_by("-at")[:_LATEST],
        }


class DestinationPage(DestinationsView):
    template_name = "console/destinations/destination.html"

    def get_context(self) -> dict[str, Any]:
        types = (EventType.DESTINATION_CHANGED, EventType.DESTINATION_TESTED)
        events = Event.objects.of(self.by.organisation.pk).filter(data__destination=self.destination.pk).order_by("-id")
        # A query for each type, since each has an index to walk.
        history = [row for type in types for row in events.filter(type=type).values(*COLUMNS, "data")[:_LATEST]]
        sent = DirectMessage.objects.filter(feed__destination=self.destination)
        missed = Person.objects.filter(Person.ACTIVE, pk__in=sent.filter(delivered=False).values("person"))
        return {
            "destination": self.destination,
            "feeds": _progress(self.destination),
            "history": map(Told, sorted(history, key=lambda row: row["id"], reverse=True)[:_LATEST]),
            "not_in_slack": missed.exclude(pk__in=sent.filter(delivered=True).values("person"))[:_LATEST],
        }


class DestinationFormPage(DestinationsView, FormPage):
    template_name = "console/destinations/form.html"
    form_class = DestinationForm

    def finish(self, saved: actions.Saved, done: str) -> Outcome:
        if saved.made_key:
            return self.render(secret=saved.made_key.reveal(), next=saved.destination.page)
        self.say(done + (" Its key was destroyed with the old address." if saved.lost_key else ""))
        return saved.destination.page


class NewDestination(DestinationFormPage):
    submit_label, cancel_url = "Add destination", "/destinations"

    def load(self) -> None:
        super().load()
        self.kind = next((kind for kind in DestinationKind if kind == self.request.GET.get("kind")), None)
        self.title = f"Add a destination: {self.kind.label}" if self.kind else "Add a destination"
        self.purpose = GUIDES[self.kind].summary if self.kind else "Where should Patchbay send?"

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return super().get(request, **kwargs) if self.kind else self.render(guides=GUIDES)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return super().post(request, **kwargs) if self.kind else self.go("/destinations/new")

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"kind": self.kind}

    def save(self, form: DestinationForm) -> Outcome:
        saved = actions.create_destination(by=self.by, kind=str(self.kind), **form.settings())
        return self.finish(saved, f"Added {saved.destination}. Send a test to check it.")


class ChangeDestination(DestinationFormPage):
    title, purpose = "Change this destination", "It carries on from where it has got to, also at a new address."
    saves_under_lock = True

    def load(self) -> None:
        super().load()
        self.cancel_url = self.destination.page

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"kind": self.destination.kind, "stored": self.destination}

    def save(self, form: DestinationForm) -> Outcome:
        saved = actions.change_destination(self.destination, by=self.by, **form.settings())
        return self.finish(saved, f"Saved {saved.destination}.")


class SendTest(DestinationsView, ActionView):
    def act(self) -> str:
        tested = actions.send_test(self.destination, by=self.by)
        if tested.ok:
            self.say(tested.message)
        else:
            messages.error(self.request, f"The test failed. {tested.message}")
        return self.destination.page


class DeleteDestination(DestinationsView, ActionView):
    def act(self) -> str:
        actions.delete_destination(self.destination, by=self.by)
        self.say(f"Deleted {self.destination}.")
        return "/destinations"
