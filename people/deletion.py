"""Deletes many rows a batch at a time. One cascade through them all would hold up every writer on SQLite."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db import transaction
from django.db.models import CASCADE, RESTRICT, QuerySet
from django.db.models.deletion import get_candidate_relations_to_delete
from django.db.models.signals import post_delete, pre_delete

from audit import pacing
from audit.rows import among, execute
from people.models import TenantModel

_READ_AHEAD = 5000
_THROUGH_THE_ORM = 25


def delete_in_batches(rows: QuerySet[Any], within: Callable[[], AbstractContextManager[Any]] = nullcontext) -> None:
    """For rows that stay unwanted once they match. `within` wraps each batch, and may refuse it."""
    plain, more = _plain_deletes(rows.model), True
    while more:
        ids = list(rows.order_by().values_list("pk", flat=True)[:_READ_AHEAD])
        for batch in pacing.batches(ids, pacing.BATCH if plain else min(pacing.BATCH, _THROUGH_THE_ORM)):
            with within(), transaction.atomic(savepoint=False):
                if plain:
                    listed = among(batch)
                    execute(*((sql.format(listed.sql), listed.params) for sql in plain))
                else:
                    rows.model.objects.filter(pk__in=batch).delete()
        more = len(ids) == _READ_AHEAD


def delete_while_matching(rows: QuerySet[Any]) -> None:
    """For rows that can be renewed. One that is renewed before its batch's turn stays."""
    for batch in pacing.batches(list(rows.order_by().values_list("pk", flat=True))):
        rows.filter(pk__in=batch).delete()


def _plain_deletes(model: Any, column: str = "id", keys: str = "{}") -> list[str]:
    """The cascade as SQL, at a fifth of the ORM's cost. Empty if deleting any of its rows takes more than that."""
    is_heard = pre_delete.has_listeners(model) or post_delete.has_listeners(model)
    if is_heard or getattr(model, "read_by_gate", True):
        return []
    rows, found = f'FROM "{model._meta.db_table}" WHERE {column} IN ({keys})', []
    for link in get_candidate_relations_to_delete(model._meta):
        below: Any = link
        if below.on_delete is not CASCADE or not (
            more := _plain_deletes(below.related_model, below.field.column, f"SELECT id {rows}")
        ):
            return []
        found += more
    return [*found, f"DELETE {rows}"]


def many(*tables: QuerySet[Any]) -> list[QuerySet[Any]]:
    """The queries that match more rows than one batch holds."""
    return [rows for rows in tables if rows.order_by()[pacing.BATCH :].exists()]


def many_in_organisation() -> list[QuerySet[Any]]:
    """The active organisation's tables with more than a batch, each before those that it points to."""
    models = [model for model in apps.get_models() if issubclass(model, TenantModel)]
    links: dict[Any, list[Any]] = {it: [field for field in it._meta.fields if field.is_relation] for it in models}
    # These go only with another row: a part with its whole, and what is in use with its user.
    parts = {model for model, fields in links.items() if any(field.one_to_one for field in fields)}
    in_use = {it.related_model for fields in links.values() for it in fields if it.remote_field.on_delete is RESTRICT}
    order = TopologicalSorter({model: [it.related_model for it in links[model]] for model in models}).static_order()
    return many(*(it.objects.all() for it in reversed(list(order)) if it in links and it not in parts | in_use))
