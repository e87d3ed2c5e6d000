"""Sends a call whose intent is durable, and records what became of it."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta
from functools import partial
from typing import Any, NamedTuple

from django.conf import settings
from django.db import Error as DatabaseError
from django.utils import timezone

from audit.types import EventType
from connectors.broker.access import fix_url
from connectors.broker.calls import cuts, events, failures, outcome_queue, payloads
from connectors.broker.calls.credentials import GrantTooNarrow, call_with_grant
from connectors.broker.calls.elicitation import Relay, allowed_modes
from connectors.broker.calls.events import About, call_event
from connectors.broker.calls.failures import Cause
from connectors.broker.calls.redaction import CallRedaction, Withheld
from connectors.broker.calls.refused_keys import check_refusal, forget_refusals, is_third_in_a_row
from connectors.broker.calls.reports import Report
from connectors.broker.gate.checks import Decision, Refusal
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.gate.reading import Reading
from connectors.broker.models import Call, Payload, Status
from connectors.broker.runtime import background, wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.batch import CallBatch, Ending
from connectors.broker.store.group_commit import commit, commit_with_next
from connectors.registry.actions.keys import key_was_refused
from connectors.registry.key_choice import KeyKind
from connectors.registry.kinds import Kind
from connectors.registry.listing.schedule import prompt_listing
from connectors.registry.tools.drift import is_unknown_tool
from connectors.registry.waits import Waits
from connectors.upstream.errors import (
    AccessDenied,
    Cancelled,
    ProtocolError,
    ReplyTooLarge,
    UpstreamError,
    asks_for_a_wait,
)
from connectors.upstream.reasons import Reason
from connectors.upstream.source import TOOL_CALL, Caller, Json, Reply, ToolCall
from connectors.upstream.sources import source_for
from people import page_urls
from people.models import Organisation
from people.offload import Unfinished, unpacked
from people.principal import Principal
from people.right_of_way import note_answer
from people.scope import tenant_scope
from vault.cipher import CannotUnseal
from vault.keys import open_key

log = logging.getLogger(__name__)

OUTCOME_UNKNOWN = (
    "The call may or may not have been carried out, and will not be sent again. Check before repeating it."
)
_FAILED = "The connected system did not give a result."
_TURNED_AWAY = "The connected system turned the call away and asked for a wait. It is not sent again: ask anew."
_ONLY_THIS_CALL = "The key stays in use: it may only lack a permission for this tool. Do not repeat this call."


@dataclass(frozen=True, slots=True)
class Dispatch:
    call_id: str
    run: RunFacts
    tool: ToolFacts
    decision: Decision
    arguments: dict[str, Any]
    about: About
    details: str
    keep_result: bool
    question_modes: tuple[str, ...]
    read: Reading
    """By its conversation, this call included."""
    waits: Mapping[tuple[str, str], datetime] = field(default_factory=dict)
    """Those in force when it was allowed. One of several accounts may be under one."""


class Listener(NamedTuple):
    """Hears what a server says before its result."""

    on_progress: Callable[[Json], None] | None = None
    on_log: Callable[[Json], Awaitable[None]] | None = None
    log_level: str | None = None
    on_unredacted: Callable[[Json], None] | None = None
    """For an admin who tries redaction out. The audit log says so."""


NOBODY = Listener()


async def send(
    dispatch: Dispatch,
    *,
    listener: Listener = NOBODY,
    cancelled: "asyncio.Future[Any] | None" = None,
    answer_first: bool = False,
    collects: Callable[[], str | None] = lambda: None,
) -> Report:
    """To stop the call, give `cancelled` a result. Cancelling the task would leave the audit log without its outcome.

    With `answer_first`, a plain read's outcome is written just after this returns. Only a web process may ask for
    that, since only it lets background work finish when it stops. `collects` gives the ending's
    `collected_unless`, for a caller whose next such call is to be a new one.
    """
    tool = dispatch.tool
    report = Report(dispatch.call_id, Status.OK, dispatch.details, tool.connector.slug, tool.name, dispatch.read)
    report.pinned = "pinned" in dispatch.about
    measures: dict[str, int | None] = {"bytes_sent": None, "bytes_received": None}
    lease, started = _Lease(dispatch), time.perf_counter()
    relay = Relay(dispatch.call_id, dispatch.run, tool, dispatch.decision, dispatch.read)
    redaction = CallRedaction(tool.connector.redactor, listener.on_unredacted) if tool.connector.redactor else None
    cause = None
    try:
        async with _until(cancelled, relay.stopped):
            reply = await _call_upstream(dispatch, listener, relay, redaction)
        how = cuts.finishing(dispatch.run, tool, report.id, dispatch.about.get("overruled", ()))
        report.result, uncut = await cuts.finished(reply.result, how)
    except Withheld as withheld:
        report.status = withheld.status
        withheld.note_on(report)
        cause = Cause(Reason.TOOL_ERROR, None, "") if report.status == Status.TOOL_ERROR else None
    except UpstreamError as error:
        await _note_failure(dispatch, report, error)
        cause = await _cause_of(dispatch, report, error)
    else:
        if uncut:
            await cuts.keep_uncut(dispatch.run, tool, report.id, uncut)
        report.status = Status.TOOL_ERROR if report.result.get("isError") else Status.OK
        measures.update(bytes_sent=reply.bytes_sent, bytes_received=reply.bytes_received)
        if report.status == Status.TOOL_ERROR:
            _list_again_if_unknown(dispatch, result=reply.result)
            cause = (
                await _cause_of(dispatch, report, reply.failure) if reply.failure else await _cause_in(report.result)
            )
    finally:
        lease.end()
        relay.end()
    report.redacted = dict(redaction.counts) if redaction else None
    if redaction:
        dispatch = replace(dispatch, about={**dispatch.about, **redaction.for_event()})
    # After a question, the request that wants the result may be in another process.
    keep = dispatch.keep_result or relay.rounds > 0
    seconds = time.perf_counter() - started
    trails = answer_first and tool.kind == Kind.READ and not keep
    recording = _record_outcome(
        dispatch, report, keep, trails, collects(), cause, duration_ms=round(seconds * 1000, 1), **measures
    )
    if trails:
        outcome_queue.start(recording)
    else:
        await recording
    events.tell(events.Ended(report.id, report.status, report.code, seconds))
    note_answer(dispatch.run.tenant.id)
    return report


@asynccontextmanager
async def _until(*signals: "asyncio.Future[Any] | None") -> AsyncIterator[None]:
    deadline, armed = asyncio.timeout(None), True

    def stop(future: "asyncio.Future[Any]") -> None:
        if armed and not future.cancelled() and not deadline.expired():
            deadline.reschedule(0)

    for signal in filter(None, signals):
        signal.add_done_callback(stop)
    try:
        async with deadline:
            yield
    except TimeoutError:
        raise Cancelled("The client cancelled the call.", may_have_run=True) from None
    finally:
        armed = False


async def _call_upstream(
    dispatch: Dispatch, listener: Listener, relay: Relay, redaction: CallRedaction | None
) -> Reply:
    run, tool, decision, connector = dispatch.run, dispatch.tool, dispatch.decision, dispatch.tool.connector
    try:
        key = open_key(decision.key, connector.slot, run.tenant.keyring) if decision.key else None
    except CannotUnseal:
        raise UpstreamError(f"The stored key for {connector.name} cannot be opened. Enter it again.") from None
    acting_for = None
    if run.asker and connector.acting_for_header and decision.key_kind != KeyKind.PERSONAL:
        acting_for = connector.acting_for_header, run.asker.email
    caller = Caller((run.asker or run.agent).id, key, acting_for, allowed_modes(tool, dispatch.question_modes))
    call = ToolCall(
        tool.name,
        dispatch.arguments,
        read_only=tool.kind == Kind.READ,
        input_schema=tool.input_schema,
        on_progress=listener.on_progress,
        on_log=listener.on_log,
        log_level=listener.log_level,
        on_questions=relay.ask,
        method=tool.method,
        route=tool.route,
    )
    if redaction:
        return await redaction.around(partial(_call_source, dispatch, caller), call)
    return await _call_source(dispatch, caller, call)


async def _call_source(dispatch: Dispatch, caller: Caller, call: ToolCall) -> Reply:
    run, tool, decision, connector = dispatch.run, dispatch.tool, dispatch.decision, dispatch.tool.connector
    if connector.targets and tool.target:
        waits = Waits(run.tenant.id, connector.slot, dispatch.waits)
        reply, ended = await connector.targets.call(connector, run.tenant.id, tool.target, caller, call, waits)
        for account in ended:
            await background.quietly(in_db_thread(_mark_key_refused, dispatch, account.id))
        return reply
    if decision.key and connector.endpoint.key_format == "oauth":
        return await call_with_grant(run, tool, decision.key, caller, call)
    try:
        return await source_for(connector.endpoint.kind).call_tool(connector.endpoint, caller, call)
    except AccessDenied as error:
        await check_refusal(error, connector.endpoint, caller)
        raise


async def _cause_in(result: Json) -> Cause:
    try:
        return Cause.of_result({"content": await unpacked(result.get("content") or [])})
    except Unfinished:
        return Cause.of_result({"content": []})


async def _note_failure(dispatch: Dispatch, report: Report, error: UpstreamError) -> None:
    report.status, report.code, report.message = Status.FAILED, error.code, error.message
    if dispatch.tool.kind != Kind.READ and isinstance(error, ReplyTooLarge):
        report.message = f"{error.message} {OUTCOME_UNKNOWN}"
    elif dispatch.tool.kind != Kind.READ and error.may_have_run:
        report.code, report.message = "outcome_unknown", f"{error.message} {OUTCOME_UNKNOWN}"
    if isinstance(error, ProtocolError):
        report.rpc_code, report.needs = error.rpc_code, error.needs
        _list_again_if_unknown(dispatch, rpc_code=error.rpc_code, rpc_message=error.rpc_message)
    refused = isinstance(error, AccessDenied) and error.status == 401
    if isinstance(error, AccessDenied) and error.unconfirmed and not await _keeps_being_refused(dispatch, error):
        refused, report.message = False, f"{report.message} {_ONLY_THIS_CALL}"
    if (refused or isinstance(error, GrantTooNarrow)) and (key := dispatch.decision.key):
        page = page_urls.own_key if key.person_id else page_urls.company_key
        report.fix_url = fix_url(Refusal(error.code, error.message, page(dispatch.tool.connector.slug)), dispatch.run)
        if refused:
            await background.quietly(in_db_thread(_mark_key_refused, dispatch, key.id))


async def _cause_of(dispatch: Dispatch, report: Report, error: UpstreamError) -> Cause:
    """Also obeys and passes on its `Retry-After`. A source with several accounts notes each one's wait itself."""
    connector, key = dispatch.tool.connector, dispatch.decision.key
    if error.retry_after:
        report.retry_after = error.retry_after
        if report.message:
            report.message = f"{asks_for_a_wait(error.retry_after)} {report.message}"
        if not connector.targets:
            await Waits(dispatch.run.tenant.id, connector.slot, {}).note(key.id if key else None, error)
    return Cause.of(error)


