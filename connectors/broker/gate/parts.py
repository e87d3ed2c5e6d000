"""Keeps the parts that facts are made of from one revision to the next, unless a table that they came from changed.

Nothing is declared. The queries that load a part are watched, and a part that read a table whose writes the
revision does not record is kept for its own revision only.
"""

import re
import threading
from collections.abc import Callable, Collection, Hashable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeVar

from django.apps import apps
from django.db import connection
from django.db.models import Model

from people.models import Organisation, Revision, TenantModel, User
from people.models.organisation import ANYTHING, rows_of

T = TypeVar("T")

_WORD = re.compile(r"\w+")
_ANY_CHANGE = "any change"
_REVISIONS_REMEMBERED = 3
"""A change that is not committed yet sees another revision than everybody else."""


@dataclass(slots=True)
class _Part:
    value: Any
    basis: tuple[object, ...]
    reads: frozenset[str]
    revisions: tuple[str, ...]
    """The latest revisions at which it was known to be right."""


class Shelf:
    """One organisation's parts, by kind and id."""

    def __init__(self) -> None:
        self.parts: dict[tuple[Hashable, str], _Part] = {}
        self.loading: dict[Hashable, threading.Lock] = {}


class Parts:
    """A shelf as one revision sees it."""

    def __init__(self, shelf: Shelf, revision: Revision) -> None:
        self._shelf, self._revision = shelf, revision
        self._changed_since: dict[str, frozenset[str]] = {revision.value: frozenset()}
        changed = frozenset([_ANY_CHANGE])
        for earlier, written in revision.steps_back():
            if ANYTHING in written:
                break
            changed |= {*written, *(f"{name.partition('/')[0]}/*" for name in written)}
            self._changed_since[earlier] = changed
        for key, part in shelf.parts.copy().items():
            if not self._still_holds(part):
                shelf.parts.pop(key, None)

    def one(self, kind: Hashable, id: str, load: Callable[[], T], *basis: object, only: Mapping[Any, Any] = {}) -> T:
        return self.many(kind, [id], lambda _: {id: load()}, lambda _: basis, lambda _: only)[id]

    def many(
        self,
        kind: Hashable,
        ids: Collection[str],
        load: Callable[[set[str]], Mapping[str, T]],
        basis: Callable[[str], tuple[object, ...]] = lambda _: (),
        only: Callable[[str], Mapping[type[Model], str | None]] = lambda _: {},
    ) -> dict[str, T]:
        """Loads those that are missing together, while others who want that kind wait.

        `basis` gives the other parts that one is made from, which `load` must not fetch itself. `only` says, for a
        model with a `revision_column`, that a part uses only the rows with this value in it.
        """
        with self._shelf.loading.setdefault(kind, threading.Lock()):
            found = {id: part.value for id in ids if (part := self._usable((kind, id), basis(id)))}
            if missing := set(ids) - found.keys():
                loaded, tables = _watched(load, missing)
                # This thread's own writes may yet be rolled back.
                if not connection.in_atomic_block or Revision.current(self._revision.pk) == self._revision.value:
                    for id, value in loaded.items():
                        reads = _reads(tables, only(id))
                        self._shelf.parts[kind, id] = _Part(value, basis(id), reads, (self._revision.value,))
                found.update(loaded)
        return found

    def _usable(self, key: tuple[Hashable, str], basis: tuple[object, ...]) -> _Part | None:
        part = self._shelf.parts.get(key)
        if part is None or list(map(id, part.basis)) != list(map(id, basis)) or not self._still_holds(part):
            return None
        if self._revision.value not in part.revisions:
            part.revisions = (self._revision.value, *part.revisions)[:_REVISIONS_REMEMBERED]
        return part

    def _still_holds(self, part: _Part) -> bool:
        since = self._changed_since
        return any(revision in since and part.reads.isdisjoint(since[revision]) for revision in part.revisions)


def _watched(load: Callable[[set[str]], T], ids: set[str]) -> tuple[T, set[str]]:
    words: set[str] = set()

    def note(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        words.update(_WORD.findall(sql))
        return execute(sql, *rest)

    with connection.execute_wrapper(note):
        return load(ids), words & _leaves_a_trail().keys()


def _reads(tables: set[str], only: Mapping[type[Model], str | None]) -> frozenset[str]:
    if not all(_leaves_a_trail()[table] for table in tables):
        return frozenset([_ANY_CHANGE])
    narrowed = {model._meta.db_table: rows_of(model, value) for model, value in only.items()}
    return frozenset([*tables, *(narrowed.get(table, f"{table}/*") for table in tables)])


@cache
def _leaves_a_trail() -> dict[str, bool]:
    """For each table, whether the revision records writes to it."""
    return {
        model._meta.db_table: model.read_by_gate if issubclass(model, TenantModel) else model in (Organisation, User)
        for model in apps.get_models(include_auto_created=True)
    }
