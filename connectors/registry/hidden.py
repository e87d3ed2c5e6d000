"""Takes the secrets out of addresses and extra headers before they are stored, and puts them back for the wire.

Everything else sees only their marks, so no page, reply, event or export has to remember to hide one.
"""

from collections.abc import Mapping
from functools import partial
from typing import Any

from audit.writer import digest
from connectors.registry.models import ApiDocument, Connection, Connector
from connectors.registry.oauth.options import ENDPOINTS
from connectors.upstream.http.address import MAX_LENGTH
from connectors.upstream.secret_parts import MARK, is_secret, mark_for, with_marks, without_marks
from people.errors import Invalid
from people.models import LanguageModel
from people.scope import current_tenant
from vault.hidden import open_values, seal_values
from vault.secret import Secret

OAUTH_ADDRESSES = (*ENDPOINTS, "resource")

Row = Connection | Connector | ApiDocument | LanguageModel


def shown_address(address: str, organisation_id: str, *, whole: bool = False) -> str:
    shown = with_marks(address, partial(digest, organisation_id), whole=whole)
    return shown if len(shown) <= MAX_LENGTH else with_marks(address, partial(digest, organisation_id), whole=True)


def header_mark(name: str, value: str, organisation_id: str) -> str:
    return mark_for(digest(organisation_id, [name.lower(), value]))


def header_place(mark: str, address: str) -> str:
    """Like a key, a header's value opens only for the address that it was given for."""
    return f"{mark} {address.partition('?')[0]}"


def real_address(row: Row, shown: str) -> str:
    """A mark stays where its secret is not held, and the wire then refuses the address."""
    return open_values(row).get(shown, shown)


def header_values(connector: Connector) -> dict[str, Secret]:
    """By their marks."""
    held = open_values(connector) if connector.extra_headers else {}
    places = {mark: header_place(mark, connector.connection.address) for mark in connector.extra_headers.values()}
    return {mark: Secret(held[place]) for mark, place in places.items() if place in held}


def missing_secrets(connector: Connector) -> list[str]:
    """Names the settings that have a mark and no secret for it."""
    own = {**connector.oauth_client, **connector.source_settings}
    real = {name: real_address(connector, own[name]) for name in own.keys() & {*OAUTH_ADDRESSES, "document_url"}}
    real["address"] = real_address(connector.connection, connector.connection.address)
    held = header_values(connector)
    headers = [f"the header {name}" for name, mark in connector.extra_headers.items() if mark not in held]
    return sorted(name for name, address in real.items() if MARK.search(address)) + headers


def hide_address(row: Row, typed: str, present: str = "", *, whole: bool = False) -> str:
    """For a row with one address. Returns it as it is shown, and leaves its secrets on the row, which is not saved."""
    values = _Values(row)
    shown = values.address(typed, present, whole=whole)
    values.seal()
    return shown


def hide_endpoint(connection: Connection, wanted: Mapping[str, Any]) -> str:
    typed, whole = wanted.get("address", connection.address), wanted.get("secret_address", connection.secret_address)
    if connection.secret_address and not whole and MARK.search(typed):
        raise Invalid.field("address", "A secret address is never shown again. Enter it anew, to have it shown.")
    return hide_address(connection, typed, connection.address, whole=whole)


def hide_settings(connector: Connector, wanted: Mapping[str, Any]) -> dict[str, Any]:
    """The clean settings as they are shown. Their secrets are left on the connector and its connection, not saved."""
    values, address = _Values(connector), hide_endpoint(connector.connection, wanted)
    headers = wanted.get("extra_headers", connector.extra_headers)
    client = dict(wanted.get("oauth_client", connector.oauth_client))
    for name in client.keys() & OAUTH_ADDRESSES:
        client[name] = values.address(client[name], connector.oauth_client.get(name, ""))
    shown = {
        "address": address,
        "extra_headers": {
            name: values.header(name, it, connector.extra_headers, address) for name, it in headers.items()
        },
        "oauth_client": client,
    }
    present = connector.source_settings.get("document_url", "")
    if (url := wanted.get("document_url", present)) and wanted.get("kind", connector.connection.kind) == "openapi":
        shown["document_url"] = values.address(url, present)
    values.seal()
    return {**wanted, **shown}


class _Values:
    """A row's secrets during a change. Those that the change does not name again are dropped."""

    def __init__(self, row: Row) -> None:
        self._row, self._held = row, open_values(row)
        self._kept: dict[str, str] = {}

    def address(self, typed: str, present: str, *, whole: bool = False) -> str:
        stored = self._held.get(present, present)
        real = stored if typed == present else without_marks(typed, stored)
        shown = shown_address(real, current_tenant(), whole=whole)
        if shown != real:
            self._kept[shown] = real
        return shown

    def header(self, name: str, typed: str | None, present: Mapping[str, str], address: str) -> str:
        if typed is not None and not MARK.fullmatch(typed):
            mark = header_mark(name, typed, current_tenant())
            self._kept[header_place(mark, address)] = typed
            return mark
        marks = {it.lower(): mark for it, mark in present.items()}
        if name.lower() not in marks:
            raise Invalid.field("extra_headers", f"No value is stored for {name}. Enter one.")
        mark = marks[name.lower()]
        place = header_place(mark, address)
        for earlier, value in self._held.items():
            if earlier == place or (earlier.startswith(mark) and not is_secret(name, value)):
                self._kept[place] = value
        return mark

    def seal(self) -> None:
        if self._kept != self._held:
            self._row.sealed_values = seal_values(self._row, self._kept)
