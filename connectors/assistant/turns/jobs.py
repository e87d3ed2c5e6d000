"""Gets a turn to a process: this one, or a Celery worker. Either way it is a hint, since the sweep finds any left."""

import threading
from functools import partial

from django.conf import settings
from django.db import transaction

from connectors.assistant.models import Turn
from connectors.assistant.turns.runner import take_up
from connectors.broker.models import Origin
from connectors.broker.runtime import background
from connectors.upstream import loop
from people.fair import Shares
from people.tasks import queue, tenant_task

# A turn holds its thread for as long as a model writes, and the sweeps must not queue behind nine o'clock's repeats.
_AT_ONCE = max(1, settings.CELERY_WORKER_CONCURRENCY // 2)
_room: Shares[None] = Shares(_AT_ONCE, share=_AT_ONCE - _AT_ONCE // 4)
_lock = threading.Lock()


@tenant_task
def work_turn(organisation_id: str, turn_id: str) -> None:
    """With no room the turn stays due, and the sweep queues it again."""
    with _lock:
        if not _room.enter(organisation_id):
            return
    try:
        loop.run(take_up(organisation_id, turn_id))
    finally:
        with _lock:
            _room.done(organisation_id)


def start(turn: Turn) -> None:
    """Once the transaction commits. A person's question is worked in this process, and anything else by a worker."""
    if turn.origin == Origin.ASK:
        transaction.on_commit(partial(_start_here, turn.organisation_id, turn.pk))
    else:
        queue(work_turn, turn.organisation_id, turn.pk)


def _start_here(organisation_id: str, turn_id: str) -> None:
    async def begin() -> None:
        background.start(take_up(organisation_id, turn_id))

    loop.spawn(begin())
