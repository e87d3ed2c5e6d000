"""Public ids: unguessable, and in order of creation so that indexes grow at one end."""

import os
import secrets
import threading
import time
from datetime import datetime

ID_LENGTH = 29

# Ids stay in order through a small correction of the clock. After a larger one they follow it, since they index time.
_MOST_MICROSECONDS_AHEAD = 60_000_000

_lock = threading.Lock()
_last_tick = 0
# Drawn many at a time, since each trip to the kernel hands the interpreter to another thread.
_random_parts: list[str] = []
os.register_at_fork(after_in_child=_random_parts.clear)


def new_id() -> str:
    global _last_tick
    with _lock:
        now = time.time_ns() // 1000
        _last_tick = tick = _last_tick + 1 if 0 <= _last_tick - now < _MOST_MICROSECONDS_AHEAD else now
        if not _random_parts:
            _random_parts.extend(secrets.token_bytes(8 * 128).hex(" ", 8).split())
        return f"{tick:013x}{_random_parts.pop()}"


def first_id_at(moment: datetime) -> str:
    """Sorts after every id made before `moment`, and before every later one."""
    return f"{int(moment.timestamp() * 1_000_000):013x}"
