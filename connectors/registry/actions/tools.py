"""Changes to a connector's tools: switches, risk, kind and marks."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import timedelta
from difflib import get_close_matches
from typing import Any

from django.db.models import QuerySet
from django.utils import timezone

from audit import writer
from audit.text import printable
from audit.types import EventType
from connectors.registry.access import managed_connector, refuse, standing
from connectors.registry.actions import shaping
from connectors.registry.actions.history import note_confirmation, settle
from connectors.registry.kinds import Kind, ToolState, allowed_risks, default_risk, higher_risk
from connectors.registry.models import Connector, KeyMode, State, Tool
from connectors.registry.permissions import why_not_once_live
from connectors.registry.sources import KINDS
from connectors.registry.tools import drift, rows
from connectors.registry.tools import rows as tools_rows
from connectors.registry.tools.definitions import Definition, read_listing
from connectors.upstream.openapi.paths import SLASHES
from connectors.upstream.openapi.requests import usual_slashes
from people.changes import changing, record
from people.errors import Conflict, Invalid
from people.levels import Risk
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants
from people.signals import key_choice_changed, reach_changed

KEEP_GONE_TOOLS = timedelta(days=30)


def change_tool(
    tool: Tool,
    *,
    by: Principal,
    on: bool | None = None,
    kind: str | None = None,
    risk: str | None = None,
    needs_own_key: bool | None = None,
    sensitive: bool | None = None,
    outside: bool | None = None,
    approvable_ahead: bool | None = None,
    slashes: Mapping[str, str] | None = None,
    alias: str | None = None,
    own_description: str | None = None,
    fixed_arguments: Mapping[str, Any] | None = None,
    confirm: str = "",
    understood: bool = False,
) -> Tool:
    """`kind` marks a hintless tool as a read or a read as a write, or undoes that. `confirm` is the word LOWER.

    Nothing is known of where such a read goes, so it reaches outside unless `outside` says otherwise.
    """
    with changing(by):
        connector = managed_connector(by, pk=tool.connector_id)
        tool = Tool.objects.fetch(pk=tool.pk)
        before = tools_rows.for_the_record(tool)
        if kind not in (None, tool.kind):
            _mark(connector, tool, str(kind), by)
            if outside is None and tool.marked_read and tool.in_force.annotations.get("openWorldHint") is not False:
                outside = True
        if outside is False and tool.outside:
            by.require_admin("take off Reaches outside")
            by.require_no_token("take off Reaches outside")
        if outside is not None:
            tool.outside = outside
        if risk not in (None, tool.risk):
            _set_risk(connector, tool, str(risk), confirm, by)
        if needs_own_key not in (None, tool.needs_own_key):
            _set_needs_own_key(connector, tool, bool(needs_own_key), by)
        if sensitive not in (None, tool.sensitive):
            by.require_admin("change whether a tool is Sensitive")
            tool.sensitive = bool(sensitive)
        if approvable_ahead not in (None, tool.approvable_ahead):
            _set_approvable_ahead(tool, bool(approvable_ahead), by)
        _set_slashes(tool, slashes, by)
        reshaped = shaping.shape(connector, tool, alias, own_description, fixed_arguments, by)
        if on is not None:
            shaping.refuse_namesakes(connector, [tool.name] if on and not tool.on else [])
            _switch(connector, tool, on, by)
        if (change := writer.differences(before, tools_rows.for_the_record(tool))) or reshaped:
            tool.save()
            record(EventType.TOOL_CHANGED, by, connector=connector.slug, tool=tool.name, **change)
            settle(connector)
        if tool.needs_own_key != before["needs_own_key"]:
            narrowing = tool.needs_own_key
            reach_changed.send(Connector, by=by, connector_id=connector.pk, understood=understood, narrowing=narrowing)
            key_choice_changed.send(Connector, by=by)
        return tool


def switch_tools(connector: Connector, switches: Mapping[str, bool], *, by: Principal) -> None:
    """Turns the named tools on or off, all or none. Either answer ends a tool's being New."""
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        changed, events = [], []
        for name, tool in tools_named(connector, switches).items():
            before = tools_rows.for_the_record(tool)
            _switch(connector, tool, switches[name], by)
            if change := writer.differences(before, tools_rows.for_the_record(tool)):
                changed.append(tool)
                details: dict[str, Any] = {"connector": connector.slug, "tool": name, **change}
                events.append(writer.event(EventType.TOOL_CHANGED, by.organisation.pk, by.actor, **details))
        if changed:
            shaping.refuse_namesakes(connector, [tool.name for tool in changed if tool.on])
            rows = Tool.objects.filter(pk__in=[tool.pk for tool in changed])
            rows.filter(state=ToolState.NEW).update(state=ToolState.OK)
            for on in (True, False):
                Tool.objects.filter(pk__in=[tool.pk for tool in changed if tool.on == on]).update(on=on)
            writer.write(events)
            settle(connector)


