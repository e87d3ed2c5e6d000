"""The tools that a run could call right now, and how each is described to its agent."""

import json
from dataclasses import dataclass
from typing import Any, Literal

from connectors.broker.access import Access, refuse_if
from connectors.broker.gate.checks import decide, run_is_open
from connectors.broker.gate.facts import Moment, RunFacts, ToolFacts
from connectors.broker.policy.queries import foresight
from connectors.broker.policy.verdicts import NO_RULING
from connectors.broker.store.batch import CallBatch
from connectors.registry.schemas.tree import Json

VendorFormat = Literal["openai", "anthropic"]


@dataclass(frozen=True)
class Offer:
    tools: list[ToolFacts]
    review_mode: bool

    @property
    def instructions(self) -> str:
        """Admins' notes only. What a server says of itself never becomes an instruction."""
        connectors = {tool.connector.id: tool.connector for tool in self.tools}.values()
        return "\n\n".join(f"{it.name}: {it.note_for_agents}" for it in connectors if it.note_for_agents)


def offer_for(run: RunFacts, access: Access) -> Offer:
    access.actor_in(run)
    connectors = {tool.connector.id: tool.connector for tool in run.agent.tools}
    moment = CallBatch([run], lock=False).moment(run, connectors.values())
    refuse_if(run_is_open(run, moment), run)
    return Offer(offered_tools(run, moment), moment.review_mode)


def offered_tools(run: RunFacts, moment: Moment) -> list[ToolFacts]:
    """Thousands of tools are of a few sorts, so the gate judges one of each. A call is always judged by itself."""
    samples = {tool.likeness: tool for tool in run.agent.tools}
    offered = {likeness for likeness, tool in samples.items() if decide(run, tool, moment, ruling=NO_RULING).offered}
    tools = [tool for tool in run.agent.tools if tool.likeness in offered]
    if run.rules is None:
        return tools
    foresee = foresight()  # A rule can tell any two tools apart.
    return [tool for tool in tools if not foresee(run, tool).denied_by]


def describe(tool: ToolFacts, format: VendorFormat | None = None) -> dict[str, Any]:
    served = json.loads(tool.served)
    if format:
        schema = json.loads(tool.portable_schema)
        return vendor_tool(format, name=tool.model_name, description=served["description"], input_schema=schema)
    if tool.connector.redactor:
        served["output_schema"] = None  # A mark fits no number, format or pattern.
    return {"name": tool.offered_name, **served, "kind": tool.kind}


def vendor_tool(format: VendorFormat, *, name: str, description: str, input_schema: Json) -> Json:
    """A tool in the shape that a model vendor's API takes. `input_schema` must be portable."""
    schema = {key: value for key, value in input_schema.items() if key != "$schema"}
    if format == "anthropic":
        return {"name": name, "description": description, "input_schema": schema}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}
