"""The page where a person lets a client ask one agent."""

from typing import Any
from urllib.parse import urlencode, urlsplit

from csp.decorators import csp_update
from django.conf import settings
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django.shortcuts import redirect, render
from oauth2_provider.exceptions import FatalClientError, OAuthToolkitError

from connectors.clients.actions import NOT_THEIRS, agent_to_ask, give_consent
from connectors.clients.addresses import destination_of, is_on_device
from connectors.clients.protocol import core
from connectors.clients.registration import learn_from_document
from connectors.console.client_guides.reach import reach_of
from connectors.console.pages.base import PageView
from people import page_urls
from people.errors import Forbidden, Invalid, Problem
from people.principal import Principal
from people.scope import tenant_scope

_UNKNOWN = (
    "Patchbay does not know this client, or the address that it asks to return to. "
    "Remove the agent from your client and add it again."
)


class _SingleSignOnNeeded(Forbidden):
    def __init__(self, way_in: str) -> None:
        super().__init__("This organisation requires single sign-on.")
        self.way_in = way_in


class ConsentPage(PageView):
    """The agent's address chooses the organisation, whichever one the person has open in the console."""

    template_name = "console/clients/consent.html"
    redirect_uri = ""
    """Set once it is known to be the client's own."""
    ask_url = ""
    """Made from the address alone, so that it does not tell whether there is such an agent."""

    def load(self) -> None:
        learn_from_document(self.request.GET.get("client_id", ""))
        try:
            _, asked = core.validate_authorization_request(self.request)
        except FatalClientError:
            raise Invalid(_UNKNOWN) from None
        except OAuthToolkitError as refusal:
            error = refusal.oauthlib_error
            self.redirect_uri = error.redirect_uri
            cause = error.description or "Only the authorization code flow is offered."
            raise Invalid(f"The client's request is not valid. {cause}", code=error.error) from None
        self.client, self.redirect_uri = asked["request"].client, asked["redirect_uri"]
        self.code_challenge = asked["code_challenge"]
        organisation, agent = asked["slugs"]
        self.ask_url = page_urls.absolute(page_urls.ask_for_access(agent), organisation)
        member = next((it for it in self.request.memberships if it.organisation.slug == organisation), None)
        if member is None:
            if any(it.organisation.slug == organisation for it in self.request.needing_sso):
                raise _SingleSignOnNeeded(page_urls.single_sign_on(organisation, self.request.get_full_path()))
            raise Forbidden(NOT_THEIRS)
        self.member = member
        with tenant_scope(member.organisation_id):
            self.agent = agent_to_ask(member, agent)

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        # Browsers apply form-action to each redirect after the form: ours to the client, and the client's onwards.
        onwards = csp_update({"form-action": ["https:", f"{urlsplit(self.redirect_uri).scheme}:"]})
        return onwards(self._page)(request)

    def _page(self, request: HttpRequest) -> HttpResponseBase:
        with tenant_scope(self.member.organisation_id):
            return self.render(
                reach=reach_of(self.agent, self.member),
                destination=destination_of(self.redirect_uri),
                on_device=is_on_device(self.redirect_uri),
                publisher=urlsplit(self.client.client_id).hostname,
            )

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.POST.get("answer") == "allow":
            by = Principal.of_person(self.member, "web", signed_in=True)
            code = give_consent(
                self.client, self.agent.slug, redirect_uri=self.redirect_uri, code_challenge=self.code_challenge, by=by
            )
            location = self._back(code=code)
        else:
            location = self._back(error="access_denied")
        return HttpResponse(status=302, headers={"Location": location})

    def refuse(self, problem: Problem) -> HttpResponseBase:
        """Never a redirect to the client: anyone can register one, and could then bounce people off Patchbay."""
        if isinstance(problem, _SingleSignOnNeeded):
            return redirect(problem.way_in)
        context = {"message": problem.message, "ask": self.ask_url}
        if self.redirect_uri:
            error = "access_denied" if isinstance(problem, Forbidden) else problem.code
            context["back"] = self._back(error=error, error_description=problem.message)
            context["destination"] = destination_of(self.redirect_uri)
        return render(self.request, "console/clients/refused.html", context, status=problem.status)

    def _back(self, **answer: str) -> str:
        if state := self.request.GET.get("state"):
            answer["state"] = state
        joiner = "&" if "?" in self.redirect_uri else "?"
        return self.redirect_uri + joiner + urlencode({**answer, "iss": settings.PUBLIC_URL})
