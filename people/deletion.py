"""Deletes many rows a batch at a time. One cascade through them all would hold up every writer on SQLite."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from graphlib import TopologicalSorter
from typing import Any

from django.apps import apps
from django.db.models import RESTRICT, QuerySet

from audit import pacing
from people.models import TenantModel

_READ_AHEAD = 5000


def delete_in_batches(rows: QuerySet[Any], within: Callable[[], AbstractContextManager[Any]] = nullcontext) -> None:
    """For rows that stay unwanted once they match. `within` wraps each batch, and may refuse it."""
    more = True
    while more:
        ids = list(rows.order_by().values_list("pk", flat=True)[:_READ_AHEAD])
        for batch in pacing.batches(ids):
            with within():
                rows.model.objects.filter(pk__in=batch).delete()
        more = len(ids) == _READ_AHEAD


def many(*tables: QuerySet[Any]) -> list[QuerySet[Any]]:
    """Those with more than a batch."""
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
