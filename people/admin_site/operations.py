"""The only way that the admin changes anything: by calling an action, as the operator, outside any transaction."""

from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, ClassVar

from django import forms
from django.contrib import admin, messages
from django.contrib.auth.views import redirect_to_login
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.urls import reverse

from people.admin_site.rows import RowsAdmin, address
from people.credentials import signed_in_recently
from people.errors import Invalid, Problem
from people.models import Organisation, TenantModel
from people.presses import repeatable
from people.principal import Principal
from people.scope import tenant_scope

DOOR = "admin"

Operation = Callable[[Any, str], str | None]
"""Takes a row and the operator's email, and may say how it went."""


def acting(row: TenantModel | Organisation, operator: str) -> Principal:
    return Principal.of_operator(row if isinstance(row, Organisation) else row.organisation, operator, DOOR)


def operation(label: str, *, warning: str = "") -> Callable[[Operation], Any]:
    """Makes an admin action. One with a `warning` needs a recent sign-in, and is confirmed first."""

    def decorate(operate: Operation) -> Any:
        def action(model_admin: RowsAdmin, request: HttpRequest, chosen: QuerySet[Any]) -> HttpResponse | None:
            rows = list(chosen[: model_admin.list_per_page + 1])
            if not 0 < len(rows) <= model_admin.list_per_page:
                messages.error(request, f"Choose from 1 to {model_admin.list_per_page} rows that still exist.")
                return None
            back = address(chosen.model, "change", rows[0].pk) if "from_row" in request.POST else ""
            if warning and not signed_in_recently(request):
                return _confirm_identity(back or request.get_full_path())
            if warning and "confirmed" not in request.POST:
                context = {"rows": rows, "warning": warning, "action": operate.__name__, "back": back}
                return repeatable(model_admin.page(request, "admin/confirm.html", label, **context))
            for row in rows:
                _carry_out(operate, label, row, request)
            return redirect(back) if back and chosen.exists() else None

        action.__name__ = operate.__name__
        return admin.action(description=label)(action)

    return decorate


class OrganisationField(forms.ModelChoiceField):  # type: ignore[type-arg]
    def __init__(self) -> None:
        super().__init__(Organisation.objects.order_by("slug"))

    def label_from_instance(self, obj: Organisation) -> str:
        """Two organisations may share a name."""
        return f"{obj} ({obj.slug})"


class AddingAdmin(RowsAdmin):
    """Rows that an operator makes, through a form and an action."""

    add_form: ClassVar[type[forms.Form]]
    add_label: ClassVar[str]

    def add(self, request: HttpRequest, operator: str, **answers: Any) -> HttpResponse:
        raise NotImplementedError

    def has_add_permission(self, request: HttpRequest) -> bool:
        return self.admin_site.has_permission(request)

    def add_view(self, request: HttpRequest, form_url: str = "", extra_context: Any = None) -> HttpResponse:
        held = f"held {request.user.pk} {request.path}"
        if not signed_in_recently(request):
            if request.method == "POST":  # These forms hold no secrets.
                request.session[held] = {name: request.POST.get(name) for name in self.add_form.base_fields}
            return _confirm_identity(request.get_full_path())
        form = self.add_form(request.POST if request.method == "POST" else None)
        form.initial = request.session.pop(held, {"organisation": request.GET.get("organisation")})
        if form.is_valid():
            try:
                response = self.add(request, request.user.get_username(), **form.cleaned_data)
                response.done_url = address(self.model, "changelist")  # type: ignore[attr-defined]
                return response
            except Problem as problem:
                named = problem.fields if isinstance(problem, Invalid) else {}
                form.add_error(next((name for name in named if name in form.fields), None), problem.message)
        response = self.page(request, "admin/add.html", self.add_label, form=form)
        response.status_code = 400 if form.errors else 200
        return response


def _carry_out(operate: Operation, label: str, row: Any, request: HttpRequest) -> None:
    try:
        with tenant_scope(row.organisation_id) if isinstance(row, TenantModel) else nullcontext():
            said = operate(row, request.user.get_username())
    except Problem as problem:
        messages.error(request, f"{label}, {row}: {problem.message}")
    else:
        messages.success(request, f"{label}, {row}: {said or 'done.'}")


def _confirm_identity(then: str) -> HttpResponse:
    return redirect_to_login(then, reverse("account_reauthenticate"))
