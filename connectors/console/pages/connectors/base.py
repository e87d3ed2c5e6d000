"""What the pages and buttons of one connector share."""

from collections.abc import Callable, Iterable
from functools import cached_property

from django.contrib import messages

from connectors.console.pages.base import PageView
from connectors.console.pages.connectors.review import draft_facts, tool_facts
from connectors.console.pages.problems import SHARED_KEY_WARNING
from connectors.registry.access import managed_connector, standing
from connectors.registry.listing.actions import ListingOutcome
from connectors.registry.models import Connector, State
from connectors.registry.overview import ConnectorOverview, overviews
from connectors.registry.permissions import ConnectorRole, why_not_resume
from people import page_urls
from people.changes import changing
from people.errors import Conflict


class ConnectorView(PageView):
    """For an admin, or the manager who set the connector up."""

    connector: Connector

    def load(self) -> None:
        self.connector = managed_connector(self.by, slug=self.kwargs["slug"])

    @property
    def url(self) -> str:
        return page_urls.connector(self.connector.slug)

    @property
    def standing(self) -> ConnectorRole:
        return standing(self.by, self.connector)

    @cached_property
    def overview(self) -> ConnectorOverview:
        return overviews([self.connector])[self.connector.pk]

    @property
    def is_draft(self) -> bool:
        return self.connector.state == State.DRAFT

    @property
    def may_resume(self) -> bool:
        return not why_not_resume(self.standing)

    def report(self, outcome: ListingOutcome) -> None:
        level = messages.INFO if outcome.key_untested else messages.SUCCESS
        messages.add_message(self.request, level if outcome.ok else messages.ERROR, outcome.message)

    def all_or_none(self, actions: Iterable[Callable[[], object]]) -> None:
        """One I understand answers for all of them, so the warning gathers what each of them would share."""
        with changing(self.by):
            warnings = []
            for action in actions:
                try:
                    action()
                except Conflict as problem:
                    if problem.code != SHARED_KEY_WARNING:
                        raise
                    warnings.append(problem.message)
            if warnings:
                raise Conflict("\n".join(dict.fromkeys(warnings)), code=SHARED_KEY_WARNING)


class ReviewView(ConnectorView):
    """Shows a draft to an admin, or makes it live."""

    def facts_to_approve(self) -> dict[str, str]:
        return draft_facts(self.connector) if self.is_draft and self.by.is_admin else {}


class SwitchesView(ConnectorView):
    """Turning a tool on approves what its server says of it."""

    saves_under_lock = True

    def facts_to_approve(self) -> dict[str, str]:
        return tool_facts(self.connector)
