"""Reads calls back. Expiry is judged here, so that no answer depends on when the sweep last ran."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from typing import Any, NamedTuple, cast

from django.db.models import Q

from connectors.broker.access import Access, fix_url, refuse_if
from connectors.broker.approvals.approvers import open_seats
from connectors.broker.calls import cuts, payloads, pin
from connectors.broker.calls.dispatch import OUTCOME_UNKNOWN
from connectors.broker.calls.expiry import settle
from connectors.broker.calls.redaction import redact_kept
from connectors.broker.calls.reports import Report
from connectors.broker.gate.checks import Refusal, run_is_open, stays_local
from connectors.broker.gate.facts import Moment, RunFacts, ToolFacts
from connectors.broker.gate.snapshot import Snapshot, snapshot
from connectors.broker.gate.stored_results import tool_of, why_not_given
from connectors.broker.models import UNFINISHED, Approval, Call, Payload, Repeat, Run, Status
from connectors.broker.store.batch import CallBatch
from connectors.registry.key_choice import KeyKind
from connectors.registry.waits import seconds_until
from people import page_urls
from people.errors import Conflict, NotFound, Problem
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants, tenant_scope

NO_SUCH_CALL = "There is no such call."


class Wanted(NamedTuple):
    call_id: str
    access: Access
    through_run: str = ""
    """A run that was found to repeat the call."""


class Read(NamedTuple):
    call: Call
    run: RunFacts
    report: Report


class _Reader(NamedTuple):
    """Someone who has been found to have the right to read these calls."""

    run: RunFacts
    calls: Sequence[Call]
    access: Access
    moment: Moment


def read_call(call_id: str, access: Access, through_run: str = "") -> tuple[str, Report]:
    """The stored status and the report."""
    with all_tenants():
        organisation_id = Call.objects.get_queryset().only("organisation_id").fetch(pk=call_id).organisation_id
    with tenant_scope(organisation_id):
        [read] = read_calls([Wanted(call_id, access, through_run)])
    if isinstance(read, Problem):
        raise read
    return read.call.status, read.report


def read_calls(wanted: Sequence[Wanted]) -> list[Read | Problem]:
    """Of the active organisation, for any number of callers in the same few queries."""
    calls = {call.pk: call for call in Call.objects.filter(pk__in={it.call_id for it in wanted})}
    facts = snapshot()
    answers: dict[Wanted, Read | Problem] = {}
    runs: dict[Wanted, RunFacts] = {}
    for it in wanted:
        try:
            runs[it] = _first_usable(facts, _runs_that_placed(calls.get(it.call_id), it.through_run), it.access)
        except Problem as problem:
            answers[it] = problem
    batch = CallBatch(list(runs.values()), lock=False)
    readers: dict[Wanted, _Reader] = {}
    for it, run in runs.items():
        try:
            readers[it] = _reader(run, [calls[it.call_id]], it.access, batch)
        except Problem as problem:
            answers[it] = problem
    for (it, reader), [report] in zip(readers.items(), _tell(list(readers.values())), strict=True):
        answers[it] = Read(reader.calls[0], reader.run, report)
    return [answers[it] for it in wanted]


def read_uncut(call_id: str, access: Access, through_run: str = "") -> tuple[RunFacts, ToolFacts, Report, bytes]:
    """The whole of a cut result, for any run of its agent and person. The report has no result yet."""
    with all_tenants():
        call = Call.objects.filter(pk=call_id).first() if call_id.isalnum() else None
    if call is None:
        raise NotFound(NO_SUCH_CALL)
    with tenant_scope(call.organisation_id):
        run = _first_usable(snapshot(), _runs_alike(call, access, through_run), access)
        if call.about.get("key_kind") == KeyKind.PERSONAL and not run.may_use_own_keys:
            raise NotFound(NO_SUCH_CALL)
        moment = _reader(run, [call], access, CallBatch([run], lock=False)).moment
        if not run.agent.active or (run.person and not run.person.active):
            refuse_if(run_is_open(run, moment), run)
        if call.sent_at is None:
            raise Conflict("That call has not been sent, so it has no result.", code="result_not_kept")
        refuse_if(why_not_given(run, call.about, call.hourly_counter, moment.now), run)
        tool = cast(ToolFacts, tool_of(run, call.about))
        kept = cuts.uncut_of(run, tool, call.pk)
        # Its outcome may still be on its way to the row.
        report = replace(_report(call, moment, {}), status=Status.OK)
        if pin.local_only(run, {call.pk: call.about}):
            refuse_if(stays_local(run, moment, sensitive=True), run)
            pin.pin_readers(run, [call], access.actor_in(run))
            report.pinned = True
        report.read = pin.note_results(run, [call], moment.read)
    return run, tool, report, kept


def _runs_alike(call: Call, access: Access, through_run: str) -> Iterator[str]:
    """Those of the call's agent and person that the caller may be reading for."""
    may_follow = through_run or Payload.objects.filter(call_id=call.pk, part=Payload.Part.UNCUT).exists()
    if may_follow and (placed := Run.objects.filter(pk=call.run_id).first()):
        named = Q(pk=through_run) if through_run else Q(token_hash=access.token_hash)
        alike = Run.objects.filter(named, agent_id=placed.agent_id, person_id=placed.person_id)
        yield from (run.pk for run in alike if run.asked == placed.asked)
    if not through_run:
        yield from _runs_that_placed(call, "")


def mark_collected(run: RunFacts, call_id: str) -> None:
    """From now on the same call is a new one."""
    with tenant_scope(run.tenant.id):
        Call.objects.filter(pk=call_id, idempotency__gt="").update(idempotency="")


