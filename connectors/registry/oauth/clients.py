"""A connector's OAuth client: what follows when it changes, and how it is described to the wire."""

from collections.abc import Mapping
from typing import Any
from urllib.parse import urlsplit

from django.conf import settings

from audit.types import EventType
from connectors.registry import catalogue
from connectors.registry.actions import keys
from connectors.registry.endpoints import egress_policy
from connectors.registry.hidden import OAUTH_ADDRESSES, real_address
from connectors.registry.models import Connector, KeyFormat, KeyMode
from connectors.registry.oauth.options import ENDPOINTS, NO_RESOURCE, identity, signs_in_as_client
from connectors.registry.oauth.providers import provider_of
from connectors.registry.validators import MAX_KEY_LENGTH, trimmed
from connectors.upstream.errors import AddressRefused
from connectors.upstream.http.address import check_address
from connectors.upstream.oauth.shapes import Endpoints, Setup
from connectors.upstream.secret_parts import without_secrets
from people.changes import record
from people.errors import Invalid
from people.principal import Principal
from vault.assertions import check_private_key, has_certificate, is_private_key
from vault.models import OAuthClient
from vault.oauth_clients import entered_secret, store_client
from vault.secret import Secret


def redirect_uri(connector_id: str) -> str:
    """One for each connector, so that one service cannot have another's answer delivered to it."""
    return f"{settings.PUBLIC_URL}/oauth/callback/{connector_id}"


def metadata_url(connector_id: str) -> str:
    return f"{settings.PUBLIC_URL}/oauth/client/{connector_id}"


def has_client_secret(connector: Connector) -> bool:
    return OAuthClient.objects.filter(connector_id=connector.pk, registered=False).exists()


def setup_of(connector: Connector) -> Setup:
    client, connection, provider = dict(connector.oauth_client), connector.connection, provider_of(connector)
    client |= {name: real_address(connector, client[name]) for name in client.keys() & OAUTH_ADDRESSES}
    address = real_address(connection, connection.address)
    entered = None
    if "token_endpoint" in client:
        authorization, token, revocation = (client.get(name, "") for name in ENDPOINTS)
        entered = Endpoints(token, authorization, revocation, client.get("issuer", ""))
    public = without_secrets(address, whole=connection.secret_address)
    resource = client.get("resource", public if connection.kind == "mcp" else "")
    described = urlsplit(settings.PUBLIC_URL).scheme == "https" and "registration" not in client
    return Setup(
        address=address,
        secret_address=connection.secret_address,
        egress=egress_policy(connector.organisation),
        redirect_uri=redirect_uri(connector.pk),
        resource="" if resource == NO_RESOURCE else resource,
        endpoints=provider.endpoints or entered,
        client_id=client.get("client_id", ""),
        client_secret=entered_secret(connector.pk, connector.slot.endpoint),
        metadata_url=metadata_url(connector.pk) if described else "",
        scopes=(*provider.scopes, *(client.get("scopes") or catalogue.scopes_at(address))),
        authorization_params=provider.authorization_params,
    )


# The rest are steps of creating and changing a connector.


def take_client_secret(given: dict[str, Any], present: Mapping[str, Any]) -> Secret | None:
    """Takes the secret out of the given settings, and fills in what they leave out of the client from `present`."""
    if not given.get("oauth_client"):
        return None
    client = {**present, **given["oauth_client"]}
    secret: Secret | None = client.pop("client_secret", None)
    given["oauth_client"] = client
    text = trimmed(secret.reveal()) if secret else ""
    if _is_pem(Secret(text)):
        text = " ".join(text.split())
    if len(text) > MAX_KEY_LENGTH or not text.isprintable():
        raise Invalid.field("oauth_client", "The client secret is too long or holds a line break. Copy it again.")
    return Secret(text) if text else None


def follow_client(connector: Connector, before: Mapping[str, Any], secret: Secret | None, *, by: Principal) -> None:
    """A new secret for the same client keeps the grants. Another client or other endpoints clear them."""
    client = connector.oauth_client
    _check(connector, secret)
    if client != before:
        _check_endpoints(connector)
    if identity(client) != identity(before):
        keys.clear_for_new_endpoint(connector, by=by)
    if secret:
        by.require_admin("enter an OAuth client's secret")
        store_client(connector.pk, connector.slot.endpoint, secret)
        record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="oauth_client_secret")


def _check(connector: Connector, secret: Secret | None) -> None:
    client = connector.oauth_client
    if (client or secret) and connector.connection.key_format != KeyFormat.OAUTH:
        raise Invalid.field("oauth_client", "An OAuth client is only used when the key format is oauth.")
    if secret and "client_id" not in client:
        raise Invalid.field("oauth_client", "Enter the client id that this secret belongs to.")
    if secret and _is_pem(secret):
        _check_private_key(connector, secret)
    if signs_in_as_client(client) and connector.key_mode != KeyMode.COMPANY:
        raise Invalid.field(
            "key_mode", "Client credentials sign in as the company, so people have no keys of their own."
        )


def _is_pem(secret: Secret) -> bool:
    return is_private_key(secret) or has_certificate(secret)


def _check_private_key(connector: Connector, secret: Secret) -> None:
    if provider_of(connector).needs_secret:
        raise Invalid.field("oauth_client", "This service takes the client's secret, not a private key.")
    try:
        check_private_key(secret)
    except ValueError as error:
        raise Invalid.field("oauth_client", str(error)) from None


def _check_endpoints(connector: Connector) -> None:
    for name in connector.oauth_client.keys() & ENDPOINTS:
        try:
            check_address(connector.oauth_client[name], egress_policy(connector.organisation))
        except AddressRefused as error:
            raise Invalid.field("oauth_client", error.message, code="address_refused") from None
