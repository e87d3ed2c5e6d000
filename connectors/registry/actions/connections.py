"""Creates and removes connections. Changing one changes its connectors, so that is in `connectors`."""

from collections.abc import Mapping
from typing import Any

from audit.types import EventType
from audit.writer import differences
from connectors.registry.connector_settings import ENDPOINT_SETTINGS, check_endpoint, clean_settings, with_consequences
from connectors.registry.endpoints import egress_policy
from connectors.registry.hidden import hide_endpoint
from connectors.registry.models import Connection
from connectors.registry.sources import KINDS
from connectors.upstream.errors import AddressRefused
from people.changes import changing, record
from people.errors import Conflict, Invalid
from people.principal import Principal


def create_connection(*, by: Principal, **settings: Any) -> Connection:
    by.require_admin("add a connection")
    with changing(by):
        connection = Connection()
        assign(connection, {"address": "", **settings})
        return save_connection(connection, {}, by=by)


def delete_connection(connection: Connection, *, by: Principal) -> None:
    by.require_admin("remove a connection")
    with changing(by):
        connection = Connection.objects.fetch(pk=connection.pk)
        if users := sorted(connection.connectors.values_list("name", flat=True)):
            raise Conflict(f"This connection is in use by {', '.join(users)}.", code="in_use")
        record(EventType.CONNECTION_CHANGED, by, change="deleted", id=connection.pk, before=describe(connection))
        connection.delete()


def describe(connection: Connection) -> dict[str, Any]:
    return {name: getattr(connection, name) for name in ENDPOINT_SETTINGS}


def assign(connection: Connection, settings: Mapping[str, Any]) -> None:
    wanted = with_consequences(clean_settings(settings, connection.kind))
    for name, value in {**wanted, "address": hide_endpoint(connection, wanted)}.items():
        if name in ENDPOINT_SETTINGS:
            setattr(connection, name, value)


def save_connection(connection: Connection, before: Mapping[str, Any], *, by: Principal) -> Connection:
    """A step of other actions. `before` is empty for a new connection."""
    check_endpoint(connection)
    if (connection.kind, connection.address) != (before.get("kind"), before.get("address")):
        try:
            KINDS[connection.kind].check_address(connection.address, egress_policy(by.organisation))
        except AddressRefused as error:
            raise Invalid.field("address", error.message, code="address_refused") from None
    connection.save()
    change = "changed" if before else "created"
    record(
        EventType.CONNECTION_CHANGED, by, change=change, id=connection.pk, **differences(before, describe(connection))
    )
    return connection
