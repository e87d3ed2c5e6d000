"""Asks a connector's server for its tools, holding no database connection meanwhile."""

from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self

from django.db import connection
from django.utils import timezone

from connectors.registry.endpoints import egress_policy, endpoint_of
from connectors.registry.models import Connector
from connectors.registry.oauth.access_tokens import GrantRef, with_access_token
from connectors.upstream import loop
from connectors.upstream.source import Caller, Endpoint, Listing
from connectors.upstream.sources import source_for
from people.principal import Principal
from vault.models import Key
from vault.secret import Secret

CHANGED_MEANWHILE = "The connector's endpoint or key changed during the test, so nothing was applied. Try again."


@dataclass(frozen=True, slots=True)
class Probe:
    endpoint: Endpoint
    caller: Caller
    began_at: datetime
    basis: tuple[object, ...]
    grant: GrantRef | None = None

    @property
    def has_key(self) -> bool:
        return bool(self.caller.key or self.grant)

    def signed_in_with(self, connector: Connector, key_id: str | None) -> Self:
        """Takes its token from that stored key's grant, if the connector signs in by OAuth."""
        if key_id is None or not connector.uses_oauth:
            return self
        return replace(self, grant=GrantRef(connector.organisation_id, key_id, connector.slot, self.endpoint.egress))

    @classmethod
    def of(cls, connector: Connector, by: Principal, key: Secret | None) -> Self:
        # No acting-for header: the list must not depend on who pressed the button.
        caller = Caller(by.person.pk if by.person else "patchbay", key)
        endpoint = endpoint_of(connector, egress_policy(by.organisation), for_listing=True)
        return cls(endpoint, caller, timezone.now(), _basis(connector))

    def run(self) -> Listing:
        if connection.in_atomic_block:
            raise RuntimeError("A listing must not run inside a transaction.")
        connection.close()
        return loop.run(self.ask())

    async def ask(self) -> Listing:
        if self.grant:
            return await with_access_token(self.grant, self._ask_with)
        return await source_for(self.endpoint.kind).list_tools(self.endpoint, self.caller)

    async def _ask_with(self, token: Secret) -> Listing:
        return await replace(self, caller=replace(self.caller, key=token), grant=None).ask()

    def still_fits(self, connector: Connector) -> bool:
        """Whether the answer is about the connector as it is now."""
        return self.basis == _basis(connector)


def _basis(connector: Connector) -> tuple[object, ...]:
    company_key = Key.objects.filter(connector_id=connector.pk, person=None).values_list("pk", flat=True).first()
    settings = connector.key_mode, connector.extra_headers, connector.source_settings
    return connector.connection.fingerprint, settings, company_key
