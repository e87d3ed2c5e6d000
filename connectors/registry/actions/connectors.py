"""Creates, changes and deletes connectors. `connector_settings` names the settings."""

from collections.abc import Iterator, Mapping, Set
from contextlib import contextmanager
from typing import Any

from audit import writer
from audit.types import EventType
from connectors.registry.access import managed_connector, may_add_connectors, refuse, standing
from connectors.registry.actions import connections, keys
from connectors.registry.actions.tools import mark_public_tools, recap_tools, switch_off_destructive_tools
from connectors.registry.connector_settings import (
    ENDPOINT_SETTINGS,
    assign_settings,
    check_together,
    clean_settings,
    settings_of,
    with_consequences,
)
from connectors.registry.health.actions import forget_health
from connectors.registry.hidden import hide_settings
from connectors.registry.models import Connection, Connector, KeyMode, ToolChange
from connectors.registry.oauth.clients import follow_client, take_client_secret
from connectors.registry.permissions import ConnectorRole, why_not_set
from connectors.registry.redaction.options import in_lines
from connectors.registry.sources import KINDS
from people.changes import change_at_length, changing, record
from people.deletion import delete_in_batches, many
from people.errors import Invalid
from people.principal import Principal
from people.scope import tenant_scope
from people.signals import key_choice_changed, reach_changed
from people.validators import make_slug
from vault.hidden import open_values, seal_values
from vault.secret import Secret

_RESERVED_SLUGS = {"new"}


def create_connector(
    *,
    by: Principal,
    connection: Connection | None = None,
    company_key: Secret | None = None,
    may_share_name: bool = False,
    **settings: Any,
) -> Connector:
    """Saves a draft, on a new connection or on the one given. It needs only a name and an address.

    `may_share_name` is for a set-up file, which tells connectors apart by slug and may hold two of one name.
    """
    with changing(by):
        by.require_manage_scope()
        refuse("" if may_add_connectors(by) else "Only an admin or a manager can add a connector.")
        if connection:
            by.require_admin("take over an existing connection")
        endpoint = Connection.objects.fetch(pk=connection.pk) if connection else Connection()
        client_secret = take_client_secret(settings, {})
        wanted = clean_settings({"name": "", **({} if connection else {"address": ""}), **settings}, endpoint.kind)
        connector = Connector(connection=endpoint, created_by=by.person)
        defaults = KINDS[wanted.get("kind", endpoint.kind)].defaults
        changed = _differing(connector, hide_settings(connector, {**defaults, **wanted}))
        free = {"kind"} if KINDS[wanted.get("kind", endpoint.kind)].open_to_managers else set()
        _check_permission(ConnectorRole(admin=by.is_admin, owner=True, draft=True), changed.keys() - free)
        if connection and (clash := changed.keys() & ENDPOINT_SETTINGS):
            raise Invalid.field(min(clash), "The connection already says this. Give one or the other.")
        assign_settings(connector, changed)
        check_together(connector)
        if not connection:
            connector.connection = connections.save_connection(endpoint, {}, by=by)
        if not may_share_name:
            _require_unused_name(connector)
        connector.slug = make_slug(connector.name, fallback="connector", taken=_slug_is_taken)
        connector.save()
        _record(connector, "created", by, after=settings_of(connector))
        KINDS[endpoint.kind].follow_settings(connector, changed, by=by)
        _note_redaction(connector, {}, by)
        _note_entered(connector, {*wanted, *(ENDPOINT_SETTINGS if connection else ())})
        follow_client(connector, {}, client_secret, by=by)
        if company_key:
            keys.store_company_key(connector, company_key, by=by)
        return connector


def change_connector(
    connector: Connector,
    *,
    by: Principal,
    company_key: Secret | None = None,
    understood: bool = False,
    may_share_name: bool = False,
    **settings: Any,
) -> Connector:
    """Changes the settings given, and returns the connector as it now is. An empty key keeps the stored one."""
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        old_client = connector.oauth_client
        client_secret = take_client_secret(settings, old_client)
        wanted = clean_settings(settings, connector.connection.kind)
        sealed = connector.sealed_values, connector.connection.sealed_values
        changed = _differing(connector, hide_settings(connector, with_consequences(wanted)))
        moved = bool(changed.keys() & ENDPOINT_SETTINGS)
        _check_permission(standing(by, connector), changed.keys())
        if company_key and not moved:
            refuse(why_not_set(standing(by, connector), "company_key"))

        before, exposure = settings_of(connector), company_key_exposure(connector)
        old_endpoint = connections.describe(connector.connection)
        assign_settings(connector, changed)
        check_together(connector)
        if connector.name.casefold() != before["name"].casefold() and not may_share_name:
            _require_unused_name(connector)
        if moved:
            _move(connector, old_endpoint, by)
        if sealed != (connector.sealed_values, connector.connection.sealed_values):
            # A secret that was lost and is entered again has the mark that it had, so no setting differs.
            connector.connection.save()
            connector.save()
        if changed:
            connector.save()
            _record(connector, "changed", by, **writer.differences(before, settings_of(connector)))
            _follow_settings(connector, changed, by)
            _note_redaction(connector, before["redact"], by)
        follow_client(connector, old_client, client_secret, by=by)
        _note_entered(connector, wanted.keys())
        if company_key:
            keys.store_company_key(connector, company_key, by=by)
        keys.follow_company_key(connector, by=by)
        announce_exposure(connector, exposure, by=by, understood=understood)
        if "key_mode" in changed:
            key_choice_changed.send(Connector, by=by)
        return connector


