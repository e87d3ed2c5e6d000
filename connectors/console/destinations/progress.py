"""How far each feed has got, for the pages, the doctor and retention."""

from dataclasses import dataclass
from datetime import datetime

from audit import sequence
from audit.models import Link, Unchained
from connectors.console.destinations.models import Feed, FeedSubject
from connectors.console.destinations.sending import NO_ADDRESS
from people.models import Alert
from people.scope import tenant_scope


@dataclass(frozen=True)
class Progress:
    feed: Feed
    behind: int | None
    """What it has yet to take. None for approvals, which are not counted."""
    oldest_at: datetime | None

    @property
    def state(self) -> str:
        if self.feed.failures or not self.feed.destination.sealed_address:
            return "failing"
        return "slow" if self.feed.told == "slow" else "working" if self.feed.delivered_at else "unknown"

    @property
    def error(self) -> str:
        return self.feed.error if self.feed.destination.sealed_address else NO_ADDRESS


def progress_of(feed: Feed) -> Progress:
    if feed.subject == FeedSubject.APPROVALS:
        return Progress(feed, None, None)
    if feed.subject == FeedSubject.ALERTS:
        alerts = Alert.objects.filter(number__gt=feed.position).order_by("number")
        return Progress(feed, alerts.count(), alerts.values_list("at", flat=True).first())
    chain = sequence.ends_of(feed.organisation_id)
    position = max(feed.position, chain.removed_number)
    links = Link.objects.filter(organisation_id=chain.pk, number__gt=position).order_by("number")
    behind = chain.number - position + Unchained.objects.filter(organisation_id=chain.pk).count()
    return Progress(feed, behind, links.values_list("event__at", flat=True).first())


def taken_by_all(organisation_id: str) -> int | None:
    """The last event that retention may remove. None if no destination takes events."""
    with tenant_scope(organisation_id):
        return min(Feed.objects.filter(subject=FeedSubject.EVENTS).values_list("position", flat=True), default=None)
