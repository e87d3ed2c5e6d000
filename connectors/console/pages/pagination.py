"""Pages of a list, with no count: one row more than is shown tells whether there is a next page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from django.db.models import QuerySet
from django.http import HttpRequest

Row = TypeVar("Row")

PAGE_SIZE = 50


@dataclass
class Page(Generic[Row]):
    rows: list[Row]
    previous: str
    next: str
    previous_label: str = "Previous"
    next_label: str = "Next"

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)


def paginate(request: HttpRequest, rows: QuerySet[Any] | Sequence[Any], size: int = PAGE_SIZE) -> Page[Any]:
    """By `?page=`, in the order that the rows have."""
    number = max(_whole_number(request.GET.get("page", ""), digits=6), 1)
    found = list(rows[(number - 1) * size : number * size + 1])
    previous = _address(request, "page", number - 1) if number > 1 else ""
    return Page(found[:size], previous, _address(request, "page", number + 1) if len(found) > size else "")


def newest_first(request: HttpRequest, rows: QuerySet[Any], size: int = PAGE_SIZE) -> Page[Any]:
    """By `?before=` an id, so that the last page of a long table is as quick as the first."""
    before: str | int = request.GET.get("before", "")
    if rows.model._meta.pk.get_internal_type().endswith("AutoField"):
        before = _whole_number(str(before), digits=18)
    found = list((rows.filter(pk__lt=before) if before else rows).order_by("-pk")[: size + 1])
    older = _address(request, "before", found[size - 1].pk) if len(found) > size else ""
    return Page(found[:size], _address(request, "before", "") if before else "", older, "Newest", "Older")


def _whole_number(text: str, *, digits: int) -> int:
    return int(text) if text.isdecimal() and len(text) <= digits else 0


def _address(request: HttpRequest, name: str, value: object) -> str:
    query = request.GET.copy()
    query[name] = str(value)
    return f"?{query.urlencode()}"
