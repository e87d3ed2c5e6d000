"""Translates between a tool's row and the value that the comparison works on."""

import json
from dataclasses import replace

from django.utils import timezone

from connectors.registry.kinds import Kind, ToolState
from connectors.registry.models import Connector, NetworkAllowance, Tool
from connectors.registry.tools.definitions import Definition
from connectors.registry.tools.drift import KnownTool
from connectors.registry.tools.fixed import without
from connectors.registry.tools.outside import is_public_and_keyless, looks_outside
from connectors.registry.tools.truncation import RAISED_CAPS, STANDARD_CAPS, ReadyToSave, serve
from people.levels import Risk

FILLED = [
    "definition",
    "digest",
    "served",
    "pending",
    "kind",
    "risk",
    "on",
    "state",
    "marked_read",
    "gone_at",
    "outside",
]


def known(tool: Tool, listed: Definition | None = None) -> KnownTool:
    """`listed` saves parsing its definition, if that is the same."""
    return KnownTool(
        listed if listed and listed.digest == tool.digest else tool.in_force,
        Kind(tool.kind),
        Risk(tool.risk),
        on=tool.on,
        state=ToolState(tool.state),
        pending=tool.proposed,
        marked_read=tool.marked_read,
        needs_own_key=tool.needs_own_key,
        fixed=tool.fixed_arguments,
    )


def fill(tool: Tool, value: KnownTool, connector: Connector, ready: ReadyToSave | None = None) -> Tool:
    """`ready` is the slow part, where that was done before taking the lock."""
    if tool.digest != value.definition.digest:
        # A server can put the mark on, never take it off. One that an admin took off stays off through a rewording.
        outside = ready.looks_outside if ready else looks_outside(value.definition)
        if outside and not (tool.digest and looks_outside(tool.in_force)):
            tool.outside = True
        tool.definition = ready.definition if ready else json.dumps(value.definition.to_json())
        tool.digest = value.definition.digest
        tool.served = ready.served if ready and not tool.is_shaped else served_text(value.definition, connector, tool)
    tool.pending = json.dumps(value.pending.to_json()) if value.pending else ""
    tool.kind, tool.risk, tool.state = str(value.kind), str(value.risk), str(value.state)
    tool.on = value.on and (value.kind != Kind.DESTRUCTIVE or connector.allow_destructive)
    tool.marked_read = value.marked_read
    tool.gone_at = (tool.gone_at or timezone.now()) if value.state == ToolState.GONE else None
    return tool


def is_public(connector: Connector) -> bool:
    """Whether all its tools start marked Reaches outside."""
    private_hosts = NetworkAllowance.objects.values_list("target", flat=True)
    return is_public_and_keyless(connector.connection.address, connector.connection.key_format, private_hosts)


def served_text(definition: Definition, connector: Connector, tool: Tool | None = None) -> str:
    """With `tool`, as an admin has shaped it."""
    if tool and tool.alias:
        # Clients show a title in place of the name.
        hints = {key: value for key, value in definition.annotations.items() if key != "title"}
        definition = replace(definition, title="", annotations=hints)
    if tool and tool.fixed_arguments:
        definition = replace(definition, input_schema=without(definition.input_schema, tool.fixed_arguments))
    caps = RAISED_CAPS if connector.raised_caps else STANDARD_CAPS
    if tool and tool.own_description:
        definition = replace(definition, description=tool.own_description)
        caps = replace(caps, description=RAISED_CAPS.description)
    return json.dumps(serve(definition, caps).to_json())


def for_the_record(tool: Tool) -> dict[str, object]:
    shown = ("on", "kind", "risk", "state", "needs_own_key", "marked_read", "sensitive", "approvable_ahead", "outside")
    return {name: getattr(tool, name) for name in (*shown, "slashes", "alias", "own_description", "fixed_arguments")}