async def _keeps_being_refused(dispatch: Dispatch, error: AccessDenied) -> bool:
    tenant, connector, key = dispatch.run.tenant, dispatch.tool.connector, dispatch.decision.key
    with suppress(DatabaseError):
        if key and error.key_works:
            await in_db_thread(forget_refusals, key.id)
        elif key:
            return await in_db_thread(is_third_in_a_row, tenant.id, connector.id, key.id, dispatch.about["account"])
    return False


def _list_again_if_unknown(dispatch: Dispatch, **answer: Any) -> None:
    if dispatch.tool.method == TOOL_CALL and is_unknown_tool(dispatch.tool.name, **answer):
        background.start(in_db_thread(prompt_listing, dispatch.run.tenant.id, dispatch.tool.connector.id))


def _mark_key_refused(dispatch: Dispatch, key_id: str) -> None:
    organisation = Organisation.objects.get(pk=dispatch.run.tenant.id)
    with tenant_scope(organisation.pk):
        key_was_refused(dispatch.tool.connector.id, key_id, by=Principal.of_system(organisation))


async def _record_outcome(
    dispatch: Dispatch,
    report: Report,
    keep: bool,
    trails: bool,
    collected_unless: str | None,
    cause: Cause | None,
    **measures: Any,
) -> None:
    # A server's sentence may quote the arguments, so it is kept only where the result would be.
    stored = OUTCOME_UNKNOWN if report.code == "outcome_unknown" else _FAILED if report.code else ""
    if report.retry_after and stored == _FAILED:
        stored = _TURNED_AWAY
    ending = Ending(report.status, report.code, stored, collected_unless)
    outcome = report.code or str(report.status)
    about = {**dispatch.about, **cause.for_event()} if cause else dispatch.about
    event = call_event(EventType.CALLED, dispatch.run.tenant.id, report.id, about, outcome=outcome, **measures)
    failure = cause and failures.sealed_row(dispatch.run, dispatch.tool, dispatch.decision, event, cause)
    kept = {"result": report.result, "message": report.message, "fix_url": report.fix_url}
    if redactor := dispatch.tool.connector.redactor:
        kept.update(redacted=report.redacted, redacted_by=redactor.version)
    if report.retry_after:
        kept["retry_at"] = (timezone.now() + timedelta(seconds=report.retry_after)).isoformat()
    # A small result shares the outcome's commit. A large one would hold up the event loop, and other calls.
    is_small = keep and (measures["bytes_received"] or 0) <= payloads.SMALL_BYTES
    result = partial(payloads.sealed_row, dispatch.run, report.id, Payload.Part.RESULT, kept) if is_small else None
    unkept = keep and not is_small

    def finish(batch: CallBatch) -> None:
        batch.finish_call(report.id, ending, event, result)
        if failure:
            batch.keep_failure(failure)

    async def record() -> None:
        nonlocal unkept
        if unkept:
            await in_db_thread(payloads.keep, dispatch.run, report.id, Payload.Part.RESULT, kept)
            unkept = False
        await (commit_with_next if trails else commit)(finish, dispatch.run.tenant.id)
        # Only a call that was approved, or can be repeated, has waiters elsewhere. Those are the ones that are kept.
        (wakeups.announce if dispatch.keep_result else wakeups.wake)(report.id)

    try:
        await record()
    except DatabaseError:
        # The caller has waited for a result that exists, so they get it. If these tries fail too, the sweep ends it.
        log.warning("The outcome of call %s could not be recorded yet.", report.id)
        background.start(background.keep_trying(record, seconds=settings.CALL_LEASE_SECONDS))


class _Lease:
    """Moves a running call's deadline on, so that a passed one shows that its process died."""

    def __init__(self, dispatch: Dispatch) -> None:
        self._dispatch = dispatch
        self._schedule()

    def end(self) -> None:
        self._timer.cancel()

    def _schedule(self) -> None:
        self._timer = asyncio.get_running_loop().call_later(settings.CALL_LEASE_SECONDS / 3, self._renew)

    def _renew(self) -> None:
        background.start(in_db_thread(self._extend))
        self._schedule()

    def _extend(self) -> None:
        deadline = timezone.now() + timedelta(seconds=settings.CALL_LEASE_SECONDS)
        with tenant_scope(self._dispatch.run.tenant.id):
            Call.objects.filter(pk=self._dispatch.call_id, status=Status.RUNNING).update(deadline=deadline)
