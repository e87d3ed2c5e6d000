"""One tool call through the door, with all that may hold it up: a key, an approval, the server's questions."""

import asyncio
import time
from collections.abc import Awaitable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from django.conf import settings
from django.utils import timezone
from mcp.shared.exceptions import MCPError
from mcp_types import MISSING_REQUIRED_CLIENT_CAPABILITY

from connectors.broker.approvals.mail_queue import mail_soon
from connectors.broker.calls import elicitation
from connectors.broker.calls.dispatch import Dispatch, Listener, send
from connectors.broker.calls.intent import CallRequest, Recorded, Verdict
from connectors.broker.calls.pipeline import judge_call
from connectors.broker.calls.reports import Report
from connectors.broker.calls.stored import mark_collected
from connectors.broker.calls.waiting import wait_for_call
from connectors.broker.gate.approval import needs_approval
from connectors.broker.gate.checks import run_is_open
from connectors.broker.gate.facts import Moment, RunFacts, ToolFacts
from connectors.broker.gate.snapshot import find_run
from connectors.broker.gate.target import resolve_target
from connectors.broker.mcp import links, tasks
from connectors.broker.mcp.elicitation import (
    InputRequired,
    SavedCall,
    answers_sent_with,
    ask_on_stream,
    first,
    pass_on_answers,
)
from connectors.broker.mcp.logs import Log
from connectors.broker.mcp.request import McpRequest, cancellation_key
from connectors.broker.mcp.results import result_of
from connectors.broker.models import UNFINISHED, Status
from connectors.broker.runtime import background, wakeups
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.upstream.source import SAMPLING, Json
from people.errors import Problem
from people.offload import wait_unpacked

_KEY, _APPROVAL, _ANSWERS = "key", "approval", "answers"
_KEY_CODES = ("personal_key_missing", "personal_key_rejected")
_PROGRESS_SECONDS = 4
"""Many clients start their time-out again at each notice, and the shortest in use is five seconds."""


