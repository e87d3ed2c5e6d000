"""Tests what a sign-in service gave and keeps it, for a person or for the company's own client."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass, replace

from django.db import transaction
from django.db.models import QuerySet
from django.utils.text import slugify

from connectors.registry.access import managed_connector, refuse, standing
from connectors.registry.actions import keys
from connectors.registry.actions.keys import keys_of
from connectors.registry.listing.probe import Probe
from connectors.registry.models import Connector
from connectors.registry.oauth.clients import setup_of
from connectors.registry.oauth.discovery import NotSignedIn, ask, find_service
from connectors.registry.oauth.options import identity, signs_in_as_client
from connectors.registry.oauth.providers import provider_of
from connectors.registry.permissions import why_not_set
from connectors.upstream.errors import AccessDenied, UpstreamError
from connectors.upstream.oauth.shapes import Setup
from people.changes import changing
from people.errors import Conflict, Forbidden, Invalid
from people.models import Person
from people.principal import Principal
from people.scope import tenant_scope
from vault.grants import find_grant, open_grant
from vault.keys import store_grant
from vault.models import Key
from vault.revocations import owe_revocation
from vault.tokens import OAuthTokens

LISTING = ""
"""Stands for the list of tools, among the names of those that a grant lacks scopes for."""


@dataclass(frozen=True, slots=True)
class SignInPlace:
    owner: Person | None
    """None for the company."""
    alias: str
    basis: str
    replacing: str = ""
    """As in `PendingSignIn`."""


ANY_ALIAS = "*"


class AccountInTheWay(Conflict):
    """Connecting would replace or rename an account, and its owner has not agreed to that."""

    def __init__(self, message: str, alias: str, in_the_way: list[str]) -> None:
        super().__init__(message, code="account_in_the_way")
        self.alias, self.replacing = alias, " ".join(in_the_way)


def require_room(theirs: QuerySet[Key], to: SignInPlace, tokens: OAuthTokens | None = None) -> None:
    """Without `tokens`, it is not yet known which account will be chosen."""
    said = {}
    for key in theirs:
        named, same = key.alias == to.alias, bool(tokens and key.account_subject == tokens.subject)
        if named and not same:
            newcomer = tokens.email if tokens else "another account"
            said[key.alias] = (
                f"{key.account_email} is connected as {key.alias}. "
                f"It would be disconnected, and {newcomer} would take that alias."
            )
        elif same and not named:
            said[key.alias] = (
                f"{key.account_email} is already connected as {key.alias}. It would be renamed {to.alias}."
            )
    if to.replacing != ANY_ALIAS and said.keys() - set(to.replacing.split()):
        raise AccountInTheWay(" ".join(said.values()), to.alias, list(said))


def basis_of(connector: Connector) -> str:
    """Differs once a sign-in that is under way would be for something else."""
    parts = [connector.slot.endpoint, identity(connector.oauth_client)]
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def scopes_to_ask(connector: Connector, owner: Person | None, alias: str, suggested: tuple[str, ...]) -> list[str]:
    """A grant that lacks something is asked for again with all that it had, so that no tool stops working."""
    key = keys.keys_of(connector).filter(person=owner, alias=alias).first()
    lacking = [scope for scopes in key.lacking.values() for scope in scopes] if key else []
    return list(dict.fromkeys([*(key.scopes if key and lacking else ()), *suggested, *lacking]))


def keep(
    connector: Connector,
    setup: Setup,
    tokens: OAuthTokens,
    to: SignInPlace,
    by: Principal,
    allowed: Callable[[], Connector],
) -> Key:
    """`allowed` fetches the connector afresh, and raises unless `by` may still connect it."""
    with tenant_scope(by.organisation.pk):
        family = _account_family(connector, tokens)
        try:
            lacking = {} if connector.lists_without_a_key else _test(connector, tokens, by)
            with changing(by):
                present = allowed()
                if basis_of(present) != to.basis:
                    raise Conflict("The connector changed meanwhile. Connect again.", code="connector_changed")
                return _store(present, tokens, to, family, lacking, by)
        except Exception:
            with transaction.atomic():
                person = to.owner.email if to.owner else ""
                held = tokens, setup.client_secret
                owe_revocation(held, connector.slug, person, "not_saved", family, account=tokens.email)
            raise


def _test(connector: Connector, tokens: OAuthTokens, by: Principal) -> dict[str, list[str]]:
    try:
        Probe.of(connector, by, tokens.access).run()
    except UpstreamError as error:
        if isinstance(error, AccessDenied) and set(error.scopes) - set(tokens.scopes):
            return {LISTING: list(error.scopes)}
        error.message = f"The sign-in worked, but its test failed. {error.message}"
        raise NotSignedIn(error) from None
    return {}


def _store(
    connector: Connector,
    tokens: OAuthTokens,
    to: SignInPlace,
    family: str,
    lacking: dict[str, list[str]],
    by: Principal,
) -> Key:
    if to.owner and not Person.objects.filter(Person.ACTIVE, pk=to.owner.pk).exists():
        raise Forbidden("You are no longer a member of this organisation.")
    provider, alias = provider_of(connector), ""
    theirs = keys.keys_of(connector).filter(person=to.owner)
    same_account = theirs.filter(account_subject=tokens.subject).first() if tokens.subject else None
    if not tokens.refresh and same_account and same_account.works:
        tokens = _with_earlier_refresh_token(tokens, same_account)
    if provider.needs_refresh_token and not tokens.refresh:
        raise Invalid("The sign-in service gave no lasting access. Connect again, and allow it.", code="oauth_failed")
    if provider.several_accounts and to.owner:
        if not tokens.subject:
            raise Invalid("The sign-in service did not say which account this is.", code="oauth_failed")
        alias = to.alias or (same_account.alias if same_account else _free_alias(tokens, {it.alias for it in theirs}))
        require_room(theirs, replace(to, alias=alias), tokens)
    key = store_grant(connector.slot, to.owner, tokens, alias=alias, account_family=family, lacking=lacking, by=by)
    if to.owner:
        keys.stop_asking_for_key(connector, to.owner)
    else:
        connector.status.entered = sorted({*connector.status.entered, "company_key"})
        connector.status.save(update_fields=["entered"])
        keys.follow_company_key(connector, by=by)
    return key


def _with_earlier_refresh_token(tokens: OAuthTokens, earlier: Key) -> OAuthTokens:
    from connectors.upstream.oauth import steps

    grant = find_grant(earlier.pk)
    joined = steps.with_refresh_token_of(tokens, open_grant(grant).tokens) if grant else tokens
    return replace(joined, subject=tokens.subject, email=tokens.email)


def _free_alias(tokens: OAuthTokens, taken: set[str]) -> str:
    name = slugify(tokens.email.partition("@")[0].replace(".", "-"))[:30] or "account"
    return next(alias for alias in (name, *(f"{name}-{n}" for n in range(2, len(taken) + 3))) if alias not in taken)


def _account_family(connector: Connector, tokens: OAuthTokens) -> str:
    provider = provider_of(connector)
    if not (provider.project and tokens.subject):
        return ""
    parts = [provider.endpoints.token if provider.endpoints else "", provider.project, tokens.subject]
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()


def sign_in_as_client_if_needed(connector: Connector, *, by: Principal) -> None:
    """A step of Test, when the company has no grant that works and has the scopes that are set."""

    def allowed() -> Connector:
        present = managed_connector(by, pk=connector.pk)
        refuse(why_not_set(standing(by, present), "company_key"))
        return present

    with tenant_scope(by.organisation.pk):
        connector = managed_connector(by, pk=connector.pk)
        if not signs_in_as_client(connector.oauth_client):
            return
        key, scopes = keys_of(connector).filter(person=None).first(), connector.oauth_client.get("scopes", [])
        if key and key.works and not key.lacking and set(scopes) == set(key.scopes if scopes else ()):
            return
        from connectors.upstream.oauth import steps

        setup = setup_of(allowed())
        service = find_service(connector, setup)
        suggested = tuple(scope for scope in service.scopes if scope != "offline_access")  # It gets no refresh token.
        wanted = scopes_to_ask(connector, None, "", setup.scopes or suggested)
        tokens = ask(connector, steps.sign_in_as_client(setup, service, wanted))
        keep(connector, setup, tokens, SignInPlace(None, "", basis_of(connector)), by, allowed)
