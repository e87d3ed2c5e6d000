"""Describes a Google connector's settings to the wire, and keeps the method tables that a listing fetched."""

import json
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from connectors.registry.models import Connector, GoogleApi
from connectors.upstream.google.discovery.table import Api
from connectors.upstream.google.scopes import SERVICES
from connectors.upstream.google.workspace import Workspace


def chosen_workspace(connector: Connector) -> Workspace:
    """The settings alone, without the method tables."""
    own = connector.source_settings
    added = dict(entry.split(":") for entry in own.get("added_apis", ()))
    services, allowlist = frozenset(own.get("services", SERVICES)), own.get("outbound_allowlist")
    described = {name: SERVICES[name].version for name in services if own.get("escape_hatch")} | added
    return Workspace(
        services=services,
        added=frozenset(added),
        writable=frozenset(name for name in (*services, *added) if name.lower() in own.get("writable", ())),
        escape_hatch=bool(own.get("escape_hatch")),
        allowlist=None if allowlist is None else frozenset(allowlist),
        documents=tuple(sorted(described.items())),
    )


def workspace_of(connector: Connector) -> Workspace:
    workspace = chosen_workspace(connector)
    if not workspace.documents:
        return workspace
    rows = GoogleApi.objects.filter(connector=connector).defer("table").order_by("name")
    apis = [_read(row) for row in rows if (row.name, row.version) in workspace.documents]
    return replace(workspace, apis=tuple(filter(None, apis)))


def keep_apis(connector: Connector, apis: Sequence[Api]) -> None:
    """A table that changed gets a new row, so a row's id always names the same table."""
    rows = GoogleApi.objects.filter(connector=connector)
    held = {(row.name, row.version, row.digest): row.pk for row in rows.defer("table")}
    fetched = {(api.name, api.version, api.digest): api for api in apis}
    if stale := [held[identity] for identity in held.keys() - fetched.keys()]:
        rows.filter(pk__in=stale).delete()
    for identity in fetched.keys() - held.keys():
        stored = fetched[identity].to_json()
        GoogleApi.objects.create(connector=connector, **{**stored, "table": json.dumps(stored["table"])})


@lru_cache(maxsize=128)
def _read(row: GoogleApi) -> Api | None:
    """Tables are large, and outlast many of an organisation's revisions. None if a listing has just replaced it."""
    table = GoogleApi.objects.filter(pk=row.pk).values_list("table", flat=True).first()
    return Api(row.name, row.version, row.title, row.digest, json.loads(table)) if table else None
