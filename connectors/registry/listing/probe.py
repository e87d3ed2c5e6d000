"""Asks a connector's server for its tools, holding no database connection meanwhile."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Self, TypeVar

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

T = TypeVar("T")

CHANGED_MEANWHILE = "The connector's endpoint or key changed during the test, so nothing was applied. Try again."


@dataclass(frozen=True, slots=True)
class Probe:
    endpoint: Endpoint
    caller: Caller
    began_at: datetime
    basis: tuple[object, ...]
    grant: GrantRef | None = None
    key_id: str | None = None

    @property
    def has_key(self) -> bool:
        return bool(self.caller.key or self.grant)

    def signed_in_with(self, connector: Connector, key_id: str | None) -> Self:
        """Takes its token from that stored key's grant, if the connector signs in by OAuth."""
        if key_id is None or not connector.uses_oauth:
            return replace(self, key_id=key_id)
        grant = GrantRef(connector.organisation_id, key_id, connector.slot, self.endpoint.egress)
        return replace(self, grant=grant, key_id=key_id)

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
        return await self._send(source_for(self.endpoint.kind).list_tools)

    async def check(self) -> None:
        await self._send(source_for(self.endpoint.kind).check)

    async def _send(self, request: Callable[[Endpoint, Caller], Awaitable[T]]) -> T:
        if self.grant is None:
            return await request(self.endpoint, self.caller)
        return await with_access_token(self.grant, lambda key: request(self.endpoint, replace(self.caller, key=key)))

    def still_fits(self, connector: Connector) -> bool:
        """Whether the answer is about the connector as it is now."""
        return self.basis == _basis(connector)


def _basis(connector: Connector) -> tuple[object, ...]:
    company_key = Key.objects.filter(connector_id=connector.pk, person=None).values_list("pk", flat=True).first()
    settings = connector.key_mode, connector.extra_headers, connector.source_settings
    return connector.connection.fingerprint, settings, company_key
