"""Takes a row's lock for a change, and tells a held lock from a database that is down."""

import sqlite3
import threading
import time
from collections.abc import Sequence

from django.conf import settings
from django.db import OperationalError, connection

from audit.rows import Statement, execute

_LOCK_NOT_AVAILABLE, _DEADLOCK = "55P03", "40P01"

# Each holds one of the pool's connections, which other organisations need too.
_long_waits = threading.BoundedSemaphore(8)


def is_lock_wait(error: BaseException) -> bool:
    cause = error.__cause__
    if isinstance(cause, sqlite3.OperationalError):
        return getattr(cause, "sqlite_errorcode", 0) & 0xFF == sqlite3.SQLITE_BUSY
    return getattr(cause, "sqlstate", None) in (_LOCK_NOT_AVAILABLE, _DEADLOCK)


def limit_waits(seconds: float) -> Statement:
    """On PostgreSQL, until the transaction ends."""
    return f"SET LOCAL lock_timeout = {max(1, round(1000 * seconds))}", ()


def longest_wait() -> float:
    """For one statement. Any longer, and it would look like a database that hangs."""
    return float(settings.DATABASE_TIMEOUT_SECONDS / 2)


def take(sql: str, parameters: Sequence[str]) -> None:
    """Runs a SELECT ... FOR UPDATE of one row, again and again while the database says that its lock is held."""
    if not connection.in_atomic_block:
        raise RuntimeError("A lock lasts only as long as its transaction.")
    if any(execute((f"{sql} SKIP LOCKED", parameters))):
        return
    give_up_at, is_long = time.monotonic() + settings.CALL_TOTAL_SECONDS, False
    try:
        while True:
            try:
                execute(
                    ("SAVEPOINT waiting", ()), limit_waits(longest_wait()), (sql, parameters), ("RELEASE waiting", ())
                )
            except OperationalError as error:
                if not is_lock_wait(error):
                    raise
                is_long = is_long or _long_waits.acquire(blocking=False)
                if not is_long or time.monotonic() > give_up_at:
                    raise
                execute(("ROLLBACK TO waiting", ()), ("RELEASE waiting", ()))
            else:
                return
    finally:
        if is_long:
            _long_waits.release()


def has_row_locks() -> bool:
    """SQLite has one writer instead, so whoever is in a transaction holds every lock."""
    return connection.vendor == "postgresql"
