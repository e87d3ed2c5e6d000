"""Django's PostgreSQL backend, which here gets over a restart at the first request, and never waits for ever."""

import threading
from typing import Any

import psycopg
from django.conf import settings
from django.db import connections
from django.db.backends.postgresql import base
from django.db.models.signals import post_migrate, pre_migrate
from django.dispatch import receiver
from psycopg_pool import ConnectionPool

_CHECK_SECONDS = 3

_borrowers: dict[Any, tuple[threading.Thread, Any]] = {}
"""Each borrowed connection's thread and pool."""


class ImpatientConnection(psycopg.Connection[Any]):
    """Gives up on a database that hangs. TCP would wait for minutes, or for ever."""

    migrating = False
    _checking = False

    def wait(self, gen: Any, *args: Any, **options: Any) -> Any:
        seconds = settings.DATABASE_TIMEOUT_SECONDS
        if not self.migrating:
            options["timeout"] = min(seconds, _CHECK_SECONDS) if self._checking else seconds
        try:
            return super().wait(gen, *args, **options)
        except psycopg.OperationalError:
            if self.pgconn.transaction_status != psycopg.pq.TransactionStatus.ACTIVE:
                raise
            # Its statement is still under way, so the connection is of no more use.
            self.pgconn.finish()
            raise psycopg.OperationalError("The database did not answer in time.") from None

    def is_alive(self) -> bool:
        self._checking = True
        try:
            ConnectionPool.check_connection(self)
        except psycopg.Error:
            return False
        finally:
            self._checking = False
        return True


def limit_idle_transactions(connection: psycopg.Connection[Any], *, lifted: bool = False) -> None:
    """A process that froze or was cut off must not keep its organisation's lock."""
    milliseconds = 0 if lifted else round(3000 * settings.DATABASE_TIMEOUT_SECONDS)
    connection.execute(f"SET idle_in_transaction_session_timeout = {milliseconds}")


@receiver([pre_migrate, post_migrate])
def _let_migrations_take_their_time(signal: Any, using: str, **_: Any) -> None:
    ImpatientConnection.migrating = signal is pre_migrate
    if isinstance(in_use := connections[using].connection, ImpatientConnection):
        # Between two statements, Django may spend many seconds rebuilding its models.
        limit_idle_transactions(in_use, lifted=ImpatientConnection.migrating)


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

    def chunked_cursor(self) -> Any:
        """Behind PgBouncer the next statement may go to another connection, so no cursor outlasts a transaction."""
        begun = self.connection and self.connection.info.transaction_status == psycopg.pq.TransactionStatus.INTRANS
        return super().chunked_cursor() if begun or self.in_atomic_block else self.cursor()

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