def _runs_that_placed(call: Call | None, through_run: str) -> Iterator[str]:
    if call:
        yield through_run or call.run_id
    if call and call.idempotency and not through_run:
        yield from Repeat.objects.filter(call_id=call.pk).order_by("-pk").values_list("run_id", flat=True)


def _first_usable(facts: Snapshot, run_ids: Iterable[str], access: Access) -> RunFacts:
    for run_id in run_ids:
        with suppress(NotFound):
            run = facts.run(run_id)
            access.actor_in(run)
            return run
    raise NotFound(NO_SUCH_CALL)


def reports(run: RunFacts, calls: Sequence[Call], access: Access) -> list[Report]:
    return _tell([_reader(run, calls, access, CallBatch([run], lock=False))])[0]


def _reader(run: RunFacts, calls: Sequence[Call], access: Access, batch: CallBatch) -> _Reader:
    moment = batch.moment(run)
    access.require_reading(run, moment)
    return _Reader(run, calls, access, moment)


def _tell(readers: Sequence[_Reader]) -> list[list[Report]]:
    if not readers:
        return []
    _settle_what_is_due(readers)
    any_run, calls = readers[0].run, {call.pk: call for reader in readers for call in reader.calls}
    finished = [call.pk for call in calls.values() if call.status not in UNFINISHED]
    kept = payloads.fetch(any_run.tenant.keyring, finished, Payload.Part.RESULT)
    local_only = pin.local_only(any_run, {call_id: calls[call_id].about for call_id in kept})
    told = [_tell_one(reader, kept, local_only) for reader in readers]
    _add_approvals([report for its in told for report in its if report.status in UNFINISHED], any_run.tenant.slug)
    return told


def _settle_what_is_due(readers: Sequence[_Reader]) -> None:
    due = {}
    for run, calls, _, moment in readers:
        ended = run_is_open(run, moment) is not None
        for call in calls:
            in_doubt = call.status == Status.WAITING and (ended or call.run_id != run.id)
            if call.deadline and (call.deadline <= moment.now or in_doubt):
                due[call.pk] = call
    if due:
        organisation = Organisation.objects.get(pk=readers[0].run.tenant.id)
        settle(Call.objects.filter(pk__in=due), by=Principal.of_system(organisation))
        for row in Call.objects.filter(pk__in=due).values():
            vars(due[row["id"]]).update(row)


def _tell_one(reader: _Reader, kept: dict[str, Any], local_only: set[str]) -> list[Report]:
    run, calls, access, moment = reader
    told = {call.pk: _report(call, moment, kept.get(call.pk, {})) for call in calls}
    pinning = []
    for call in (it for it in calls if it.pk in kept):
        if refusal := why_not_given(run, call.about, call.hourly_counter, moment.now):
            _hold_back(told[call.pk], refusal, run)
        elif call.pk in local_only:
            pinning.append(call)
        _redact_as_now(told[call.pk], tool_of(run, call.about), kept[call.pk])
    if pinning:
        _pin_or_hold_back(run, moment, access, pinning, told)
    finished = (call for call in calls if call.status not in UNFINISHED)
    if given := [call for call in finished if call.sent_at and _says_anything(told[call.pk])]:
        read = pin.note_results(run, given, moment.read)
        for report in told.values():
            report.read = read
    return list(told.values())


def _redact_as_now(report: Report, tool: ToolFacts | None, kept: dict[str, Any]) -> None:
    if report.held_back:
        return
    report.redacted = kept.get("redacted")
    if tool and (redactor := tool.connector.redactor) and redactor.version != kept.get("redacted_by"):
        redact_kept(report, redactor, tool.method)


def _add_approvals(unfinished: Sequence[Report], organisation: str) -> None:
    including = Approval.objects.including("run__agent", "run__person")
    approvals = list(including.filter(call_id__in={report.id for report in unfinished}))
    seated = {it.call_id: (it, seats) for it, seats in zip(approvals, open_seats(approvals), strict=True)}
    for report in (it for it in unfinished if it.id in seated):
        approval, seats = seated[report.id]
        names = " and ".join(" or ".join(str(person) for person in seat[:3]) for seat in seats)
        running = report.status == Status.RUNNING
        # To its agent an approved call is still waiting, until there is an outcome to tell.
        report.status = Status.WAITING
        report.message = "Approved, and being carried out." if running else f"This call waits for approval by {names}."
        if approval.send_at and not running:
            report.message = (
                f"Approved. The server has asked for a wait, so it is sent at {approval.send_at:%F %T} UTC."
            )
        elif not running:
            report.message = " ".join(filter(None, (report.message, approval.leak, approval.not_covered)))
        report.approval = {
            "id": approval.pk,
            "url": page_urls.absolute(page_urls.approval(approval.pk), organisation),
            "approvers": [] if running else list(dict.fromkeys(person.email for seat in seats for person in seat)),
            "expires_at": approval.expires_at,
        }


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
    result, retry_at = kept.get("result"), kept.get("retry_at")
    return Report(
        id=call.pk,
        status=call.status,
        details=call.details,
        connector=call.about["connector"],
        tool=call.about["tool"],
        read=moment.read,
        pinned=moment.pinned,
        code=call.code,
        retry_after=seconds_until(datetime.fromisoformat(retry_at)) if isinstance(retry_at, str) else 0,
        message=str(kept.get("message") or call.message),
        fix_url=str(kept.get("fix_url", call.fix_url)),
        result=result if isinstance(result, dict) else None,
    )
