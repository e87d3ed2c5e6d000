"""The pages that send a person to their identity provider, and take them back.

`oidc` is imported on first use: it brings a JWT library.
"""

import secrets
from datetime import timedelta
from functools import partial
from urllib.parse import quote, urlencode

from allauth.account.internal.flows.login import record_authentication
from allauth.account.utils import perform_login
from allauth.core import ratelimit
from allauth.socialaccount.internal import statekit
from csp.decorators import csp_update
from django.contrib import messages
from django.contrib.auth import logout
from django.contrib.auth.views import redirect_to_login
from django.http import HttpRequest, HttpResponse, HttpResponseBase, HttpResponseRedirect
from django.shortcuts import render
from django.urls import reverse
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.text import slugify
from django.views.decorators.cache import never_cache
from django.views.decorators.http import require_GET, require_http_methods

from connectors.console.sso import identities, mailed_codes
from connectors.console.sso.claims import SignInRefused
from connectors.console.sso.models import Provider
from people import mail, page_urls
from people.actions.sso_accounts import has_own_account
from people.credentials import last_proved_at, signed_in_recently
from people.errors import Problem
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
    attempt["proved_at"] = last_proved_at(request)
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
    # A password that this same person entered just before still counts, from the time when they entered it.
    earlier = attempt.get("proved_at", 0) if attempt["proved"] == stand_in.stands_for_id else 0
    response = _sign_in(request, stand_in, max(claims.proved_at, earlier), then)
    if attempt["confirming"] and not signed_in_recently(request):
        mailed_codes.offer(request)
        return HttpResponseRedirect(f"/sso/{quote(slug)}/confirm?{urlencode({'next': then})}")
    return response


@never_cache
@require_http_methods(["GET", "HEAD", "POST"])
def confirm(request: PageRequest, slug: str) -> HttpResponse:
    """Other proofs of a recent sign-in, for someone whose provider has just given none."""
    then = _next(request)
    person = next((person for person in request.memberships if person.organisation.slug == slug), None)
    if person and signed_in_recently(request):
        return HttpResponseRedirect(then)
    if person is None or not (mailed_codes.is_offered(request) or mailed_codes.is_awaited(request)):
        return HttpResponseRedirect(page_urls.single_sign_on(slug, then, confirm=True))
    if request.method != "POST":
        ways = {"mails": mail.can_send(), "by_password": has_own_account(person)}
        facts = {"person": person, "awaited": mailed_codes.is_awaited(request), **ways}
        return render(request, "console/sso/confirm.html", facts)
    if "password" in request.POST:
        # By the usual sign-in, with its throttle and second factor, and then back through the provider.
        logout(request)
        return redirect_to_login(page_urls.single_sign_on(slug, then))
    try:
        if "code" in request.POST:
            mailed_codes.redeem(request, person, request.POST["code"])
        else:
            mailed_codes.send(request, person)
    except Problem as problem:
        messages.error(request, problem.message)
    return HttpResponseRedirect(request.get_full_path())


def _sign_in(request: HttpRequest, stand_in: User, proved_at: float, then: str) -> HttpResponse:
    if request.user != stand_in:
        logout(request)
    record_authentication(request, stand_in, "sso", at=proved_at)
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
