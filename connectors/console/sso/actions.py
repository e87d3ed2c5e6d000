"""What an admin changes. Whoever controls the provider decides who gets in, so no token may."""

import re
from collections.abc import Iterable
from typing import Any, TypedDict, Unpack

from django.utils import timezone

from audit.text import printable
from audit.types import EventType
from connectors.console.sso.claims import SignInRefused
from connectors.console.sso.models import GroupTeam, Identity, Provider
from connectors.upstream.errors import AddressRefused
from connectors.upstream.http import address
from people import validators
from people.actions.common import fresh
from people.actions.sso_accounts import end_stand_in_sessions, has_own_account
from people.changes import changing, record_change
from people.errors import Conflict, Invalid
from people.models import Organisation, Team
from people.principal import Principal
from vault.sealing import load_keyring
from vault.secret import Secret

MOST_WORDS = 100


class ProviderChanges(TypedDict, total=False):
    issuer: str
    client_id: str
    client_secret: Secret
    """An empty one keeps the secret that is stored."""
    extra_scopes: Iterable[str]
    creates_members: bool
    domains: Iterable[str]
    groups_claim: str


def require_keeper(by: Principal, what: str) -> None:
    by.require_admin(what)
    if not by.trusted:
        by.require_session(what, recent=True)


def save_provider(*, by: Principal, **changes: Unpack[ProviderChanges]) -> Provider:
    """Call it outside any transaction: it asks a new issuer for its configuration."""
    require_keeper(by, "set up single sign-on")
    if "issuer" in changes:
        changes["issuer"] = checked_issuer(changes["issuer"], by)
    return store_provider(by=by, **changes)


def store_provider(*, by: Principal, **changes: Unpack[ProviderChanges]) -> Provider:
    """The issuer, if there is one, has come from `checked_issuer`."""
    issuer = changes.get("issuer")
    with changing(by):
        require_keeper(by, "set up single sign-on")
        provider = Provider.objects.first() or Provider()
        before = _describe(provider) if provider.issuer else {}
        secret = changes.get("client_secret")
        _connect(provider, issuer or provider.issuer, changes.get("client_id", provider.client_id), secret, by)
        provider.extra_scopes = _words("extra_scopes", changes.get("extra_scopes", provider.extra_scopes))
        provider.groups_claim = validators.line("groups_claim", changes.get("groups_claim", provider.groups_claim), 200)
        provider.domains = sorted(set(map(_domain, _words("domains", changes.get("domains", provider.domains)))))
        provider.creates_members = changes.get("creates_members", provider.creates_members)
        if provider.creates_members and not provider.domains:
            raise Invalid.field("domains", "Name the email domains whose people may join, such as example.com.")
        provider.save()
        after = {**_describe(provider), **({"client_secret": "replaced"} if secret and before else {})}
        record_change(EventType.SSO_CHANGED, by, before, after)
    return provider


def remove_provider(*, by: Principal) -> None:
    with changing(by):
        require_keeper(by, "remove single sign-on")
        provider = Provider.objects.fetch()
        if by.person and not has_own_account(by.person):
            message = "You have no password, so this would lock you out. Ask an admin who joined by invitation."
            raise Conflict(message, code="would_lock_out")
        set_required(False, by=by)
        end_stand_in_sessions(by)
        record_change(EventType.SSO_CHANGED, by, _describe(provider), {})
        provider.delete()


def set_required(required: bool, *, by: Principal) -> None:
    with changing(by):
        require_keeper(by, "change whether single sign-on is required")
        organisation = Organisation.objects.get(pk=by.organisation.pk)
        if required == organisation.sso_required:
            return
        if required and not has_worked_for(by):
            message = "Sign in through single sign-on yourself first, so that requiring it cannot lock you out."
            raise Conflict(message, code="would_lock_out")
        organisation.sso_required = by.organisation.sso_required = required
        organisation.save(update_fields=["sso_required"])
        record_change(EventType.SSO_CHANGED, by, {"required": not required}, {"required": required})


def has_worked_for(by: Principal) -> bool:
    """Whether they have signed in with the issuer, client and secret that are set now."""
    provider = Provider.objects.first()
    if provider is None or by.person is None:
        return False
    return Identity.objects.filter(person=by.person, signed_in_at__gt=provider.connected_at).exists()


def map_group(group: str, team: Team, *, by: Principal) -> GroupTeam:
    with changing(by):
        by.require_admin("map a group to a team")
        provider = Provider.objects.first()
        if provider is None:
            raise Conflict("Set up single sign-on first.", code="no_provider")
        mapping, new = provider.groups.get_or_create(group=validators.line("group", group, 255), team=fresh(team))
        if new:
            _record_mapping(mapping, "group_mapped", by)
    return mapping


def unmap_group(mapping: GroupTeam, *, by: Principal) -> None:
    with changing(by):
        mapping = fresh(mapping)
        by.require_admin("change which groups map to teams")
        _record_mapping(mapping, "group_unmapped", by)
        mapping.delete()


def checked_issuer(typed: str, by: Principal) -> str:
    from connectors.console.sso import oidc  # On first use: it brings a JWT library and an HTTP client.

    try:
        issuer = address.normalise_address(typed).removesuffix(oidc.WELL_KNOWN)
        held = Provider.objects.values_list("issuer", flat=True).first() or ""
        # Not asked again, so that the other settings can be changed while the provider is down.
        if issuer.removesuffix("/") == held.removesuffix("/"):
            return held
        return str(oidc.discover(issuer, by.organisation)["issuer"])
    except (AddressRefused, SignInRefused) as refusal:
        raise Invalid.field("issuer", refusal.message) from None


def _connect(provider: Provider, issuer: str, client_id: str, secret: Secret | None, by: Principal) -> None:
    pair = validators.line("issuer", issuer, 500), validators.line("client_id", client_id, 255)
    if pair != (provider.issuer, provider.client_id):
        if Organisation.objects.get(pk=by.organisation.pk).sso_required:
            message = "Stop requiring single sign-on before you change the issuer or the client."
            raise Conflict(message, code="would_lock_out")
        if not secret:
            raise Invalid.field("client_secret", "Enter the secret for this issuer and client.")
        provider.issuer, provider.client_id = pair
        end_stand_in_sessions(by)
    if secret:
        text = secret.reveal().strip()
        if not text or text != printable(text, 2000):
            raise Invalid.field("client_secret", "The secret must be one line of at most 2,000 characters.")
        provider.sealed_secret = load_keyring().seal(text.encode(), *provider.secret_context)
        provider.connected_at = timezone.now()


def _words(field: str, given: Iterable[str]) -> list[str]:
    words = dict.fromkeys(re.findall(r"[^\s,;\u200b\ufeff]+", " ".join(given)))
    if len(words) > MOST_WORDS:
        raise Invalid.field(field, f"There can be at most {MOST_WORDS}.")
    return [validators.line(field, word, 250) for word in words]


def _domain(word: str) -> str:
    domain = word.removeprefix("@").lower()
    try:
        validators.email(f"a@{domain}")
    except Invalid:
        raise Invalid.field("domains", f"“{word}” is not a domain, such as example.com.") from None
    return domain


def _record_mapping(mapping: GroupTeam, change: str, by: Principal) -> None:
    record_change(EventType.SSO_CHANGED, by, {}, {"group": mapping.group}, team=mapping.team.name, change=change)


def _describe(provider: Provider) -> dict[str, Any]:
    names = ("issuer", "client_id", "extra_scopes", "creates_members", "domains", "groups_claim")
    return {name: getattr(provider, name) for name in names}
