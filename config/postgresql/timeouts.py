"""A connection that gives up on a database that hangs. TCP would wait for minutes, or for ever."""

from typing import Any

import psycopg
from django.conf import settings
from django.db import connections
from django.db.models.signals import post_migrate, pre_migrate
from django.dispatch import receiver
from psycopg_pool import ConnectionPool

_CHECK_SECONDS = 3


class ImpatientConnection(psycopg.Connection[Any]):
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
