from django.contrib import admin
from django.urls import include, path

from config.schema import SchemaView

handler400 = "config.errors.bad_request"
handler404 = "config.errors.not_found"
handler500 = "config.errors.server_error"

urlpatterns = [
    path("", include("people.urls")),
    path("", include("people.scim.urls")),
    path("accounts/", include("allauth.urls")),
    path("admin/", admin.site.urls),
    path("api/schema", SchemaView.as_view()),
    path("api/", include("connectors.broker.api.urls")),
    path("api/", include("connectors.console.api.urls")),
    path("", include("connectors.clients.urls")),
    path("", include("connectors.console.urls")),
]
