"""Ask's rows, without anything that was said. A repeat's name is its person's, and is left out too."""

from django.contrib import admin

from connectors.assistant.models import Chat, Schedule, Turn
from connectors.assistant.triggers.schedules import set_paused
from people.admin_site.operations import acting, operation
from people.admin_site.rows import LargeRowsAdmin, RowsAdmin


@operation("Pause", warning="Only its owner can resume it.")
def pause(schedule: Schedule, operator: str) -> None:
    set_paused(schedule, True, by=acting(schedule, operator))


@admin.register(Schedule)
class ScheduleAdmin(RowsAdmin):
    columns = ("id", "agent", "person", "rhythm", "due_at")
    details = ("weekday", "at", "time_zone")
    search_fields = ("id", "agent__slug", "person__email")
    list_filter = ("rhythm",)
    actions = (pause,)


@admin.register(Chat)
class ChatAdmin(LargeRowsAdmin):
    columns = ("id", "agent", "person", "origin", "active_at")
    details = ("conversation", "schedule", "expires_at")
    search_fields = ("id",)
    search_help_text = "A conversation's id."


@admin.register(Turn)
class TurnAdmin(LargeRowsAdmin):
    columns = ("id", "chat", "state", "code", "created_at")
    details = ("origin", "call_id", "takeovers", "due_at")
    search_fields = ("id", "chat_id")
    search_help_text = "The id of a turn or of its conversation."
    points_to = {"call_id": "broker.Call"}
