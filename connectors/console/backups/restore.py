"""Loads a backup into a clean database, whole or not at all, then migrates it to this version."""

import gzip
import json
import secrets
import zlib
from base64 import b64decode
from collections.abc import Iterator
from itertools import islice
from typing import IO, Any

from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.models import Model

from audit.models import Event
from connectors.broker.calls.expiry import lapse_waiting_calls
from connectors.broker.models import Call, Status
from connectors.broker.webhooks.actions import rotate_secret
from connectors.broker.webhooks.models import Webhook
from connectors.console import first_schema
from connectors.console.backups.archive import FORMAT, Migration, models_at
from connectors.console.sso.actions import save_provider
from connectors.console.sso.models import Provider
from connectors.registry.actions.keys import follow_company_key, keys_of
from connectors.registry.models import Connector
from people.changes import changing
from people.errors import Conflict, Invalid
from people.models import Organisation, User
from people.principal import Principal
from people.scope import all_tenants
from vault import installation
from vault.secret import Secret

_DAMAGE = (OSError, EOFError, zlib.error, ValueError, LookupError, TypeError, ValidationError, RecursionError)
_BATCH = 500


def restore(file: IO[bytes], *, operator: str) -> int:
    """Returns the number of rows."""
    with gzip.open(file, "rt", encoding="ascii") as text:
        lines = map(json.loads, text)
        migrations, check, has_keys = _read_header(lines)
        if check and not installation.master_key_for(check):
            raise Conflict(
                "This backup was made under another master key. Give that one in PATCHBAY_MASTER_KEY or "
                "PATCHBAY_MASTER_KEY_FILE."
            )
        _require_clean()
        models = _migrate_to(migrations)
        try:
            with transaction.atomic():
                count = _load(lines, models)
        except _DAMAGE:
            raise Invalid("The backup is damaged or cut short. Nothing was restored.") from None
        except (DataError, IntegrityError) as error:
            cause = str(error).partition("\n")[0].rstrip(".")
            raise Invalid(f"The database refused the backup: {cause}. Nothing was restored.") from None
        call_command("migrate", interactive=False, verbosity=0, skip_checks=True)
        installation.follow_master_key()
        _tidy(has_keys, operator)
    return count


def _read_header(lines: Iterator[Any]) -> tuple[list[Migration], bytes, bool]:
    try:
        header: Any = next(lines, {})
        if header["format"] == FORMAT:
            migrations = [(app, name) for app, name in header["migrations"]]
            return migrations, b64decode(header["key_check"] or ""), header["keys"]
    except _DAMAGE:
        pass
    raise Invalid("This is not a file that `patchbay backup` wrote. Give it as it was made, still compressed.")


def _require_clean() -> None:
    tables = connection.introspection.table_names()
    for rows in (Organisation.objects, User.objects, Event.everywhere):
        if rows.model._meta.db_table in tables and rows.exists():
            raise Conflict("This database is in use. Point DATABASE_URL or PATCHBAY_DATA_DIR at an empty one.")


def _migrate_to(migrations: list[Migration]) -> dict[str, type[Model]]:
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    if unknown := [key for key in migrations if key not in graph.nodes]:
        raise Conflict(f"This backup is from another version of Patchbay: this one lacks {'.'.join(unknown[0])}.")
    if any(backwards for _, backwards in executor.migration_plan(migrations)):
        raise Conflict("This backup is from an earlier version, so it needs a database with no tables yet.")
    if not first_schema.create_if_empty(migrations):
        executor.migrate(migrations)
    return models_at(executor.loader, migrations)


def _load(lines: Iterator[Any], models: dict[str, type[Model]]) -> int:
    count = 0
    line: Any = next(lines, None)
    while "table" in line:
        model = models[line["table"]]
        loading = _Table(model, line["columns"])
        batch: list[list[Any]] = []
        while isinstance(line := next(lines, None), list):
            batch.append(line)
            if len(batch) == _BATCH:
                count += loading.insert(batch)
                batch = []
        count += loading.insert(batch)
    # Reading to the end is what makes gzip check its sum.
    if line["rows"] != count or list(islice(lines, 1)):
        raise ValueError
    with connection.cursor() as cursor:
        for statement in connection.ops.sequence_reset_sql(no_style(), list(models.values())):
            cursor.execute(statement)
    return count


class _Table:
    """Plain SQL, since saving a model would stamp its rows with the present time."""

    def __init__(self, model: type[Model], columns: list[str]) -> None:
        by_name = {field.attname: field for field in model._meta.concrete_fields}
        self.fields = [by_name[name] for name in columns]
        quote = connection.ops.quote_name
        table, names = quote(model._meta.db_table), ", ".join(quote(str(field.column)) for field in self.fields)
        self.statement = f"INSERT INTO {table} ({names}) VALUES ({', '.join(['%s'] * len(columns))})"  # noqa: S608
        with connection.cursor() as cursor:
            # What migrations, a first start or the audit log's triggers have put there.
            cursor.execute(f"DELETE FROM {table}")  # noqa: S608

    def insert(self, rows: list[list[Any]]) -> int:
        with connection.cursor() as cursor:
            database = cursor.db
            cursor.executemany(
                self.statement,
                [
                    [
                        None
                        if value is None and field.null
                        else field.get_db_prep_value(field.to_python(value), database)
                        for field, value in zip(self.fields, row, strict=True)
                    ]
                    for row in rows
                ],
            )
        return len(rows)


def _tidy(has_keys: bool, operator: str) -> None:
    with all_tenants():
        waiting = set(Call.objects.filter(status=Status.WAITING).values_list("organisation_id", flat=True))
    for organisation in Organisation.objects.all():
        by = Principal.of_operator(organisation, operator, "cli")
        if organisation.pk in waiting:
            # A write that was waiting may have been approved and sent since, and must not be sent twice.
            lapse_waiting_calls(Call.objects.all(), "restored", by=by)
        if not has_keys:
            _ask_for_keys(by)


def _ask_for_keys(by: Principal) -> None:
    with changing(by):
        for connector in Connector.objects.including("connection"):
            keys_of(connector).filter(person=None).delete()
            keys_of(connector).update(works=False)
            follow_company_key(connector, by=by)
        # These cannot be without a secret, so they get one that nobody knows until an admin replaces it.
        if Provider.objects.exists():
            save_provider(by=by, client_secret=Secret(secrets.token_urlsafe()))
        for webhook in Webhook.objects.all():
            rotate_secret(webhook, by=by, overlap_hours=0)
