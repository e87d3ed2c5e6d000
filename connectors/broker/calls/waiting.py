"""Waits for a call. An organisation's waiters are read together, so a crowd that arrives or wakes costs few queries."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection
from contextlib import ExitStack
from typing import NamedTuple

from audit.rows import among
from connectors.broker.access import Access
from connectors.broker.calls import outcome_queue
from connectors.broker.calls.reports import Report
from connectors.broker.calls.stored import NO_SUCH_CALL, Read, Wanted, read_calls
from connectors.broker.gate.snapshot import cached_run, snapshot
from connectors.broker.models import UNFINISHED, Call, Run, Status
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.lanes import Lanes
from connectors.broker.runtime.wakeups import Topic, Watch
from people.errors import NotFound, Problem
from people.scope import all_tenants, tenant_scope

_AT_A_TIME = 25

_ENDS_A_RUN = (
    "token_hash",
    "ended_at",
    "agent__active",
    "opener_token__revoked_at",
    "person__offboarded_at",
    "person__user__is_active",
    "person__user__password",
)


def _statuses(call_ids: list[str]) -> dict[str, str]:
    """Of those that no longer wait for approval."""
    return dict(Call.objects.filter(pk__in=among(call_ids)).exclude(status=Status.WAITING).values_list("pk", "status"))


def _standing(run_ids: list[str]) -> dict[str, int]:
    """A hash of the fields that end each run. Watching the revision would wake every waiter at each new token."""
    return {row[0]: hash(row) for row in Run.objects.filter(pk__in=among(run_ids)).values_list("pk", *_ENDS_A_RUN)}


_CALLS = Topic(_statuses, announced=True)
_RUNS = Topic(_standing, ticks=2)


class _Question(NamedTuple):
    wanted: Wanted
    runs: Collection[str]
    """Those on whose standing the answer depends, as far as that is known."""


class _Look(NamedTuple):
    read: Read
    standing: dict[str, int]


def _owners(_: str, call_ids: list[str]) -> list[tuple[str, str] | Problem]:
    with all_tenants():
        rows = Call.objects.filter(pk__in=among(call_ids)).values_list("pk", "organisation_id", "run_id")
        found = {row[0]: row[1:] for row in rows}
    return [found.get(call_id) or NotFound(NO_SUCH_CALL) for call_id in call_ids]


def _look(organisation_id: str, questions: list[_Question]) -> list[_Look | Problem]:
    with tenant_scope(organisation_id):
        # Before the calls, so that whatever is revoked in between shows as a change.
        standing = _standing(runs) if (runs := [run_id for it in questions for run_id in it.runs]) else {}
        if len(standing) > 1:
            snapshot().load_runs(standing)
        found = read_calls([it.wanted for it in questions])
    return [read if isinstance(read, Problem) else _Look(read, standing) for read in found]


_finding: Lanes[str, tuple[str, str]] = Lanes(_owners, most=20 * _AT_A_TIME)
_reading: Lanes[_Question, _Look] = Lanes(_look, most=_AT_A_TIME)


async def wait_for_call(
    call_id: str,
    access: Access,
    seconds: float,
    *,
    through_run: str = "",
    while_in: Collection[str] = UNFINISHED,
    hang_up: Callable[[], Awaitable[object]] | None = None,
) -> Report:
    """`hang_up` returns when the caller has gone, which ends the waiting.

    So does stopping this process, unless only a running call is waited for: whoever does that has a call in flight.
    """
    await outcome_queue.flush_outcomes()
    asked_at = time.monotonic()
    with ExitStack() as cleanup:
        if gone := asyncio.ensure_future(hang_up()) if hang_up else None:
            cleanup.callback(gone.cancel)
        watch = cleanup.enter_context(Watch(call_id, gone))
        known = cached_run(through_run)
        organisation_id, run_id = (known.tenant.id, known.id) if known else await _finding.ask("", call_id)
        runs = {run_id} if seconds else set()
        while True:
            watch.reset()
            read, standing = await _reading.ask(organisation_id, _Question(Wanted(call_id, access, through_run), runs))
            call, run = read.call, read.run
            patience = max(seconds, outcome_queue.MOMENT_SECONDS) if call.status == Status.RUNNING else seconds
            remaining = asked_at + patience - time.monotonic()
            if call.status not in while_in or remaining <= 0 or (wakeups.stopping and Status.WAITING in while_in):
                return read.report
            expect_status(watch, call_id, call.status)
            for run_id in (runs := {run.id, call.run_id}):
                watch.expect(_RUNS, run_id, standing.get(run_id))
            await watch.wait(remaining, call.deadline, run.expires_at, run.opener.expires_at)
            if watch.abandoned:
                return read.report


def expect_status(watch: Watch, call_id: str, status: str) -> None:
    watch.expect(_CALLS, call_id, None if status == Status.WAITING else status)
