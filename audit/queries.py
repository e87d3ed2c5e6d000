"""Finds events, newest first, always by walking an index."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Any

from django.db.models import BooleanField, F, Func, QuerySet, Value
from django.db.models.lookups import Exact

from audit.ids import first_id_at
from audit.models import Event
from audit.rows import Row

COLUMNS = (
    *("id", "type", "at", "actor", "actor_kind", "door", "credential"),
    *("person", "agent", "connector", "tool", "run", "outcome"),
)
CHUNK = 1000

# An id holds the time at which it was made, so ids index time too. The slack allows for a clock being set back.
_SLACK = timedelta(minutes=10)
_EARLIEST, _LATEST = datetime(1971, 1, 1, tzinfo=UTC), datetime(2112, 1, 1, tzinfo=UTC)
_NARROWEST_FIRST = ("run", "person", "actor")


class _Unindexed(Func):
    """SQLite has no statistics to choose between indexes by. It never uses one for a column behind a plus sign."""

    template = "%(expressions)s"

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        return self.as_sql(compiler, connection, template="+%(expressions)s", **context)


class _NamesRule(Func):
    """Whether an event's data lists a rule. Django's own `contains` does not work on SQLite."""

    template, arg_joiner = "(%(expressions)s)", " -> 'rules' ? "
    output_field = BooleanField()

    def as_sqlite(self, compiler: Any, connection: Any, **context: Any) -> Any:
        template = "EXISTS (SELECT 1 FROM json_each(%(expressions)s)"
        return self.as_sql(compiler, connection, template=template, arg_joiner=", '$.rules') WHERE value = ", **context)


@dataclass(frozen=True)
class Selection:
    organisation_id: str
    equal: Mapping[str, str] = field(default_factory=dict)
    since: datetime | None = None
    until: datetime | None = None
    """Not included."""
    only_of: str | None = None
    """An email: only what that person did, or what was done in their name."""
    kinds: tuple[str, ...] = ()
    rule: str = ""
    """Neither has an index, which every call would pay for: they sift what the other filters find."""

    def newest(self, limit: int, before: str = "") -> list[Row]:
        if self.only_of is None:
            return list(self._events(before)[:limit])
        # One query with OR would walk the whole organisation's record for someone who has done little.
        ways = ({"person": self.only_of}, {"actor": self.only_of, "actor_kind": "person"})
        found = {row["id"]: row for way in ways for row in self._events(before, **way)[:limit]}
        return [found[id] for id in sorted(found, reverse=True)[:limit]]

    def among(self, ids: list[str]) -> set[str]:
        return set(self._events("").filter(pk__in=ids).order_by().values_list("id", flat=True))

    def chunks(self) -> Iterator[list[Row]]:
        """Each chunk is a query of its own, so nothing is held open between them."""
        before = ""
        while rows := self.newest(CHUNK, before):
            yield rows
            before = rows[-1]["id"]

    def _events(self, before: str, **also: str) -> QuerySet[Event, Any]:
        events = Event.objects.of(self.organisation_id).order_by("-id")
        narrowest = next((name for name in _NARROWEST_FIRST if name in self.equal or name in also), None)
        for name, value in (*self.equal.items(), *also.items()):
            indexed = narrowest in (None, name) or name == "id"
            events = events.filter(**{name: value}) if indexed else events.filter(Exact(_Unindexed(name), value))
        if self.kinds:
            events = events.filter(data__kind__in=self.kinds)
        if self.rule:
            events = events.filter(_NamesRule(F("data"), Value(self.rule)))
        ends = [before] if before else []
        if self.since:
            events = events.filter(at__gte=self.since, id__gte=_id_near(self.since, -_SLACK))
        if self.until:
            events = events.filter(at__lt=self.until)
            ends.append(_id_near(self.until, _SLACK))
        events = events.filter(id__lt=min(ends)) if ends else events
        rows: QuerySet[Event, Any] = events.values(*COLUMNS, "data")
        return rows


def _id_near(moment: datetime, slack: timedelta) -> str:
    return first_id_at(min(max(moment, _EARLIEST), _LATEST) + slack)


def flatten(row: Row) -> dict[str, Any]:
    """An event as it is published: its columns, then the keys of its data."""
    columns = {name: row[name] or None for name in COLUMNS}
    columns["at"] = row["at"].isoformat(timespec="microseconds").replace("+00:00", "Z")
    return {**columns, **row["data"], **columns}
