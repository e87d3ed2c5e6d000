"""Makes a connector's tools follow what its server listed."""

from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import partial
from typing import Any, Self

from connectors.registry.actions.history import note_changes
from connectors.registry.models import Connector, Tool
from connectors.registry.sources import KINDS
from connectors.registry.tools import drift
from connectors.registry.tools import rows as tools_rows
from connectors.registry.tools.definitions import Definition, LeftOut
from connectors.registry.tools.truncation import RAISED_CAPS, STANDARD_CAPS, ReadyToSave, read_and_serve
from connectors.upstream.payload import side_process_errors
from connectors.upstream.source import Listing
from people import fair, offload
from people.principal import Principal

_LEFT_OUT_KEPT = 200
_FEW = 30
"""More tools than this are read in a side process."""


@dataclass(frozen=True, slots=True)
class CheckedListing:
    """A listing, checked and cut to size. That takes time, so it is done before the lock is taken."""

    definitions: list[Definition]
    left_out: list[LeftOut]
    ready: dict[tuple[str, bool], ReadyToSave] = field(repr=False)
    note: str = ""
    findings: Any = field(default=None, repr=False)
    key_untested: bool = False
    answered: bool = True

    @classmethod
    def of(cls, listing: Listing, connector: Connector) -> Self:
        stored = list(connector.tools.values_list("name", "on", "digest"))
        in_use = {name for name, on, _ in stored if on}
        caps = RAISED_CAPS if connector.raised_caps else STANDARD_CAPS
        read = partial(read_and_serve, listing.tools, listing.routes, in_use, {digest for _, _, digest in stored}, caps)
        with side_process_errors():
            definitions, left_out, rows = read() if len(listing.tools) <= _FEW else fair.wait_for(offload.submit(read))
        ready = {(digest, connector.raised_caps): row for digest, row in rows.items()}
        left_out += [LeftOut(*entry) for entry in listing.left_out]
        return cls(definitions, left_out, ready, listing.note, listing.findings, listing.key_untested, listing.answered)


def apply_listing(
    connector: Connector, listing: CheckedListing, began_at: datetime, *, believe_empty: bool, by: Principal
) -> drift.Comparison:
    """A step of a listing's change. It writes only the tools that differ, and leaves the status to be saved."""
    status = connector.status
    if status.listed_at and status.listed_at > began_at:
        # A listing that began later has been applied, and this one must not undo it.
        return drift.Comparison({}, [])
    rows = {tool.name: tool for tool in connector.tools.all()}
    listed = {definition.name: definition for definition in listing.definitions}
    known = {name: tools_rows.known(tool, listed.get(name)) for name, tool in rows.items()}
    comparison = drift.compare(
        known.values(),
        listing.definitions,
        first=status.listed_at is None and not rows,
        automatic=not believe_empty,
        hold_changes=connector.hold_changes,
        same_source=KINDS[connector.connection.kind].is_as_last_listed(connector, listing.findings),
    )
    public = tools_rows.is_public(connector)
    differing = [
        tools_rows.fill(
            rows.get(name) or Tool(connector=connector, name=name, outside=public),
            tool,
            connector,
            listing.ready.get((tool.definition.digest, connector.raised_caps)),
        )
        for name, tool in comparison.tools.items()
        if tool is not known.get(name)
    ]
    Tool.objects.bulk_create([tool for tool in differing if tool.name not in rows])
    Tool.objects.bulk_update([tool for tool in differing if tool.name in rows], tools_rows.FILLED, batch_size=50)
    KINDS[connector.connection.kind].follow_listing(connector, listing.findings, by=by)
    comparison = replace(comparison, changes=_with_causes(connector, comparison.changes))
    note_changes(connector, comparison.changes, by=by)
    status.listed_at = began_at
    status.listing_failures, status.listing_error, status.listing_failed_at = 0, "", None
    status.left_out = [entry._asdict() for entry in listing.left_out[:_LEFT_OUT_KEPT]]
    return comparison


def _with_causes(connector: Connector, changes: list[drift.Change]) -> list[drift.Change]:
    gone = [change.tool for change in changes if change.code == drift.Happened.GONE]
    causes = KINDS[connector.connection.kind].why_gone(connector, gone) if gone else {}
    return [replace(change, sentence=causes.get(change.tool, change.sentence)) for change in changes]
