"""The sweeps that protect the audit log. Any number of workers may run them at once."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from celery import shared_task
from django.utils import timezone

from audit import chain, checkpoints, retention
from audit.models import Chain
from connectors.console.destinations.progress import taken_by_all

# Shorter than the time between sweeps, so that a backlog never has more than one at work on it.
CHAINING_SECONDS = 9

T = TypeVar("T")

logger = logging.getLogger(__name__)
checkpoint_log = logging.getLogger("audit.checkpoints")
checkpoint_log.setLevel(logging.INFO)  # At any log level: a copy outside the database is what shows a rollback.


@shared_task
def chain_events() -> None:
    """Organisations take turns, a batch each, so that a busy one does not hold up the others."""
    deadline = time.monotonic() + CHAINING_SECONDS
    waiting = chain.waiting_organisations()
    while waiting and time.monotonic() < deadline:
        waiting = [id for id in waiting if _unless_broken(chain.extend, id)]


@shared_task
def make_checkpoints() -> None:
    for id in list(Chain.objects.values_list("pk", flat=True)):
        if checkpoints.is_due(id) and (made := _unless_broken(checkpoints.make_checkpoint, id)):
            checkpoint_log.info("Checkpoint %s", checkpoints.to_line(made))


@shared_task
def apply_retention() -> None:
    for id in list(Chain.objects.filter(retention_days__isnull=False).values_list("pk", flat=True)):
        _unless_broken(lambda id: retention.apply_retention(id, timezone.now(), up_to=taken_by_all(id)), id)


def _unless_broken(work: Callable[[str], T], organisation_id: str) -> T | None:
    try:
        return work(organisation_id)
    except chain.BrokenChain as error:
        logger.error("%s Run: patchbay audit verify", error)
        return None
