"""What belongs to one organisation: its people, teams, agents and tokens."""

from typing import Any

from django import forms
from django.contrib import admin
from django.http import HttpRequest, HttpResponse

from people import models
from people.actions import invitations, offboarding, people, tokens
from people.admin_site.operations import AddingAdmin, OrganisationField, acting, operation
from people.admin_site.rows import RowsAdmin
from people.errors import Invalid


class NewAdminForm(forms.Form):
    organisation = OrganisationField()
    admin_email = forms.EmailField(label="New admin's email", help_text="You get a link that invites them.")


@operation("Make an admin", warning="They will manage everything in their organisation, its company keys included.")
def make_admin(person: models.Person, operator: str) -> None:
    people.change_person(person, by=acting(person, operator), role=models.Role.ADMIN)


@operation("Offboard", warning="Their access ends at once, and their keys and tokens are destroyed for good.")
def offboard(person: models.Person, operator: str) -> str:
    cleared = offboarding.offboard(person, by=acting(person, operator)).cleared_at
    return "done." if cleared else "their access has ended. Clearing up failed, and will be tried again."


@operation("Revoke", warning="Whatever uses the token stops working at once, for good.")
def revoke(token: models.Token, operator: str) -> None:
    tokens.revoke_token(token, by=acting(token, operator))


@admin.register(models.Person)
class PersonAdmin(RowsAdmin):
    columns = ("email", "name", "role", "offboarded_at")
    details = ("user", "auditor", "roles", "created_at", "cleared_at")
    search_fields = ("email", "name", "=id")
    list_filter = ("role", "auditor")
    actions = (make_admin, offboard)


@admin.register(models.Token)
class TokenAdmin(RowsAdmin):
    columns = ("name", "kind", "person", "agent", "revoked_at")
    details = ("scopes", "named_agents_only", "local", "created_by", "created_at", "expires_at", "last_used_at")
    search_fields = ("name", "person__email", "agent__slug", "=id")
    list_filter = ("kind",)
    actions = (revoke,)


@admin.register(models.Team)
class TeamAdmin(RowsAdmin):
    columns = ("name",)
    search_fields = ("name",)


@admin.register(models.Membership)
class MembershipAdmin(RowsAdmin):
    columns = ("id", "person", "team", "leads")
    search_fields = ("person__email", "team__name")
    list_filter = ("leads",)


@admin.register(models.Grant)
class GrantAdmin(RowsAdmin):
    columns = ("id", "person", "team", "expires_at")
    search_fields = ("person__email", "team__name")


@admin.register(models.LanguageModel)
class LanguageModelAdmin(RowsAdmin):
    columns = ("name", "model", "clearance", "local", "pin_target")
    details = ("kind", "base_url", "request_settings", "context_tokens")
    search_fields = ("name", "model")
    list_filter = ("clearance", "local")


@admin.register(models.Agent)
class AgentAdmin(RowsAdmin):
    columns = ("name", "slug", "team", "model", "active")
    details = (
        "open_to_anyone",
        "approve_from_risk",
        "approval_seconds",
        "trigger_approval_seconds",
        "discovery",
        "daily_tokens",
        "daily_tokens_per_person",
        "created_at",
    )
    search_fields = ("name", "slug", "=id")
    list_filter = ("active",)


@admin.register(models.HandOff)
class HandOffAdmin(RowsAdmin):
    columns = ("id", "agent", "target")
    search_fields = ("agent__slug", "target__slug")


@admin.register(models.AgentApprover)
class AgentApproverAdmin(RowsAdmin):
    columns = ("id", "agent", "person")
    search_fields = ("agent__slug", "person__email")


@admin.register(models.Delegation)
class DelegationAdmin(RowsAdmin):
    columns = ("id", "agent", "person", "team", "expires_at")
    details = ("risk_limit", "daily_budget", "created_at")
    search_fields = ("agent__slug", "person__email", "team__name")
    list_filter = ("risk_limit",)


@admin.register(models.TokenAgent)
class TokenAgentAdmin(RowsAdmin):
    columns = ("id", "token", "agent")
    search_fields = ("token__name", "agent__slug")


@admin.register(models.FrontEndConsent)
class FrontEndConsentAdmin(RowsAdmin):
    columns = ("id", "person", "token", "created_at")
    search_fields = ("person__email", "token__name")


@admin.register(models.Invitation)
class InvitationAdmin(AddingAdmin):
    columns = ("email", "role", "invited_by", "expires_at")
    details = ("name", "auditor", "roles", "created_at")
    search_fields = ("email", "name")
    list_filter = ("role",)
    add_form = NewAdminForm
    add_label = "Invite an admin"

    def add(self, request: HttpRequest, operator: str, **answers: Any) -> HttpResponse:
        by = acting(answers["organisation"], operator)
        sent = invitations.invite(answers["admin_email"], by=by, role=models.Role.ADMIN).sent
        if not sent:
            message = f"They are already in {by.organisation}. Open them under People, and press Make an admin."
            raise Invalid.field("admin_email", message)
        return self.page(request, "admin/invited.html", f"Invited to {by.organisation}", link=sent[0].link, **answers)


@admin.register(models.InvitationTeam)
class InvitationTeamAdmin(RowsAdmin):
    columns = ("id", "invitation", "team")
    search_fields = ("invitation__email", "team__name")


@admin.register(models.Notice)
class NoticeAdmin(RowsAdmin):
    columns = ("title", "person", "kind", "created_at")
    details = ("read_at",)
    search_fields = ("person__email", "=kind")


@admin.register(models.AccessRequest)
class AccessRequestAdmin(RowsAdmin):
    columns = ("id", "person", "agent", "tool", "state", "created_at")
    details = ("lacks", "answered_at")
    search_fields = ("person__email", "agent__slug")


@admin.register(models.Alert)
class AlertAdmin(RowsAdmin):
    columns = ("title", "kind", "count", "at", "released_at")
    details = ("topic", "due_at", "number", "mail_due_at")
    search_fields = ("title", "=kind")
