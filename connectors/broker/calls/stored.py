"""Reads calls back. Expiry is judged here, so that no answer depends on when the sweep last ran."""

import asyncio
import time
from collections.abc import Awaitable, Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress

from connectors.broker.access import Access, fix_url
from connectors.broker.approvals.approvers import open_seats
from connectors.broker.calls import outcome_queue, payloads, pin
from connectors.broker.calls.dispatch import OUTCOME_UNKNOWN
from connectors.broker.calls.expiry import settle
from connectors.broker.calls.reports import Report
from connectors.broker.gate.checks import Refusal, run_is_open, stays_local
from connectors.broker.gate.facts import Moment, RunFacts
from connectors.broker.gate.snapshot import find_run
from connectors.broker.gate.stored_results import why_not_given
from connectors.broker.models import UNFINISHED, Approval, Call, Payload, Repeat, Status
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.batch import CallBatch
from people import page_urls
from people.errors import NotFound
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants, tenant_scope

_LOOK_AGAIN_SECONDS = 2
"""A lapse or a revocation wakes nobody, so a waiter also looks for itself."""


async def wait_for_call(
    call_id: str,
    access: Access,
    seconds: float,
    *,
    through_run: str = "",
    while_in: Collection[str] = UNFINISHED,
    hang_up: Callable[[], Awaitable[object]] | None = None,
) -> Report:
    """`hang_up` returns when the caller has gone. That ends the waiting, and so does stopping this process."""
    await outcome_queue.flush_outcomes()
    asked_at = time.monotonic()
    with wakeups.watching(call_id) as changed, ExitStack() as cleanup:
        gone = asyncio.ensure_future(hang_up() if hang_up else asyncio.Future())
        gone.add_done_callback(lambda _: changed.set())
        cleanup.callback(gone.cancel)
        while True:
            changed.clear()
            status, report = await in_db_thread(read_call, call_id, access, through_run)
            patience = max(seconds, outcome_queue.MOMENT_SECONDS) if status == Status.RUNNING else seconds
            remaining = asked_at + patience - time.monotonic()
            given_up = gone.done() or (wakeups.stopping and status == Status.WAITING)
            if status not in while_in or remaining <= 0 or given_up:
                return report
            with suppress(TimeoutError):
                await asyncio.wait_for(changed.wait(), min(remaining, _LOOK_AGAIN_SECONDS))


def read_call(call_id: str, access: Access, through_run: str = "") -> tuple[str, Report]:
    """The stored status and the report. `through_run` is a run that was found to repeat the call."""
    with all_tenants():
        call = Call.objects.fetch(pk=call_id)
    with tenant_scope(call.organisation_id):
        run = _first_usable([through_run] if through_run else _runs_that_placed(call), access)
        [report] = reports(run, [call], access)
    return call.status, report


def mark_collected(run: RunFacts, call_id: str) -> None:
    """From now on the same call is a new one."""
    with tenant_scope(run.tenant.id):
        Call.objects.filter(pk=call_id, idempotency__gt="").update(idempotency="")


def _runs_that_placed(call: Call) -> Iterator[str]:
    yield call.run_id
    if call.idempotency:
        yield from Repeat.objects.filter(call_id=call.pk).order_by("-pk").values_list("run_id", flat=True)


def _first_usable(run_ids: Iterable[str], access: Access) -> RunFacts:
    for run_id in run_ids:
        with suppress(NotFound):
            run = find_run(run_id)
            access.actor_in(run)
            return run
    raise NotFound("There is no such call.")


def reports(run: RunFacts, calls: Sequence[Call], access: Access) -> list[Report]:
    moment = CallBatch([run], lock=False).moment(run)
    access.require_reading(run, moment)
    ended = run_is_open(run, moment) is not None
    for call in calls:
        in_doubt = call.status == Status.WAITING and (ended or call.run_id != run.id)
        if call.deadline and (call.deadline <= moment.now or in_doubt):
            settle(Call.objects.filter(pk=call.pk), by=Principal.of_system(Organisation.objects.get(pk=run.tenant.id)))
            call.refresh_from_db()
    finished = [call.pk for call in calls if call.status not in UNFINISHED]
    kept = payloads.fetch(run.tenant.keyring, finished, Payload.Part.RESULT)
    told = {call.pk: _report(call, moment, kept.get(call.pk, {})) for call in calls}
    for call in (it for it in calls if it.pk in kept):
        if refusal := why_not_given(run, call.about, call.hourly_counter, moment.now):
            _hold_back(told[call.pk], refusal, run)
            del kept[call.pk]
    if local_only := pin.local_only(run, {call.pk: call.about for call in calls if call.pk in kept}):
        _pin_or_hold_back(run, moment, access, [call for call in calls if call.pk in local_only], told)
    if given := [call for call in calls if call.sent_at and call.pk in finished and _says_anything(told[call.pk])]:
        read = pin.note_results(run, given, moment.read)
        for report in told.values():
            report.read = read
    unfinished = [call.pk for call in calls if call.status in UNFINISHED]
    approvals = list(Approval.objects.including("run__agent", "run__person").filter(call_id__in=unfinished))
    for approval, seats in zip(approvals, open_seats(approvals), strict=True):
        report = told[approval.call_id]
        names = " and ".join(" or ".join(str(person) for person in seat[:3]) for seat in seats)
        running = report.status == Status.RUNNING
        # To its agent an approved call is still waiting, until there is an outcome to tell.
        report.status = Status.WAITING
        report.message = "Approved, and being carried out." if running else f"This call waits for approval by {names}."
        if not running:
            report.message = " ".join(filter(None, (report.message, approval.leak, approval.not_covered)))
        report.approval = {
            "id": approval.pk,
            "url": page_urls.absolute(page_urls.approval(approval.pk), run.tenant.slug),
            "approvers": [] if running else list(dict.fromkeys(person.email for seat in seats for person in seat)),
            "expires_at": approval.expires_at,
        }
    return list(told.values())


def _says_anything(report: Report) -> bool:
    """An error can quote the system too."""
    return not report.held_back and (report.result is not None or report.status == Status.FAILED)


def _hold_back(report: Report, refusal: Refusal, run: RunFacts) -> None:
    """Its status stays, so that nobody takes a write for not done."""
    warning = f" {OUTCOME_UNKNOWN}" if report.code == "outcome_unknown" else ""
    report.held_back, report.result, report.code, report.fix_url = True, None, refusal.code, fix_url(refusal, run)
    report.message = f"The call was sent, but its result is held back. {refusal.message}{warning}"


def _pin_or_hold_back(
    run: RunFacts, moment: Moment, access: Access, local_only: list[Call], told: dict[str, Report]
) -> None:
    if refusal := stays_local(run, moment, sensitive=True):
        for call in local_only:
            _hold_back(told[call.pk], refusal, run)
        return
    pin.pin_readers(run, local_only, access.actor_in(run))
    for report in told.values():
        report.pinned = True


def _report(call: Call, moment: Moment, kept: dict[str, object]) -> Report:
    result = kept.get("result")
    return Report(
        id=call.pk,
        status=call.status,
        details=call.details,
        connector=call.about["connector"],
        tool=call.about["tool"],
        read=moment.read,
        pinned=moment.pinned,
        code=call.code,
        message=str(kept.get("message") or call.message),
        fix_url=str(kept.get("fix_url", call.fix_url)),
        result=result if isinstance(result, dict) else None,
    )
