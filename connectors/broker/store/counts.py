"""How many calls a budget or an hourly limit has seen, at the same cost however many there are.

A delegation has a counter for each day. An hour slides, so its counter never starts again: each call keeps the number
that it drew, and the hour holds every call from the first whose time is inside it.
An agent's model tokens have a counter for each day, and another for each person.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from hashlib import sha256
from typing import Any

from django.db import connection

from audit.ids import new_id
from audit.rows import Row, Statement, execute, inserts, slots
from connectors.broker.models import Counter

_HOUR = timedelta(hours=1)
_TICK = timedelta(microseconds=1)

_COUNTERS = "SELECT name, id, calls, last_at FROM broker_counter WHERE name IN ({})"
# A call that is dated more than an hour ahead was sent under a wrong clock.
_FIRST_IN_HOUR = (
    "SELECT hourly_number FROM broker_call WHERE hourly_counter = %s AND sent_at > %s AND sent_at <= %s"
    " ORDER BY sent_at LIMIT 1"
)
_OR_UPDATE = " ON CONFLICT (name) DO UPDATE SET calls = excluded.calls, last_at = excluded.last_at"
_OR_ADD = " ON CONFLICT (name) DO UPDATE SET calls = broker_counter.calls + excluded.calls, last_at = excluded.last_at"


def day_name(delegation_id: str, now: datetime) -> str:
    return f"{delegation_id} {now.date()}"


def tokens_name(agent_id: str, person_id: str, now: datetime) -> str:
    """With no person, the agent's total. Two ids and a date are too long for a name."""
    return f"tokens {sha256(f'{agent_id} {person_id}'.encode()).hexdigest()[:32]} {now.date()}"


@dataclass(slots=True)
class _Count:
    id: str = ""
    calls: int = 0
    last_at: datetime | None = None
    unstored: int = 0
    before_hour: int | None = None


class Counts:
    """One transaction's view. It may add calls only under their organisation's lock."""

    def __init__(self, now: datetime) -> None:
        self._now = now
        self._counts: dict[str, _Count] = {}
        self._changed: dict[str, Row] = {}
        self._tokens: dict[str, dict[str, Any]] = {}

    def asking(self, names: Collection[str]) -> Statement:
        """For a caller that has a round trip to share. It gives the rows to `learn`."""
        self._counts.update((name, _Count()) for name in names)
        return _COUNTERS.format(slots(len(names))), list(names)

    def learn(self, rows: Iterable[Any]) -> None:
        for name, id, calls, last_at in rows:
            self._counts[name] = _Count(id, calls, last_at if last_at.tzinfo else last_at.replace(tzinfo=UTC))

    def _load(self, *names: str) -> _Count:
        if missing := [name for name in names if name not in self._counts]:
            self.learn(*execute(self.asking(missing)))
        return self._counts[names[0]]

    def today(self, delegation_id: str) -> int:
        return self._load(day_name(delegation_id, self._now)).calls

    def this_hour(self, name: str) -> int:
        count = self._load(name)
        if count.before_hour is None:
            stored = count.calls - count.unstored
            edges = map(connection.ops.adapt_datetimefield_value, (self._now - _HOUR, self._now + _HOUR))
            [first] = execute((_FIRST_IN_HOUR, (name, *edges))) if stored else [[]]
            count.before_hour = first[0][0] - 1 if first and first[0][0] else stored
        return count.calls - count.before_hour

    def add(self, organisation_id: str, hourly_counter: str, delegation_id: str) -> Row:
        """Counts a call that is being sent, and returns what its row must say of that."""
        daily = [day_name(delegation_id, self._now)] if delegation_id else []
        hourly, sent_at = self._load(hourly_counter, *daily), self._now
        # Times must rise with the numbers, though one machine's clock is a little behind another's.
        if hourly.last_at and sent_at <= hourly.last_at < sent_at + _HOUR:
            sent_at = hourly.last_at + _TICK
        for name in (hourly_counter, *daily):
            count = self._counts[name]
            count.id, count.last_at = count.id or new_id(), sent_at
            count.calls += 1
            count.unstored += 1
            whose = {"id": count.id, "organisation_id": organisation_id, "name": name}
            self._changed[name] = {**whose, "calls": count.calls, "last_at": sent_at}
        counted = {"hourly_counter": hourly_counter, "hourly_number": hourly.calls}
        return {**counted, "delegation_id": delegation_id, "sent_at": sent_at}

    def tokens(self, names: Collection[str]) -> dict[str, int]:
        return {name: self._load(name, *names).calls for name in names}

    def add_tokens(self, organisation_id: str, name: str, tokens: int) -> None:
        """Needs no lock, since the database does the adding."""
        blank = {"id": new_id(), "organisation_id": organisation_id, "name": name, "calls": 0, "last_at": self._now}
        self._tokens.setdefault(name, blank)["calls"] += tokens

    def storing(self) -> list[Statement]:
        changed, self._changed = self._changed, {}
        for name in changed:
            self._counts[name].unstored = 0
        # In one order, so that two processes never wait for each other's rows.
        tokens, self._tokens = [self._tokens[name] for name in sorted(self._tokens)], {}
        adding = inserts(Counter, tokens, _OR_ADD) if tokens else []
        return inserts(Counter, list(changed.values()), _OR_UPDATE) + adding
