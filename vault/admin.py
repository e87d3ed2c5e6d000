"""That keys exist, and whether they work. Never what they hold."""

from django.contrib import admin

from people.admin_site.rows import RowsAdmin
from vault import models


@admin.register(models.Key)
class KeyAdmin(RowsAdmin):
    columns = ("id", "person", "connector_id", "works", "added_at")
    search_fields = ("person__email", "=connector_id")
    list_filter = ("works",)
    points_to = {"connector_id": "registry.Connector"}


@admin.register(models.OAuthGrant)
class OAuthGrantAdmin(RowsAdmin):
    columns = ("id", "key", "version", "leased_until")
    points_to = {"key": "vault.Key"}


@admin.register(models.OAuthClient)
class OAuthClientAdmin(RowsAdmin):
    columns = ("id", "connector_id", "registered", "issuer", "created_at")
    points_to = {"connector_id": "registry.Connector"}


@admin.register(models.PendingSignIn)
class PendingSignInAdmin(RowsAdmin):
    columns = ("id", "person", "connector_id", "for_company", "expires_at")
    points_to = {"connector_id": "registry.Connector"}


@admin.register(models.Revocation)
class RevocationAdmin(RowsAdmin):
    columns = ("id", "connector", "person", "reason", "attempts", "due_at", "last_error")
    search_fields = ("connector", "person")


@admin.register(models.DataKey)
class DataKeyAdmin(RowsAdmin):
    columns = ("version", "created_at")


@admin.register(models.Installation)
class InstallationAdmin(RowsAdmin):
    columns = ("id", "is_demo")
