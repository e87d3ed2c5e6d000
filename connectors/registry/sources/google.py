"""Google Workspace. Its address and its way of signing in are fixed, and each person connects their own accounts."""

from collections.abc import Sequence
from functools import partial

from connectors.registry.google.targets import GoogleTargets
from connectors.registry.google.workspaces import chosen_workspace, keep_apis, workspace_of
from connectors.registry.models import Connector, KeyFormat, KeyMode
from connectors.registry.oauth.providers import PROVIDERS, BuiltInProvider
from connectors.registry.sources.base import SourceKind
from connectors.registry.validators import trimmed
from connectors.upstream.google.discovery.table import Api
from connectors.upstream.google.hosts import ADDRESS, AUTHORIZE_URL, ISSUER, REVOKE_URL, TOKEN_URL, locate
from connectors.upstream.google.workspace import Workspace
from connectors.upstream.oauth.shapes import Endpoints
from connectors.upstream.source import EgressPolicy, Endpoint
from people.errors import Invalid
from people.principal import Principal


class GoogleKind(SourceKind):
    name = "google"
    text_cap = 100_000
    targets = GoogleTargets()
    defaults = {"key_format": KeyFormat.OAUTH.value, "key_mode": KeyMode.EACH_PERSON.value}

    def clean_address(self, text: str) -> str:
        address = super().clean_address(trimmed(text) or ADDRESS)
        return ADDRESS if address.rstrip("/") == ADDRESS else address

    def check_address(self, address: str, policy: EgressPolicy) -> None:
        locate(Endpoint("", self.name, address, egress=policy), TOKEN_URL)
        super().check_address(address, policy)

    def check(self, connector: Connector) -> None:
        if not connector.uses_oauth:
            raise Invalid.field("key_format", "Google signs in by OAuth, so the key format is oauth.")
        if connector.key_mode != KeyMode.EACH_PERSON:
            raise Invalid.field("key_mode", "Google is used as the person asking, so the key mode is each_person.")
        if connector.extra_headers:
            raise Invalid.field("extra_headers", "A Google connector sends no extra headers.")
        if connector.oauth_client.keys() - {"client_id"}:
            raise Invalid.field("oauth_client", "Google's client is an id and a secret. Patchbay knows the rest.")
        enabled = {name.lower() for name in chosen_workspace(connector).enabled}
        if not enabled:
            raise Invalid.field("services", "Turn on at least one service, or add an API.")
        if stray := set(connector.source_settings.get("writable", ())) - enabled:
            message = f"{min(stray)[:60]!r} cannot be writable: it is neither a service that is on nor an added API."
            raise Invalid.field("writable", message)

    def configuration(self, connector: Connector, policy: EgressPolicy) -> Workspace:
        return workspace_of(connector)

    def listing_configuration(self, connector: Connector, policy: EgressPolicy) -> Workspace:
        return chosen_workspace(connector)

    def why_gone(self, connector: Connector, names: list[str]) -> dict[str, str]:
        return {name: f"{name} is not among the tools that the Google tab's settings give." for name in names}

    def follow_listing(self, connector: Connector, findings: Sequence[Api], *, by: Principal) -> None:
        keep_apis(connector, findings)


def _provider(connector: Connector) -> BuiltInProvider:
    # This only spells the addresses. The egress guard decides whether a stand-in on loopback may be reached.
    spelled = Endpoint(connector.pk, "google", connector.connection.address, egress=EgressPolicy(allow_loopback=True))
    at = partial(locate, spelled)
    return BuiltInProvider(
        endpoints=Endpoints(at(TOKEN_URL), at(AUTHORIZE_URL), at(REVOKE_URL), ISSUER),
        scopes=workspace_of(connector).consent_scopes,
        # Google gives a refresh token only where it shows the consent page.
        authorization_params={"access_type": "offline", "prompt": "select_account consent"},
        several_accounts=True,
        needs_refresh_token=True,
        needs_secret=True,
        # A client's id starts with the number of its Cloud project.
        project=connector.oauth_client.get("client_id", "").partition("-")[0],
    )


PROVIDERS[GoogleKind.name] = _provider
