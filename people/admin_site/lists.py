"""Lists that cost the same at any size: newest first, paged by id, and never counted."""

from typing import Any

from django.contrib import admin
from django.contrib.admin.views.main import ChangeList
from django.db.models import QuerySet
from django.http import HttpRequest

from people.models import Organisation

BEFORE = "pk__lt"
ORGANISATION = "organisation_id"


class UncountedList(ChangeList):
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
