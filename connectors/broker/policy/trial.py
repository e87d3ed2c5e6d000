"""Tries one rule, saved or not, on a call that nobody makes."""

from dataclasses import dataclass
from typing import Any

from connectors.broker.explain.why import imagined_run
from connectors.broker.gate.facts import AgentFacts, ToolFacts
from connectors.broker.gate.reading import NOTHING
from connectors.broker.models import Rule
from connectors.broker.policy.actions import checked
from connectors.broker.policy.cel.environment import ARGUMENTS, VARIABLES, Subject
from connectors.broker.policy.cel.parser import tidy
from connectors.broker.policy.cel.typecheck import near_miss
from connectors.broker.policy.queries import rulebook_of, team_names
from people.errors import Invalid
from people.principal import Principal


@dataclass(frozen=True)
class TrialResult:
    result: str
    """deny, approve, no_match or error."""
    message: str
    variables: dict[str, Any]


def try_rule(
    *, when: str, effect: str, agent: str, person: str, tool: str, arguments: dict[str, Any], by: Principal
) -> TrialResult:
    """With no person, the call is a trigger's. It is the first of its conversation."""
    by.require_admin("try a rule")
    checked(when := tidy(when))
    run = imagined_run(agent, person, by=by)
    held = _tool_of(run.agent, tool.strip())
    sent = held.check(arguments, run)
    if sent.problem:
        raise Invalid.field("arguments", sent.problem, code="invalid_arguments")
    ruling = rulebook_of([Rule(when=when, effect=effect)]).rule_on(run, held, sent.arguments)
    subject = Subject(run, held, team_names(), NOTHING)
    variables = {name: variable.read(subject) for name, variable in VARIABLES.items()} | {ARGUMENTS: sent.arguments}
    if ruling.fault:
        return TrialResult(
            "error", f"The rule cannot be applied, so the call would be denied: {ruling.fault}.", variables
        )
    if ruling.denied_by:
        return TrialResult("deny", "The condition holds, so the call would be denied.", variables)
    if ruling.held_by:
        return TrialResult("approve", "The condition holds, so the call would wait for approval.", variables)
    return TrialResult("no_match", "The condition does not hold, so this rule leaves the call alone.", variables)


def _tool_of(agent: AgentFacts, name: str) -> ToolFacts:
    """By either of its full names, or by its own if no other of the agent's tools has that."""
    if found := agent.tools_by_name.get(name) or agent.materials.get(name):
        return found
    held = [*agent.tools, *agent.materials.values()]
    named = [tool for tool in held if name in (tool.name, tool.alias or tool.name)]
    if len(named) > 1:
        raise Invalid.field("tool", f"Several tools have that name. Write one in full, as in {named[0].full_name}.")
    if not named:
        hint = near_miss(name, [spelling for tool in held[:500] for spelling in (tool.name, tool.full_name)])
        raise Invalid.field("tool", f"{agent.name} has no tool by that name.{hint}")
    return named[0]
