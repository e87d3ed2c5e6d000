"""The gate: facts in, a decision out. It reads no database, clock or network, and opens no key."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from enum import StrEnum

from connectors.broker.gate.facts import DelegationFacts, GiftFacts, Moment, RunFacts, ToolFacts
from connectors.broker.gate.model_routing import why_not_join, why_not_local
from connectors.broker.names import full_name
from connectors.broker.policy.verdicts import NO_RULING, Ruling
from connectors.registry.key_choice import KeyKind, choose_key
from connectors.registry.kinds import Kind, ToolState
from connectors.registry.models import KeyFormat, State
from connectors.registry.targets import Target
from connectors.toolsets.rules import CLEARANCE_NEEDED, Label, is_cleared
from people import page_urls
from people.levels import RISK_RANK
from vault.keys import SealedKey


class Check(StrEnum):
    RUN = "The run is open"
    GIVEN = "The agent holds the tool"
    CONNECTOR = "The connector is live"
    TOOL = "The tool is in use"
    ASKER = "The agent acts for the asker"
    TOOLSET = "A toolset admits the person"
    MODEL = "The model is cleared"
    DELEGATION = "A delegation covers the call"
    ARGUMENTS = "The arguments fit"
    RULES = "The organisation's rules allow it"
    KEY = "The key is there"
    HOUR = "The hour has room"


@dataclass(frozen=True, slots=True)
class Refusal:
    code: str
    message: str
    fix: str = ""
    """The path of the page that mends it."""
    asker_can_fix: bool = False
    detail: str = ""
    """More that may quote the arguments, so only the caller hears it."""
    tool: str = ""
    """The name of the tool that is lacking, where access to one is."""


@dataclass(frozen=True, slots=True)
class Decision:
    results: dict[Check, Refusal | None]
    """Each check in order, with None for a pass. Without a tool there are only the first two."""
    key_kind: KeyKind = KeyKind.NONE
    key: SealedKey | None = None
    delegation_id: str = ""
    ruling: Ruling = NO_RULING

    @property
    def refusal(self) -> Refusal | None:
        return next(filter(None, self.results.values()), None)

    @property
    def offered(self) -> bool:
        """A tool that lacks only the asker's key is offered, so that its refusal can ask for the key."""
        return all(refusal is None or refusal.asker_can_fix for refusal in self.results.values())


POLICY_DENIED = "policy_denied"
ASKABLE = frozenset(
    {"not_acting_for_asker", "delegation_expired", "risk_too_high"}
    | {"tool_not_given", "toolset_not_for_person", "shared_key_warning"}
)
"""The refusals for lack of access, which the person may ask for."""
_NOT_GIVEN = "This agent has no tool by that name. List its tools, or ask its manager to give it a toolset with one."


def decide(
    run: RunFacts, tool: ToolFacts | None, moment: Moment, arguments_problem: str = "", ruling: Ruling | None = None
) -> Decision:
    """`ruling` is made ahead, from the arguments. Without one, only rules that hold whatever the arguments apply."""
    if tool is None or not tool.gifts:
        not_given = Refusal("tool_not_given", _NOT_GIVEN, page_urls.agent(run.agent.slug, "toolsets"))
        return Decision({Check.RUN: run_is_open(run, moment), Check.GIVEN: not_given})
    key_kind = key_kind_for(run, tool)
    gifts, toolset_refusal = _admitting_toolsets(run, tool, key_kind, moment)
    delegation, delegation_refusal = _covering_delegation(run, tool, moment)
    target = tool.target_in(run)
    key, key_refusal = _chosen_key(run, tool, key_kind, target)
    ruling = ruling or (run.rules.foresee(run, tool, moment.read) if run.rules else NO_RULING)
    results = {
        Check.RUN: run_is_open(run, moment),
        Check.GIVEN: None,
        Check.CONNECTOR: _connector_serves(tool),
        Check.TOOL: _tool_in_use(tool) or _has_its_person(run, tool),
        Check.ASKER: acts_for_asker(run),
        Check.TOOLSET: toolset_refusal,
        Check.MODEL: _model_cleared(run, gifts or list(tool.gifts)) or stays_local(run, moment, tool.sensitive),
        Check.DELEGATION: delegation_refusal,
        Check.ARGUMENTS: Refusal("invalid_arguments", arguments_problem) if arguments_problem else None,
        Check.RULES: ruling.denied_by and Refusal(POLICY_DENIED, ruling.message, page_urls.rule(ruling.denied_by.id)),
        Check.KEY: key_refusal,
        Check.HOUR: _hour_has_room(tool, moment),
    }
    if target:
        for check, refusal in _target_refusals(run, tool, target, key_kind, moment):
            results[check] = results[check] or refusal
    return Decision(results, key_kind, key, delegation.id if delegation else "", ruling)


