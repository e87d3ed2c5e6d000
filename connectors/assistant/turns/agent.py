"""The agent's loop: ask the model, do what it asks for through the broker, and ask again."""

import asyncio
from contextlib import aclosing
from datetime import datetime

from django.conf import settings

from connectors.assistant.chats.transcript import PENDING, STARTED, Round, Step, Work
from connectors.assistant.llm.completions import route_for
from connectors.assistant.llm.context import room_in, tokens_in
from connectors.assistant.llm.errors import CutShort, ModelFailed
from connectors.assistant.llm.replies import TextDelta, WholeReply, stream_reply
from connectors.assistant.turns import outcomes, prompts, toolbox
from connectors.assistant.turns.access import TurnAccess, clearance_for, standing_in
from connectors.assistant.turns.autosave import Keeper
from connectors.assistant.turns.earlier_results import clearance_of, pin_if_sensitive
from connectors.broker.calls import reading_on
from connectors.broker.calls.intent import CallRequest
from connectors.broker.calls.pipeline import place_call
from connectors.broker.calls.reports import Report
from connectors.broker.calls.waiting import wait_for_call
from connectors.broker.mcp import search_first
from connectors.broker.models import Reader, Status
from connectors.broker.results.uncut import READ_TOOL
from connectors.broker.runs import hand_off
from connectors.broker.runtime import background
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.registry.kinds import Kind
from connectors.upstream.source import Json
from people.api.json import dump
from people.errors import Problem
from people.fair import in_thread
from people.offload import unpacked

LONGEST_REPLY = 100_000
DEEPEST_HAND_OFF = 2


class MustWait(Exception):
    def __init__(self, call_id: str, lapses_at: datetime) -> None:
        self.call_id, self.lapses_at = call_id, lapses_at


class OutOfSteps(Problem):
    code = "step_limit"


