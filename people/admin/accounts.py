"""What belongs to the installation: organisations and accounts."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from people import models
from people.actions import offboarding, operators, organisations
from people.admin_site.operations import DOOR, AddingAdmin, acting, operation
from people.admin_site.rows import RowsAdmin, address


class NewOrganisationForm(forms.Form):
    name = forms.CharField(max_length=80)
    admin_email = forms.EmailField(label="First admin's email", help_text="You get a link that invites them.")


@operation("Delete", warning="Its people, connectors and keys are destroyed for good. Its audit log stays.")
def delete_organisation(organisation: models.Organisation, operator: str) -> None:
    organisations.delete_organisation(by=acting(organisation, operator))


@admin.action(description="Invite an admin")
def invite_admin(model_admin: Any, request: HttpRequest, chosen: Any) -> HttpResponse:
    first = chosen.values_list("pk", flat=True).first() or ""
    return redirect(f"{address(models.Invitation, 'add')}?organisation={first}")


@operation("Deactivate", warning="They cannot sign in, and their tokens stop working, until you reactivate them.")
def deactivate(user: models.User, operator: str) -> None:
    operators.set_active(user, False, operator=operator, door=DOOR)


@operation("Reactivate", warning="They can sign in again, and their tokens work again.")
def reactivate(user: models.User, operator: str) -> None:
    operators.set_active(user, True, operator=operator, door=DOOR)


@operation("Make an operator", warning="They will see every organisation here, and can delete any of them.")
def make_operator(user: models.User, operator: str) -> None:
    operators.set_operator(user, True, operator=operator, door=DOOR)


@operation("Remove as operator", warning="They can no longer open these pages.")
def remove_operator(user: models.User, operator: str) -> None:
    operators.set_operator(user, False, operator=operator, door=DOOR)


@operation(
    "Delete", warning="They are offboarded from every organisation, even as its last admin, and lose their keys."
)
def delete_user(user: models.User, operator: str) -> None:
    operators.require_another(user, operator)
    offboarding.delete_user(user, operator=operator, door=DOOR)


@admin.register(models.Organisation)
class OrganisationAdmin(AddingAdmin):
    columns = ("name", "slug", "created_at")
    details = ("keep_arguments_days",)
    search_fields = ("name", "slug", "=id")
    actions = (invite_admin, delete_organisation)
    add_form = NewOrganisationForm
    add_label = "Create an organisation"

    def add(self, request: HttpRequest, operator: str, **answers: Any) -> HttpResponse:
        made = organisations.create_organisation(**answers, operator=operator, door=DOOR)
        return self.page(request, "admin/invited.html", f"{made.organisation} is ready", link=made.link, **answers)


@admin.register(models.User)
class UserAdmin(RowsAdmin):
    columns = ("email", "is_active", "is_staff", "last_login", "created_at")
    search_fields = ("email", "=id")
    list_filter = ("is_active", "is_staff")
    actions = (deactivate, reactivate, make_operator, remove_operator, delete_user)


@admin.register(models.AccessLink)
class AccessLinkAdmin(RowsAdmin):
    columns = ("id", "user", "resets_mfa", "expires_at")
    search_fields = ("user__email",)


@admin.register(models.Revision)
class RevisionAdmin(RowsAdmin):
    columns = ("value",)


@admin.register(models.Heartbeat)
class HeartbeatAdmin(RowsAdmin):
    columns = ("sender", "at")