def confirm_change(tool: Tool, *, by: Principal, digest: str = "") -> Tool:
    """Accepts what the server now says of a paused tool. `digest` names the definition that the admin read."""
    with changing(by):
        connector = managed_connector(by, pk=tool.connector_id)
        by.require_admin("confirm a change to a tool")
        tool = Tool.objects.fetch(pk=tool.pk)
        paused = tools_rows.known(tool)
        if paused.pending is None:
            raise Conflict(f"{tool.name} has no change to confirm.", code="nothing_to_confirm")
        accepted = drift.confirm(paused)
        if accepted.kind != paused.kind or accepted.marked_read != paused.marked_read:
            by.require_no_token("confirm a change of kind")
        if digest and digest != paused.pending.digest:
            raise Conflict(f"The server has changed {tool.name} again. Read the new change first.", code="tool_changed")
        shaping.require_fit(tool)
        before = {**tools_rows.for_the_record(tool), "digest": tool.digest}
        tools_rows.fill(tool, accepted, connector).save()
        change = writer.differences(before, {**tools_rows.for_the_record(tool), "digest": tool.digest})
        record(EventType.TOOL_CHANGED, by, connector=connector.slug, tool=tool.name, change="confirmed", **change)
        note_confirmation(connector, tool, switched_off=paused.on and not tool.on, by=by)
        return tool


def remove_gone_tools() -> int:
    """In every organisation, removes the tools that have long been gone and that no toolset holds."""
    overdue = Tool.objects.filter(state=ToolState.GONE, gone_at__lt=timezone.now() - KEEP_GONE_TOOLS, toolsets=None)
    with all_tenants():
        organisations = list(Organisation.objects.filter(pk__in=overdue.values("organisation_id")))
    return sum(_remove(overdue.all(), Principal.of_system(organisation)) for organisation in organisations)


# The rest are steps of other actions, which have checked permission and hold the lock.


def tools_named(connector: Connector, names: Iterable[str]) -> dict[str, Tool]:
    tools = {tool.name: tool for tool in connector.tools.defer("definition", "served", "pending")}
    for name in names:
        if name not in tools:
            near = get_close_matches(name[:128], tools, n=1)
            advice = f" Did you mean {near[0]}?" if near else ""
            raise Invalid.field("tools", f"{connector.name} has no tool “{printable(name, 128)}”.{advice}")
    return {name: tools[name] for name in names}


def switch_off_destructive_tools(connector: Connector, *, by: Principal) -> None:
    names = connector.tools.filter(kind=Kind.DESTRUCTIVE, on=True).values_list("name", flat=True)
    switch_tools(connector, dict.fromkeys(names, False), by=by)


def mark_public_tools(connector: Connector, *, by: Principal) -> None:
    """After a change of endpoint."""
    unmarked = connector.tools.filter(outside=False)
    if tools_rows.is_public(connector) and (names := sorted(unmarked.values_list("name", flat=True))):
        unmarked.update(outside=True)
        record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="tools_reach_outside", tools=names)


def recap_tools(connector: Connector) -> None:
    recut = []
    for tool in connector.tools.all():
        if (served := tools_rows.served_text(tool.in_force, connector, tool)) != tool.served:
            tool.served = served
            recut.append(tool)
    Tool.objects.bulk_update(recut, ["served"])


def _switch(connector: Connector, tool: Tool, on: bool, by: Principal) -> None:
    if on and not tool.on:
        refuse(why_not_once_live(standing(by, connector), "turn a tool on"))
        if tool.state == ToolState.GONE:
            raise Invalid.field("on", f"{connector.name} no longer offers {tool.name}.", code="tool_gone")
        if tool.kind == Kind.DESTRUCTIVE and not connector.allow_destructive:
            advice = f"{tool.name} is destructive. An admin must first turn on Allow destructive tools."
            raise Invalid.field("on", advice, code="destructive_not_allowed")
    tool.on = on
    if tool.state == ToolState.NEW:
        tool.state = ToolState.OK.value


