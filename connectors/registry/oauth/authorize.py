"""A person signs in at a connector's service, for themselves or for the company."""

import re
from dataclasses import dataclass, replace
from datetime import timedelta
from enum import StrEnum
from functools import partial
from urllib.parse import parse_qs, urlsplit

from django.conf import settings
from django.utils import timezone

from audit.text import printable
from connectors.registry.access import managed_connector, refuse, standing, visible_connectors
from connectors.registry.actions.keys import follow_company_key, keys_of
from connectors.registry.models import Connector, KeyFormat, KeyMode
from connectors.registry.oauth.clients import setup_of
from connectors.registry.oauth.discovery import CLIENT_MISSING, ask, find_service
from connectors.registry.oauth.grants import SignInPlace, basis_of, keep, require_room, scopes_to_ask
from connectors.registry.oauth.options import signs_in_as_client
from connectors.registry.oauth.providers import provider_of
from connectors.registry.permissions import why_not_add_own_key, why_not_set
from connectors.upstream.oauth.shapes import SignInService
from people.changes import changing
from people.errors import Conflict, Invalid
from people.principal import Principal
from people.scope import tenant_scope
from vault.keys import remove_keys
from vault.models import Key, OAuthClient, PendingSignIn
from vault.oauth_clients import open_client, store_client
from vault.secret import Secret
from vault.sign_ins import MINUTES, keep_sign_in, take_sign_in

_ALIAS = re.compile(r"[a-z0-9][a-z0-9_.-]{0,39}")


class ReturnPage(StrEnum):
    """Where a person lands afterwards. No request can name another place."""

    PROFILE = "profile"
    WIZARD = "wizard"
    SETTINGS = "settings"


@dataclass(frozen=True, slots=True)
class Browser:
    secret: Secret
    """Known to one session alone."""
    host: str
    """The name under which it reaches Patchbay."""


@dataclass(frozen=True, slots=True)
class Arrival:
    """A sign-in that has come back to the browser that began it."""

    sign_in: PendingSignIn
    pending: Secret
    query: Secret


def check_service(connector: Connector, *, by: Principal) -> SignInService:
    """Whether anyone could sign in, without anyone doing so."""
    with tenant_scope(by.organisation.pk):
        connector = managed_connector(by, pk=connector.pk)
        return find_service(connector, setup_of(connector))


def start_sign_in(
    connector: Connector,
    *,
    by: Principal,
    browser: Browser,
    for_company: bool = False,
    alias: str = "",
    replacing: str = "",
    again: bool = False,
    return_to: ReturnPage = ReturnPage.PROFILE,
) -> str:
    """The address to send the browser to. `again` says that the alias names the account that is meant."""
    from connectors.upstream.oauth import steps

    person = by.require_session("connect an account", recent=not for_company)
    with tenant_scope(by.organisation.pk):
        connector = _connectable(connector.pk, by, for_company)
        alias, basis = _clean_alias(alias, connector, for_company), basis_of(connector)
        _check_public_address(browser)
        setup = setup_of(connector)
        if alias and not again:
            require_room(keys_of(connector).filter(person=person), SignInPlace(person, alias, basis, replacing))
        if (
            alias
            and alias not in replacing.split()
            and (known := keys_of(connector).filter(person=person, alias=alias).first())
        ):
            setup = replace(
                setup, authorization_params={**setup.authorization_params, "login_hint": known.account_email}
            )
        service = find_service(connector, setup)
        scopes = scopes_to_ask(connector, None if for_company else person, alias, service.scopes)
        started = ask(connector, steps.start(setup, service, scopes, _registration(connector)))
    with changing(by):
        if basis_of(_connectable(connector.pk, by, for_company)) != basis:
            raise Conflict("The connector changed meanwhile. Connect again.", code="connector_changed")
        if started.registration:
            store_client(connector.pk, connector.slot.endpoint, started.registration, registered=True)
        sign_in = PendingSignIn(
            connector_id=connector.pk, person=person, for_company=for_company, alias=alias, basis=basis
        )
        sign_in.return_to, sign_in.replacing = return_to, printable(replacing, 100)
        keep_sign_in(sign_in, state=started.state, browser=browser.secret, pending=started.pending)
    return started.url


