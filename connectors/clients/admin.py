from django.contrib import admin

from connectors.clients import models
from connectors.clients.actions import revoke_consent
from people.admin_site.operations import acting, operation
from people.admin_site.rows import RowsAdmin


@operation("Revoke", warning="The client stops working at once, until its person signs it in again.")
def revoke(consent: models.Consent, operator: str) -> None:
    revoke_consent(consent, by=acting(consent, operator))


@admin.register(models.Consent)
class ConsentAdmin(RowsAdmin):
    columns = ("id", "token", "agent", "destination", "renewed_at")
    search_fields = ("token__name", "token__person__email", "destination")
    actions = (revoke,)


@admin.register(models.Credential)
class CredentialAdmin(RowsAdmin):
    columns = ("id", "kind", "sign_in", "expires_at", "spent")
    details = ("consent",)
    search_fields = ("id", "sign_in")
