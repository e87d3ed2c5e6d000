"""Read-only rows and their lists. A field is shown, searched or filtered only where its admin names it."""

import json
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

from django.apps import apps
from django.contrib import admin
from django.contrib.admin.utils import display_for_field, quote, unquote
from django.contrib.admin.views.main import ChangeList
from django.db import models
from django.db.models import QuerySet
from django.http import Http404, HttpRequest, HttpResponse
from django.template.response import TemplateResponse
from django.urls import URLPattern, reverse
from django.utils.html import format_html
from django.utils.http import urlencode
from django.utils.text import capfirst

from people.models import Organisation

BEFORE = "pk__lt"
ORGANISATION = "organisation_id"


class UncountedList(ChangeList):
    """Costs the same at any size: newest first, paged by id, and never counted."""

    def get_ordering(self, request: HttpRequest, queryset: QuerySet[Any]) -> list[Any]:
        return ["-pk"]

    def get_results(self, request: HttpRequest) -> None:
        rows = list(self.queryset[: self.list_per_page + 1])
        self.result_list = rows[: self.list_per_page]
        self.result_count = self.full_result_count = len(self.result_list)
        self.show_admin_actions = bool(rows)
        self.show_full_result_count = self.can_show_all = self.multi_page = False
        # A new search or filter starts again from the newest row.
        self.filter_params.pop(BEFORE, None)
        self.newest_url = self.get_query_string() if self.params.pop(BEFORE, None) else ""
        self.older_url = self.get_query_string({BEFORE: rows[-2].pk}) if len(rows) > self.list_per_page else ""


class OrganisationFilter(admin.SimpleListFilter):
    """Offers the first few. Each organisation's own page leads to its rows too."""

    title = "organisation"
    parameter_name = ORGANISATION
    OFFERED = 15

    def lookups(self, request: HttpRequest, model_admin: Any) -> list[tuple[str, str]]:
        named = Organisation.objects.order_by("name")
        # A deleted organisation's record stays, and is known only by its id.
        value = self.value()
        chosen = {value: value} if value else {}
        chosen.update({row.pk: f"{row} ({row.slug})" for row in [*named.filter(pk__in=chosen), *named[: self.OFFERED]]})
        return list(chosen.items())

    def queryset(self, request: HttpRequest, queryset: QuerySet[Any]) -> QuerySet[Any]:
        return queryset.filter(organisation_id=self.value()) if self.value() else queryset


def address(model: type[models.Model], page: str, *row: object) -> str:
    return reverse(
        f"admin:{model._meta.app_label}_{model._meta.model_name}_{page}", args=[quote(str(pk)) for pk in row]
    )


def _heading(field: Any) -> str:
    return "organisation" if field.name == ORGANISATION else str(field.verbose_name)