def receive_answer(connector: Connector, query: Secret, *, by: Principal, browser: Browser) -> Arrival:
    """Uses up the answer's state."""
    person = by.require_session("connect an account")
    state = Secret(next(iter(parse_qs(query.reveal()).get("state", [])), ""))
    with changing(by):
        taken = take_sign_in(state, person.pk, browser.secret)
    if taken is None or taken[0].connector_id != connector.pk:
        message = (
            f"This sign-in was begun in another browser, has been used, or is over {MINUTES} minutes old. "
            "Nothing was saved. Connect again."
        )
        raise Invalid(message, code="oauth_state")
    return Arrival(*taken, query)


def finish_sign_in(arrival: Arrival, *, by: Principal) -> Key:
    from connectors.upstream.oauth import steps

    sign_in = arrival.sign_in
    allowed = partial(_connectable, sign_in.connector_id, by, sign_in.for_company)
    with tenant_scope(by.organisation.pk):
        connector = allowed()
        if basis_of(connector) != sign_in.basis:
            raise Conflict("The connector changed meanwhile. Connect again.", code="connector_changed")
        setup = setup_of(connector)
    tokens = ask(connector, steps.finish(setup, arrival.pending, arrival.query.reveal()))
    to = SignInPlace(None if sign_in.for_company else by.person, sign_in.alias, sign_in.basis, sign_in.replacing)
    return keep(connector, setup, tokens, to, by, allowed)


def disconnect_company(connector: Connector, *, by: Principal) -> None:
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        by.require_admin("disconnect the company's account")
        remove_keys(keys_of(connector).filter(person=None), connector.slot, reason="disconnected", by=by)
        follow_company_key(connector, by=by)


def _connectable(connector_id: str, by: Principal, for_company: bool) -> Connector:
    connector = visible_connectors().fetch(pk=connector_id)
    asker = standing(by, connector)
    refuse(why_not_set(asker, "company_key") if for_company else why_not_add_own_key(asker))
    if connector.connection.key_format != KeyFormat.OAUTH:
        raise Invalid(f"{connector.name} does not sign in by OAuth.", code="not_oauth")
    if connector.key_mode == (KeyMode.EACH_PERSON if for_company else KeyMode.COMPANY):
        whose = "a company account" if for_company else "people's own accounts"
        raise Invalid(f"{connector.name} does not use {whose}.", code="key_not_wanted")
    if signs_in_as_client(connector.oauth_client):
        raise Invalid(f"{connector.name} signs in with client credentials. Test it to connect.", code="not_oauth")
    return connector


def _clean_alias(given: str, connector: Connector, for_company: bool) -> str:
    alias = "-".join(given.lower().split())
    if alias and (for_company or not provider_of(connector).several_accounts):
        raise Invalid.field("alias", f"{connector.name} takes one account here, so it has no alias.")
    if alias and not _ALIAS.fullmatch(alias):
        raise Invalid.field("alias", "An alias is 1 to 40 plain letters, digits, dots and hyphens, such as work.")
    return alias


def _check_public_address(browser: Browser) -> None:
    """The answer comes back to the public address, where a browser that uses another name has no session."""
    if urlsplit(f"//{browser.host}").hostname != urlsplit(settings.PUBLIC_URL).hostname:
        message = (
            f"Sign-ins come back to {settings.PUBLIC_URL}, which is not the address that you are using. Open Patchbay "
            "there, or have an admin ask the operator to set PATCHBAY_PUBLIC_URL."
        )
        raise Conflict(message, code=CLIENT_MISSING)


def _registration(connector: Connector) -> Secret | None:
    """A service may drop a client without a word, so an old one is trusted only while all is well."""
    kept = OAuthClient.objects.filter(connector_id=connector.pk, endpoint=connector.slot.endpoint, registered=True)
    if (client := kept.first()) is None:
        return None
    since = set(keys_of(connector).filter(added_at__gte=client.created_at).values_list("works", flat=True))
    is_new = client.created_at > timezone.now() - timedelta(minutes=MINUTES)
    return open_client(client) if since == {True} or (is_new and not since) else None
