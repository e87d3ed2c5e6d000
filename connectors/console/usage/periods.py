"""One period's usage, in the same few queries whatever the size of the audit log."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from audit.models import Event, Link, Unchained
from connectors.console.usage.counts import UsageCounts
from connectors.console.usage.models import EVERY, Bookmark, Grain, Tally
from people.errors import Forbidden
from people.principal import Principal

USUAL_DELAY = timedelta(minutes=2)


@dataclass(frozen=True)
class Period:
    label: str
    grain: Grain
    steps: int


PERIODS = {
    "24h": Period("24 hours", Grain.HOUR, 24),
    "7d": Period("7 days", Grain.DAY, 7),
    "30d": Period("30 days", Grain.DAY, 30),
}


@dataclass(frozen=True)
class Usage:
    total: UsageCounts
    over_time: dict[datetime, UsageCounts]
    by_connector: dict[str, UsageCounts]
    by_agent: dict[str, UsageCounts]
    stuck_at: datetime | None
    """The time of the first event that is not counted yet, if it should have been by now."""


def read_usage(period: Period, *, connector: str = EVERY, agent: str = EVERY, by: Principal) -> Usage:
    if not by.reads_record:
        raise Forbidden("Only an admin or an auditor can see usage.", code="admin_required")
    latest = period.grain.start_of(timezone.now())
    over_time = {latest - period.grain.length * back: UsageCounts() for back in reversed(range(period.steps))}
    tallies = Tally.objects.filter(grain=period.grain, start__range=(min(over_time), latest))
    total = UsageCounts()
    for start, counts in tallies.filter(connector=connector, agent=agent).values_list("start", "counts"):
        over_time[start].add(counts)
        total.add(counts)
    by_connector = _by("connector", connector, tallies.filter(agent=agent))
    by_agent = _by("agent", agent, tallies.filter(connector=connector))
    return Usage(total, over_time, by_connector, by_agent, _stuck_at(by.organisation.pk))


def _by(column: str, only: str, tallies: QuerySet[Tally]) -> dict[str, UsageCounts]:
    """The busiest first."""
    chosen = tallies.exclude(**{column: EVERY}) if only == EVERY else tallies.filter(**{column: only})
    found: dict[str, UsageCounts] = defaultdict(UsageCounts)
    for slug, counts in chosen.values_list(column, "counts"):
        found[slug].add(counts)
    return dict(sorted(found.items(), key=lambda item: (-item[1].sent - item[1].refused, item[0])))


def _stuck_at(organisation_id: str) -> datetime | None:
    counted = Bookmark.objects.values_list("number", flat=True).first() or 0
    uncounted = Link.objects.filter(organisation_id=organisation_id, number__gt=counted).order_by("number")
    unchained = Unchained.objects.filter(organisation_id=organisation_id).order_by("pk")
    ids = [rows.values_list("pk", flat=True).first() or "" for rows in (uncounted, unchained)]
    times = Event.objects.of(organisation_id).filter(pk__in=ids).values_list("at", flat=True)
    return min((at for at in times if timezone.now() - at > USUAL_DELAY), default=None)