def way_to_ask(refusal: Refusal, run: RunFacts, tool_name: str = "") -> str:
    """The page where the asker can ask for what they lack. An admin needs none."""
    tool_name = refusal.tool or tool_name
    if refusal.code not in ASKABLE or run.asker is None or run.asker.admin:
        return ""
    return page_urls.ask_for_access(run.agent.slug, tool_name) if tool_name or refusal.code != "tool_not_given" else ""


def key_kind_for(run: RunFacts, tool: ToolFacts) -> KeyKind:
    return choose_key(
        key_format=tool.connector.endpoint.key_format,
        key_mode=tool.connector.key_mode,
        acting_for=bool(tool.connector.acting_for_header),
        needs_own_key=tool.needs_own_key,
        asked=run.asked,
    )


def run_is_open(run: RunFacts, moment: Moment) -> Refusal | None:
    if not run.agent.active:
        message = f"{run.agent.name} is switched off. Its manager can switch it on."
        return Refusal("run_ended", message, page_urls.agent(run.agent.slug))
    if run.person and not run.person.active:
        return Refusal("run_ended", "The person that this run acts for no longer has access.")
    if not run.opener.works_at(moment.now):
        return Refusal("run_ended", "This run ended with the credential that opened it. Open a new run.")
    if moment.run_ended:
        return Refusal("run_ended", "This run has ended. Open a new run.")
    if moment.now >= run.expires_at:
        return Refusal("run_ended", f"This run reached its time limit at {run.expires_at:%F %R %Z}. Open a new run.")
    return None


def acts_for_asker(run: RunFacts) -> Refusal | None:
    if not run.asked or (run.person and run.agent.acts_for(run.person)):
        return None
    message = f"{run.agent.name} does not act for {_whom(run)}. Its manager can add a delegation."
    return Refusal("not_acting_for_asker", message, page_urls.agent(run.agent.slug, "delegations"))


def _whom(run: RunFacts) -> str:
    return run.person.name if run.person else "work that nobody asked for"


_NOT_SERVING: dict[str, tuple[str, str]] = {
    State.PAUSED: ("connector_paused", "{} is paused. An admin can resume it."),
    State.NEEDS_ATTENTION: ("needs_attention", "{} needs a working company key. An admin can enter one."),
}


def _connector_serves(tool: ToolFacts) -> Refusal | None:
    connector = tool.connector
    if connector.state == State.LIVE:
        return None
    code, message = _NOT_SERVING.get(connector.state, ("connector_not_live", "{} is not live. An admin can finish it."))
    fix = page_urls.company_key(connector.slug) if code == "needs_attention" else page_urls.connector(connector.slug)
    return Refusal(code, message.format(connector.name), fix)


def _tool_in_use(tool: ToolFacts) -> Refusal | None:
    if tool.state == ToolState.GONE:
        code, message = "tool_gone", f"{tool.connector.name} no longer offers {tool.name}."
    elif tool.state == ToolState.PAUSED:
        code, message = "tool_changed", f"{tool.name} changed on the server, and waits for an admin to confirm that."
    elif tool.on and tool.target and tool.kind == Kind.DESTRUCTIVE and not tool.connector.allow_destructive:
        message = f"This use of {tool.name} is destructive, which {tool.connector.name} does not allow. An admin can."
        return Refusal(
            "tool_off", message, page_urls.connector(tool.connector.slug, "settings", "id_allow_destructive")
        )
    elif not tool.on or (tool.kind == Kind.DESTRUCTIVE and not tool.connector.allow_destructive):
        code, message = "tool_off", f"{tool.name} is switched off. An admin can switch it on."
    else:
        return None
    return Refusal(code, message, page_urls.connector(tool.connector.slug, "tools", f"tool-{tool.name}"))


def _has_its_person(run: RunFacts, tool: ToolFacts) -> Refusal | None:
    if run.person or not (tool.fixed and tool.fixed.need_person):
        return None
    message = f"An argument of {tool.name} is fixed to the person's email, and this run acts for no one person."
    return Refusal("person_required", message, page_urls.agent(run.agent.slug, "delegations"))


def _unfixed(tool: ToolFacts) -> Refusal | None:
    if not tool.fixed_arguments:
        return None
    return Refusal("fixed_arguments", "An admin has fixed some of that tool's arguments, so call it instead.")


_OBJECTS_TO = {"tool_off": Check.TOOL, "invalid_arguments": Check.ARGUMENTS}


