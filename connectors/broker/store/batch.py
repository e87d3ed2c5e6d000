"""One transaction's reads and writes for any number of calls.

The SQL is written out because the ORM would cost more than all the rest of a call. It goes around the tenant scope,
so it takes only ids that came from a run's own facts.
"""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from typing import Any, NamedTuple

from django.db import connection

from audit import writer
from audit.rows import Row, Statement, execute, inserts, slots
from connectors.broker.gate.facts import ConnectorFacts, Moment, RunFacts, ToolFacts
from connectors.broker.gate.reading import NOTHING, Provenance, Reading
from connectors.broker.models import Call, Failure, Payload, Status
from connectors.broker.store.counts import Counts, day_name
from connectors.registry.waits import Waits, waits_in_force
from people import locks
from people.models import Revision
from people.scope import tenant_scope
from vault.keys import SealedKey

_REVISIONS = "SELECT organisation_id, value FROM people_revision WHERE organisation_id IN ({})"
_RUNS = (
    "SELECT r.id, r.ended_at IS NULL, c.read, c.pinned,"
    " EXISTS (SELECT 1 FROM registry_keywait w WHERE w.organisation_id = r.organisation_id)"
    " FROM broker_run r JOIN broker_conversation c ON c.id = r.conversation_id WHERE r.id IN ({})"
)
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
_KEYS = "SELECT idempotency FROM broker_call WHERE idempotency IN ({}) AND idempotency > ''"
# A day that another machine has already begun counts as today.
_USED = "SELECT id, CASE WHEN used_on >= %s THEN used ELSE 0 END FROM broker_standingapproval WHERE id IN ({})"
_SET_USED = (
    "UPDATE broker_standingapproval SET used = %s, used_on = CASE WHEN used_on >= %s THEN used_on ELSE %s END"
    " WHERE id = %s"
)


class Ending(NamedTuple):
    status: str
    code: str = ""
    message: str = ""
    collected_unless: str | None = None
    """Set when its caller is there to take the outcome: the key of the message that would say they have given up."""


class Hints(NamedTuple):
    """What a write is likely to ask about. It is read with the runs, which spares a round trip."""

    idempotency: str = ""
    hourly_counter: str = ""
    standing_ids: Collection[str] = ()


def _among(sql: str, parameters: Sequence[Any], ids: Collection[str]) -> Statement:
    return sql.format(slots(len(ids))), [*parameters, *ids]


@lru_cache(maxsize=1024)
def _reading(stored: str) -> Reading:
    return Reading.from_json(json.loads(stored))


