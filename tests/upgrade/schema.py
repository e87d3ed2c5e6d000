"""Describes a site's schema as a set, in which only the order of columns is lost."""

import re
import sqlite3
from contextlib import closing

import psycopg

from tests.support import databases

POSTGRESQL = [
    """SELECT table_name, column_name, udt_name, character_maximum_length, numeric_precision, numeric_scale,
        is_nullable, column_default, is_identity, collation_name, generation_expression
        FROM information_schema.columns WHERE table_schema = 'public'""",
    """SELECT conrelid::regclass::text, pg_get_constraintdef(oid) FROM pg_constraint
        WHERE connamespace = 'public'::regnamespace""",
    "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
    "SELECT pg_get_triggerdef(oid) FROM pg_trigger WHERE NOT tgisinternal",
    "SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'public'::regnamespace",
    "SELECT relname, reloptions::text FROM pg_class WHERE relnamespace = 'public'::regnamespace AND relkind != 'i'",
]
ROWS = ["SELECT app, name FROM django_migrations", "SELECT codename FROM auth_permission"]


def schema_of(site):
    return {_plain(" ".join(map(str, row))) for row in _described(site)}


def _plain(text):
    if "ARRAY[" in text:  # A dump that is loaded again has its casts in other places.
        text = re.sub(r"::(character varying|text)(\[\])?|[()]", "", text)
    if re.match('audit_chain "?removed_id', text):  # Added by hand, with a default for the rows of that time.
        text = re.sub(r"\"| DEFAULT ''", "", text).replace("''::character varying", "None")
    return re.sub(r"^(CREATE UNIQUE INDEX) \w+_(key|uniq) ", r"\1 ", text)  # Django finds these by column, not name.


def _described(site):
    if databases.SERVER:
        with psycopg.connect(site.environment["DATABASE_URL"]) as database:
            return {row for query in POSTGRESQL + ROWS for row in database.execute(query)}
    with closing(sqlite3.connect(site.data_dir / "patchbay.sqlite3")) as database:
        found = {row for query in ROWS for row in database.execute(query)}
        for kind, name, sql in database.execute("SELECT type, name, sql FROM sqlite_master WHERE sql NOT NULL"):
            found |= {(name, part) for part in (_columns_and_constraints(sql) if kind == "table" else [sql])}
        return found


def _columns_and_constraints(sql):
    depth, part = 0, ""
    for character in re.fullmatch(r"[^(]*\((.*)\)\s*", sql, re.S)[1] + ",":
        depth += (character == "(") - (character == ")")
        if character == "," and not depth:
            yield part.strip()
            part = ""
        else:
            part += character
