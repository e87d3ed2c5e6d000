"""Failures that no view answered: the one error shape under /api/, and Django's templates elsewhere."""

import sqlite3
import sys
import time
from collections.abc import Callable

from django.db import InterfaceError, OperationalError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.views import defaults

from people.errors import Invalid, NotFound, Problem, Unavailable


class ServerFault(Problem):
    status, error, code = 500, "server_error", "server_error"


FULL_FOR_SECONDS = 10
_FULL = ("53100", sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_WRITE)

_full_until = 0.0


def database_outage() -> Unavailable:
    return Unavailable("Patchbay cannot reach its database. Try again shortly.")


def full_disk() -> Unavailable | None:
    """Remembered for a while, since a probe's small write may fit where a call's does not."""
    is_full = time.monotonic() < _full_until
    return Unavailable("Patchbay's database cannot write. Its disk is probably full.") if is_full else None


def _is_lack_of_room(error: BaseException | None) -> bool:
    code = getattr(error, "sqlstate", None) or getattr(error, "sqlite_errorcode", None)
    return error is not None and (code in _FULL or _is_lack_of_room(error.__cause__))


def problem_for(error: BaseException | None) -> Problem:
    global _full_until
    if _is_lack_of_room(error):
        _full_until = time.monotonic() + FULL_FOR_SECONDS
    if isinstance(error, OperationalError | InterfaceError):
        return full_disk() or database_outage()
    return ServerFault("Something went wrong inside Patchbay. The cause is in its log.")


def bad_request(request: HttpRequest, exception: Exception) -> HttpResponse:
    return _answer(request, Invalid("The request cannot be read."), lambda: defaults.bad_request(request, exception))


def not_found(request: HttpRequest, exception: Exception) -> HttpResponse:
    hint = " The API's addresses have no trailing slash." if request.path.endswith("/") else ""
    problem = NotFound(f"There is nothing at this address.{hint}")
    return _answer(request, problem, lambda: defaults.page_not_found(request, exception))


def server_error(request: HttpRequest) -> HttpResponse:
    return _answer(request, problem_for(sys.exception()), lambda: defaults.server_error(request))


def _answer(request: HttpRequest, problem: Problem, page: Callable[[], HttpResponse]) -> HttpResponse:
    for_programs = request.path == "/api" or request.path.startswith("/api/")
    response = JsonResponse(problem.body(), headers={"Cache-Control": "no-store"}) if for_programs else page()
    response.status_code = problem.status
    return response
