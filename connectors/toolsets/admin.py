from django.contrib import admin

from connectors.toolsets import models
from people.admin_site.rows import RowsAdmin


@admin.register(models.Toolset)
class ToolsetAdmin(RowsAdmin):
    columns = ("name", "connector", "label", "limited")
    details = ("resources", "prompts", "roles", "created_by", "created_at")
    search_fields = ("name", "connector__slug")
    list_filter = ("label",)


@admin.register(models.ToolsetTool)
class ToolsetToolAdmin(RowsAdmin):
    columns = ("id", "toolset", "tool")
    search_fields = ("toolset__name", "tool__name")


@admin.register(models.ToolsetTeam)
class ToolsetTeamAdmin(RowsAdmin):
    columns = ("id", "toolset", "team")
    search_fields = ("toolset__name", "team__name")


@admin.register(models.Gift)
class GiftAdmin(RowsAdmin):
    columns = ("id", "toolset", "agent")
    details = ("acknowledged",)
    search_fields = ("toolset__name", "agent__slug")
