"""Warnings about a toolset. None stops it from being saved or given."""

from collections.abc import Set

from django.db.models import Prefetch, QuerySet

from connectors.registry.key_choice import KeyKind
from connectors.registry.models import Tool
from connectors.toolsets.models import Toolset
from connectors.toolsets.rules import CLEARANCE_NEEDED, Label, is_cleared
from connectors.toolsets.shared_key import keys_in
from people.levels import Clearance
from people.models import Agent


def with_contents(toolsets: QuerySet[Toolset]) -> QuerySet[Toolset]:
    """Loads what `warnings_for` and a list of toolsets read."""
    tools = Tool.objects.defer("definition", "served", "pending").order_by("name")
    agents = Agent.objects.including("model").order_by("slug")
    return toolsets.prefetch_related(Prefetch("tools", tools), Prefetch("agents", agents), "teams")


def warnings_for(toolset: Toolset, triggered: Set[str]) -> list[str]:
    """`triggered` is what `agents_with_triggers` gives."""
    keys = keys_in(toolset).values()
    open_to_triggers = KeyKind.COMPANY_ACTING_FOR in keys and toolset.label != Label.INTERNAL
    warnings = []
    for agent in toolset.agents.all():
        if uncleared := clearance_warning(agent, toolset.label):
            warnings.append(uncleared)
        if open_to_triggers and agent.pk in triggered:
            warnings.append(f"The triggers of {agent} name no asker, and see all that the company's key sees.")
    return warnings


def clearance_warning(agent: Agent, label: str) -> str:
    if is_cleared(agent.model.clearance if agent.model else Clearance.INTERNAL, label):
        return ""
    needed = CLEARANCE_NEEDED[label]
    return f"{agent} cannot use a {Label(label).label} toolset until its model is cleared for {needed} data."