def _mark(connector: Connector, tool: Tool, kind: str, by: Principal) -> None:
    by.require_admin("mark a tool as a read or a write")
    if kind == Kind.READ:
        by.require_no_token("mark a tool as a read")
    listed = tool.in_force
    if listed.kind == Kind.READ and KINDS[connector.connection.kind].targets:
        raise Invalid.field("kind", f"Each call of {tool.name} has its own kind. Add a rule that asks for approval.")
    if not (listed.hintless or listed.kind == Kind.READ):
        raise Invalid.field("kind", f"The server says what {tool.name} does, so its kind cannot be changed here.")
    if kind not in (Kind.READ, Kind.WRITE):
        raise Invalid.field("kind", "A tool can be marked as a read or as a write.")
    if tool.state in (ToolState.PAUSED, ToolState.GONE):
        raise Conflict(f"{tool.name} is {tool.state}, so its kind cannot be changed now.", code="tool_changed")
    if kind == Kind.WRITE:
        tool.risk = higher_risk(tool.risk, default_risk(kind)).value
    else:
        tool.risk = (Risk.MEDIUM if Risk(tool.risk).rank > Risk.MEDIUM.rank else Risk.LOW).value
    tool.kind, tool.marked_read = kind, kind == Kind.READ and listed.hintless


def _set_slashes(tool: Tool, slashes: Mapping[str, str] | None, by: Principal) -> None:
    if slashes is None or slashes == tool.slashes:
        return
    by.require_admin("say how a slash is sent")
    in_path = usual_slashes(tool.in_force.route)
    for argument, how in slashes.items():
        if argument not in in_path and argument not in tool.slashes:
            raise Invalid.field("slashes", f"{tool.name} has no argument “{printable(argument, 80)}” in its path.")
        if how not in SLASHES:
            raise Invalid.field("slashes", f"A slash is one of: {', '.join(SLASHES)}.")
    tool.slashes = {argument: how for argument, how in slashes.items() if argument in in_path}


def _set_risk(connector: Connector, tool: Tool, risk: str, confirm: str, by: Principal) -> None:
    if risk not in (allowed := allowed_risks(tool.kind)):
        raise Invalid.field("risk", f"The risk of a {tool.kind} tool is one of: {', '.join(allowed)}.")
    if Risk(risk).rank < Risk(tool.risk).rank:
        refuse(why_not_once_live(standing(by, connector), "lower a risk"))
        if tool.kind == Kind.DESTRUCTIVE and confirm.strip() != "LOWER":
            advice = "To lower the risk of a destructive tool, confirm with the word LOWER."
            raise Invalid.field("confirm", advice, code="confirmation_required")
    tool.risk = risk


def _set_approvable_ahead(tool: Tool, allowed: bool, by: Principal) -> None:
    by.require_admin("say whether a destructive tool can be approved ahead")
    if allowed:
        by.require_no_token("let a destructive tool be approved ahead")
    tool.approvable_ahead = allowed


def _set_needs_own_key(connector: Connector, tool: Tool, needed: bool, by: Principal) -> None:
    if not needed:
        refuse(why_not_once_live(standing(by, connector), "move a tool to the company's key"))
    elif connector.key_mode == KeyMode.COMPANY:
        raise Invalid.field("needs_own_key", "This connector takes no one's own key. Set its key mode to both first.")
    tool.needs_own_key = needed


def _remove(overdue: QuerySet[Tool], by: Principal) -> int:
    with changing(by):
        tools = list(overdue.select_related("connector"))
        for tool in tools:
            record(EventType.TOOL_CHANGED, by, connector=tool.connector.slug, tool=tool.name, change="removed")
        Tool.objects.filter(pk__in=[tool.pk for tool in tools]).delete()
        for connector in {tool.connector for tool in tools}:
            settle(connector)
        return len(tools)


def seed_tools(connector: Connector, definitions: Sequence[Definition], *, by: Principal) -> None:
    """They are checked like a server's. The test that a draft needs then treats any difference as drift."""
    listed = [
        {**each.to_json(), "inputSchema": each.input_schema, "outputSchema": each.output_schema} for each in definitions
    ]
    routes = {each.name: each.route for each in definitions if each.route}
    usable, left_out = read_listing(listed, in_use={each.name for each in definitions}, routes=routes)
    if left_out:
        raise Invalid.field("definitions", f"The tool {left_out[0].name} cannot be used. {left_out[0].reason}")
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        by.require_admin("say what a connector's tools are")
        if connector.state != State.DRAFT or connector.tools.exists():
            raise Conflict("This connector's tools come from its server.", code="not_a_draft")
        tools = drift.compare([], usable, first=True, automatic=False, hold_changes=False).tools
        public = rows.is_public(connector)
        Tool.objects.bulk_create(
            rows.fill(Tool(connector=connector, name=name, outside=public), tool, connector)
            for name, tool in tools.items()
        )
        record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="tools_imported", tools=sorted(tools))
