"""Keeps a turn's row up to date from the event loop: the transcript at each step, and the draft as it grows."""

import asyncio
from collections.abc import Callable
from typing import Any

from django.conf import settings

from audit.rows import among
from connectors.assistant.models import Turn
from connectors.assistant.turns.lease import TurnLease
from connectors.broker.runtime import wakeups
from connectors.broker.runtime.db_threads import in_db_thread

_DRAFT_SECONDS = 0.08
_DRAFT_CHARACTERS_A_SECOND = 50_000
"""Each change has the whole draft stored and drawn again, so a long one is shown less often."""


def _holders(turn_ids: list[str]) -> dict[str, str]:
    return dict(Turn.objects.filter(pk__in=among(turn_ids)).values_list("pk", "holder"))


_HOLDERS = wakeups.Topic(_holders, ticks=2)
"""By this a Stop is noticed while the model is silent."""


class Keeper:
    def __init__(self, lease: TurnLease) -> None:
        self.lease, self.draft = lease, ""
        self._watch, self._writing = wakeups.Watch(lease.turn.holder), asyncio.Lock()

    def add_to_draft(self, text: str) -> None:
        self.draft += text
        self._watch.wake()

    async def write(self, change: Callable[..., None], *arguments: Any) -> None:
        """One of the lease's changes, each of which supersedes the draft."""
        async with self._writing:
            self.draft = ""
            await in_db_thread(change, *arguments)
        wakeups.announce(self.lease.turn.pk)

    async def save(self) -> None:
        await self.write(self.lease.save)

    async def keep_alive(self) -> None:
        """Ends only by raising `Lost`, or a fault of the database."""
        turn, stored = self.lease.turn, ""
        with self._watch as watch:
            while True:
                watch.expect(_HOLDERS, turn.pk, turn.holder)
                await watch.wait(settings.ASK_LEASE_SECONDS / 3)
                async with self._writing:
                    watch.reset()
                    before, stored = stored, self.draft
                    await in_db_thread(self.lease.renew, stored)
                if stored != before:
                    wakeups.announce(turn.pk)
                await asyncio.sleep(max(_DRAFT_SECONDS, len(self.draft) / _DRAFT_CHARACTERS_A_SECOND))
