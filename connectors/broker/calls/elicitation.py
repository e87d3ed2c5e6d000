"""A server's questions in the middle of a call. They and their answers travel by the mailbox.

The call stays with the process that sent it, and answering never sends one. So no answer, however often it is
repeated, can run a write twice.
"""

import asyncio
from collections import defaultdict
from dataclasses import replace
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings

from connectors.broker.gate.approval import binding
from connectors.broker.gate.checks import Decision, Refusal, decide
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.gate.flow import possible_leak
from connectors.broker.gate.reading import Reading
from connectors.broker.runtime import mailbox
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.batch import CallBatch
from connectors.upstream.errors import UpstreamError
from connectors.upstream.source import SAMPLING, Json

UNANSWERED: Json = {"action": "cancel"}

_CHANGED = Refusal("call_changed", "The tool, its address or its key changed while its question was open.")
_NO_SAMPLING = Refusal("call_changed", "This connector may no longer ask the client's model.")


class Asked(NamedTuple):
    number: int
    questions: dict[str, Json]
    """The params of each question, with its mode, under the server's name for it."""
    binding: str
    may_leak: bool = False
    """The call could already carry data away when it was sent, so it was approved as such."""


class Relay:
    """The sending side of one call."""

    def __init__(self, call_id: str, run: RunFacts, tool: ToolFacts, decision: Decision, read: Reading) -> None:
        self._call_id, self._run, self._tool, self._decision = call_id, run, tool, decision
        self._read = read
        self.rounds = 0
        self.stopped: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        """Done once a request that came back with answers, perhaps to another process, is cancelled."""
        self._watch: asyncio.Task[None] | None = None

    def end(self) -> None:
        if self._watch:
            self._watch.cancel()

    async def _watch_for_stop(self) -> None:
        await mailbox.receive(self._run, mailbox.key(self._run, "stop", self._call_id))
        self.stopped.set_result(None)

    async def ask(self, questions: dict[str, Json]) -> dict[str, Json]:
        run, number = self._run, self.rounds
        self.rounds += 1
        self._watch = self._watch or asyncio.create_task(self._watch_for_stop())
        signed = {name: _signed(question, self._tool.connector.name) for name, question in questions.items()}
        may_leak = possible_leak(self._tool, self._read) is not None
        asked = Asked(number, signed, binding(self._tool, self._decision), may_leak)
        await mailbox.post(run, mailbox.key(run, "question", self._call_id, number), asked)
        try:
            async with asyncio.timeout(settings.QUESTION_SECONDS):
                answers = await mailbox.receive(run, _answer_key(run, self._call_id, number))
        except TimeoutError:
            answers = {}
            await answer(run, self._call_id, number, answers)
        if isinstance(answers, str):
            raise UpstreamError(f"The call was stopped at its question. {answers}", may_have_run=True)
        return {name: _fitting(answers.get(name, UNANSWERED), question) for name, question in questions.items()}


def _signed(question: Json, system: str) -> Json:
    """The person must be able to tell a server's words from Patchbay's."""
    field = "systemPrompt" if question["mode"] == SAMPLING else "message"
    return {**question, field: f"{system} asks: {question.get(field, '')}".rstrip()}


def _fitting(answer: Json, question: Json) -> Json:
    return answer if ("action" in answer) != (question["mode"] == SAMPLING) else UNANSWERED


def allowed_modes(tool: ToolFacts, modes: tuple[str, ...]) -> tuple[str, ...]:
    """Those of a client's modes that the tool's server may use."""
    if SAMPLING in modes and not tool.connector.allow_sampling:
        return tuple(mode for mode in modes if mode != SAMPLING)
    return modes


def remember_modes(run: RunFacts, call_id: str, modes: tuple[str, ...], kept_for: timedelta) -> None:
    """For a call that another process will send, once it is approved."""
    if modes:
        mailbox.write(run, mailbox.key(run, "modes", call_id), modes, kept_for)


def remembered_modes(run: RunFacts, call_id: str) -> tuple[str, ...]:
    return tuple(mailbox.read(run, mailbox.key(run, "modes", call_id)) or ())


async def next_open(run: RunFacts, call_id: str, number: int = 0) -> Asked:
    """Waits for the call's first unanswered round of questions, from `number` on."""
    while True:
        asked = Asked(*await mailbox.receive(run, mailbox.key(run, "question", call_id, number)))
        if await in_db_thread(mailbox.read, run, _answer_key(run, call_id, number)) is None:
            return asked
        number += 1


async def answer(run: RunFacts, call_id: str, number: int, answers: dict[str, Json] | str) -> None:
    """Only the first answer counts. A string stops the call, and says why."""
    await mailbox.post(run, _answer_key(run, call_id, number), answers)


async def stop(run: RunFacts, call_id: str) -> None:
    """Cancels a call that has asked a question, wherever it runs."""
    await mailbox.post(run, mailbox.key(run, "stop", call_id), True)


def asked_in(run: RunFacts, call_id: str, number: int) -> Asked | None:
    asked = mailbox.read(run, mailbox.key(run, "question", call_id, number))
    return Asked(*asked) if asked else None


def open_now(run: RunFacts, call_id: str) -> Asked | None:
    """The call's first unanswered round of questions, if it has one."""
    number = 0
    while (asked := asked_in(run, call_id, number)) and mailbox.read(
        run, _answer_key(run, call_id, number)
    ) is not None:
        number += 1
    return asked


def refusal_to_go_on(run: RunFacts, tool: ToolFacts | None, asked: Asked) -> Refusal | None:
    """The gate again, before an answer goes to the server. The call was counted when it was sent."""
    uncounted: dict[str, int] = defaultdict(int)
    moment = replace(CallBatch([run], lock=False).moment(run), calls_this_hour=uncounted, calls_today=uncounted)
    decision = decide(run, tool, moment)
    unchanged = tool and binding(tool, decision) == asked.binding
    modes = tuple(question["mode"] for question in asked.questions.values())
    if tool and allowed_modes(tool, modes) != modes:
        return _NO_SAMPLING
    if tool and not asked.may_leak and (leak := possible_leak(tool, moment.read)):
        return Refusal("approval_required", f"{leak.message} Make the call again, so that a person can approve it.")
    return decision.refusal or (None if unchanged else _CHANGED)


def _answer_key(run: RunFacts, call_id: str, number: int) -> str:
    return mailbox.key(run, "answer", call_id, number)
