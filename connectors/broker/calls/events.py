"""What a call leaves behind: its events in the audit log, and its metrics and traces."""

import logging
from collections.abc import Callable
from typing import Any, NamedTuple

from audit import writer
from audit.rows import Row
from audit.types import Actor, EventType
from connectors.broker.gate.checks import POLICY_DENIED, Decision
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.models import Call
from connectors.registry.key_choice import KeyKind
from vault.keys import SealedKey

About = dict[str, Any]

_KEY_WORDS = {
    KeyKind.COMPANY: "company key",
    KeyKind.COMPANY_ACTING_FOR: "company key + acting-for",
    KeyKind.PERSONAL: "own key",
    KeyKind.NONE: "no key",
}


def about_call(run: RunFacts, tool: ToolFacts | None, asked_for: str, decision: Decision, actor: Actor) -> About:
    """`asked_for` names the tool when the agent has none by that name."""
    email = run.person.email if run.person else ""
    about: About = {
        "actor": [actor.kind, actor.name, actor.door, actor.credential],
        "run": run.id,
        "origin": run.origin,
        "agent": run.agent.slug,
        "person": email,
        "front_end": run.opener.name if run.by_front_end else None,
        "connector": tool.connector.slug if tool else "",
        "tool": tool.name if tool else asked_for,
    }
    if run.opener.client:
        about["client"] = run.opener.client
    if tool:
        accounts = {KeyKind.NONE: None, KeyKind.COMPANY: "company"}
        account = (decision.key and decision.key.account) or accounts.get(decision.key_kind, email)
        about.update(kind=tool.kind, risk=tool.risk, key_kind=decision.key_kind.value, account=account, approver=None)
        if tool.connector.targets:
            about["account"] = ", ".join(key.account for key in _accounts(tool)) or None
            about["alias"] = ", ".join(key.alias for key in _accounts(tool)) or None
        if tool.target and tool.target.method:
            about["method"] = tool.target.method
        if tool.fixed:
            about["fixed"] = tool.fixed.names
        if tool.overlaps:
            about["overlaps"] = [other.name for other in tool.overlaps]
    if rules := rules_behind(decision):
        about["rules"] = rules
    return about


def rules_behind(decision: Decision) -> list[str]:
    """The names of the rules that refused the call, or that make it wait."""
    ruling = decision.ruling
    if not (ruling.denied_by or ruling.held_by):
        return []
    if refusal := decision.refusal:
        return [ruling.denied_by.name] if ruling.denied_by and refusal.code == POLICY_DENIED else []
    return [rule.name for rule in ruling.held_by]


def details_of(run: RunFacts, tool: ToolFacts | None, asked_for: str, decision: Decision) -> str:
    whom = f"for {run.asker.name}" if run.asker else f"{run.origin.replace('_', ' ')} trigger"
    if tool is None:
        return f"{asked_for} · {whom}"
    key = ", ".join(f"{key.alias} ({key.account})" for key in _accounts(tool)) or _KEY_WORDS[decision.key_kind]
    return f"{tool.connector.name} · {tool.name} · {whom} · {key}"


def _accounts(tool: ToolFacts) -> tuple[SealedKey, ...]:
    return tool.target.reached if tool.target else ()


def call_event(
    type: EventType, organisation_id: str, call_id: str, about: About, actor: Actor | None = None, **more: Any
) -> Row:
    """By default the actor is whoever placed the call."""
    facts = {**about, **more}
    placed_by = facts.pop("actor")
    return writer.event(type, organisation_id, actor or Actor(*placed_by), call=call_id, **facts)


def record_about(call: Call, type: EventType, actor: Actor | None = None, **more: Any) -> None:
    writer.write([call_event(type, call.organisation_id, call.pk, call.about, actor, **more)])


log = logging.getLogger("connectors.broker.calls.watching")  # The manual shows this name, and log filters use it.


class Ended(NamedTuple):
    call_id: str
    status: str
    code: str
    seconds: float | None = None
    """Spent waiting for the connected system, if the call was sent."""


watchers: list[Callable[[Ended], None]] = []


def tell(call: Ended) -> None:
    log.info("Call %s ended: %s", call.call_id, call.code or call.status)
    for watcher in watchers:
        watcher(call)
