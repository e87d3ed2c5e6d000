"""Django's SQLite backend, with a pool of connections and a writer that goes first.

Under ASGI each request has a thread, and so a connection, of its own. A new connection reads the schema and compiles
every statement again, which is half the cost of a small request.

SQLite has no queue for its one writer: whoever finds it busy sleeps for up to 100 ms, and a run of short transactions
can keep them out for good. So the first locks a file while it waits, and the others give way to that.
"""

import atexit
import fcntl
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, TypeVar
from weakref import WeakSet

from django.db import OperationalError, transaction
from django.db.backends.sqlite3 import base

from config.sqlite.drafts import Draft, DraftCursor, Overtaken
from people.locks import is_lock_wait

T = TypeVar("T")

MOST_IDLE = 8

_MOST_DRAFTS = 3
_FIRST_WAITS_SECONDS = 1
_OTHERS_GIVE_WAY_SECONDS = 0.25
# Otherwise SQLite makes a temporary file in most commits, and copies its log back after every thirty or so.
_FOR_THE_FIRST = ("PRAGMA temp_store=MEMORY", "PRAGMA wal_autocheckpoint=4000", "PRAGMA busy_timeout=0")

_idle: defaultdict[str, list[sqlite3.Connection]] = defaultdict(list)
"""By the database's path."""


@atexit.register
def _close_idle() -> None:
    """The last connection to close moves the write-ahead log into the database file."""
    for connections in _idle.values():
        while connections:
            connections.pop().close()


def _keep_trying(attempt: Callable[[], bool], seconds: float) -> bool:
    started = time.monotonic()
    while not attempt():
        if (waited := time.monotonic() - started) > seconds:
            return False
        time.sleep(min(0.0005 + waited / 20, 0.005))
    return True


def _try_to_lock(file: int, how: int) -> bool:
    try:
        fcntl.flock(file, how | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


class _Cursor(base.SQLiteCursorWrapper):
    def convert_query(self, query: str, *, param_names: Any = None) -> str:
        """Django's pattern takes longer over a statement with many rows than SQLite does."""
        if param_names is None and "%%" not in query:
            return query.replace("%s", "?")
        return super().convert_query(query, param_names=param_names)


class DatabaseWrapper(base.DatabaseWrapper):
    _goes_first = False
    _draft: Draft | None = None

    def run_drafted(self, work: Callable[[], T], organisation_id: str, *, keep: bool) -> T:
        """Runs `work` as one transaction, which holds the write lock only at its end. It may be run more than once."""
        for _ in range(_MOST_DRAFTS):
            with self._drafting(Draft(organisation_id)) as draft:
                result, hooks = work(), list(self.run_on_commit)
            with suppress(Overtaken):
                if keep:
                    with transaction.atomic(), self.wrap_database_errors:
                        draft.replay(self.connection)
                        self.run_on_commit += hooks
                return result
        # The organisation keeps changing, and only the lock can hold it still.
        with transaction.atomic():
            return work()

    @contextmanager
    def _drafting(self, draft: Draft) -> Iterator[Draft]:
        # A copy cannot point to the real tables. Its keys are checked when it is replayed.
        with self.constraint_checks_disabled():
            self._draft = draft
            try:
                with transaction.atomic(durable=True):
                    yield draft
                    transaction.set_rollback(True)
            finally:
                self._draft = None

    def go_first(self) -> None:
        """For the thread that commits calls. Its transactions fail to begin after a second, and it must try again."""
        if not self._goes_first:
            with self.cursor() as cursor:
                for pragma in _FOR_THE_FIRST:
                    cursor.execute(pragma)
            self._goes_first = True

    def _start_transaction_under_autocommit(self) -> None:
        if self._draft:
            self.connection.execute("BEGIN DEFERRED")
            return
        if not self._goes_first:
            with self._turn() as turn:
                _keep_trying(lambda: _try_to_lock(turn, fcntl.LOCK_SH), _OTHERS_GIVE_WAY_SECONDS)
        elif self._try_to_begin() or self._wait_to_begin():
            return
        super()._start_transaction_under_autocommit()  # type: ignore[misc]

    def _wait_to_begin(self) -> bool:
        def attempt() -> bool:
            _try_to_lock(turn, fcntl.LOCK_EX)
            return self._try_to_begin()

        with self._turn() as turn:
            return _keep_trying(attempt, _FIRST_WAITS_SECONDS)

    def _try_to_begin(self) -> bool:
        try:
            super()._start_transaction_under_autocommit()  # type: ignore[misc]
        except OperationalError as error:
            if is_lock_wait(error):
                return False
            raise
        return True

    @contextmanager
    def _turn(self) -> Iterator[int]:
        file = os.open(f"{self.settings_dict['NAME']}-turn", os.O_RDWR | os.O_CREAT, 0o600)
        try:
            yield file
        finally:
            os.close(file)

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._pool = _idle[str(conn_params["database"])]
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        with suppress(IndexError):
            return self._pool.pop()
        return super().get_new_connection(conn_params)

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = self.connection.cursor(factory=DraftCursor if self._draft else _Cursor)
        if self._draft:
            cursor.draft = self._draft
        self._cursors.add(cursor)
        return cursor

    def _close(self) -> None:
        with self.wrap_database_errors:
            # A query that was not read to its end would hold the next borrower to the data of that moment.
            for cursor in list(self._cursors):
                cursor.close()
            is_clean = not (self.in_atomic_block or self.connection.in_transaction or self.errors_occurred)
            if is_clean and not self._goes_first and len(self._pool) < MOST_IDLE:
                self._pool.append(self.connection)
            else:
                self._goes_first = False
                self.connection.close()