class ToolCallHandler:
    _cancelled: "asyncio.Future[Any]"
    _collected = False
    _may_have_waited = False
    """A rule, or what was read, can hold a call of a tool whose other calls go straight through."""

    def __init__(self, request: McpRequest, name: str, arguments: Json, *, material: bool = False) -> None:
        self._request = request
        self._call_request = CallRequest(name, arguments, joins=True, question_modes=request.modes, material=material)
        self._started, self._notices = time.monotonic(), 0

    @property
    def _tool(self) -> ToolFacts | None:
        return self._call_request.tool_in(self._request.run)

    @property
    def _may_be_joined(self) -> bool:
        return (tool := self._tool) is None or self._may_have_waited or needs_approval(self._request.run, tool)

    @property
    def _as_task(self) -> bool:
        """The extension covers tools alone."""
        return self._request.client.takes_tasks and not self._call_request.material

    @property
    def _hold_seconds(self) -> float:
        return settings.MCP_WAIT_SECONDS if self._request.hold is None else self._request.hold

    @property
    def _link_seconds(self) -> float:
        """What is left for someone who is shown the link, and so is likely to act. The address can only add to it."""
        return max(self._hold_seconds, 2 * settings.MCP_WAIT_SECONDS) - (time.monotonic() - self._started)

    async def result(self) -> Json:
        try:
            report = await self.report()
        except InputRequired as pause:
            return pause.result
        if report.needs and (lacking := self._undeclared(report.needs)):
            raise MCPError(MISSING_REQUIRED_CLIENT_CAPABILITY, report.message, {"requiredCapabilities": lacking})
        if report.approval and self._as_task:
            return await tasks.create(self._request, report)
        return await result_of(report, self._tool, self._request.client)

    def _undeclared(self, needs: tuple[str, ...]) -> Json:
        """Only what would help if the client did declare it."""
        client, tool = self._request.client, self._tool
        helpful = {
            "elicitation": not set(client.modes) - {SAMPLING},
            SAMPLING: SAMPLING not in client.modes and tool and tool.connector.allow_sampling,
        }
        return {name: {} for name in needs if client.is_modern and helpful.get(name)}

    async def report(self) -> Report:
        """Raises `InputRequired` to send the client away with a question."""
        request = self._request
        with request.cancellation() as self._cancelled:
            state = SavedCall.sent_with(request)
            report = await (self._resume(state) if state else self._place())
        uncollected = (state or self._may_be_joined) and not self._collected
        if uncollected and report.status not in UNFINISHED and not await request.has_given_up():
            await in_db_thread(mark_collected, request.run, report.id)
        await links.remember(request.run, report)
        return report

    async def _place(self, *, may_ask_for_key: bool = True) -> Report:
        verdict = await self._judged()
        if isinstance(verdict, Problem):
            raise verdict
        if isinstance(verdict, Dispatch):
            self._may_have_waited |= verdict.keep_result
            log = Log(self._request, verdict.tool.connector.name)
            listener = Listener(self._request.pass_on_progress, log.pass_on, log.level)
            sending = partial(send, verdict, listener=listener, cancelled=self._cancelled, answer_first=True)
            if elicitation.allowed_modes(verdict.tool, verdict.question_modes):
                return await self._follow(verdict.call_id, background.start_task(sending()))
            return await (sending(collects=self._collect) if verdict.keep_result else sending())
        if isinstance(verdict, Recorded):
            self._may_have_waited = True
            return await self._await_approval(verdict)
        if not (may_ask_for_key and verdict.code in _KEY_CODES):
            return verdict
        if "url" not in self._request.modes:
            return await self._hold_for_key(verdict)
        willing = await self._offer_link(verdict.message, verdict.fix_url, SavedCall(_KEY), unless=self._key_added())
        return await self._await_key() if willing else verdict

    def _collect(self) -> str | None:
        """Lets the outcome's own commit mark the call as collected, unless the client has given up."""
        request = self._request
        self._collected = not (self._cancelled.done() or request.reply.hung_up.done())
        return cancellation_key(request.run, request.client, request.id) if self._collected else None

    async def _judged(self) -> Verdict:
        admission = self._request.admission
        verdict = await judge_call(
            admission.run, admission.renew, admission.access, self._call_request, self._request.size
        )
        if isinstance(verdict, Report) and verdict.code == "run_ended":
            ended = admission.run.id
            if (run := await in_db_thread(admission.renew)).id != ended:
                return await judge_call(run, admission.renew, admission.access, self._call_request, self._request.size)
        return verdict

    async def _resume(self, state: SavedCall) -> Report:
        await self._request.admission.confirm()
        run, tool = self._request.run, self._tool
        self._may_have_waited = state.waits_for == _APPROVAL or bool(
            run.rules and tool and run.rules.foresee(run, tool).may_hold
        )
        answers = answers_sent_with(self._request)
        if state.waits_for == _ANSWERS:
            asked = await in_db_thread(elicitation.asked_in, self._request.run, state.call_id, state.number)
            if asked and asked.questions.keys() <= answers.keys():  # Otherwise they are put again.
                await pass_on_answers(self._request, self._tool, state.call_id, asked, answers)
            report = await self._outcome(state.call_id, 0)
            if self._cancelled.done() and not self._may_be_joined:
                await elicitation.stop(self._request.run, state.call_id)
            return report
        willing = all(answer.get("action") == "accept" for answer in answers.values())
        if state.waits_for == _KEY:
            return await (self._await_key() if willing else self._place(may_ask_for_key=False))
        return await self._after_link(state.call_id, willing=willing)

    async def _after_link(self, call_id: str, *, willing: bool) -> Report:
        """One wait and then the result: some frameworks raise when asked only to come back."""
        with self._telling("This call waits for approval."):
            return await self._outcome(call_id, self._link_seconds if willing else 0)

    async def _await_approval(self, recorded: Recorded) -> Report:
        call_id = recorded.call_id
        if recorded.is_new:
            mail_soon(self._request.run.id, call_id)
        report = await self._outcome(call_id, 0)
        report.carried_out_at = recorded.carried_out_at
        if not report.approval or self._as_task:
            return report
        words, url = f"{report.details}. {report.message}", report.approval["url"]
        # A trigger's approvers are not the people at its client.
        if "url" in self._request.modes and self._request.run.asked:
            decided = self._read(call_id, self._link_seconds, Status.WAITING)
            willing = await self._offer_link(words, url, SavedCall(_APPROVAL, call_id), unless=decided)
            return await self._after_link(call_id, willing=willing)
        if self._hold_seconds:
            with self._telling(f"{words} {url}"):
                return await self._outcome(call_id, self._hold_seconds)
        return report

    @contextmanager
    def _telling(self, words: str) -> Iterator[None]:
        """Repeats the words as progress, to a client that asked for that."""

        async def tell() -> None:
            while True:
                self._notices += 1
                # Progress must rise, and the server's own may follow, so this stays next to nothing.
                self._request.pass_on_progress({"progress": self._notices / 1e6, "message": words})
                await asyncio.sleep(_PROGRESS_SECONDS)

        telling = asyncio.create_task(tell())
        try:
            yield
        finally:
            telling.cancel()

    async def _hold_for_key(self, refused: Report) -> Report:
        """Nobody is told of a missing key but through the client, so by default one that cannot be told is not held."""
        if not (self._request.hold or (self._hold_seconds and self._request.hears_progress)):
            return refused
        with self._telling(f"{refused.message} {refused.fix_url}"):
            added = await self._meanwhile(self._key_added(), self._hold_seconds)
        if added is not True:
            return refused
        return await self._place(may_ask_for_key=False)

    async def _meanwhile(self, awaited: Awaitable[Any], seconds: float) -> Any:
        return await first(awaited, self._cancelled, self._request.reply.hung_up, seconds=seconds)

    async def _await_key(self) -> Report:
        with self._telling("This call waits for your key."):
            await self._meanwhile(self._key_added(), self._link_seconds)
        return await self._place(may_ask_for_key=False)

    async def _key_added(self) -> bool:
        """True once the call is worth judging again: there is a key, or the run has ended."""
        tenant_id = self._request.run.tenant.id
        with wakeups.Watch(tenant_id) as watch:
            while tool := self._tool:
                watch.reset()
                run = await in_db_thread(find_run, self._request.run.id)
                has_ended = run_is_open(run, Moment(timezone.now())) is not None
                if has_ended or await in_db_thread(self._has_key, run, tool):
                    break
                if wakeups.stopping:
                    return False
                watch.expect(wakeups.REVISIONS, tenant_id, run.tenant.revision)
                await watch.wait(settings.CALL_TOTAL_SECONDS, run.expires_at, run.opener.expires_at)
        return True

    def _has_key(self, run: RunFacts, tool: ToolFacts) -> bool:
        """Of several accounts, one that this call names."""
        if tool.connector.targets:
            arguments = tool.check(wait_unpacked(self._call_request.arguments), run).arguments
            if target := resolve_target(run, tool, arguments).target:
                return bool(target.objection) or any(key.works for key in target.accounts)
        return bool(run.asker and (key := run.asker.keys.get(tool.connector.id)) and key.works)

    async def _offer_link(self, words: str, url: str, state: SavedCall, *, unless: Any) -> bool:
        """Whether the person is seeing to it. `unless` ends when they have done so without answering."""
        question = {"mode": "url", "message": words, "url": url}
        if self._request.client.is_modern:
            unless.close()
            raise InputRequired(self._request, state, {state.waits_for: question})
        asking = ask_on_stream(self._request, question)
        answer = await self._meanwhile(first(asking, unless), self._link_seconds)
        return answer is True or answer == {"action": "accept"}

    async def _read(self, call_id: str, seconds: float, status: str) -> Report:
        access, run_id = self._request.admission.access, self._request.run.id
        return await wait_for_call(call_id, access, seconds, through_run=run_id, while_in=(status,))

    async def _outcome(self, call_id: str, seconds: float) -> Report:
        """Of a call that this request did not send. Giving up on it stops the waiting, never the call."""

        async def ending() -> Report:
            report = await self._read(call_id, seconds, Status.WAITING)
            if report.status in UNFINISHED:
                return await self._read(call_id, settings.CALL_TOTAL_SECONDS, Status.RUNNING)
            return report

        waiting = asyncio.create_task(ending())
        try:
            report = await first(self._follow(call_id, waiting), self._cancelled, self._request.reply.hung_up)
        finally:
            waiting.cancel()
        return report if isinstance(report, Report) else await self._read(call_id, 0, Status.WAITING)

    async def _follow(self, call_id: str, ending: "asyncio.Task[Report]") -> Report:
        """Waits for the call to end, and meanwhile puts its server's questions to the client."""
        request = self._request
        while request.modes:
            asked = await first(ending, elicitation.next_open(request.run, call_id))
            if not isinstance(asked, elicitation.Asked):
                break
            if request.client.is_modern:
                raise InputRequired(request, SavedCall(_ANSWERS, call_id, asked.number), asked.questions)
            answers = {name: await first(ending, ask_on_stream(request, it)) for name, it in asked.questions.items()}
            if not ending.done():
                await pass_on_answers(request, self._tool, call_id, asked, answers)
        return await asyncio.shield(ending)
