"""Where data may go: what a call adds to its conversation, and when its arguments could carry that away. Pure."""

from typing import NamedTuple

from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.gate.reading import Provenance, Reading, strictest
from connectors.upstream.source import TOOL_CALL


class Leak(NamedTuple):
    """Why a call waits for a person even if it only reads."""

    code: str
    message: str


def source_of(run: RunFacts, tool: ToolFacts) -> Provenance:
    """Under the strictest label that the agent holds the tool by. An open-ended tool can read what any other can."""
    connector, alike = tool.connector, [tool]
    if tool.is_open_ended:
        alike += [other for other in run.agent.tools if other.connector.id == connector.id]
    label = strictest(gift.label for it in alike for gift in it.gifts)
    # An open-ended tool, like a request for resources, reads the company's own and the web's alike.
    marked = tool.name if tool.outside and tool.method == TOOL_CALL and not tool.is_open_ended else ""
    return Provenance(connector.id, connector.slug, connector.name, label, marked, tool.sensitive)


def possible_leak(tool: ToolFacts, read: Reading) -> Leak | None:
    if tool.is_listing:
        return None
    if tool.outside and (held := frozenset(it for it in read.sources if it.is_private and not _came_from(it, tool))):
        where = f"{tool.name} at {tool.connector.name} reaches outside the company"
        return Leak("reaches_outside", f"This conversation has read {Reading(held)}, and {where}.")
    if read.sensitive and not tool.sensitive:
        held = frozenset(it for it in read.sources if it.sensitive)
        where = f"{tool.name} at {tool.connector.name} is not a Sensitive tool"
        return Leak("sensitive", f"This conversation has read {Reading(held)}, and {where}.")
    return None


def _came_from(source: Provenance, tool: ToolFacts) -> bool:
    """A tool may be sent what it gave itself. Another marked tool's results may be the company's own."""
    return source.connector_id == tool.connector.id and source.outside_tool == tool.name
