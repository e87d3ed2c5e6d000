"""The admin site: for operators only, across every organisation."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from django.contrib import admin
from django.contrib.auth.views import redirect_to_login
from django.core.exceptions import PermissionDenied
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.template.response import TemplateResponse
from django.urls import URLPattern, URLResolver

from people.scope import all_tenants

# Passwords and signing out belong to allauth, and nothing here is edited, so nothing is autocompleted.
_SITE_ROUTES = ("index", "login", "jsi18n", "app_list")


class OperatorSite(admin.AdminSite):
    site_header = site_title = "Patchbay operations"
    index_title = "Every organisation's data"
    index_template = app_index_template = "admin/operator_index.html"
    enable_nav_sidebar = False
    final_catch_all_view = False

    def get_urls(self) -> list[URLPattern | URLResolver]:
        return [url for url in super().get_urls() if isinstance(url, URLResolver) or url.name in _SITE_ROUTES]

    def login(self, request: HttpRequest, extra_context: dict[str, Any] | None = None) -> HttpResponse:
        """Django's own form would go around MFA and the throttles."""
        return redirect("admin:index")

    def admin_view(self, view: Callable[..., Any], cacheable: bool = False) -> Any:
        protected = super().admin_view(view, cacheable)

        @wraps(view)
        def across_tenants(request: HttpRequest, *args: Any, **kwargs: Any) -> Any:
            if not request.user.is_authenticated:
                return redirect_to_login(request.get_full_path())
            if not self.has_permission(request):
                raise PermissionDenied
            with all_tenants():
                response = protected(request, *args, **kwargs)
                return response.render() if isinstance(response, TemplateResponse) else response

        return across_tenants