def _target_refusals(
    run: RunFacts, tool: ToolFacts, target: Target, key_kind: KeyKind, moment: Moment
) -> Iterator[tuple[Check, Refusal]]:
    """An open-ended tool does no other tool's job that the agent could not do with that tool."""
    if it := target.objection:
        yield _OBJECTS_TO.get(it.code, Check.RULES), Refusal(it.code, it.message, it.fix, detail=it.detail)
    for name in target.overlaps:
        if all(other.name != name for other in tool.overlaps):
            message = (
                f"{target.method} does the job of {name}, which this agent does not hold. Its manager can give it."
            )
            fix, lacking = page_urls.agent(run.agent.slug, "toolsets"), full_name(tool.connector.slug, name)
            yield Check.TOOL, Refusal("tool_not_given", message, fix, tool=lacking)
    for other in tool.overlaps:
        gifts, toolset_refusal = _admitting_toolsets(run, other, key_kind, moment)
        found = {
            Check.TOOL: _tool_in_use(other) or _unfixed(other),
            Check.TOOLSET: toolset_refusal,
            Check.MODEL: _model_cleared(run, gifts or list(other.gifts)),
        }
        for check, refusal in found.items():
            if refusal:
                message = f"{target.method} does the job of {other.name}. {refusal.message}"
                yield check, replace(refusal, message=message)


def _admitting_toolsets(
    run: RunFacts, tool: ToolFacts, key_kind: KeyKind, moment: Moment
) -> tuple[list[GiftFacts], Refusal | None]:
    person = run.person
    gifts = [
        gift
        for gift in tool.gifts
        if gift.limit is None or (person and gift.limit.admits(person.team_ids, person.roles))
    ]
    if not gifts:
        message = f"{tool.name} is only for some teams or roles, not for {_whom(run)}. An admin can widen its toolset."
        return [], _toolset_refusal("toolset_not_for_person", message, tool)
    if key_kind == KeyKind.COMPANY and not tool.connector.acting_for_header:
        gifts = [gift for gift in gifts if _is_acknowledged(run, tool, gift, moment)]
    if not gifts:
        message = f"This would show {_whom(run)} all that the company's key sees. An admin must agree to that first."
        return [], _toolset_refusal("shared_key_warning", message, tool)
    return gifts, None


def _toolset_refusal(code: str, message: str, tool: ToolFacts) -> Refusal:
    return Refusal(code, message, page_urls.connector(tool.connector.slug, "toolsets"), tool=tool.full_name)


def _is_acknowledged(run: RunFacts, tool: ToolFacts, gift: GiftFacts, moment: Moment) -> bool:
    asker, agent, reach = run.asker, run.agent, gift.acknowledged
    if asker:
        only_admins = asker.admin
    else:
        in_force = [delegation for delegation in agent.delegations if delegation.holds_at(moment.now)]
        only_admins = not agent.open_to_anyone and all(delegation.for_an_admin for delegation in in_force)
    if only_admins or gift.label == Label.INTERNAL:
        return True
    if reach is None or reach.label != gift.label or gift not in tool.acknowledged_gifts:
        return False
    if run.person:
        return reach.reaches(run.person.id, run.person.team_ids, run.person.roles)
    return reach.limit is None


def _model_cleared(run: RunFacts, gifts: list[GiftFacts]) -> Refusal | None:
    if any(is_cleared(run.agent.clearance, gift.label) for gift in gifts):
        return None
    message = (
        f"The toolset {gifts[0].name} needs a model cleared for {CLEARANCE_NEEDED[gifts[0].label]} data, "
        f"and {run.agent.name}'s is not. An admin can change its model or the label."
    )
    return Refusal("model_not_cleared", message, page_urls.agent(run.agent.slug))


def stays_local(run: RunFacts, moment: Moment, sensitive: bool = False) -> Refusal | None:
    obstacle = why_not_local(run) if sensitive else why_not_join(run) if moment.pinned else None
    return Refusal(*obstacle) if obstacle else None


def _closeness(delegation: DelegationFacts) -> int:
    """A person's own decides before a team's, and a team's before everybody's."""
    return delegation.for_one_person + (delegation.subject_id is not None)


