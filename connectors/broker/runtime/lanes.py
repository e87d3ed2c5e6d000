"""Serves a crowd with few queries: what arrives while a lane is busy is done together in its next turn."""

import asyncio
from collections import deque
from collections.abc import Callable, Sequence
from contextvars import Context
from typing import Generic, TypeVar

from connectors.broker.runtime.db_threads import in_db_thread
from connectors.broker.store.outages import OUTAGE
from people.fair import working_for
from people.locks import is_lock_wait

Q = TypeVar("Q")
A = TypeVar("A")


class Lanes(Generic[Q, A]):
    """A lane for each organisation, and one named "" for unknown callers. Each takes one database thread at most.

    `work` gets the lane's name and up to `most` questions, and gives an answer or an exception for each. If it raises,
    it is run again for each by itself.
    """

    def __init__(self, work: Callable[[str, list[Q]], Sequence[A | Exception]], *, most: int) -> None:
        self._work, self._most = work, most
        self._queues: dict[str, deque[tuple[Q, asyncio.Future[A]]]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def ask(self, lane: str, question: Q) -> A:
        answer: asyncio.Future[A] = asyncio.get_running_loop().create_future()
        if lane not in self._queues:
            self._queues[lane] = deque()
            task = asyncio.create_task(self._serve(lane), context=Context())
            self._tasks.add(task)
            task.add_done_callback(self._tasks.discard)
        self._queues[lane].append((question, answer))
        return await answer

    async def _serve(self, lane: str) -> None:
        working_for.set(lane)
        queue = self._queues[lane]
        try:
            while queue:
                taken = [queue.popleft() for _ in range(min(self._most, len(queue)))]
                if wanted := [it for it in taken if not it[1].done()]:
                    await self._answer(lane, wanted)
        finally:
            del self._queues[lane]

    async def _answer(self, lane: str, asked: list[tuple[Q, "asyncio.Future[A]"]]) -> None:
        try:
            answers = await in_db_thread(self._work, lane, [question for question, _ in asked])
        except OUTAGE as outage:
            # Those behind share it. If each turn waited out its own, the last would wait for minutes.
            asked = asked if is_lock_wait(outage) else [*asked, *self._queues[lane]]
            answers = [outage] * len(asked)
        except Exception as error:
            if len(asked) > 1:
                for one in asked:
                    await self._answer(lane, [one])
                return
            answers = [error]
        for (_, future), answer in zip(asked, answers, strict=True):
            if future.done():
                continue
            if isinstance(answer, Exception):
                future.set_exception(answer)
            else:
                future.set_result(answer)
