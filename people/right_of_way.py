"""Lets a call go ahead of another organisation's long work, with which it shares one interpreter.

A call takes the interpreter back dozens of times, each time behind every busy thread. So once an organisation has
kept threads busy for a while, they pause before their next query until somebody else's call is answered.
"""

import threading
import time
from collections.abc import Callable
from typing import Any

from django.db import connection
from django.db.backends.signals import connection_created
from django.dispatch import receiver

from people.fair import present_owner

CALL_SECONDS = 0.03
"""A call that lasts longer is waiting for its server."""
BUSY_AFTER_SECONDS = 0.05
"""An ordinary page is over by then, so it never pauses."""

_NOBODY = "", 0.0

_arrival = _NOBODY
_spells: dict[str, tuple[float, float]] = {}
"""When each organisation's present spell of queries began, and when it made the last."""


class _Thread(threading.local):
    rested_at = 0.0


_thread = _Thread()


def note_call(organisation_id: str) -> None:
    global _arrival
    _arrival = organisation_id, time.monotonic()


def note_answer(organisation_id: str) -> None:
    global _arrival
    if _arrival[0] == organisation_id:
        _arrival = _NOBODY


def give_way() -> None:
    """Also for a long loop that makes no query. A thread rests no longer than it has worked, so it always gets on."""
    if connection.in_atomic_block:  # The call may be waiting for its lock.
        return
    now, owner = time.monotonic(), present_owner()
    began, last = _spells.get(owner, (now, now))
    began = began if now - last < BUSY_AFTER_SECONDS else now
    _spells[owner] = began, now
    caller, arrived = call = _arrival
    until = min(arrived + CALL_SECONDS, now + (now - _thread.rested_at))
    if now < until and owner not in ("", caller) and now - began >= BUSY_AFTER_SECONDS:
        while _arrival is call and time.monotonic() < until:
            time.sleep(0.002)
        _thread.rested_at = time.monotonic()


def _before_query(execute: Callable[..., Any], *query: Any) -> Any:
    give_way()
    return execute(*query)


@receiver(connection_created)
def _watch_queries(connection: Any, **_: Any) -> None:
    if _before_query not in connection.execute_wrappers:
        # At the front, since a wrapper that is in use is taken off the end.
        connection.execute_wrappers.insert(0, _before_query)
