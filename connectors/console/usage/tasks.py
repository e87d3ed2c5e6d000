import time

from celery import shared_task

from connectors.console.usage import tallies

# Shorter than the time between sweeps, so that a backlog never has more than one at work on it.
COUNTING_SECONDS = 9


@shared_task
def count_usage() -> None:
    """Organisations take turns, a batch each, so that a busy one does not hold up the others."""
    deadline = time.monotonic() + COUNTING_SECONDS
    behind = tallies.organisations_behind()
    while behind and time.monotonic() < deadline:
        behind = [id for id in behind if tallies.count_more(id)]


@shared_task
def forget_old_usage() -> None:
    tallies.forget_old_tallies()
