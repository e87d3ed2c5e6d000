"""Filters and pages. The protocol's library judges each candidate; the database only narrows them down."""

from collections.abc import Mapping, Sequence
from types import ModuleType
from typing import Any

from django.db.models import Q
from scim2_models import Context, InvalidFilterException, ResponseParameters, SearchRequest
from scim2_models.path import Comparison, FilterNode, LogicalExpr

MOST_RESULTS = 200
LONGEST_FILTER = 1000
MOST_BRACKETS = 32


def search(kinds: Sequence[ModuleType], request: SearchRequest[Any]) -> dict[str, Any]:
    """`kinds` holds `users`, `groups` or both."""
    first = request.start_index or 1
    count = MOST_RESULTS if request.count is None else min(request.count, MOST_RESULTS)
    total, page = 0, list[Any]()
    for kind in kinds:
        found: Any = _matches(kind, request) if request.filter else kind.rows()
        size = len(found) if request.filter else found.count()
        start = min(max(first - 1 - total, 0), size)
        page += kind.describe(found[start : start + count - len(page)], members=wants_members(request))
        total += size
    return listing([shown(resource, request) for resource in page], total=total, first=first)


def check_filter(text: Any) -> None:
    if not isinstance(text, str):
        raise InvalidFilterException(detail="A filter must be text.")
    if len(text) > LONGEST_FILTER or text.count("(") > MOST_BRACKETS:
        raise InvalidFilterException(
            detail=f"A filter can have at most {LONGEST_FILTER:,} characters and {MOST_BRACKETS} pairs of brackets."
        )


def listing(resources: list[dict[str, Any]], *, total: int, first: int = 1) -> dict[str, Any]:
    return {
        "schemas": ["urn:ietf:params:scim:api:messages:2.0:ListResponse"],
        "totalResults": total,
        "startIndex": first,
        "itemsPerPage": len(resources),
        "Resources": resources,
    }


def shown(resource: Any, parameters: ResponseParameters[Any] | None = None) -> dict[str, Any]:
    return dict(resource.model_dump(scim_ctx=Context.RESOURCE_QUERY_RESPONSE, response_parameters=parameters))


def wants_members(parameters: ResponseParameters[Any]) -> bool:
    return "members" not in [path.lower() for path in parameters.excluded_attributes or []]


def _matches(kind: ModuleType, request: SearchRequest[Any]) -> list[Any]:
    wanted = request.filter
    assert wanted is not None  # noqa: S101
    candidates = kind.rows().filter(_narrowing(wanted.ast, kind.COLUMNS))
    members = "members" in wanted.lower()
    return [row for row in candidates.iterator() if wanted.match(next(kind.describe([row], members=members)))]


def _narrowing(node: FilterNode, columns: Mapping[str, str]) -> Q:
    """A condition that every match meets."""
    if isinstance(node, LogicalExpr) and node.op == "and":
        return Q(*(_narrowing(term, columns) for term in node.terms))
    if isinstance(node, Comparison) and node.op == "eq" and isinstance(node.value, str):
        name = node.attr_path.attr.lower()
        if name in columns and node.value.isascii() and node.value.isprintable():
            return Q((columns[name], node.value.lower() if name == "username" else node.value))
    return Q()
