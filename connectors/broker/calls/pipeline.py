"""The way in for every call, whatever its door."""

from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial

from django.conf import settings

from connectors.broker.access import Access
from connectors.broker.approvals.mail_queue import mail_soon
from connectors.broker.calls import events
from connectors.broker.calls.dispatch import NOBODY, Dispatch, Listener, send
from connectors.broker.calls.intent import CallRequest, PreparedCall, Recorded, Verdict
from connectors.broker.calls.reports import Report
from connectors.broker.calls.waiting import wait_for_call
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.gate.snapshot import cached_run, find_run
from connectors.broker.models import Status
from connectors.broker.policy.rulebook import NotQuickError
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.batch import CallBatch
from connectors.broker.store.group_commit import commit
from people.errors import Problem
from people.fair import in_thread
from people.offload import offload
from people.packed import LARGE_BYTES, is_packed, pack
from people.right_of_way import note_call

_HOPEFUL_TRIES = 3
_SMALL_BODY = 16 * 1024


async def place_call(
    run_id: str,
    access: Access,
    request: CallRequest,
    *,
    size: int = 0,
    answer_first: bool = False,
    listener: Listener = NOBODY,
    wait: float = 0,
    hang_up: Callable[[], Awaitable[object]] | None = None,
) -> Report:
    """`size` is that of the request in bytes: large arguments are checked off the event loop.

    A call that needs approval is waited for, for `wait` seconds or until `hang_up` returns.
    """
    verdict = await judge_call(cached_run(run_id), lambda: find_run(run_id), access, request, size)
    if isinstance(verdict, Dispatch):
        return await send(verdict, listener=listener, answer_first=answer_first)
    if isinstance(verdict, Recorded):
        if verdict.is_new:
            mail_soon(run_id, verdict.call_id)
        waiting = partial(wait_for_call, verdict.call_id, access, through_run=run_id, hang_up=hang_up)
        if not verdict.is_new:
            # A repeat of a call that is still running gets that call's result, as its first caller will.
            report = await waiting(settings.CALL_TOTAL_SECONDS, while_in=(Status.RUNNING,))
            if not (wait and report.approval):
                return report
        return await waiting(wait)
    if isinstance(verdict, Problem):
        raise verdict
    return verdict


def _is_quick_to_check(tool: ToolFacts | None) -> bool:
    return tool is None or (tool.is_compiled and tool.checker.is_quick and not tool.connector.targets)


async def _prepare(run: RunFacts, access: Access, request: CallRequest, size: int) -> PreparedCall:
    if size <= _SMALL_BODY and _is_quick_to_check(request.tool_in(run)):
        with suppress(NotQuickError):
            return PreparedCall(run, access.actor_in(run), request, quickly=True)
    return await in_thread(PreparedCall, run, access.actor_in(run), request)


async def judge_call(
    run: RunFacts | None, find: Callable[[], RunFacts], access: Access, request: CallRequest, size: int
) -> Verdict:
    """`run` may be stale, and `find` loads it afresh. Whoever gets a `Dispatch` must `send` it."""
    if size > LARGE_BYTES and not is_packed(request.arguments):
        request = replace(request, arguments=await offload(pack, request.arguments))

    def freshly() -> PreparedCall:
        run = find()
        return PreparedCall(run, access.actor_in(run), request)

    if run is None or (run.rules and run.rules.reads_conversation):
        call = await in_db_thread(freshly)
    else:
        call = await _prepare(run, access, request, size)
    note_call(call.run.tenant.id)
    for _ in range(_HOPEFUL_TRIES):
        if verdict := await commit(call.judge, call.run, call.hints):
            return _told(verdict)
        call = await in_db_thread(freshly)

    def judge_under_lock(batch: CallBatch) -> Verdict | None:
        """The organisation changes faster than its facts load. Under its lock they hold still."""
        return freshly().judge(batch)

    while True:
        if verdict := await commit(judge_under_lock, call.run, is_slow=True):
            return _told(verdict)


def _told(verdict: Verdict) -> Verdict:
    if isinstance(verdict, Report):
        events.tell(events.Ended(verdict.id, verdict.status, verdict.code))
    return verdict
