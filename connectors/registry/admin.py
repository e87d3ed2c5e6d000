from typing import Any

from django import forms
from django.contrib import admin, messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from connectors.registry import models
from connectors.registry.actions import network, states
from connectors.registry.connector_settings import SETTINGS, Holds
from connectors.registry.listing import actions
from people.admin_site.operations import AddingAdmin, OrganisationField, acting, operation
from people.admin_site.rows import RowsAdmin, address
from people.errors import Conflict

_SHOWN = (Holds.LINE, Holds.CHOICE, Holds.SWITCH, Holds.COUNT, Holds.SECONDS)


class AllowanceForm(forms.Form):
    organisation = OrganisationField()
    target = forms.CharField(
        label="Host or network",
        max_length=255,
        help_text="Such as crm.corp.example or 10.1.0.0/16. Its connectors may then reach it, over plain http too.",
    )


@operation("Pause", warning="Every call to its tools is refused until it is resumed.")
def pause(connector: models.Connector, operator: str) -> None:
    states.pause_connector(connector, by=acting(connector, operator))


@operation("Resume")
def resume(connector: models.Connector, operator: str) -> str:
    resumed = states.resume_connector(connector, by=acting(connector, operator))
    return f"its state is now {resumed.get_state_display()}."


@operation("Test")
def test(connector: models.Connector, operator: str) -> str:
    return _told(actions.run_test(_testable(connector), by=acting(connector, operator)))


@operation("Refresh tools")
def refresh(connector: models.Connector, operator: str) -> str:
    return _told(actions.refresh_tools(_testable(connector), by=acting(connector, operator)))


@operation("Remove", warning="Connectors at these addresses stop working at once.")
def remove_network(allowance: models.NetworkAllowance, operator: str) -> None:
    network.remove_network(allowance.target, by=acting(allowance, operator))


def _testable(connector: models.Connector) -> models.Connector:
    if connector.needs_a_persons_key:
        raise Conflict("Each person uses their own key here, and an operator never uses one. Ask its manager.")
    return connector


def _told(outcome: actions.ListingOutcome) -> str:
    if not outcome.ok:
        raise Conflict(outcome.message)
    return outcome.message


def health(connector: models.Connector) -> str:
    return connector.status.health.label


@admin.register(models.Connector)
class ConnectorAdmin(RowsAdmin):
    columns = ("name", "slug", "state", "key_mode", "connection")
    details = (
        *(
            name
            for name, setting in SETTINGS.items()
            if setting.holds in _SHOWN and not (setting.source or setting.of_connection)
        ),
        "paused_by",
        "paused_at",
        "created_by",
        "created_at",
    )
    search_fields = ("name", "slug", "connection__address", "=id")
    list_filter = ("state", "key_mode")
    actions = (pause, resume, test, refresh)

    def get_queryset(self, request: HttpRequest) -> QuerySet[Any]:
        return super().get_queryset(request).select_related("status")

    def get_list_display(self, request: HttpRequest) -> list[Any]:
        columns = super().get_list_display(request)
        columns.insert(self.columns.index("state") + 1, health)
        return columns


@admin.register(models.Connection)
class ConnectionAdmin(RowsAdmin):
    columns = ("address", "kind", "header", "key_format")
    details = ("created_at",)
    search_fields = ("address",)
    list_filter = ("key_format",)


@admin.register(models.ConnectorStatus)
class ConnectorStatusAdmin(RowsAdmin):
    columns = ("id", "connector", "test_ok", "tested_at", "listing_failures")
    details = (
        "health_since",
        "health_why",
        "test_message",
        "listed_at",
        "attempted_at",
        "listing_error",
        "left_out",
        "review_asked_at",
    )
    search_fields = ("connector__slug",)
    list_filter = ("test_ok", "seen_health")


@admin.register(models.KeyWait)
class KeyWaitAdmin(RowsAdmin):
    columns = ("id", "connector", "upstream_status", "until")
    search_fields = ("connector__slug",)


@admin.register(models.ApiDocument)
class ApiDocumentAdmin(RowsAdmin):
    columns = ("id", "connector", "given_by", "read_at")
    details = ("digest", "about")
    search_fields = ("connector__slug",)


@admin.register(models.GoogleApi)
class GoogleApiAdmin(RowsAdmin):
    columns = ("name", "version", "connector")
    details = ("title", "digest")
    search_fields = ("name", "connector__slug")


@admin.register(models.Tool)
class ToolAdmin(RowsAdmin):
    columns = ("name", "connector", "kind", "on", "state")
    details = (
        "risk",
        "needs_own_key",
        "sensitive",
        "outside",
        "marked_read",
        "gone_at",
        "alias",
        "fixed_arguments",
        "served",
    )
    search_fields = ("name", "connector__slug")
    list_filter = ("kind", "state", "on")


@admin.register(models.ToolChange)
class ToolChangeAdmin(RowsAdmin):
    columns = ("tool", "connector", "code", "waits", "at")
    details = ("sentence", "actor")
    search_fields = ("tool", "connector__slug")
    list_filter = ("waits",)


@admin.register(models.NetworkAllowance)
class NetworkAllowanceAdmin(AddingAdmin):
    columns = ("target", "created_at")
    search_fields = ("target",)
    actions = (remove_network,)
    add_form = AllowanceForm
    add_label = "Allow a private network"

    def add(self, request: HttpRequest, operator: str, **answers: Any) -> HttpResponse:
        allowance = network.allow_network(answers["target"], by=acting(answers["organisation"], operator))
        messages.success(request, f"{answers['organisation']} may now reach {allowance}.")
        return redirect(address(self.model, "changelist"))
