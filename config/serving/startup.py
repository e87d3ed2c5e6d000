"""What every start does first: check whose data this is and the master key, then migrate."""

import fcntl
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import django
from django.conf import settings
from django.core.management import call_command
from django.core.management.sql import emit_post_migrate_signal
from django.db import Error as DatabaseError
from django.db import connection
from django.db.migrations.executor import MigrationExecutor

from config import environment, tuning
from config.serving import CannotStart

_ADVISORY_LOCK = int.from_bytes(b"patchbay")


def prepare(*, demo: bool = False, may_join_demo: bool = False) -> None:
    load(demo=demo, may_join_demo=may_join_demo)
    prepare_database(demo=demo, may_join_demo=may_join_demo)


def load(*, demo: bool = False, may_join_demo: bool = False) -> None:
    # The folder is asked first, since loading the settings may put a master key in it.
    if (marker := _marker()).exists():
        _check_owner(marker.read_text().strip() == "demo", demo, may_join_demo, f"The folder {marker.parent}")
    django.setup()


def prepare_database(*, demo: bool = False, may_join_demo: bool = False) -> None:
    from vault import installation

    with one_start_at_a_time():
        _check_owner(installation.is_demo(), demo, may_join_demo, "The database")
        check_master_key()
        _migrate()
        installation.claim(demo=demo)
        installation.follow_master_key()
        if not (marker := _marker()).exists():
            draft = marker.with_suffix(".draft")
            draft.write_text("demo\n" if installation.is_demo() else "real\n")
            draft.replace(marker)


def check_master_key() -> None:
    from vault import installation

    if not installation.master_key_fits():
        raise CannotStart(
            "The master key is not the one that this database is sealed under. Give that one in "
            f"PATCHBAY_MASTER_KEY or PATCHBAY_MASTER_KEY_FILE, or put it back in {settings.DATA_DIR / 'master.key'}."
        )


def check_installed() -> None:
    with using_database():
        if not connection.introspection.table_names():
            raise CannotStart(
                f"The database is empty, and the data folder is {settings.DATA_DIR}. Set PATCHBAY_DATA_DIR or "
                "DATABASE_URL as the server has it. A demo's folder is ~/.local/share/patchbay-demo, or .data/demo "
                "for `make demo`."
            )


def _marker() -> Path:
    return environment.data_folder() / "kind"


def _migrate() -> None:
    executor = MigrationExecutor(connection)
    if executor.migration_plan(executor.loader.graph.leaf_nodes()):
        sys.stderr.write("Migrating the database. This happens once, and can take a while.\n")
        tuning.keep_what_is_loaded()
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
    else:
        # The last of a migration's work, in case it was cut short just before.
        emit_post_migrate_signal(0, False, connection.alias)


def _check_owner(is_demo: bool | None, demo: bool, may_join_demo: bool, what: str) -> None:
    advice = "Point PATCHBAY_DATA_DIR and DATABASE_URL elsewhere, or unset them."
    if demo and is_demo is False:
        raise CannotStart(f"{what} belongs to a real installation, which the demo never touches. {advice}")
    if is_demo and not demo and not may_join_demo:
        raise CannotStart(f"{what} belongs to a demo, with its sample accounts. {advice}")


@contextmanager
def one_start_at_a_time() -> Iterator[None]:
    with using_database(), _sqlite_lock() if connection.vendor == "sqlite" else _postgresql_lock():
        yield


@contextmanager
def using_database() -> Iterator[None]:
    try:
        yield
    except DatabaseError as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise CannotStart(f"The database cannot be used: {cause}. Check DATABASE_URL.") from None
    finally:
        connection.close()


@contextmanager
def _sqlite_lock() -> Iterator[None]:
    path = Path(f"{connection.settings_dict['NAME']}.lock")
    try:
        lock = path.open("a")
    except OSError as error:
        raise DatabaseError(f"{path.parent}: {error.strerror}") from error
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


@contextmanager
def _postgresql_lock() -> Iterator[None]:
    import psycopg

    # Not from the pool, which would wait out its timeout and then hide why it could not connect.
    with connection.wrap_database_errors, psycopg.connect(**connection.get_connection_params()) as holder:
        holder.execute("SELECT pg_advisory_xact_lock(%s)", [_ADVISORY_LOCK])
        yield
