from django.contrib import admin

from connectors.console.usage import models
from people.admin_site.rows import RowsAdmin


@admin.register(models.Tally)
class TallyAdmin(RowsAdmin):
    columns = ("start", "grain", "connector", "agent")
    details = ("counts",)
    search_fields = ("connector", "agent")


@admin.register(models.Bookmark)
class BookmarkAdmin(RowsAdmin):
    columns = ("number",)
