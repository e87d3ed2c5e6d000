"""Spreads long work over short transactions, with room between them for everybody else's."""

import time
from collections.abc import Iterable, Iterator, Sequence
from typing import TypeVar

from django.db import connection

T = TypeVar("T")

BATCH = 200
_LONGEST_REST_SECONDS = 0.1


def paced(steps: Iterable[T]) -> Iterator[T]:
    """Rests between steps for as long as the last one took. Inside a transaction that would only hold it longer."""
    took = 0.0
    for step in steps:
        if took and not connection.in_atomic_block:
            time.sleep(min(took, _LONGEST_REST_SECONDS))
        started = time.monotonic()
        yield step
        took = time.monotonic() - started


def batches(items: Sequence[T], size: int = 0) -> Iterator[Sequence[T]]:
    size = size or BATCH
    return paced(items[at : at + size] for at in range(0, len(items), size))
