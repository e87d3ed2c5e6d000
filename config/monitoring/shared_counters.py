"""The folder in which a supervisor's processes keep their counters, so that any of them can report for all."""

import os
import shutil
import tempfile

from django.conf import settings

# The library reads it when it is imported, so the supervisor must not import it before `create`.
_VARIABLE = "PROMETHEUS_MULTIPROC_DIR"


def folder() -> str:
    return os.environ.get(_VARIABLE, "")


def create() -> None:
    os.environ.pop(_VARIABLE, None)
    if settings.METRICS_TOKEN:
        os.environ[_VARIABLE] = tempfile.mkdtemp(prefix="metrics-", dir=settings.DATA_DIR)


def discard() -> None:
    if folder():
        shutil.rmtree(folder(), ignore_errors=True)


def note_ended(pid: int) -> None:
    """Its counts stay, so that totals never fall. Its requests are no longer in flight."""
    if folder():
        from prometheus_client.multiprocess import mark_process_dead

        mark_process_dead(pid, folder())  # type: ignore[no-untyped-call]
