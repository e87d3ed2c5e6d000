"""Whether standing approvals cover a call that would wait, and if not, which bound it is outside. Pure."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from connectors.broker.gate.approval import binding
from connectors.broker.gate.checks import Decision
from connectors.broker.gate.facts import Moment, RunFacts, StandingFacts, ToolFacts
from connectors.broker.gate.reading import WEBHOOK, Reading
from connectors.broker.models import Covers
from connectors.registry.key_choice import KeyKind
from connectors.registry.kinds import Kind


class Cover(NamedTuple):
    by: dict[Covers, StandingFacts]
    """For each place that is filled ahead."""
    is_whole: bool
    misses: str = ""
    """Why those that name the tool do not fill the other places."""


def places_in(run: RunFacts) -> list[Covers]:
    """Whose word a call needs, in the order of its seats."""
    if not run.asked:
        return [Covers.TRIGGERS]
    return [Covers.ME, Covers.APPROVER] if run.agent.names_approvers else [Covers.ME]


def why_never(tool: ToolFacts) -> str:
    if tool.is_open_ended:
        return f"{tool.name} can call any method, so it is never approved ahead"
    if tool.kind == Kind.DESTRUCTIVE and not tool.approvable_ahead:
        return f"{tool.name} is destructive, and no admin has allowed it to be approved ahead"
    return ""


def why_no_say(run: RunFacts, place: str, giver_id: str, *, admin: bool) -> str:
    """Nobody approves ahead what would not wait for them."""
    agent = run.agent
    approves = giver_id in agent.approver_ids if agent.approver_ids else agent.names_approvers and admin
    if place == Covers.ME:
        return "" if run.person and agent.acts_for(run.person) else f"{agent.name} does not act for you."
    if place == Covers.TRIGGERS and not admin:
        return "Only an admin can approve an agent's triggers ahead."
    if place == Covers.APPROVER or agent.names_approvers:
        return "" if approves else f"You are not one of the approvers of {agent.name}."
    if run.person and run.person.id != giver_id:
        return f"The triggers of {agent.name} wait for {run.person.name}. Name yourself as its approver first."
    return ""


def binding_for(place: str, tool: ToolFacts, decision: Decision) -> str:
    """An approver answers for anyone's call, so each asker's own key and account are left to that asker."""
    if place == Covers.APPROVER and decision.key_kind == KeyKind.PERSONAL:
        return binding(replace(tool, target=None), replace(decision, key=None))
    return binding(tool, decision)


def bearing_on(run: RunFacts, tool: ToolFacts) -> list[StandingFacts]:
    """Those that name the tool, and whose giver this run's calls would wait for."""
    asker, places = run.asker, places_in(run)
    own = [it for it in asker.standing if it.agent_id == run.agent.id] if asker else []
    others = [it for it in run.agent.standing if it.covers in places and not (asker and it.giver_id == asker.id)]
    return [
        it
        for it in (*own, *others)
        if it.connector_id == tool.connector.id
        and tool.name in it.bindings
        and not why_no_say(run, it.covers, it.giver_id, admin=it.giver_is_admin)
    ]


def cover(
    run: RunFacts,
    tool: ToolFacts,
    decision: Decision,
    moment: Moment,
    unmet: Mapping[str, str],
    used_today: Callable[[str], int],
    places: Sequence[Covers] = (),
) -> Cover:
    """`unmet` has, for each that bears on the call, why the arguments are outside it. `places` are those still open."""
    found: dict[Covers, StandingFacts] = {}
    misses: list[str] = []
    places = places or places_in(run)
    candidates = bearing_on(run, tool)
    # The second word is the asker's own when nobody else could give it.
    alone = run.asker is not None and run.agent.approver_ids == {run.asker.id}
    for place in places:
        missed = []
        for it in (it for it in candidates if it.covers == (Covers.ME if alone else place)):
            if miss := why_outside(it, run, tool, decision, moment) or unmet[it.id] or _spent(it, used_today):
                missed.append(f"{it.giver_name}'s standing approval does not cover this call: {miss}.")
            else:
                found[place] = it
                break
        else:
            misses += missed
    return Cover(found, len(found) == len(places), " ".join(list(dict.fromkeys(misses))[:3]))


def why_outside(standing: StandingFacts, run: RunFacts, tool: ToolFacts, decision: Decision, moment: Moment) -> str:
    """Every bound but the arguments and the count."""
    if standing.expires_at <= moment.now:
        return "it has ended"
    if moment.read.sensitive:
        return "the conversation has read sensitive data"
    if decision.ruling.held_by:
        return "a rule asks for approval of each such call"
    if never := why_never(tool):
        return never
    if binding_for(standing.covers, tool, decision) not in standing.bindings[tool.name]:
        return "the tool, its address, its key or its account is not what it was given for"
    if standing.covers == Covers.ME and not run.may_use_own_keys:
        return f"they have not allowed the front end {run.opener.name}"
    if standing.calls_per_day is None and run.agent.names_approvers:
        return "it was given for an agent with no approvers"
    named = standing.after_reading
    if others := frozenset(
        it for it in moment.read.sources if not (standing.after_webhooks if it == WEBHOOK else it.connector_id in named)
    ):
        return f"the conversation has read {Reading(others)}, which it does not name"
    return ""


def _spent(standing: StandingFacts, used_today: Callable[[str], int]) -> str:
    used, most = used_today(standing.id), standing.calls_per_day
    return f"today's calls ({most:,}) are used up" if most is not None and used >= most else ""
