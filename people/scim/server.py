"""Turns SCIM's requests into calls on `users` and `groups`, and every failure into its error shape."""

from types import ModuleType
from typing import Any

from django.http import HttpRequest, HttpResponse
from pydantic import ValidationError
from scim2_models import Context, Error, PatchOp, ResponseParameters, SCIMException, ScimFilter, SearchRequest

from audit.text import printable
from people.api import json
from people.credentials import bearer_token
from people.errors import Invalid, NotFound, Problem
from people.principal import Principal
from people.scim import discovery, groups, search, users
from people.scim.shapes import POLICY, Group, User
from people.scim.tokens import directory_principal
from people.scope import tenant_scope

MOST_OPERATIONS = 1000

_KINDS: dict[str, ModuleType] = {"Users": users, "Groups": groups}
_SCIM_TYPES = {
    "name_taken": (409, "uniqueness"),
    "already_member": (409, "uniqueness"),
    "invalid_json": (400, "invalidSyntax"),
    "too_deep": (400, "invalidSyntax"),
    "invalid": (400, "invalidValue"),
}


class WrongMethod(Problem):
    status, code = 405, "method_not_allowed"


def answer(request: HttpRequest, path: str) -> HttpResponse:
    try:
        by = directory_principal(bearer_token(request.headers.get("Authorization", "")))
        with tenant_scope(by.organisation.pk), POLICY:
            route, _, id = path.strip("/").partition("/")
            return _route(request, route, printable(id, 100), by)
    except Problem as problem:
        status, scim_type = _SCIM_TYPES.get(problem.code, (problem.status, None))
        error = Error(status=status, scim_type=scim_type, detail=problem.message)
    except SCIMException as failure:
        error = failure.to_error()
    except ValidationError as failure:
        error = Error.from_validation_errors(failure)[0]
    response = _reply({**error.model_dump(), "detail": printable(error.detail or "", 500)}, error.status or 400)
    if error.status == 401:
        response["WWW-Authenticate"] = "Bearer"
    return response


def _route(request: HttpRequest, route: str, id: str, by: Principal) -> HttpResponse:
    if route in discovery.ROUTES:
        _allow(request, "GET")
        return _reply(discovery.describe(route, id))
    if route not in _KINDS and (route, id) != (".search", ""):
        raise NotFound("There is nothing at this address.")
    users.take_in_newcomers(by)
    if ".search" in (route, id):
        _allow(request, "POST")
        return _search(route, json.load_object(request.body))
    if not id and request.method == "GET":
        return _search(route, _query(request, "filter", "startindex", "count"))
    return _resource(request, _KINDS[route], id, by)


def _resource(request: HttpRequest, kind: ModuleType, id: str, by: Principal) -> HttpResponse:
    _allow(request, *(["GET", "PUT", "PATCH", "DELETE"] if id else ["GET", "POST"]))
    parameters = _about(ResponseParameters, kind.shape).model_validate(_query(request))
    if request.method == "POST":
        id = kind.create(json.load_object(request.body), by)
    elif request.method == "PUT":
        kind.replace(id, json.load_object(request.body), by)
    elif request.method == "PATCH":
        kind.patch(id, _operations(kind, json.load_object(request.body)), by)
        if kind is groups and not parameters.attributes:
            return HttpResponse(status=204)  # A team can be large, and directories do not read it back.
    elif request.method == "DELETE":
        kind.delete(id, by)
        return HttpResponse(status=204)
    (resource,) = kind.describe([kind.rows().fetch(pk=id)], members=search.wants_members(parameters))
    response = _reply(search.shown(resource, parameters), 201 if request.method == "POST" else 200)
    response["Location" if request.method == "POST" else "Content-Location"] = resource.meta.location
    return response


def _search(route: str, asked: dict[str, Any]) -> HttpResponse:
    asked = {name.lower(): value for name, value in asked.items()}
    text = asked.pop("filter", None)
    kinds = [_KINDS[route]] if route in _KINDS else [users, groups]
    shape = _KINDS[route].shape if route in _KINDS else User | Group
    request = _about(SearchRequest, shape).model_validate(asked)
    if text is not None:
        search.check_filter(text)
        # Bound apart from the request, which refuses attributes that are not kept. Entra filters on `manager`.
        request = request.model_copy(update={"filter": _about(ScimFilter, shape)(text)})
    return _reply(search.search(kinds, request))


def _operations(kind: ModuleType, body: dict[str, Any]) -> Any:
    if any(isinstance(value, list) and len(value) > MOST_OPERATIONS for value in body.values()):
        raise Invalid(f"One request can hold at most {MOST_OPERATIONS:,} operations.")
    return _about(PatchOp, kind.shape).model_validate(body, scim_ctx=Context.RESOURCE_PATCH_REQUEST)


def _about(message: Any, shape: Any) -> Any:
    """A generic message for a shape that only the request decides, which a type checker cannot follow."""
    return message[shape]


def _query(request: HttpRequest, *names: str) -> dict[str, Any]:
    known = ("attributes", "excludedattributes", *names)
    return {name: value for name, value in request.GET.items() if name.lower() in known and value}


def _allow(request: HttpRequest, *methods: str) -> None:
    if request.method not in methods:
        raise WrongMethod(f"This address takes only {', '.join(methods)}.")


def _reply(body: dict[str, Any], status: int = 200) -> HttpResponse:
    return HttpResponse(json.dump(body), status=status, content_type="application/scim+json")
