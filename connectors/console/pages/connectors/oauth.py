"""Leaves for a connector's sign-in service, and takes its answer."""

from typing import Any
from urllib.parse import urlsplit

from django.conf import settings
from django.contrib import messages
from django.http import Http404, HttpRequest, HttpResponseBase, JsonResponse
from django.shortcuts import render
from django.views.decorators.http import require_safe

from audit.ids import ID_LENGTH
from connectors.console.browsers import browser_of
from connectors.console.pages.base import ActionView, PageView
from connectors.console.pages.connectors.base import ConnectorView
from connectors.registry.access import visible_connectors
from connectors.registry.listing.actions import run_test
from connectors.registry.models import Connector
from connectors.registry.oauth.authorize import (
    ReturnPage,
    disconnect_company,
    finish_sign_in,
    receive_answer,
    start_sign_in,
)
from connectors.registry.oauth.clients import metadata_url, redirect_uri
from connectors.registry.oauth.grants import AccountInTheWay
from people import page_urls
from people.errors import Problem
from vault.secret import Secret


def leave_to_sign_in(view: PageView, connector: Connector, **how: Any) -> HttpResponseBase:
    """A page that moves on by itself: the CSP does not let a form's answer redirect to another site."""
    url = start_sign_in(connector, by=view.by, browser=browser_of(view.request), **how)
    context = {"view": view, "by": view.by, "connector": connector, "url": url, "host": urlsplit(url).hostname}
    response = render(view.request, "console/connectors/leaving.html", context)
    response["HX-Redirect" if view.is_htmx else "Refresh"] = url if view.is_htmx else f"0; url={url}"
    return response


def _ask_first(view: PageView, connector: Connector, question: AccountInTheWay) -> HttpResponseBase:
    view.template_name = "console/connectors/account_in_the_way.html"
    back = page_urls.own_key(connector.slug)
    return view.render(status=question.status, connector=connector, question=question, back=back)


class ConnectOwnAccount(ActionView):
    def act(self) -> HttpResponseBase:
        connector = visible_connectors().fetch(slug=self.kwargs["slug"])
        given = {name: self.request.POST.get(name, "") for name in ("alias", "replacing")}
        try:
            return leave_to_sign_in(self, connector, again="again" in self.request.POST, **given)
        except AccountInTheWay as question:
            return _ask_first(self, connector, question)


class ConnectCompanyAccount(ConnectorView, ActionView):
    def act(self) -> HttpResponseBase:
        return leave_to_sign_in(self, self.connector, for_company=True, return_to=ReturnPage.SETTINGS)


class DisconnectCompanyAccount(ConnectorView, ActionView):
    def act(self) -> str:
        disconnect_company(self.connector, by=self.by)
        self.say(f"Disconnected the company's account from {self.connector}.")
        return page_urls.company_key(self.connector.slug)


class Callback(PageView):
    http_method_names = ["get"]

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        query = Secret(request.META.get("QUERY_STRING", ""))
        connector = visible_connectors().fetch(pk=kwargs["id"])
        try:
            arrival = receive_answer(connector, query, by=self.by, browser=browser_of(request))
        except Problem as problem:
            messages.error(request, problem.message)
            return self.go("/profile/connections")
        page = ReturnPage(arrival.sign_in.return_to)
        back = {
            ReturnPage.PROFILE: page_urls.own_key(connector.slug),
            ReturnPage.SETTINGS: page_urls.company_key(connector.slug),
            ReturnPage.WIZARD: page_urls.connector(connector.slug, "setup/3"),
        }[page]
        try:
            key = finish_sign_in(arrival, by=self.by)
        except AccountInTheWay as question:
            return _ask_first(self, connector, question)
        except Problem as problem:
            messages.error(request, f"{connector} was not connected. {problem.message}")
            return self.go(back)
        if page != ReturnPage.WIZARD:
            self.say(
                f"Connected {key.account_email or ('your account' if key.person else 'the company')} to {connector}."
            )
            return self.go(back)
        outcome = run_test(connector, by=self.by)
        messages.add_message(request, messages.SUCCESS if outcome.ok else messages.ERROR, outcome.message)
        return self.go(page_urls.connector(connector.slug, "setup/4") if outcome.ok else back)


@require_safe
def client_metadata(request: HttpRequest, id: str) -> HttpResponseBase:
    """Sign-in services fetch this, as nobody. It looks nothing up, so it does not tell which connectors exist."""
    if not (len(id) <= ID_LENGTH and id.isascii() and id.isalnum()):
        raise Http404
    document = {
        "client_id": metadata_url(id),
        "client_name": "Patchbay",
        "client_uri": settings.PUBLIC_URL,
        "redirect_uris": [redirect_uri(id)],
        "grant_types": ["authorization_code", "refresh_token"],
        "response_types": ["code"],
        "token_endpoint_auth_method": "none",
    }
    return JsonResponse(document, headers={"Cache-Control": "public, max-age=3600"})
