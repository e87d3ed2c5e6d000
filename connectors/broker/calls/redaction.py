"""Redacts all that one call brings back, before anything else sees it."""

import logging
import traceback
from collections import Counter
from collections.abc import Awaitable, Callable
from dataclasses import replace
from functools import partial
from typing import Any

from connectors.broker.calls.reports import REDACTION_FAILED, Report
from connectors.broker.models import Status
from connectors.registry.redaction.redactor import CannotRedact, Redaction, Redactor
from connectors.registry.redaction.results import counted, redact_message, redact_result
from connectors.upstream.errors import UpstreamError
from connectors.upstream.mask import redacting
from connectors.upstream.source import Json, Reply, ToolCall
from people import fair, offload, side_process
from people.fair import wait_for
from people.packed import LARGE_BYTES, dump, is_packed, unpack

log = logging.getLogger(__name__)

_WITHHELD = "[withheld: it could not be redacted]"
_LINK_WITHHELD = (
    "The server asked the person to open a link, such as to sign in. The link holds a value that this connector "
    "redacts and would not work without it, so the call was stopped. Sign in at the system itself, or ask an admin "
    "to change the connector's redaction."
)
_LONGEST_PROGRESS = 4096


class Withheld(Exception):
    """The system answered, but its answer could not be redacted."""

    def __init__(self, cause: Exception) -> None:
        _log_failure(cause)
        why = f" {cause}" if isinstance(cause, CannotRedact | offload.Unfinished) else ""
        self.message = f"The call was carried out, but its result is withheld because it could not be redacted.{why}"
        self.status = Status.OK

    def note_on(self, report: Report) -> None:
        """The status says what the system did, so that nobody takes a write for not done."""
        report.held_back, report.result, report.code, report.message = True, None, REDACTION_FAILED, self.message


class CallRedaction:
    def __init__(self, redactor: Redactor, on_unredacted: Callable[[Json], None] | None = None) -> None:
        self._redactor, self._on_unredacted = redactor, on_unredacted
        self.counts: Counter[str] = Counter()
        self._failure: Withheld | None = None

    async def around(self, send: Callable[[ToolCall], Awaitable[Reply]], call: ToolCall) -> Reply:
        """Raises what `send` raises, redacted, or `Withheld`."""
        heard = replace(
            call,
            on_progress=call.on_progress and partial(self._progress, call.on_progress),
            on_log=call.on_log and partial(self._log, call.on_log),
            on_questions=call.on_questions and partial(self._questions, call.on_questions),
        )
        # A trial is shown the answer as it came, and tells nobody else.
        token = redacting.set(None if self._on_unredacted else self)
        try:
            reply = await send(heard)
        except UpstreamError as error:
            raise self._error(error) from None
        finally:
            redacting.reset(token)
        if self._on_unredacted:
            self._on_unredacted(await offload.unpacked(reply.result))
        work = partial(redact_result, is_listing=call.method.endswith("/list"))
        try:
            if self._failure:
                raise self._failure
            result = await self._run(work, reply.result, reply.bytes_received)
            return replace(reply, result=result, failure=reply.failure and self._error(reply.failure))
        except Withheld as withheld:
            withheld.status = Status.TOOL_ERROR if reply.result.get("isError") else Status.OK
            raise

    def for_event(self) -> Json:
        return {"redacted": dict(self.counts), **({"shown_unredacted": True} if self._on_unredacted else {})}

    def short(self, text: str) -> str:
        try:
            redacted, counts = counted(text, self._redactor, Redaction.text)
        except Exception as error:
            _log_failure(error)
            return _WITHHELD
        self.counts.update(counts)
        return str(redacted)

    async def long(self, text: str) -> str:
        try:
            return str(await self._run(Redaction.text, text, len(text)))
        except Withheld as failure:
            self._failure = failure
            return ""

    def _error(self, error: UpstreamError) -> UpstreamError:
        vars(error).update({name: self.short(it) for name, it in vars(error).items() if type(it) is str})
        error.args = (error.message,)
        return error

    async def _run(self, work: Callable[[Redaction, Any], Any], value: Any, size: int) -> Any:
        try:
            if size > LARGE_BYTES or is_packed(value):
                redacted, counts = await offload.with_whole(counted, value, self._redactor, work, large=True)
            else:
                redacted, counts = await fair.in_thread(counted, value, self._redactor, work)
        except Exception as error:
            raise Withheld(error) from None
        self.counts.update(counts)
        return redacted if is_packed(value) else unpack(redacted)

    def _progress(self, tell: Callable[[Json], None], progress: Json) -> None:
        """It is told in order and at once, so one that is too long to redact in place loses its words."""
        told = {name: it for name, it in progress.items() if name in ("progress", "total") and type(it) in (int, float)}
        if isinstance(message := progress.get("message"), str):
            told["message"] = self.short(message) if len(message) <= _LONGEST_PROGRESS else _WITHHELD
        tell(told)

    async def _log(self, tell: Callable[[Json], Awaitable[None]], entry: Json) -> None:
        try:
            redacted = await self._run(redact_message, entry, len(dump(entry)))
        except Withheld:
            redacted = {"level": entry.get("level"), "data": _WITHHELD}
        await tell(redacted)

    async def _questions(
        self, ask: Callable[[dict[str, Json]], Awaitable[dict[str, Json]]], questions: dict[str, Json]
    ) -> dict[str, Json]:
        try:
            redacted = await self._run(redact_message, list(questions.values()), len(dump(questions)))
        except Withheld:
            raise UpstreamError("The server's question could not be redacted.", may_have_run=True) from None
        shown = dict(zip(questions, redacted, strict=True))
        if any(shown[name].get("url") != question.get("url") for name, question in questions.items()):
            raise UpstreamError(_LINK_WITHHELD, may_have_run=True)
        return await ask(shown)


def redact_kept(report: Report, redactor: Redactor, method: str) -> None:
    """For what was stored under another setting than today's. Not on the event loop."""
    work = partial(redact_result, is_listing=method.endswith("/list"))
    counts = Counter(report.redacted)
    try:
        report.message, found = counted(report.message, redactor, Redaction.text)
        counts.update(found)
        if (result := report.result) is not None:
            if is_packed(result) or len(dump(result)) > LARGE_BYTES:
                redacted, found = wait_for(offload.submit(side_process.on_whole, counted, result, redactor, work))
                report.result = redacted if is_packed(result) else unpack(redacted)
            else:
                report.result, found = counted(result, redactor, work)
            counts.pop("unchecked", None)
            counts.update(found)
    except Exception as error:
        Withheld(error).note_on(report)
    report.redacted = dict(counts)


def _log_failure(error: Exception) -> None:
    """Without its text, which could quote what was to be redacted."""
    frames = "".join(traceback.format_tb(error.__traceback__))
    log.error("Redaction failed with %s, so something was withheld.\n%s", type(error).__name__, frames)
