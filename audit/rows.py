"""Plain SQL for many rows at once, at a twentieth of the cost of `bulk_create`."""

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from functools import cache
from operator import itemgetter
from typing import Any

import orjson
from django.db import connection, models
from django.db.models.expressions import RawSQL

Row = Mapping[str, Any]
Statement = tuple[str, Sequence[Any]]

_MOST_PARAMETERS = 30_000
_LIST = {"sqlite": "SELECT value FROM json_each(%s)", "postgresql": "SELECT json_array_elements_text(%s::json)"}
_AS_TEXT = orjson.OPT_PASSTHROUGH_DATETIME | orjson.OPT_PASSTHROUGH_DATACLASS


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


def among(keys: Collection[str]) -> RawSQL:
    """For an `__in` filter. As one parameter, a thousand keys cost little more than one."""
    return RawSQL(_LIST[connection.vendor], [json.dumps(list(keys))])  # noqa: S611 - the SQL is fixed


def slots(number: int) -> str:
    return ", ".join(["%s"] * number)


def insert_rows(model: type[models.Model], rows: Sequence[Row]) -> None:
    execute(*inserts(model, rows))


def inserts(model: type[models.Model], rows: Sequence[Row], tail: str = "") -> list[Statement]:
    """Each row gives every column by name. Nothing is validated and no signal is sent."""
    return _inserter(model)(rows, tail) if rows else []


@cache
def _inserter(model: type[models.Model]) -> Callable[[Sequence[Row], str], list[Statement]]:
    fields, quote = model._meta.concrete_fields, connection.ops.quote_name
    table, names = quote(model._meta.db_table), ", ".join(quote(field.attname) for field in fields)
    head, width = f"INSERT INTO {table} ({names}) ", len(fields)
    binary = [field.attname for field in fields if isinstance(field, models.BinaryField)]
    adapters = {models.DateTimeField: _in_utc, models.JSONField: _to_json}
    adapted = [(at, adapt) for at, it in enumerate(fields) for kind, adapt in adapters.items() if isinstance(it, kind)]
    values_of, one = itemgetter(*(field.attname for field in fields)), f"({slots(width)})"

    def as_document(rows: Sequence[Row], tail: str) -> list[Statement]:
        """To PostgreSQL and its driver, one JSON document costs less than a parameter for each value."""
        if binary:
            rows = [
                {**row, **{name: f"\\x{row[name].hex()}" for name in binary if row[name] is not None}} for row in rows
            ]
        source = f"SELECT {names} FROM json_populate_recordset(NULL::{table}, %s)"  # noqa: S608
        return [(head + source + tail, [_to_json(rows)])]

    def as_values(rows: Sequence[Row], tail: str) -> list[Statement]:
        values: list[Any] = []
        for row in rows:
            values += values_of(row)
        for at, adapt in adapted:
            values[at::width] = map(adapt, values[at::width])
        step = _MOST_PARAMETERS // width * width
        chunks = [values[at : at + step] for at in range(0, len(values), step)]
        return [(f"{head}VALUES {', '.join([one] * (len(chunk) // width))}{tail}", chunk) for chunk in chunks]

    return as_document if connection.vendor == "postgresql" else as_values


def _in_utc(moment: datetime | None) -> str | None:
    """As Django writes it to SQLite."""
    return None if moment is None else moment.astimezone(UTC).isoformat(" ").removesuffix("+00:00")


def _to_json(value: Any) -> str:
    try:
        return orjson.dumps(value, _moment_as_text, _AS_TEXT).decode()
    except TypeError:  # Such as a very large integer, or a key that is not a string.
        return json.dumps(value, default=str)


def _moment_as_text(value: Any) -> str:
    if not isinstance(value, datetime):
        raise TypeError
    return str(value)
