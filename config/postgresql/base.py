"""Django's PostgreSQL backend, which here gets over a restart at the first request, and never waits for ever."""

import threading
from typing import Any

from django.conf import settings
from django.db.backends.postgresql import base

from config.postgresql.timeouts import ImpatientConnection, limit_idle_transactions

_borrowers: dict[Any, tuple[threading.Thread, Any]] = {}
"""Each borrowed connection's thread and pool."""


def _take_back_from_ended_threads() -> None:
    """Django returns a connection only when a request ends, so any other thread could shrink the pool for good."""
    for connection, loan in _borrowers.copy().items():
        thread, pool = loan
        if not thread.is_alive() and _borrowers.pop(connection, None) is loan:
            # Closed first, so that the pool replaces it and nobody else can be handed this one.
            connection.close()
            pool.putconn(connection)


class DatabaseWrapper(base.DatabaseWrapper):
    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        if not self.pool:
            return super().get_new_connection(conn_params)
        _take_back_from_ended_threads()
        connection = self._borrow(conn_params)
        _borrowers[connection] = threading.current_thread(), self.pool
        return connection

    def _close(self) -> None:
        _borrowers.pop(self.connection, None)
        super()._close()  # type: ignore[misc]

    def _borrow(self, conn_params: dict[str, Any]) -> Any:
        self.pool.connection_class = ImpatientConnection
        self.pool.timeout = min(self.pool.timeout, settings.DATABASE_TIMEOUT_SECONDS)
        connection = super().get_new_connection(conn_params)
        if connection.is_alive():
            return connection
        # The others are as old. The pool's own check would wait on each in turn.
        self.pool.putconn(connection)
        self.pool.drain()
        return super().get_new_connection(conn_params)

    def _configure_connection(self, connection: Any) -> Any:
        limit_idle_transactions(connection)
        return super()._configure_connection(connection)  # type: ignore[misc]
