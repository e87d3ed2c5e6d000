from django.contrib import admin

from people.admin_site.operations import acting, operation
from people.admin_site.rows import RowsAdmin
from people.scim import models, tokens


@operation("Revoke", warning="The directory that uses it can no longer add or offboard anyone.")
def revoke(token: models.ScimToken, operator: str) -> None:
    tokens.revoke_token(token, by=acting(token, operator))


@admin.register(models.ScimToken)
class ScimTokenAdmin(RowsAdmin):
    columns = ("name", "created_by", "used_at", "expires_at")
    search_fields = ("name",)
    actions = (revoke,)


@admin.register(models.ScimUser)
class ScimUserAdmin(RowsAdmin):
    columns = ("user_name", "person", "switched_off", "changed_at")
    details = ("address", "external_id")
    search_fields = ("user_name", "address", "external_id")


@admin.register(models.KeptMembership)
class KeptMembershipAdmin(RowsAdmin):
    columns = ("id", "user", "team")
    search_fields = ("user__user_name",)


@admin.register(models.ScimGroup)
class ScimGroupAdmin(RowsAdmin):
    columns = ("team", "display_name", "external_id")
    search_fields = ("display_name", "external_id")