def delete_connector(connector: Connector, *, by: Principal) -> None:
    """Its tools, toolsets and keys go. Its connection and the audit log stay."""

    @contextmanager
    def permitted() -> Iterator[Connector]:
        with changing(by):
            yield managed_connector(by.as_of_now(), pk=connector.pk)

    def delete() -> None:
        with permitted() as found:
            keys.destroy_keys(found, by=by)
            toolsets = sorted(found.toolsets.values_list("name", flat=True))
            _record(found, "deleted", by, before=settings_of(found), toolsets=toolsets)
            found.delete()

    with tenant_scope(by.organisation.pk):
        for rows in many(connector.history.filter(waits=False)):
            delete_in_batches(rows, permitted)
    change_at_length(delete, by=by)


def change_connection(
    connection: Connection, *, by: Principal, understood: bool = False, **settings: Any
) -> Connection:
    """Changes the endpoint of every connector on the connection."""
    by.require_admin("change a connection")
    with changing(by):
        connection = Connection.objects.fetch(pk=connection.pk)
        before = connections.describe(connection)
        users = [(connector, company_key_exposure(connector)) for connector in connection.connectors.all()]
        fingerprint = connection.fingerprint
        connections.assign(connection, settings)
        if connections.describe(connection) == before:
            connection.save(update_fields=["sealed_values"])
            return connection
        connections.save_connection(connection, before, by=by)
        for connector, exposure in users:
            if connector.oauth_client and not connector.uses_oauth:
                connector.oauth_client = {}
            hide_settings(connector, {})
            connector.save(update_fields=["oauth_client", "sealed_values"])
            check_together(connector)
            _record(connector, "changed", by, **writer.differences(before, connections.describe(connection)))
            if connection.fingerprint != fingerprint:
                keys.clear_for_new_endpoint(connector, by=by)
                mark_public_tools(connector, by=by)
                forget_health(connector)
            keys.follow_company_key(connector, by=by)
            announce_exposure(connector, exposure, by=by, understood=understood)
        return connection


def company_key_exposure(connector: Connector) -> int:
    """Whether none, some or all of the tools use the company's key without saying who is asking."""
    if connector.acting_for or not connector.uses_company_key:
        return 0
    return 1 if connector.key_mode == KeyMode.BOTH else 2


def announce_exposure(connector: Connector, before: int, *, by: Principal, understood: bool) -> None:
    now = company_key_exposure(connector)
    if now != before or understood:
        reach_changed.send(Connector, by=by, connector_id=connector.pk, understood=understood, narrowing=now < before)


def _differing(connector: Connector, wanted: Mapping[str, Any]) -> dict[str, Any]:
    present = settings_of(connector)
    if wanted.get("key_format", present["key_format"]) != "query":
        # A header's name has no letter case, so respelling it must not cost anyone their key.
        wanted = {name: value for name, value in wanted.items() if not _respells_header(name, value, present)}
    return {name: value for name, value in wanted.items() if value != present.get(name)}


def _respells_header(name: str, value: Any, present: Mapping[str, Any]) -> bool:
    return name == "header" and bool(value.lower() == present["header"].lower())


def _check_permission(asker: ConnectorRole, names: Set[str]) -> None:
    for name in sorted(names):
        refuse(why_not_set(asker, name))


def _move(connector: Connector, before: dict[str, Any], by: Principal) -> None:
    connection = connector.connection
    if connection.connectors.exclude(pk=connector.pk).exists():
        # The others keep their endpoint, and their keys.
        held = open_values(connection)
        connection, before = Connection(**connections.describe(connection)), {}
        connection.sealed_values = seal_values(connection, held)
    connector.connection = connections.save_connection(connection, before, by=by)
    keys.clear_for_new_endpoint(connector, by=by)
    mark_public_tools(connector, by=by)


def _follow_settings(connector: Connector, changed: Mapping[str, Any], by: Principal) -> None:
    KINDS[connector.connection.kind].follow_settings(connector, dict(changed), by=by)
    if "key_mode" in changed:
        keys.drop_unused_keys(connector, by=by)
    if changed.get("allow_destructive") is False:
        switch_off_destructive_tools(connector, by=by)
    if "raised_caps" in changed:
        recap_tools(connector)


def _note_redaction(connector: Connector, before: Mapping[str, list[str]], by: Principal) -> None:
    old, new = in_lines(before), in_lines(connector.redact)
    if lines := [*(f"-{it}" for it in old if it not in new), *(f"+{it}" for it in new if it not in old)]:
        sentence = f"Redaction was {'changed' if old and new else 'turned on' if new else 'turned off'}."
        diff = [{"field": "redact", "label": "redacted", "lines": lines}]
        ToolChange.objects.create(
            connector=connector, tool="", code="redaction", sentence=sentence, diff=diff, actor=by.actor.name
        )


def _note_entered(connector: Connector, names: Set[str]) -> None:
    connector.status.entered = sorted({*connector.status.entered, *names})
    connector.status.save(update_fields=["entered"])


def _require_unused_name(connector: Connector) -> None:
    # Compared here because SQLite folds the case of ASCII letters only.
    for name in Connector.objects.exclude(pk=connector.pk).values_list("name", flat=True):
        if name.casefold() == connector.name.casefold():
            message = f"There is already a connector called “{name}”. Choose another name."
            raise Invalid.field("name", message, code="name_taken")


def _slug_is_taken(slug: str) -> bool:
    return slug in _RESERVED_SLUGS or Connector.objects.filter(slug=slug).exists()


def _record(connector: Connector, change: str, by: Principal, **details: Any) -> None:
    record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change=change, **details)