def _covering_delegation(
    run: RunFacts, tool: ToolFacts, moment: Moment
) -> tuple[DelegationFacts | None, Refusal | None]:
    if run.agent.open_to_anyone:
        return None, None
    conditions: tuple[tuple[Callable[[DelegationFacts], bool], str, str], ...] = (
        (lambda it: it.holds_at(moment.now), "delegation_expired", "has no delegation in force"),
        (lambda it: RISK_RANK[tool.risk] <= RISK_RANK[it.risk_limit], "risk_too_high", "may not use a tool this risky"),
        (
            lambda it: it.daily_budget is None or moment.calls_today[it.id] < it.daily_budget,
            "budget_spent",
            "has spent today's budget of calls",
        ),
    )
    delegations = run.agent.delegations_for(run.person)
    if run.person and (in_force := [it for it in delegations if it.holds_at(moment.now)]):
        closest = max(map(_closeness, in_force))
        delegations = [it for it in in_force if _closeness(it) == closest]
    for holds, code, what in conditions:
        delegations = list(filter(holds, delegations))
        if not delegations:
            message = f"{run.agent.name} {what} for {_whom(run)}. Its manager can change the delegation."
            return None, Refusal(code, message, page_urls.agent(run.agent.slug, "delegations"), tool=tool.full_name)
    return min(delegations, key=lambda delegation: delegation.daily_budget is not None), None


def _chosen_key(
    run: RunFacts, tool: ToolFacts, key_kind: KeyKind, target: Target | None
) -> tuple[SealedKey | None, Refusal | None]:
    connector, asker = tool.connector, run.asker
    if key_kind == KeyKind.NONE:
        return None, None
    if key_kind != KeyKind.PERSONAL:
        if connector.company_key and connector.company_key.works:
            return _with_its_scopes(connector.company_key, tool, tool.company_key_lacks_scope)
        code, message = _NOT_SERVING[State.NEEDS_ATTENTION]
        return None, Refusal(code, message.format(connector.name), page_urls.company_key(connector.slug))
    if asker is None:
        message = f"{tool.name} uses a person's own key, which serves only work that they asked for."
        return None, Refusal("personal_key_not_asked", message)
    if not run.may_use_own_keys:
        message = f"Allow {run.opener.name} to use your own keys, then try again."
        return None, Refusal("personal_key_not_asked", message, page_urls.front_ends(), asker_can_fix=True)
    if target and target.accounts:
        return _usable_account(tool, target)
    key = asker.keys.get(connector.id)
    if key is None:
        code, message = "personal_key_missing", f"Add your own key for {connector.name}, then try again."
    elif not key.works:
        code, message = "personal_key_rejected", f"Your key for {connector.name} no longer works. Add a new one."
    else:
        return _with_its_scopes(key, tool, tool.name in key.lacking)
    if connector.endpoint.key_format == KeyFormat.OAUTH:
        message = f"Connect your account at {connector.name}{' again' if key else ''}, then try again."
    return None, Refusal(code, message, page_urls.own_key(connector.slug), asker_can_fix=True)


def _usable_account(tool: ToolFacts, target: Target) -> tuple[SealedKey | None, Refusal | None]:
    """One is enough: a read of several accounts reports the others beside its results."""
    working = [key for key in target.accounts if key.works]
    for key in working:
        if target.scopes is None or not target.scopes.isdisjoint(key.scopes):
            return key, None
    named = f"{', '.join(key.alias for key in working or target.accounts)} at {tool.connector.name}"
    if working:
        code, message = (
            "scope_missing",
            f"{tool.name} needs more access than you gave for {named}. Connect again, and allow it.",
        )
    else:
        code, message = "personal_key_rejected", f"Your sign-in for {named} has ended. Connect again, then try again."
    return None, Refusal(code, message, page_urls.own_key(tool.connector.slug), asker_can_fix=True)


def _with_its_scopes(key: SealedKey, tool: ToolFacts, lacking: bool) -> tuple[SealedKey | None, Refusal | None]:
    return (None, scope_missing(tool, key)) if lacking else (key, None)


def scope_missing(tool: ToolFacts, key: SealedKey) -> Refusal:
    connector = tool.connector
    if key.person_id:
        message = f"{tool.name} needs more access than you gave at {connector.name}. Connect again, and allow it."
        return Refusal("scope_missing", message, page_urls.own_key(connector.slug), asker_can_fix=True)
    message = f"{tool.name} needs more access than the company gave at {connector.name}. An admin can connect again."
    return Refusal("scope_missing", message, page_urls.company_key(connector.slug))


def _hour_has_room(tool: ToolFacts, moment: Moment) -> Refusal | None:
    connector = tool.connector
    if connector.hourly_limit is None or moment.calls_this_hour[connector.id] < connector.hourly_limit:
        return None
    message = (
        f"{connector.name} allows {connector.hourly_limit:,} calls per person per hour, and they are used. "
        "Try again later, or ask an admin to raise the limit."
    )
    return Refusal("hourly_limit", message, page_urls.connector(connector.slug, "settings", "id_hourly_limit"))
