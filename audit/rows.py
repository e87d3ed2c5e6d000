"""Plain SQL for many rows at once, at a twentieth of the cost of `bulk_create`."""

import json
from collections.abc import Callable, Mapping, Sequence
from functools import cache
from itertools import chain
from typing import Any

from django.db import connection, models

Row = Mapping[str, Any]
Statement = tuple[str, Sequence[Any]]

_MOST_PARAMETERS = 30_000

_to_json = json.JSONEncoder(default=str, check_circular=False).encode


def execute(*statements: Statement) -> list[list[Any]]:
    """The rows that each statement gave. PostgreSQL gets them all in one round trip, and runs them in turn."""
    if not statements:
        return []
    results = []
    with connection.cursor() as cursor:
        driver = cursor.cursor
        if cursor.db.vendor == "sqlite":
            for statement in statements:
                cursor.execute(*statement)
                results.append(cursor.fetchall() if driver.description else [])
        else:
            cursor.execute("; ".join(sql for sql, _ in statements), [it for _, values in statements for it in values])
            results = [driver.fetchall() if driver.pgresult.nfields else [] for _ in driver.results()]
    return results


def slots(number: int) -> str:
    return ", ".join(["%s"] * number)


def insert_rows(model: type[models.Model], rows: Sequence[Row]) -> None:
    execute(*inserts(model, rows))


def inserts(model: type[models.Model], rows: Sequence[Row], tail: str = "") -> list[Statement]:
    """Each row gives every column by name. Nothing is validated and no signal is sent."""
    if not rows:
        return []
    head, columns, adapters, as_document = _plan(model)
    if adapters:
        rows = [{**row, **{column: adapt(row[column]) for column, adapt in adapters}} for row in rows]
    if as_document:
        return [(head + tail, [_to_json(rows)])]
    one, step = f"({slots(len(columns))})", _MOST_PARAMETERS // len(columns)
    chunks = ([[row[column] for column in columns] for row in rows[at : at + step]] for at in range(0, len(rows), step))
    return [(head + ", ".join([one] * len(chunk)) + tail, list(chain.from_iterable(chunk))) for chunk in chunks]


@cache
def _plan(model: type[models.Model]) -> tuple[str, list[str], list[tuple[str, Callable[[Any], Any]]], bool]:
    fields = model._meta.concrete_fields
    quote, as_document = connection.ops.quote_name, connection.vendor == "postgresql"
    table, names = quote(model._meta.db_table), ", ".join(quote(field.attname) for field in fields)
    by_kind: dict[type, Callable[[Any], Any]]
    if as_document:
        # One JSON document costs both ends less than a parameter for each value.
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"  # noqa: S608
        by_kind = {models.BinaryField: lambda value: value if value is None else f"\\x{value.hex()}"}
    else:
        source = "VALUES "
        by_kind = {models.DateTimeField: connection.ops.adapt_datetimefield_value, models.JSONField: _to_json}
    adapters = [(it.attname, adapt) for it in fields for kind, adapt in by_kind.items() if isinstance(it, kind)]
    return f"INSERT INTO {table} ({names}) {source}", [field.attname for field in fields], adapters, as_document
