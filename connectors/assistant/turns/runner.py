"""Runs a turn until it answers, fails, or makes a call that waits for a person."""

import asyncio
import logging
from contextlib import suppress

from connectors.assistant.models import TurnState
from connectors.assistant.turns.agent import AgentAtWork, MustWait
from connectors.assistant.turns.autosave import Keeper
from connectors.assistant.turns.lease import Lost, TurnLease
from connectors.assistant.turns.titles import title_for
from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.outages import OUTAGE
from people.errors import Problem, Unavailable
from people.fair import working_for

log = logging.getLogger(__name__)

MOST_TAKEOVERS = 3

_ENDED = "The run ended before it was done: its time was up, its person signed out, or the agent was switched off."


async def take_up(organisation_id: str, turn_id: str) -> None:
    """Does nothing unless the turn is due. If the database fails, the lease lapses and the turn is taken up again."""
    working_for.set(organisation_id)
    lease = await in_db_thread(TurnLease.take, organisation_id, turn_id)
    if lease is None:
        return
    keeper = Keeper(lease)
    tasks = [asyncio.create_task(_work(keeper)), asyncio.create_task(keeper.keep_alive())]
    try:
        ended, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.wait(tasks)
    for task in ended:
        with suppress(Lost):
            task.result()


async def _work(keeper: Keeper) -> None:
    lease = keeper.lease
    if lease.turn.is_under_way:
        try:
            await _answer(keeper)
        except MustWait as waiting:
            await keeper.write(lease.wait_for, waiting.call_id, waiting.lapses_at)
            return
        except Problem as problem:
            lease.transcript.ending = _ENDED if problem.code == "run_ended" else problem.message
            lease.transcript.fix_url, lease.transcript.unfinished = problem.extra.get("fix_url") or "", keeper.draft
            await keeper.write(lease.end, TurnState.FAILED, problem.code[:40])
        else:
            await keeper.write(lease.end, TurnState.ANSWERED)
    wants_title = lease.turn.state == TurnState.ANSWERED and not (lease.turn.chat.titled or lease.turn.takeovers)
    await keeper.write(lease.settle, await title_for(lease) if wants_title else "")


async def _answer(keeper: Keeper) -> None:
    if keeper.lease.turn.takeovers >= MOST_TAKEOVERS:
        raise Unavailable("Patchbay was interrupted again and again while it worked on this.", code="interrupted")
    try:
        await AgentAtWork(keeper, keeper.lease.transcript.work).work()
    except (Problem, MustWait, Lost, *OUTAGE):
        raise
    except Exception:
        log.exception("Turn %s could not be worked.", keeper.lease.turn.pk)
        raise Unavailable("Something went wrong in Patchbay, and it has been logged.", code="server_error") from None