class AgentAtWork:
    """Goes on from whatever the work holds, so a turn that was cut short or kept waiting needs no other path."""

    def __init__(self, keeper: Keeper, work: Work, depth: int = 0) -> None:
        self._keeper, self._lease, self._work, self._depth = keeper, keeper.lease, work, depth

    async def work(self) -> None:
        while not self._work.answer:
            for step in self._work.steps:
                if step.is_open:
                    await self._take(step)
                    await self._keeper.save()
            await self._ask_the_model()

    async def _standing(self) -> TurnAccess:
        return await in_db_thread(standing_in, self._work.run_id, self._lease.door)

    async def _ask_the_model(self) -> None:
        standing, work = await self._standing(), self._work
        await in_db_thread(pin_if_sensitive, self._lease, standing.run.id, standing.access)
        route = await route_for(standing.run.id, standing.access, clearance_of(self._lease))
        reply = await self._listen(standing, *await in_thread(self._request, standing, room_in(route.model)))
        steps = [Step(call.id, call.name, call.arguments) for call in reply.tool_calls]
        if not (steps or reply.message["content"].strip()):
            raise ModelFailed(f"The model {reply.model} answered with nothing.", code="empty_reply")
        if len(steps) > self._lease.transcript.steps_left:
            raise OutOfSteps(
                f"{work.agent} needs more than the {settings.ASK_STEPS} steps that one question may take. "
                "Tell it to go on, or ask for less at once."
            )
        self._lease.transcript.steps_left -= len(steps)
        work.rounds.append(Round(reply.message, reply.model, reply.pinned, steps))
        if steps:
            await self._keeper.save()

    def _request(self, standing: TurnAccess, room: int | None) -> tuple[list[Json], list[Json]]:
        """Its messages and its tools, within `room` tokens. The tools may take half."""
        work, may_hand_on = self._work, self._depth < DEEPEST_HAND_OFF
        hinted = prompts.hinted_systems(work.question, standing.offer.tools)
        earlier = [] if self._depth else self._lease.earlier
        has_cuts = any(step.was_cut for it in (work, *(turn.work for turn in earlier)) for step in it.steps)
        tools = toolbox.definitions(
            standing, hinted, work.question, room and room // 2, may_hand_on=may_hand_on, has_cuts=has_cuts
        )
        return prompts.messages_for(standing, hinted, earlier, work, room - tokens_in(tools) if room else None), tools

    async def _listen(self, standing: TurnAccess, messages: list[Json], tools: list[Json]) -> WholeReply:
        pieces = stream_reply(standing.run.id, standing.access, messages, tools, holding=clearance_of(self._lease))
        async with aclosing(pieces):
            async for piece in pieces:
                if isinstance(piece, WholeReply):
                    return piece
                if isinstance(piece, TextDelta) and not self._depth:
                    self._keeper.add_to_draft(piece.text)
                    if len(self._keeper.draft) > LONGEST_REPLY:
                        raise CutShort(f"The model wrote more than {LONGEST_REPLY:,} characters, and was stopped.")
        raise AssertionError("A reply ended without finishing.")

    async def _take(self, step: Step) -> None:
        standing = await self._standing()
        if step.name == toolbox.HAND_OFF and self._depth < DEEPEST_HAND_OFF:
            await self._hand_on(step, standing)
        elif step.name not in search_first.FIXED:
            await self._call(step, standing, step.name, step.arguments)
        elif (checked := search_first.check(step.name, step.arguments)).problem:
            step.end(Status.REFUSED, checked.problem)
        elif step.name == search_first.CALL:
            await self._call(step, standing, checked.arguments["name"].strip(), checked.arguments.get("arguments", {}))
        else:
            tools = standing.offer.tools
            found = await in_thread(search_first.look_up, step.name, checked.arguments, tools)
            step.title, step.told = search_first.FIXED[step.name].title, outcomes.in_words(found)
            step.status = Status.TOOL_ERROR if found.get("isError") else Status.OK

    async def _call(self, step: Step, standing: TurnAccess, name: str, arguments: Json) -> None:
        if name == READ_TOOL:
            await self._read_on(step, standing, arguments)
            return
        tool = standing.run.agent.tools_by_name.get(name)
        if step.call_id:
            report = await self._read(step.call_id, standing)
        else:
            step.status, step.writes = STARTED, tool is not None and tool.kind != Kind.READ
            step.title = f"{tool.connector.name} · {tool.name}" if tool else ""
            await self._keeper.save()
            # With the key, a process that takes over finds the first write and makes no second.
            request = CallRequest(name, arguments, idempotency_key=f"ask:{step.id}" if step.writes else "")
            placing = place_call(standing.run.id, standing.access, request, size=len(dump(arguments)))
            # A Stop must not leave the audit log without the call's outcome.
            report = await asyncio.shield(background.start_task(placing))
        report.result = await unpacked(report.result)  # It is within Ask's cap, but for pictures and files.
        outcomes.note(step, report, tool)
        if tool and report.status in (Status.OK, Status.TOOL_ERROR, Status.FAILED, Status.WAITING):
            step.clearance = clearance_for(tool, standing.run)
        if report.approval:
            raise MustWait(report.id, report.approval["expires_at"])

    async def _read_on(self, step: Step, standing: TurnAccess, arguments: Json) -> None:
        step.title = reading_on.TITLE
        try:
            report, tool, _ = await reading_on.call_read_tool(standing.run, standing.access, arguments)
        except Problem as problem:
            step.end(Status.REFUSED, problem.message)
        else:
            outcomes.note(step, report, tool)
            step.clearance = clearance_for(tool, standing.run)

    async def _read(self, call_id: str, standing: TurnAccess) -> Report:
        return await wait_for_call(call_id, standing.access, settings.CALL_TOTAL_SECONDS, while_in=(Status.RUNNING,))

    async def _hand_on(self, step: Step, standing: TurnAccess) -> None:
        try:
            if step.status == PENDING:
                slug, task = toolbox.hand_off_request(step.arguments, standing)
                step.title = f"Handed on to {standing.colleagues[slug]}"
                by = self._lease.by
                opened = await in_db_thread(
                    hand_off, standing.run.id, slug, standing.access, by=by, reader=Reader.PATCHBAY
                )
                step.status, step.handed = STARTED, Work(opened.run.pk, standing.colleagues[slug], task)
                await self._keeper.save()
            if step.handed:
                await AgentAtWork(self._keeper, step.handed, self._depth + 1).work()
                step.status, step.told = Status.OK, outcomes.capped(step.handed.answer)
        except (OutOfSteps, ModelFailed):
            raise
        except Problem as problem:
            if step.handed and step.handed.rounds:
                raise  # What it has done must not pass for not done.
            step.fix_url = problem.extra.get("fix_url") or ""
            step.end(Status.REFUSED, problem.message)
