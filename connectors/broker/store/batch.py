"""One transaction's reads and writes for any number of calls.

The SQL is written out because the ORM would cost more than all the rest of a call. It goes around the tenant scope,
so it takes only ids that came from a run's own facts.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection

from audit import writer
from audit.rows import Row, insert_rows
from connectors.broker.gate.facts import ConnectorFacts, Moment, RunFacts
from connectors.broker.gate.reading import NOTHING, Provenance, Reading
from connectors.broker.models import Call, Payload, Status

_REVISIONS = "SELECT organisation_id, value FROM people_revision WHERE organisation_id IN ({}) ORDER BY organisation_id"
_RUNS = (
    "SELECT r.id, r.ended_at IS NULL, c.read, c.pinned FROM broker_run r"
    " JOIN broker_conversation c ON c.id = r.conversation_id WHERE r.id IN ({})"
)
# Asked with the runs, to spare each write a round trip. The second condition is spelled out as in `_HAS_KEY`.
_KEYS_AND = (
    "SELECT idempotency, NULL, NULL, NULL FROM broker_call WHERE idempotency IN ({}) AND idempotency > '' UNION ALL "
)
_SENT = {
    "hour": "SELECT COUNT(*) FROM broker_call WHERE hourly_counter = %s AND sent_at > %s",
    "day": "SELECT COUNT(*) FROM broker_call WHERE delegation_id = %s AND sent_at >= %s",
}
_NOTE_READ = "UPDATE broker_conversation SET read = %s WHERE id IN ({})"
_PIN = "UPDATE broker_conversation SET pinned = %s WHERE id IN ({})"
_FINISH = (
    "UPDATE broker_call SET status = %s, code = %s, message = %s, deadline = NULL"
    " WHERE status = %s AND id IN ({}) RETURNING id, joined_at, idempotency"
)
_FINISH_COLLECTED = (
    "UPDATE broker_call SET status = %s, code = %s, message = %s, deadline = NULL,"
    " idempotency = CASE WHEN EXISTS (SELECT 1 FROM broker_message m WHERE m.key = CASE broker_call.id {keys} END)"
    " THEN idempotency ELSE '' END WHERE status = %s AND id IN ({{}})"
    " RETURNING id, joined_at, idempotency"
)
# The second condition is the partial index's own, which SQLite needs to see spelled out.
_HAS_KEY = "SELECT 1 FROM broker_call WHERE idempotency = %s AND idempotency > ''"
_USED = "SELECT CASE WHEN used_on = %s THEN used ELSE 0 END FROM broker_standingapproval WHERE id = %s"
_USE_ONE = (
    "UPDATE broker_standingapproval SET used = CASE WHEN used_on >= %s THEN used + 1 ELSE 1 END,"
    " used_on = CASE WHEN used_on >= %s THEN used_on ELSE %s END WHERE id = %s RETURNING used"
)
_SET_USED = "UPDATE broker_standingapproval SET used = %s WHERE id = %s"


class Ending(NamedTuple):
    status: str
    code: str = ""
    message: str = ""
    collected_unless: str | None = None
    """Set when its caller is there to take the outcome: the key of the message that would say they have given up."""


def _execute(sql: str, parameters: Sequence[Any], ids: Collection[str] = ()) -> list[Any]:
    with connection.cursor() as cursor:
        cursor.execute(sql.format(", ".join(["%s"] * len(ids))), [*parameters, *ids])
        rows: list[Any] = cursor.fetchall() if cursor.cursor.description else []
        return rows


@lru_cache(maxsize=1024)
def _reading(stored: str) -> Reading:
    return Reading.from_json(json.loads(stored))


class CallBatch:
    """With `lock`, use it inside a transaction and `flush` before the commit. Without, it only reads."""

    def __init__(self, runs: Collection[RunFacts], *, lock: bool = True, keys: Collection[str] = ()) -> None:
        """`keys` are those that `has_call_with` is likely to be asked about."""
        self._free_keys = set(keys)
        self._revisions: dict[str, str] = {}
        self._open_runs: set[str] = set()
        self._readings: dict[str, Reading] = {}
        self._pinned: set[str] = set()
        self._pinning: set[str] = set()
        self._counted: dict[tuple[str, str], int] = {}
        self._added: dict[tuple[str, str], int] = defaultdict(int)
        self._read_more: set[str] = set()
        self._locked = lock
        self._used: dict[str, int] = {}
        self._used_as_stored: dict[str, int] = {}
        self._results: dict[str, Callable[[], Row]] = {}
        self._calls: list[Row] = []
        self._events: list[Row] = []
        self._endings: dict[tuple[str, str, str, bool], dict[str, Row]] = defaultdict(dict)
        self._collected_unless: dict[str, str] = {}
        self.witness = ""
        """The id of an event that was flushed. It exists afterwards only if the transaction committed."""
        if runs:
            self._read(runs, lock)
        self.now = datetime.now(UTC)

    def _read(self, runs: Collection[RunFacts], lock: bool) -> None:
        for_update = " FOR UPDATE" if lock and connection.features.has_select_for_update else ""
        self._revisions = dict(_execute(_REVISIONS + for_update, (), {run.tenant.id for run in runs}))
        # A statement of its own, so that it sees whatever committed while we waited for the lock.
        conversations = {run.id: run.conversation_id for run in runs}
        keys = list(self._free_keys)
        sql = _KEYS_AND.format(", ".join(["%s"] * len(keys))) + _RUNS if keys else _RUNS
        for run_id, is_open, read, pinned in _execute(sql, keys, conversations):
            if read is None:
                self._free_keys.discard(run_id)
                continue
            if is_open:
                self._open_runs.add(run_id)
            self._readings[conversations[run_id]] = _reading(read)
            if pinned:
                self._pinned.add(conversations[run_id])

    def is_current(self, run: RunFacts) -> bool:
        return self._revisions.get(run.tenant.id) == run.tenant.revision

    def read_by(self, run: RunFacts) -> Reading:
        return self._readings.get(run.conversation_id, NOTHING)

    def is_pinned(self, run: RunFacts) -> bool:
        return run.conversation_id in self._pinned

    def moment(self, run: RunFacts, connectors: Iterable[ConnectorFacts] = ()) -> Moment:
        return Moment(
            now=self.now,
            run_ended=run.id not in self._open_runs,
            read=self.read_by(run),
            pinned=self.is_pinned(run),
            calls_this_hour={
                connector.id: self._sent("hour", run.hourly_counter(connector))
                for connector in connectors
                if connector.hourly_limit is not None
            },
            calls_today={
                delegation.id: self._sent("day", delegation.id)
                for delegation in run.agent.delegations_for(run.person)
                if delegation.daily_budget is not None
            },
        )

    def _sent(self, period: str, counter: str) -> int:
        if (period, counter) not in self._counted:
            midnight = self.now.replace(hour=0, minute=0, second=0, microsecond=0)
            since = connection.ops.adapt_datetimefield_value(
                midnight if period == "day" else self.now - timedelta(hours=1)
            )
            self._counted[period, counter] = _execute(_SENT[period], (counter, since))[0][0]
        return self._counted[period, counter] + self._added[period, counter]

    def used_today(self, standing_id: str) -> int:
        """Under the lock, reading the count also stores one more, so that a lone call costs one statement.

        `flush` puts it right where that was not so.
        """
        if standing_id not in self._used:
            today = connection.ops.adapt_datefield_value(self.now.date())
            if not self._locked:
                return sum(used for (used,) in _execute(_USED, (today, standing_id)))
            [(stored,)] = _execute(_USE_ONE, (today, today, today, standing_id))
            self._used_as_stored[standing_id], self._used[standing_id] = stored, stored - 1
        return self._used[standing_id]

    def use(self, standing_id: str) -> int:
        """Counts a call under a standing approval, and returns today's count."""
        self._used[standing_id] = self.used_today(standing_id) + 1
        return self._used[standing_id]

    def has_call_with(self, idempotency: str) -> bool:
        if idempotency in self._free_keys:
            return False
        return any(call["idempotency"] == idempotency for call in self._calls) or bool(
            _execute(_HAS_KEY, (idempotency,))
        )

    def join_pending(self, idempotency: str) -> Row | None:
        """The call with this key that is not yet flushed. It will keep its result."""
        for index, call in enumerate(self._calls):
            if call["idempotency"] == idempotency:
                self._calls[index] = {**call, "joined_at": self.now}
                return call
        return None

    def add_call(self, call: Row) -> None:
        self._calls.append(call)
        self._free_keys.discard(call["idempotency"])
        if call["sent_at"]:
            self._added["hour", call["hourly_counter"]] += 1
            self._added["day", call["delegation_id"]] += 1

    def add_event(self, event: Row) -> None:
        self._events.append(event)

    def note_read(self, run: RunFacts, source: Provenance) -> None:
        if source not in (read := self.read_by(run)).sources:
            self._readings[run.conversation_id] = read.plus(source)
            self._read_more.add(run.conversation_id)

    def pin(self, run: RunFacts) -> None:
        self._pinned.add(run.conversation_id)
        self._pinning.add(run.conversation_id)

    def finish_call(self, call_id: str, ending: Ending, event: Row, result: Callable[[], Row] | None = None) -> None:
        """The event is written only if this is what ends the call, so that a call never has two outcomes."""
        self._endings[str(ending.status), ending.code, ending.message, bool(ending.collected_unless)][call_id] = event
        if ending.collected_unless:
            self._collected_unless[call_id] = ending.collected_unless
        if result:
            self._results[call_id] = result

    def flush(self) -> None:
        insert_rows(Call, self._calls)
        by_reading = defaultdict(list)
        for conversation_id in self._read_more:
            by_reading[self._readings[conversation_id]].append(conversation_id)
        for reading, conversation_ids in by_reading.items():
            _execute(_NOTE_READ, (json.dumps(reading.to_json()),), conversation_ids)
        if self._pinning:
            _execute(_PIN, (True,), self._pinning)
            self._pinning.clear()
        for standing_id, used in self._used.items():
            if used != self._used_as_stored[standing_id]:
                _execute(_SET_USED, (used, standing_id))
                self._used_as_stored[standing_id] = used
        self._end_calls()
        writer.write(self._events)
        if self._events:
            self.witness = self._events[0]["id"]
        for written in (self._calls, self._read_more, self._endings, self._events, self._counted, self._added):
            written.clear()

    def _end_calls(self) -> None:
        results = []
        for (*ending, collected), events in self._endings.items():
            sql, keys = _FINISH, []
            if collected:
                sql = _FINISH_COLLECTED.format(keys=" ".join(["WHEN %s THEN %s"] * len(events)))
                keys = [part for call_id in events for part in (call_id, self._collected_unless[call_id])]
            for call_id, joined_at, key in _execute(sql, (*map(str, ending), *keys, Status.RUNNING.value), events):
                self._events.append(events[call_id])
                # A collected result is wanted only by a repeat that joined, or a client that gave up and may return.
                if (result := self._results.pop(call_id, None)) and (joined_at or key or not collected):
                    results.append(result())
        if results:
            insert_rows(Payload, results)
