"""Public ids: unguessable, and in order of creation so that indexes grow at one end."""

import secrets
import threading
import time
from datetime import datetime

ID_LENGTH = 29

# Ids stay in order through a small correction of the clock. After a larger one they follow it, since they index time.
_MOST_MICROSECONDS_AHEAD = 60_000_000

_lock = threading.Lock()
_last_tick = 0


def new_id() -> str:
    global _last_tick
    with _lock:
        now = time.time_ns() // 1000
        _last_tick = tick = _last_tick + 1 if 0 <= _last_tick - now < _MOST_MICROSECONDS_AHEAD else now
    return f"{tick:013x}{secrets.token_hex(8)}"


def first_id_at(moment: datetime) -> str:
    """Sorts after every id made before `moment`, and before every later one."""
    return f"{int(moment.timestamp() * 1_000_000):013x}"
