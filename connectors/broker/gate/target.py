"""A tool as one call uses it, for a source whose calls choose their accounts and method. Pure, like the gate."""

from dataclasses import replace
from typing import Any

from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.names import full_name
from connectors.registry.kinds import default_risk
from people.levels import RISK_RANK, Risk


def resolve_target(run: RunFacts, tool: ToolFacts, arguments: dict[str, Any]) -> ToolFacts:
    """A call that does the job of other tools is as guarded as the most guarded of them."""
    connector = tool.connector
    if connector.targets is None:
        return tool
    target = connector.targets.resolve(connector, tool.name, tool.kind, run.accounts_at(connector), arguments)
    held = tuple(filter(None, (run.agent.tools_by_name.get(full_name(connector.slug, it)) for it in target.overlaps)))
    kind = target.kind or tool.kind
    return replace(
        tool,
        kind=kind,
        risk=max([_risk(tool, kind), *(other.risk for other in held)], key=RISK_RANK.__getitem__),
        sensitive=any(it.sensitive for it in (tool, *held)),
        outside=any(it.outside for it in (tool, *held)),
        target=target,
        overlaps=held,
    )


def at_each_account(run: RunFacts, tool: ToolFacts) -> list[ToolFacts]:
    """The ways in which a write of this tool could go."""
    target = tool.target_in(run)
    if target is None:
        return [tool]
    return [replace(tool, target=replace(target, accounts=(account,))) for account in target.accounts]


def _risk(tool: ToolFacts, kind: str) -> str:
    """A risk that an admin raised stays raised by that step. One that they lowered was for another kind."""
    if kind == tool.kind:
        return tool.risk
    raised = Risk(tool.risk).rank > default_risk(tool.kind).rank
    return list(Risk)[default_risk(kind).rank + raised].value
