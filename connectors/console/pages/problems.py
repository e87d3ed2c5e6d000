"""How a `Problem` from an action is shown: on the form that caused it, or as a page of its own."""

from dataclasses import dataclass
from hashlib import sha256

from django.forms import BaseForm
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render

from people.errors import Invalid, Problem
from people.principal import Principal

SHARED_KEY_WARNING = "shared_key_warning"
REAUTHENTICATION_REQUIRED = "reauthentication_required"

_HEADINGS = {403: "You do not have access", 404: "Not found", 503: "Not available just now"}


@dataclass(frozen=True)
class SharedKeyWarning:
    message: str
    may_accept: bool

    @property
    def mark(self) -> str:
        """What its box posts, so that a tick answers these words and no others."""
        return f"sha256:{sha256(self.message.encode()).hexdigest()}"

    @staticmethod
    def is_mark(tick: str) -> bool:
        return tick.startswith("sha256:")


def show_on_form(form: BaseForm, problem: Problem, by: Principal) -> None:
    """Puts each message beside its field, or above the form when the form has no such field."""
    if problem.code == SHARED_KEY_WARNING:
        form.shared_key_warning = SharedKeyWarning(problem.message, by.is_admin)  # type: ignore[attr-defined]
    elif isinstance(problem, Invalid) and problem.fields:
        for name, messages in problem.fields.items():
            for message in messages:
                form.add_error(name if name in form.fields else None, message)
    else:
        form.add_error(None, problem.message)


def problem_page(request: HttpRequest, problem: Problem) -> HttpResponse:
    context = {"problem": problem, "heading": _HEADINGS.get(problem.status, "That could not be done")}
    return render(request, "console/problem.html", context, status=problem.status)
