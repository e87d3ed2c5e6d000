"""The pages that send a person to their identity provider, and take them back.

`oidc` is imported on first use: it brings a JWT library.
"""

import secrets
from datetime import timedelta
from functools import partial

from allauth.account.internal.flows.login import record_authentication
from allauth.account.utils import perform_login
from allauth.core import ratelimit
from allauth.socialaccount.internal import statekit
from csp.decorators import csp_update
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from connectors.console.sso import identities
from connectors.console.sso.claims import Claims, SignInRefused
from connectors.console.sso.models import Provider
from people import page_urls
from people.credentials import signed_in_recently
from people.middleware import PageRequest
from people.models import User
from people.scope import all_tenants, tenant_scope

SESSION_LIFETIME = timedelta(hours=12)


@require_GET
def choose(request: HttpRequest) -> HttpResponse:
    if slug := slugify(request.GET.get("organisation", "")[:100], allow_unicode=True):
        return HttpResponseRedirect(page_urls.single_sign_on(slug, _next(request)))
    return render(request, "console/sso/choose.html", {"next": _next(request)})


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def start(request: PageRequest, slug: str) -> HttpResponseBase:
    """A link alone starts nothing: it could connect an account, or swap the session, without the person meaning to."""
    confirming = "confirm" in request.GET
    if request.method != "POST":
        page = partial(render, template_name="console/sso/start.html", context={"slug": slug, "confirming": confirming})
        # Browsers apply form-action to each redirect after the form: ours to the provider, and its own onwards.
        return csp_update({"form-action": ["https:", "http:"]})(page)(request)
    from connectors.console.sso import oidc

    try:
        if not ratelimit.consume(request, action="sso"):
            raise SignInRefused("Too many sign-ins came from this address. Try again in a minute.")
        provider = _provider(slug)
        with tenant_scope(provider.organisation_id):
            attempt = oidc.begin(provider, confirming=confirming)
    except SignInRefused as refusal:
        return _refuse(request, refusal, slug, _next(request))
    own = [person.pk for person in request.memberships + request.needing_sso if person.organisation.slug == slug]
    attempt.update(next=_next(request), proved=own[0] if own and signed_in_recently(request) else "")
    state = secrets.token_urlsafe(24)
    statekit.stash_state(request, provider_id=_version(provider), state=attempt, state_id=state)
    return HttpResponseRedirect(oidc.authorization_url(provider, attempt, state))


@never_cache
@require_GET
def callback(request: HttpRequest, slug: str) -> HttpResponse:
    from connectors.console.sso import oidc

    then, claims = "/", None
    try:
        provider = _provider(slug)
        attempt = statekit.unstash_state(request, state_id=request.GET.get("state", ""), provider_id=_version(provider))
        if attempt is None:
            raise SignInRefused("This sign-in has expired, or was begun in another browser.", code="unknown_state")
        then = attempt["next"]
        with tenant_scope(provider.organisation_id):
            claims = oidc.finish(provider, attempt, dict(request.GET.dict()))
        stand_in = identities.admit(provider, claims, proved=attempt["proved"])
    except SignInRefused as refusal:
        # Only once the provider has vouched for somebody: strangers must not be able to fill the audit log.
        if claims:
            identities.record_refusal(provider, claims, refusal)
        return _refuse(request, refusal, slug, then)
    return _sign_in(request, stand_in, claims, then)


def _sign_in(request: HttpRequest, stand_in: User, claims: Claims, then: str) -> HttpResponse:
    if request.user != stand_in:
        logout(request)
    record_authentication(request, stand_in, "sso", at=claims.proved_at)
    response: HttpResponse = perform_login(request, stand_in, redirect_url=then)
    request.session.set_expiry(SESSION_LIFETIME)
    return response


def _provider(slug: str) -> Provider:
    with all_tenants():
        provider = Provider.objects.including("organisation").filter(organisation__slug=slug).first()
    if provider is None:
        raise SignInRefused(
            "No organisation with this short name has single sign-on. Ask an admin for the link.", code="no_sso"
        )
    return provider


def _version(provider: Provider) -> str:
    """An attempt begun under one issuer must not be finished with the secret of the next."""
    return f"{provider.pk} {provider.connected_at.isoformat()}"


def _next(request: HttpRequest) -> str:
    then = request.GET.get("next", "")
    return then if then.startswith("/") and url_has_allowed_host_and_scheme(then, None) else "/"


def _refuse(request: HttpRequest, refusal: SignInRefused, slug: str, then: str) -> HttpResponse:
    again = page_urls.single_sign_on(slug, then)
    if refusal.code == identities.PASSWORD_NEEDED:
        page = "account_reauthenticate" if request.user.is_authenticated else "account_login"
        again = redirect_to_login(again, reverse(page)).url
    elif refusal.code == "no_sso":
        again = "/sso"
    return render(request, "console/sso/refused.html", {"refusal": refusal, "again": again}, status=refusal.status)
