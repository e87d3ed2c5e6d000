from django.contrib import admin

from connectors.console.sso import actions, models
from people.admin_site.operations import acting, operation
from people.admin_site.rows import RowsAdmin


@operation("Stop requiring single sign-on", warning="Passwords open the organisation again.")
def stop_requiring(provider: models.Provider, operator: str) -> None:
    actions.set_required(False, by=acting(provider, operator))


@admin.register(models.Provider)
class ProviderAdmin(RowsAdmin):
    columns = ("issuer", "client_id", "creates_members", "connected_at")
    details = ("domains", "extra_scopes", "groups_claim")
    search_fields = ("issuer", "client_id")
    actions = (stop_requiring,)


@admin.register(models.GroupTeam)
class GroupTeamAdmin(RowsAdmin):
    columns = ("group", "team")
    search_fields = ("group",)


@admin.register(models.Identity)
class IdentityAdmin(RowsAdmin):
    columns = ("subject", "person", "issuer", "signed_in_at")
    details = ("client_id",)
    search_fields = ("subject", "person__email")