class RowsAdmin(admin.ModelAdmin):  # type: ignore[type-arg]
    columns: ClassVar[tuple[str, ...]] = ()
    """In the list and on the row's page. The first opens the row."""
    details: ClassVar[tuple[str, ...]] = ()
    """On the row's page only."""
    points_to: ClassVar[dict[str, str]] = {}
    """Fields that hold an id without being a foreign key, and the label of the model that each names."""
    unindexed: ClassVar[tuple[str, ...]] = ()
    """Ids that the table is too large to be filtered by."""

    change_list_template = "admin/rows.html"
    list_per_page = 50
    show_facets = admin.ShowFacets.NEVER
    sortable_by = ()

    def has_module_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def has_view_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return self.admin_site.has_permission(request)

    def has_add_permission(self, request: HttpRequest) -> bool:
        return False

    def has_change_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def has_delete_permission(self, request: HttpRequest, obj: Any = None) -> bool:
        return False

    def get_urls(self) -> list[URLPattern]:
        pages = ("_changelist", "_change", *(["_add"] if hasattr(self, "add_form") else []))
        return [url for url in super().get_urls() if (url.name or "").endswith(pages)]

    def get_queryset(self, request: HttpRequest) -> models.QuerySet[Any]:
        joined = [field.name for field in self._fields().values() if field.is_relation and not self._by_id(field)]
        rows = super().get_queryset(request)
        if ORGANISATION in self._fields():
            named = Organisation.objects.filter(pk=models.OuterRef(ORGANISATION)).values("name")
            rows = rows.annotate(organisation_name=models.Subquery(named))
        return rows.select_related(*joined) if joined else rows

    def get_changelist(self, request: HttpRequest, **kwargs: Any) -> type[UncountedList]:
        return UncountedList

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        return [self._column(field) for field in self._shown(self.columns)]

    def get_list_display_links(self, request: HttpRequest, list_display: Any) -> None:  # type: ignore[override]
        return None

    def get_list_filter(self, request: HttpRequest) -> list[Any]:
        return [*self.list_filter, *([OrganisationFilter] if ORGANISATION in self.references() else [])]

    def lookup_allowed(self, lookup: str, value: Any, request: HttpRequest | None = None) -> bool:
        """Django allows any field, and `?hash__startswith=` would spell out a secret."""
        filters = {getattr(each, "parameter_name", f"{each}__exact") for each in self.list_filter}
        return lookup in {BEFORE, *filters, *self.references()}

    def to_field_allowed(self, request: HttpRequest, to_field: str) -> bool:
        return False

    def changelist_view(self, request: HttpRequest, extra_context: Any = None) -> HttpResponse:
        return super().changelist_view(request, {"title": capfirst(self.opts.verbose_name_plural)})

    def change_view(
        self, request: HttpRequest, object_id: str, form_url: str = "", extra_context: Any = None
    ) -> HttpResponse:
        row = self.get_object(request, unquote(object_id))
        if row is None:
            raise Http404
        if request.method not in ("GET", "HEAD"):
            return HttpResponse(status=405, headers={"Allow": "GET, HEAD"})
        fields = dict.fromkeys([*self._shown(self.columns + self.details), self.opts.pk])
        return self.page(
            request,
            "admin/row.html",
            str(row),
            row=row,
            facts=[(capfirst(_heading(field)), self._value(row, field)) for field in fields],
            related=sorted(self._related(row)),
            operations=[(name, label) for _, name, label in filter(None, self.get_actions(request).values())],
        )

    def page(self, request: HttpRequest, template: str, title: str, **context: Any) -> TemplateResponse:
        site = self.admin_site.each_context(request)
        return TemplateResponse(request, template, {**site, "opts": self.opts, "title": title, **context})

    def references(self) -> dict[str, type[models.Model]]:
        """The ids that the list can be filtered by, and what each names."""
        targets = {field.attname: self._target(field) for field in self._fields().values()}
        return {name: target for name, target in targets.items() if target and name not in self.unindexed}

    def _fields(self) -> dict[str, Any]:
        return {field.name: field for field in self.opts.concrete_fields}

    def _shown(self, names: tuple[str, ...]) -> list[Any]:
        fields = self._fields()
        return [fields[name] for name in (*names, "organisation", ORGANISATION) if name in fields]

    def _by_id(self, field: Any) -> bool:
        return field.name in self.points_to or field.name == ORGANISATION

    def _target(self, field: Any) -> type[models.Model] | None:
        if self._by_id(field):
            return self.opts.apps.get_model(self.points_to.get(field.name, "people.Organisation"))
        return field.related_model if field.is_relation else None

    def _column(self, field: Any) -> Callable[[models.Model], str]:
        def cell(row: models.Model) -> str:
            if field.name != self.columns[0]:
                return self._value(row, field)
            return format_html('<a href="{}">{}</a>', address(self.model, "change", row.pk), self._text(row, field))

        cell.__name__ = field.name
        return admin.display(description=_heading(field))(cell)

    def _value(self, row: models.Model, field: Any) -> str:
        target, value = self._target(field), getattr(row, field.attname)
        if field.name == ORGANISATION and not getattr(row, "organisation_name", ""):
            return f"Deleted ({value})"
        if target and value:
            return format_html('<a href="{}">{}</a>', address(target, "change", value), self._text(row, field))
        return self._text(row, field)

    def _text(self, row: models.Model, field: Any) -> str:
        value = getattr(row, field.attname if self._by_id(field) else field.name)
        if field.name == ORGANISATION:
            value = getattr(row, "organisation_name", value)
        if isinstance(value, bool):
            return "Yes" if value else "No"
        if isinstance(value, dict | list):
            return json.dumps(value, ensure_ascii=False, indent=2 if isinstance(value, dict) else None)
        return str(display_for_field(value, field, self.get_empty_value_display()))

    def _related(self, row: models.Model) -> Iterator[tuple[str, str]]:
        for model in filter(self.admin_site.is_registered, apps.get_models()):
            other = self.admin_site.get_model_admin(model)
            names = [name for name, to in other.references().items() if to is self.model]  # type: ignore[attr-defined]
            for name in names:
                label = str(capfirst(model._meta.verbose_name_plural))
                role = f" (as {name.removesuffix('_id').replace('_', ' ')})" if len(names) > 1 else ""
                yield label + role, f"{address(model, 'changelist')}?{urlencode({name: row.pk})}"


class LargeRowsAdmin(RowsAdmin):
    """For tables of millions. A search is for a whole value, and reads one page from each field's own index."""

    def exact_fields(self, request: HttpRequest) -> list[str]:
        return list(self.search_fields)

    def get_search_results(
        self, request: HttpRequest, queryset: models.QuerySet[Any], search_term: str
    ) -> tuple[models.QuerySet[Any], bool]:
        if not (term := search_term.strip()):
            return queryset, False
        ids = queryset.order_by("-pk").values_list("pk", flat=True)
        spellings = {term, term.lower()}
        pages = [ids.filter(**{name: spelling}) for name in self.exact_fields(request) for spelling in spellings]
        found = [pk for page in pages for pk in page[: self.list_per_page + 1]]
        return self.get_queryset(request).filter(pk__in=found).order_by("-pk"), False