class CallBatch:
    """With `lock`, use it inside a transaction and `flush` before the commit. Without, it only reads."""

    def __init__(self, runs: Collection[RunFacts], *, lock: bool = True, opening: Sequence[Statement] = ()) -> None:
        """`opening` goes before its first SQL."""
        self.now = datetime.now(UTC)
        self.counts = Counts(self.now)
        self._next = list(opening)
        self.skipped: set[str] = set()
        self._revisions: dict[str, str] = {}
        self._open_runs: set[str] = set()
        self._readings: dict[str, Reading] = {}
        self._pinned: set[str] = set()
        self._pinning: set[str] = set()
        self._have_waits: set[str] = set()
        self._waits: dict[str, dict[tuple[str, str], datetime]] = {}
        self._failures: dict[str, Row] = {}
        self._read_more: set[str] = set()
        self._used: dict[str, int] = {}
        self._used_more: set[str] = set()
        self._free_keys: set[str] = set()
        self._results: dict[str, Callable[[], Row]] = {}
        self._calls: list[Row] = []
        self._place_by_key: dict[str, int] = {}
        self._events: list[Row] = []
        self._endings: dict[tuple[str, str, str, bool], dict[str, Row]] = defaultdict(dict)
        self._collected_unless: dict[str, str] = {}
        self.witness = ""
        """The id of an event that was flushed. It exists afterwards only if the transaction committed."""
        self._locks_rows = lock and locks.has_row_locks()
        self.read(runs)

    def read(self, runs: Collection[RunFacts], hints: Collection[Hints] = (), *, skip_locked: bool = False) -> None:
        """Once for a batch. With `skip_locked`, write no intent for an organisation in `skipped`."""
        if runs:
            self._read(runs, hints)
        if self.skipped and not skip_locked:
            for organisation_id in sorted(self.skipped):
                Revision.lock(organisation_id)
            self.now = datetime.now(UTC)
            self.counts = Counts(self.now)
            self._read(runs, hints)

    def _read(self, runs: Collection[RunFacts], hints: Collection[Hints]) -> None:
        by_id, organisations = {run.id: run for run in runs}, {run.tenant.id for run in runs}
        asked = {
            "revisions": _among(
                _REVISIONS + (" FOR UPDATE SKIP LOCKED" if self._locks_rows else ""), (), organisations
            ),
            # Statements of their own, so that they see all that committed before the lock was ours.
            "runs": _among(_RUNS, (), by_id),
        }
        if keys := {hint.idempotency for hint in hints if hint.idempotency}:
            asked["keys"] = _among(_KEYS, (), keys)
        if counters := {hint.hourly_counter for hint in hints if hint.hourly_counter}:
            delegations = (it for run in by_id.values() for it in run.agent.delegations_for(run.person))
            asked["counters"] = self.counts.asking(counters | {day_name(it.id, self.now) for it in delegations})
        if standing_ids := {id for hint in hints for id in hint.standing_ids}:
            asked["used"] = _among(_USED, (self._today(),), standing_ids)
        found = dict(zip(asked, self._send(*asked.values()), strict=True))
        self._revisions = dict(found["revisions"])
        # One that has no row at all was deleted, and is not to be waited for.
        missing = self._locks_rows and organisations - self._revisions.keys()
        self.skipped = {id for id, _ in execute(_among(_REVISIONS, (), missing))[0]} if missing else set()
        self._free_keys = keys - {key for (key,) in found.get("keys", ())}
        self._used = dict(found.get("used", ()))
        self.counts.learn(found.get("counters", ()))
        self._open_runs = {run_id for run_id, is_open, *_ in found["runs"] if is_open}
        self._readings = {by_id[run_id].conversation_id: _reading(read) for run_id, _, read, *_ in found["runs"]}
        self._pinned = {by_id[run_id].conversation_id for run_id, _, _, pinned, _ in found["runs"] if pinned}
        self._have_waits = {by_id[run_id].tenant.id for run_id, *_, has_waits in found["runs"] if has_waits}

    def is_current(self, run: RunFacts) -> bool:
        return self._revisions.get(run.tenant.id) == run.tenant.revision

    def read_by(self, run: RunFacts) -> Reading:
        return self._readings.get(run.conversation_id, NOTHING)

    def is_pinned(self, run: RunFacts) -> bool:
        return run.conversation_id in self._pinned

    def waits_of(self, run: RunFacts) -> dict[tuple[str, str], datetime]:
        """Those that servers have asked of its organisation's keys. They are read only if there are any."""
        id, is_imagined = run.tenant.id, run.id not in self._open_runs  # By Why?, so its row could not say.
        if (is_imagined or id in self._have_waits) and id not in self._waits:
            with tenant_scope(id):
                self._waits[id] = waits_in_force()
        return self._waits.get(id, {})

    def seconds_to_wait(self, run: RunFacts, tool: ToolFacts | None, key: SealedKey | None) -> int:
        """What is left of the server's `Retry-After`. A read of several accounts goes on while one of them may."""
        if not (known := self.waits_of(run)) or tool is None:
            return 0
        waits, keys = Waits(run.tenant.id, tool.connector.slot, known), tool.target.reached if tool.target else [key]
        return min((waits.seconds_left(each.id if each else None) for each in keys), default=0)

    def moment(self, run: RunFacts, connectors: Iterable[ConnectorFacts] = ()) -> Moment:
        return Moment(
            now=self.now,
            run_ended=run.id not in self._open_runs,
            read=self.read_by(run),
            pinned=self.is_pinned(run),
            calls_this_hour={
                connector.id: self.counts.this_hour(run.hourly_counter(connector))
                for connector in connectors
                if connector.hourly_limit is not None
            },
            calls_today={
                delegation.id: self.counts.today(delegation.id)
                for delegation in run.agent.delegations_for(run.person)
                if delegation.daily_budget is not None
            },
        )

    def used_today(self, standing_id: str) -> int:
        if standing_id not in self._used:
            self._used.update(*execute(_among(_USED, (self._today(),), [standing_id])))
        return self._used.get(standing_id, 0)

    def use(self, standing_id: str) -> int:
        """Counts a call under a standing approval, and returns today's count."""
        self._used[standing_id] = self.used_today(standing_id) + 1
        self._used_more.add(standing_id)
        return self._used[standing_id]

    def _today(self) -> Any:
        return connection.ops.adapt_datefield_value(self.now.date())

    def has_call_with(self, idempotency: str) -> bool:
        if idempotency in self._free_keys:
            return False
        return idempotency in self._place_by_key or any(execute(_among(_KEYS, (), [idempotency])))

    def join_pending(self, idempotency: str) -> Row | None:
        """The call with this key that is not yet flushed. It will keep its result."""
        if (place := self._place_by_key.get(idempotency)) is None:
            return None
        self._calls[place] = call = {**self._calls[place], "joined_at": self.now}
        return call

    def add_call(self, call: Row) -> None:
        if key := call["idempotency"]:
            self._place_by_key[key] = len(self._calls)
            self._free_keys.discard(key)
        self._calls.append(call)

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

    def keep_failure(self, failure: Row) -> None:
        """Like the event, only if this batch ends its call."""
        self._failures[failure["call_id"]] = failure

    def flush(self, closing: Sequence[Statement] = ()) -> None:
        if self._endings:
            self._send()
        statements = [*self._next, *inserts(Call, self._calls), *self.counts.storing()]
        by_reading = defaultdict(list)
        for conversation_id in self._read_more:
            by_reading[self._readings[conversation_id]].append(conversation_id)
        for reading, conversation_ids in by_reading.items():
            statements.append(_among(_NOTE_READ, (json.dumps(reading.to_json()),), conversation_ids))
        if self._pinning:
            statements.append(_among(_PIN, (True,), self._pinning))
        while self._used_more:
            standing_id = self._used_more.pop()
            statements.append((_SET_USED, (self._used[standing_id], self._today(), self._today(), standing_id)))
        if self._events:
            self.witness = self._events[0]["id"]
        writer.write(self._events, after=statements, before=closing)
        for written in (self._calls, self._place_by_key, self._read_more, self._pinning, self._next, self._events):
            written.clear()

    def _send(self, *statements: Statement) -> list[list[Any]]:
        """Gives the statements' rows. Calls that were finished meanwhile are ended in the same round trip."""
        finishing = []
        for (*ending, collected), events in self._endings.items():
            sql, keys = _FINISH, []
            if collected:
                sql = _FINISH_COLLECTED.format(keys=" ".join(["WHEN %s THEN %s"] * len(events)))
                keys = [part for call_id in events for part in (call_id, self._collected_unless[call_id])]
            finishing.append(_among(sql, (*ending, *keys, Status.RUNNING.value), events))
        answers = execute(*self._next, *finishing, *statements)[len(self._next) :]
        results, failures = [], []
        for ((*_, collected), events), rows in zip(self._endings.items(), answers, strict=False):
            for call_id, joined_at, key in rows:
                self._events.append(events[call_id])
                # A collected result is wanted only by a repeat that joined, or a client that gave up and may return.
                if (result := self._results.pop(call_id, None)) and (joined_at or key or not collected):
                    results.append(result())
                if failure := self._failures.pop(call_id, None):
                    failures.append(failure)
        self._endings.clear()
        self._next = [*inserts(Payload, results), *inserts(Failure, failures)]
        return answers[len(finishing) :]
