"""Finds who a request is from, and keeps a single sign-on session to its own organisation's pages."""

from collections.abc import Callable

from django.contrib.auth import logout
from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect, render

from people import page_urls
from people.credentials import session_principal, sort_memberships, switch_organisation
from people.models import Person
from people.principal import Principal
from people.scope import tenant_scope

_CLOSED = ("/accounts/", "/admin/", "/invitations/", "/setup/")
_OPEN = ("/accounts/login/", "/accounts/logout/")


def confine(request: HttpRequest, people: list[Person]) -> HttpResponse | None:
    """The answer to a stand-in's request, or None where it may go on."""
    if not people:
        logout(request)
    elif request.path == "/accounts/reauthenticate/":
        return redirect(
            page_urls.single_sign_on(people[0].organisation.slug, request.GET.get("next", "/"), confirm=True)
        )
    elif request.path.startswith(_CLOSED) and request.path not in _OPEN:
        return render(request, "people/confined.html", {"person": people[0]}, status=403)
    return None


class PageRequest(HttpRequest):
    """A request from a signed-in member of an organisation."""

    principal: Principal
    memberships: list[Person]
    needing_sso: list[Person]


class TenantMiddleware:
    """Enters the signed-in person's organisation for a page. The API enters its own, since a token may decide it."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: PageRequest) -> HttpResponse:
        if request.path.startswith("/api/"):
            return self.get_response(request)
        request.memberships, request.needing_sso = sort_memberships(request)
        is_stand_in = request.user.is_authenticated and request.user.stands_for_id
        if is_stand_in and (refusal := confine(request, request.memberships)):
            return refusal
        if request.method == "GET" and "org" in request.GET:
            if any(person.organisation.slug == request.GET["org"] for person in request.needing_sso):
                return redirect(page_urls.single_sign_on(request.GET["org"], request.get_full_path()))
            switch_organisation(request, request.memberships, request.GET["org"])
        principal = session_principal(request, "web", request.memberships)
        if principal is None:
            return self.get_response(request)
        request.principal = principal
        with tenant_scope(principal.organisation.pk):
            return self.get_response(request)
