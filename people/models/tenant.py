"""The base of every model that belongs to an organisation."""

from collections.abc import Iterable, Sequence
from functools import cache
from typing import Any, ClassVar, Self, TypeVar

from django.core.exceptions import FullResultSet
from django.db import models, transaction

from audit.ids import ID_LENGTH, new_id
from people.errors import NotFound
from people.models.organisation import Organisation, Revision, rows_of
from people.scope import ScopeError, all_tenants, current_tenant, tenant_filter

T = TypeVar("T", bound="TenantModel")

_MOST_VALUES_NAMED = 5


class InScope(models.Lookup):
    """Reads the scope when the SQL is written, so a queryset built at import time is still confined."""

    prepare_rhs = False

    def as_sql(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        organisation_id = tenant_filter()
        if organisation_id is None:
            raise FullResultSet
        column, parameters = self.process_lhs(compiler, connection)
        return f"{column} = %s", (*parameters, organisation_id)

    def as_sqlite(self, compiler: Any, connection: Any) -> tuple[str, tuple[Any, ...]]:
        """Untold, SQLite takes an organisation for ten rows, and reads through them all rather than use an index."""
        sql, parameters = self.as_sql(compiler, connection)
        return f"likelihood({sql}, 0.01)", parameters


class TenantQuerySet(models.QuerySet[T]):
    def fetch(self, **lookup: Any) -> T:
        """The one match. Another organisation's row looks just like a missing one."""
        # Not `first`: Django is slow to order a query with many columns, and one match needs no order.
        for found in (self if self.query.order_by else self.order_by()).filter(**lookup)[:1]:
            return found
        raise NotFound(f"There is no such {self.model._meta.verbose_name}.")

    @transaction.atomic(savepoint=False)
    def update(self, **changes: Any) -> int:
        if "organisation" in changes or "organisation_id" in changes:
            raise ScopeError("A row cannot move to another organisation.")
        for relation in _tenant_relations(self.model):
            target = changes.get(relation.name, changes.get(relation.attname))
            if target is not None and not hasattr(target, "resolve_expression"):
                _check_targets(relation, {(current_tenant(), getattr(target, "pk", target))})
        self._advance_revisions(moves_rows=self.model.revision_column in _columns(self.model, changes))
        return super().update(**changes)

    @transaction.atomic(savepoint=False)
    def delete(self) -> tuple[int, dict[str, int]]:
        self._advance_revisions(deleting=True)
        return super().delete()

    @transaction.atomic(savepoint=False)
    def bulk_create(self, objs: Iterable[T], *args: Any, **options: Any) -> list[T]:
        rows = list(objs)
        _admit(self.model, rows)
        return super().bulk_create(rows, *args, **options)

    @transaction.atomic(savepoint=False)
    def bulk_update(self, objs: Iterable[T], *args: Any, **options: Any) -> int:
        rows = list(objs)
        _admit(self.model, rows)
        return super().bulk_update(rows, *args, **options)

    def _advance_revisions(self, *, deleting: bool = False, moves_rows: bool = False) -> None:
        if not self.model.read_by_gate:
            return
        active, column, values = tenant_filter(), self.model.revision_column, None
        if active and column and not moves_rows:
            Revision.lock(active)  # So that no row comes to match after this has looked.
            values = set(self.order_by().values_list(column, flat=True).distinct()[: _MOST_VALUES_NAMED + 1])
        organisations = [active] if active else self.values_list("organisation_id", flat=True)
        Revision.advance(organisations, _written(self.model, values, deleting))


@cache
def _confined(model: Any, database: str | None) -> TenantQuerySet[Any]:
    """Kept, because copying a filter costs far less than building it, and every query needs this one."""
    queryset: TenantQuerySet[Any] = TenantQuerySet(model, using=database)
    return queryset.filter(InScope(models.F("organisation_id"), True))


class TenantManager(models.Manager[T]):
    def get_queryset(self) -> TenantQuerySet[T]:
        return _confined(self.model, self._db).all()

    def fetch(self, **lookup: Any) -> T:
        return self.get_queryset().fetch(**lookup)

    def including(self, *related: str) -> TenantQuerySet[T]:
        return self.get_queryset().select_related(*related)


class TenantModel(models.Model):
    """Confined to the active organisation on every read and write, through relations and in bulk too."""

    read_by_gate: ClassVar[bool] = True
    """Whether a write replaces the organisation's revision, and so drops the facts read from it."""
    revision_column: ClassVar[str] = ""
    """One that a row keeps for life. A write then drops only the facts read from rows with the same value in it."""

    id = models.CharField(primary_key=True, max_length=ID_LENGTH, default=new_id, editable=False)
    organisation = models.ForeignKey(Organisation, models.CASCADE, related_name="+", editable=False)

    objects: ClassVar[TenantManager[Self]] = TenantManager()

    class Meta:
        abstract = True
        base_manager_name = "objects"

    @transaction.atomic(savepoint=False)
    def save(self, **options: Any) -> None:
        _admit(type(self), [self])
        super().save(**options)

    @transaction.atomic(savepoint=False)
    def delete(self, *args: Any, **options: Any) -> tuple[int, dict[str, int]]:
        _admit(type(self), [self], deleting=True)
        return super().delete(*args, **options)


@cache
def _tenant_relations(model: type[TenantModel]) -> list["models.ForeignKey[Any, Any]"]:
    return [
        field
        for field in model._meta.concrete_fields
        if isinstance(field, models.ForeignKey) and issubclass(field.related_model, TenantModel)
    ]


def _admit(model: type[TenantModel], rows: Sequence[TenantModel], *, deleting: bool = False) -> None:
    """Check that rows about to be written, and all they point to, lie in the active organisation."""
    active = tenant_filter()
    for row in rows:
        row.organisation_id = row.organisation_id or current_tenant()
        if active not in (None, row.organisation_id):
            raise ScopeError(f"This {model._meta.verbose_name} belongs to another organisation.")
    for relation in _tenant_relations(model):
        unchecked = set()
        for row in rows:
            target_id = getattr(row, relation.attname)
            loaded = relation.get_cached_value(row, None)
            if target_id is not None and getattr(loaded, "organisation_id", None) != row.organisation_id:
                unchecked.add((row.organisation_id, target_id))
        _check_targets(relation, unchecked)
    if model.read_by_gate:
        values = {getattr(row, model.revision_column) for row in rows} if model.revision_column else None
        Revision.advance((row.organisation_id for row in rows), _written(model, values, deleting))


def _written(model: type[TenantModel], values: set[str | None] | None, deleting: bool) -> list[str]:
    whole = values is None or len(values) > _MOST_VALUES_NAMED
    own = [model._meta.db_table] if whole else [rows_of(model, value) for value in values or ()]
    return [*own, *_dependent_tables(model)] if deleting else own


@cache
def _dependent_tables(model: type[TenantModel]) -> list[str]:
    """Those that a deletion can reach. Django deletes their rows without asking their models."""
    found: set[Any] = set()
    unseen: list[Any] = [model]
    while unseen:
        fields = unseen.pop()._meta.get_fields(include_hidden=True)
        pointing = {it.related_model for it in fields if it.auto_created and (it.one_to_many or it.one_to_one)}
        unseen += pointing - found
        found |= pointing
    return sorted(it._meta.db_table for it in found if getattr(it, "read_by_gate", True))


def _columns(model: type[TenantModel], names: Iterable[str]) -> set[str]:
    return {getattr(model._meta.get_field(name), "attname", name) for name in names}


def _check_targets(relation: "models.ForeignKey[Any, Any]", targets: set[tuple[str, str]]) -> None:
    if not targets:
        return
    with all_tenants():
        found = relation.related_model._base_manager.filter(pk__in=[pk for _, pk in targets])
        if targets - set(found.values_list("organisation_id", "pk")):
            raise ScopeError(f"{relation} points outside its organisation.")
