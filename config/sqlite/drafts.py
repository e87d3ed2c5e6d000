"""Does a long change without SQLite's one write lock, and then commits it in a moment.

Nearly all of such a change's time is Python's. So it is first drafted: a table that it writes is hidden behind a
temporary copy, and every statement is noted with its answer. Then the statements alone are run again under the lock.
If each gets the same answer, the change would have done just the same there. If not, it is rolled back.
"""

import re
import sqlite3
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

_WRITE = re.compile(r'(?:INSERT(?: OR IGNORE)? INTO|UPDATE|DELETE FROM) "?(\w+)')
_ONLY_ADDED_TO = "audit_event"


class Overtaken(Exception):
    """Something that the draft read has changed since."""


class _Step(NamedTuple):
    sql: str
    values: Any
    rows: list[Any]
    changed: int


def _run(cursor: sqlite3.Cursor, sql: str, values: Any) -> _Step:
    sqlite3.Cursor.execute(cursor, sql, values)
    return _Step(sql, values, sqlite3.Cursor.fetchall(cursor), cursor.rowcount)


class Draft:
    def __init__(self, organisation_id: str) -> None:
        """Only this organisation's rows are copied."""
        self._organisation_id = organisation_id
        self._steps: list[_Step] = []
        self._undone: set[str] = set()

    def run(self, cursor: sqlite3.Cursor, sql: str, values: Any) -> list[Any]:
        if written := _WRITE.match(sql):
            self._shadow(cursor.connection, written[1])
        elif sql.startswith("ROLLBACK TO"):
            self._undone.add(sql.split()[-1])
        elif not sql.startswith(("SELECT", "SAVEPOINT", "RELEASE")):
            raise NotImplementedError(f"A draft cannot run: {sql[:80]}")
        self._steps.append(step := _run(cursor, sql, values))
        return step.rows

    def replay(self, database: sqlite3.Connection) -> None:
        cursor = database.cursor()
        for step in self._steps:
            if step.sql.startswith(("SAVEPOINT", "RELEASE")) and step.sql.split()[-1] not in self._undone:
                continue
            try:
                if _run(cursor, step.sql, step.values) != step:
                    raise Overtaken(step.sql)
            except sqlite3.IntegrityError as error:
                raise Overtaken(step.sql) from error

    def _shadow(self, database: sqlite3.Connection, table: str) -> None:
        """SQLite looks for a name among the temporary tables first. The draft's rollback drops them."""
        if database.execute("SELECT 1 FROM temp.sqlite_master WHERE name = ?", [table]).fetchall():
            return
        schema = "SELECT sql FROM main.sqlite_master WHERE tbl_name = ? AND type = ? AND sql IS NOT NULL"
        ((create,),) = database.execute(schema, [table, "table"]).fetchall()
        database.execute(create.replace("CREATE TABLE", "CREATE TEMP TABLE", 1))
        # With the same indexes, a query that names no order gives its rows in the same one.
        for (index,) in database.execute(schema, [table, "index"]).fetchall():
            database.execute(index.replace("INDEX ", "INDEX temp.", 1))
        if table != _ONLY_ADDED_TO:
            whose, values = (
                ("organisation_id = ?", [self._organisation_id]) if '"organisation_id"' in create else (1, [])
            )
            copy = f'INSERT INTO temp."{table}" SELECT * FROM main."{table}" WHERE {whose} ORDER BY rowid'  # noqa: S608
            database.execute(copy, values)


class DraftCursor(sqlite3.Cursor):
    """Hands on the rows that the draft has already fetched."""

    draft: Draft
    _rows: Iterator[Any]

    def execute(self, sql: str, values: Any = None, /) -> "DraftCursor":
        if values is not None:
            sql %= ("?",) * len(values)
        self._rows = iter(self.draft.run(self, sql, tuple(values or ())))
        return self

    def executemany(self, sql: str, values: Any, /) -> "DraftCursor":
        for each in values:
            self.execute(sql, each)
        return self

    def __next__(self) -> Any:
        return next(self._rows)

    def fetchone(self) -> Any:
        return next(self._rows, None)

    def fetchmany(self, size: int | None = 1) -> list[Any]:
        return list(islice(self._rows, size))

    def fetchall(self) -> list[Any]:
        return list(self._rows)
