"""Django's SQLite backend, with a pool of connections.

Under ASGI each request has a thread, and so a connection, of its own. A new connection reads the schema and compiles
every statement again, which is half the cost of a small request.
"""

import atexit
import sqlite3
from collections import defaultdict
from contextlib import suppress
from typing import Any
from weakref import WeakSet

from django.db.backends.sqlite3 import base

MOST_IDLE = 8

_idle: defaultdict[str, list[sqlite3.Connection]] = defaultdict(list)
"""By the database's path."""


@atexit.register
def _close_idle() -> None:
    """The last connection to close moves the write-ahead log into the database file."""
    for connections in _idle.values():
        while connections:
            connections.pop().close()


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        self._pool = _idle[str(conn_params["database"])]
        self._cursors: WeakSet[sqlite3.Cursor] = WeakSet()
        with suppress(IndexError):
            return self._pool.pop()
        return super().get_new_connection(conn_params)

    def create_cursor(self, name: str | None = None) -> Any:
        cursor = super().create_cursor(name)
        self._cursors.add(cursor)
        return cursor

    def _close(self) -> None:
        with self.wrap_database_errors:
            # A query that was not read to its end would hold the next borrower to the data of that moment.
            for cursor in list(self._cursors):
                cursor.close()
            is_clean = not (self.in_atomic_block or self.connection.in_transaction or self.errors_occurred)
            if is_clean and len(self._pool) < MOST_IDLE:
                self._pool.append(self.connection)
            else:
                self.connection.close()
