"""Where an agent could still name what a tool's fixed arguments hold it to."""

import json
from typing import Any, NamedTuple

from django.db.models import Q

from connectors.registry.models import Tool
from connectors.registry.schemas.shapes import Shape
from connectors.registry.tools.fixed import folded, shape_of
from connectors.toolsets.models import Gift, ToolsetTool

_MOST_LEVELS = 6
_NO_FREE_TEXT = ("date", "date-time", "time", "duration")


class Loophole(NamedTuple):
    tool: Tool
    agents: list[str]
    """The names of those who hold both tools."""
    free: list[str]
    """Namesakes of a fixed argument."""
    fixed_otherwise: list[str]
    free_text: list[str]
    takes_any_name: bool


def loopholes(tool: Tool) -> list[Loophole]:
    """The tool itself, then tools with a namesake of a fixed argument, then the rest of its connector's.

    Until an agent holds it, every tool of its connector that is on counts.
    """
    holders = Gift.objects.filter(toolset__tools=tool).values("agent_id")
    held = ToolsetTool.objects.filter(toolset__gifts__agent__in=holders)
    agents: dict[str, set[str]] = {}
    for tool_id, agent in held.values_list("tool_id", "toolset__gifts__agent__name"):
        agents.setdefault(tool_id, set()).add(agent)
    near = Q(connector_id=tool.connector_id)
    for name in tool.fixed_arguments:
        near |= Q(definition__iregex="[-_]?".join(folded(name)) or ".")
    others = Tool.objects.including("connector").filter(near, on=True).exclude(pk=tool.pk).defer("served", "pending")
    others = others.filter(pk__in=held.values("tool_id")) if agents else others.filter(connector_id=tool.connector_id)
    found = [_in(other, tool, sorted(agents.get(other.pk, ()))) for other in (tool, *others.order_by("name"))]
    found.sort(key=lambda it: (it.tool != tool, not (it.free or it.fixed_otherwise)))
    return [it for it in found if it.free or it.fixed_otherwise or it.free_text or it.takes_any_name]


def _in(other: Tool, tool: Tool, agents: list[str]) -> Loophole:
    fixed: dict[str, Any] = {folded(name): value for name, value in tool.fixed_arguments.items()}
    shape = shape_of(json.loads(other.definition)["input_schema"])
    free = sorted(shape.names - other.fixed_arguments.keys())
    namesakes = [name for name in free if folded(name) in fixed]
    otherwise = [name for name, value in other.fixed_arguments.items() if fixed.get(folded(name), value) != value]
    if other.connector_id != tool.connector_id:
        return Loophole(other, agents, namesakes, otherwise, [], False)
    texts = [name for name in free if name not in namesakes and _takes_text(shape.child(name), set())]
    return Loophole(other, agents, namesakes, otherwise, texts, bool(shape.patterns) or _says_it_is_open(shape))


def _says_it_is_open(shape: Shape) -> bool:
    return any(node.get("additionalProperties", False) is not False for node in shape.nodes)


def _takes_text(shape: Shape, seen: set[int], level: int = 0) -> bool:
    """At any depth. In doubt it does."""
    if level > _MOST_LEVELS or not shape.nodes:
        return True
    nodes = [node for node in shape.nodes if id(node) not in seen]
    seen.update(map(id, nodes))
    for node in nodes:
        if node.keys() & {"enum", "const"} or node.get("format") in _NO_FREE_TEXT:
            continue
        types = node.get("type", [] if node.keys() & {"$ref", "allOf", "anyOf", "oneOf"} else "string")
        if "string" in types or ("object" in types and not shape.closed):
            return True
        steps = [*(shape.names if "object" in types else ()), *([0] if "array" in types else ())]
        if any(_takes_text(shape.child(step), seen, level + 1) for step in steps):
            return True
    return False
