"""Runs and calls. A call's message is left out with its payloads, since it can quote arguments."""

from django.contrib import admin

from connectors.broker import models
from connectors.broker.runs import end_runs
from people.admin_site.operations import acting, operation
from people.admin_site.rows import ORGANISATION, LargeRowsAdmin, RowsAdmin


@operation("End", warning="The run's token stops working, and its waiting approvals lapse.")
def end(run: models.Run, operator: str) -> None:
    end_runs(models.Run.objects.filter(pk=run.pk), by=acting(run, operator))


@admin.register(models.Run)
class RunAdmin(LargeRowsAdmin):
    columns = ("id", "agent", "person", "origin", "created_at", "ended_at")
    details = ("conversation", "handed_on_from", "opener_token", "expires_at")
    search_fields = ("id",)
    search_help_text = "A run's id."
    actions = (end,)


@admin.register(models.Call)
class CallAdmin(LargeRowsAdmin):
    columns = ("id", "status", "code", "run_id", "created_at")
    details = ("details", "about", "sent_at", "deadline")
    search_fields = ("id", "run_id")
    search_help_text = "The id of a call or of its run."
    points_to = {"run_id": "broker.Run"}
    unindexed = (ORGANISATION,)


@admin.register(models.Counter)
class CounterAdmin(RowsAdmin):
    columns = ("name", "calls", "last_at")


@admin.register(models.Conversation)
class ConversationAdmin(LargeRowsAdmin):
    columns = ("id", "pinned")
    details = ("read",)
    search_fields = ("id",)


@admin.register(models.Approval)
class ApprovalAdmin(LargeRowsAdmin):
    columns = ("id", "call", "run", "connector_name", "expires_at")
    details = ("approved_by", "read", "leak")
    search_fields = ("id", "call_id", "run_id")


@admin.register(models.Repeat)
class RepeatAdmin(RowsAdmin):
    columns = ("id", "call_id", "run")
    points_to = {"call_id": "broker.Call"}


@admin.register(models.Payload)
class PayloadAdmin(LargeRowsAdmin):
    columns = ("id", "call_id", "part", "expires_at")
    search_fields = ("call_id",)
    points_to = {"call_id": "broker.Call"}
    unindexed = (ORGANISATION,)


@admin.register(models.Failure)
class FailureAdmin(LargeRowsAdmin):
    columns = ("id", "call_id", "tool", "reason", "upstream_status", "at")
    search_fields = ("call_id",)
    points_to = {"call_id": "broker.Call"}
    unindexed = (ORGANISATION,)


@admin.register(models.StandingApproval)
class StandingApprovalAdmin(RowsAdmin):
    columns = ("id", "person", "agent", "connector", "covers", "calls_per_day", "expires_at")
    search_fields = ("person__email", "agent__slug", "connector__slug")


@admin.register(models.Rule)
class RuleAdmin(RowsAdmin):
    columns = ("name", "effect", "enabled")
    details = ("when", "steps")
    search_fields = ("name",)


@admin.register(models.ApprovalMail)
class ApprovalMailAdmin(RowsAdmin):
    columns = ("id", "approval", "person", "sent", "claimed_at")
    search_fields = ("person__email",)
    points_to = {"approval": "broker.Approval"}


@admin.register(models.Message)
class MessageAdmin(RowsAdmin):
    columns = ("id", "expires_at")
