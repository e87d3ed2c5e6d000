"""Whether a call that the gate allows must first wait for a person, and what their approval covers."""

import hashlib
import json

from connectors.broker.gate.checks import Decision
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.gate.flow import possible_leak
from connectors.broker.gate.reading import NOTHING, Reading
from connectors.broker.policy.verdicts import NO_RULING, Ruling
from connectors.registry.kinds import Kind
from people.levels import RISK_RANK


def needs_approval(run: RunFacts, tool: ToolFacts, ruling: Ruling = NO_RULING, read: Reading = NOTHING) -> bool:
    if ruling.held_by or possible_leak(tool, read):
        return True
    threshold = run.agent.approve_from_risk
    return tool.kind != Kind.READ or (bool(threshold) and RISK_RANK[tool.risk] >= RISK_RANK[threshold])


def binding(tool: ToolFacts, decision: Decision) -> str:
    """Differs once anything about where and how the call goes does. Another key may be another account."""
    connector = tool.connector
    parts: list[object] = [
        tool.id,
        tool.digest,
        tool.kind,
        connector.slot.endpoint,
        connector.endpoint.extra_headers,
        connector.acting_for_header,
        decision.key_kind,
        decision.key and decision.key.id,
    ]
    if tool.target:
        parts += [tool.target.method, [key.id for key in tool.target.accounts]]
    if tool.fixed_arguments:
        parts.append(tool.fixed_arguments)
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()
