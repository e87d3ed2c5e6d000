"""Finds a connector's OAuth endpoints, holding no database connection meanwhile."""

from collections.abc import Coroutine
from typing import Any, TypeVar

from django.db import connection

from connectors.registry.models import Connector
from connectors.registry.oauth.clients import redirect_uri
from connectors.registry.oauth.options import signs_in_as_client
from connectors.registry.oauth.providers import provider_of
from connectors.upstream import loop
from connectors.upstream.errors import TimedOut, UpstreamError
from connectors.upstream.oauth.errors import ClientMissing, EndpointsUnknown
from connectors.upstream.oauth.shapes import Setup, SignInService
from people import page_urls
from people.errors import Conflict, Problem
from people.scope import tenant_scope
from vault.models import OAuthClient

T = TypeVar("T")

CLIENT_MISSING = "oauth_client_missing"


class NotSignedIn(Problem):
    status, error = 502, "upstream"

    def __init__(self, cause: UpstreamError) -> None:
        super().__init__(cause.message, code=cause.code)
        self.status = 504 if isinstance(cause, TimedOut) else 502


def ask(connector: Connector, step: Coroutine[Any, Any, T]) -> T:
    if connection.in_atomic_block:
        step.close()
        raise RuntimeError("A sign-in service must not be asked inside a transaction.")
    connection.close()
    try:
        return loop.run(step)
    except ClientMissing:
        raise _client_missing(connector) from None
    except UpstreamError as error:
        raise NotSignedIn(error) from None


def find_service(connector: Connector, setup: Setup) -> SignInService:
    """A service at which the connector has a client, or can get one."""
    from connectors.upstream.oauth import steps

    as_client = signs_in_as_client(connector.oauth_client)
    if (as_client or provider_of(connector).needs_secret) and not setup.client_secret:
        raise _client_missing(connector)
    if not setup.endpoints and connector.connection.kind != "mcp":
        raise NotSignedIn(
            EndpointsUnknown("Only an MCP server says where to sign in. An admin can enter the endpoints.")
        )
    service = ask(connector, steps.find_service(setup))
    if not (setup.client_id or service.takes_new_clients):
        raise _client_missing(connector)
    if setup.client_secret and not setup.endpoints:
        _keep_secret_with_its_issuer(connector, service.issuer)
    return service


def _keep_secret_with_its_issuer(connector: Connector, issuer: str) -> None:
    """The server names its service, so it could otherwise have an admin's secret sent anywhere."""
    with tenant_scope(connector.organisation_id):
        entered = OAuthClient.objects.filter(connector_id=connector.pk, registered=False)
        entered.filter(issuer="").update(issuer=issuer)
        if entered.exclude(issuer=issuer).exists():
            message = (
                f"{connector.name} now names another sign-in service than the one that its OAuth client belongs to. "
                "An admin must enter the client and its secret again."
            )
            raise Conflict(message, code=CLIENT_MISSING, fix_url=_settings_url(connector))


def _client_missing(connector: Connector) -> Conflict:
    register = "create a client" if signs_in_as_client(connector.oauth_client) else "register the redirect address"
    where = "" if signs_in_as_client(connector.oauth_client) else f" {redirect_uri(connector.pk)}"
    message = (
        f"{connector.name} has no OAuth client yet. An admin must {register}{where} at the vendor, "
        "and enter the client's id and secret in the connector's settings."
    )
    return Conflict(message, code=CLIENT_MISSING, fix_url=_settings_url(connector))


def _settings_url(connector: Connector) -> str:
    return page_urls.absolute(
        page_urls.connector(connector.slug, "settings", "id_client_id"), connector.organisation.slug
    )
