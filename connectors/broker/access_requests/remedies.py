"""What someone lacks, and the ordinary changes that would give it to them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

from django.db.models import Count, Q, QuerySet
from django.utils import timezone

from connectors.broker.explain.why import unopened_run
from connectors.broker.gate.checks import ASKABLE, Refusal, acts_for_asker, decide
from connectors.broker.gate.facts import Moment, ToolFacts
from connectors.broker.gate.resource_tools import FETCHES
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.names import full_name, model_name
from connectors.broker.policy.verdicts import NO_RULING
from connectors.registry.kinds import Kind
from connectors.registry.models import Tool
from connectors.toolsets.actions import change_toolset, create_toolset, give_toolset
from connectors.toolsets.models import Toolset
from connectors.toolsets.rules import Label
from connectors.toolsets.shared_key import agents_with_triggers, review_gifts
from connectors.toolsets.warnings import clearance_warning
from connectors.upstream.source import TOOL_CALL
from people.actions.delegations import change_delegation, create_delegation
from people.actions.teams import change_team
from people.changes import rehearsing
from people.errors import Problem
from people.levels import RISK_RANK, Risk
from people.models import Agent, Delegation, Person, Team, unexpired
from people.principal import Principal

_NAMED_AT_MOST = 10
_NOBODY_ELSE = "Nobody else gains access."


class Lack(NamedTuple):
    refusal: Refusal | None
    """The first that is about access."""
    tool: ToolFacts | None = None
    other: Refusal | None = None
    """What else would stop the call, such as a missing key."""


@dataclass(frozen=True)
class Remedy:
    key: str
    title: str
    effect: str
    """What else it does, and who else gains by it."""
    act: Callable[..., object]
    """Takes `by`, `understood` and the terms."""
    terms: dict[str, Any] = field(default_factory=dict)
    """A delegation's limits, which whoever answers may alter."""

    def is_open_to(self, by: Principal) -> bool:
        """For a manager the action itself is asked, so that no second copy of its checks is needed."""
        if by.is_admin:
            return True
        try:
            with rehearsing(by):
                self.act(by=by, understood=False, **self.terms)
        except Problem:
            return False
        return True


def lack_of(person: Person, agent: Agent, tool_name: str) -> Lack:
    run, now = snapshot().describe_run(unopened_run(agent, person)), timezone.now()
    tool = run.agent.tools_by_name.get(tool_name) or run.agent.materials.get(tool_name)
    refusals = [acts_for_asker(run)]
    if not (run.agent.open_to_anyone or any(it.holds_at(now) for it in run.agent.delegations_for(run.person))):
        refusals.append(Refusal("delegation_expired", f"{agent} has no delegation in force for {person}."))
    if tool_name:
        refusals += decide(run, tool, Moment.unspent(now), ruling=NO_RULING).results.values()
    found = list(filter(None, refusals))
    return Lack(next((it for it in found if it.code in ASKABLE), None), tool, next(iter(found), None))


def remedies_for(person: Person, agent: Agent, tool_name: str, lack: Lack) -> list[Remedy]:
    """Empty when there is no such tool."""
    if lack.refusal is None:
        return []
    if lack.refusal.code in ("not_acting_for_asker", "delegation_expired", "risk_too_high"):
        return [_delegation(person, agent, lack.tool)]
    if lack.refusal.code == "tool_not_given":
        tool = _tool_named(lack.tool.full_name if lack.tool else tool_name)
        return list(_ways_to_give(person, agent, tool)) if tool else []
    held = _toolsets_with(lack.tool, agent) if lack.tool else []
    ways = _acknowledgement if lack.refusal.code == "shared_key_warning" else _ways_to_admit
    return [remedy for toolset in held for remedy in ways(person, agent, toolset)]


def _toolsets_with(tool: ToolFacts, agent: Agent) -> list[Toolset]:
    giving = Q(tools__name=tool.name) if tool.method == TOOL_CALL else Q((FETCHES[tool.name].value, True))
    return _smallest_first(agent.toolsets.filter(giving, connector_id=tool.connector.id))


def _smallest_first(toolsets: QuerySet[Toolset]) -> list[Toolset]:
    """The first change on the page is the one that is ticked."""
    sized = Toolset.objects.filter(pk__in=toolsets.values("pk")).annotate(size=Count("tools"))
    return list(sized.order_by("size", "pk"))


def _contents(toolset: Toolset) -> str:
    """What can do most is named first, since a long list is cut."""
    tools = sorted(toolset.tools.all(), key=lambda it: (it.kind != Kind.DESTRUCTIVE, it.kind == Kind.READ, it.name))
    materials = [f"all {material}" for material in toolset.materials()]
    held = _some([*materials, *(f"{it.name} ({it.kind})" for it in tools)])
    return f"It is labelled {toolset.get_label_display()}, and holds {held}."


def _delegation(person: Person, agent: Agent, tool: ToolFacts | None) -> Remedy:
    """A person's own delegation overrides their team's, so it starts from the limits that they have or had."""
    covering = agent.delegations.filter(Q(person=person) | Q(team__people=person) | Q(person=None, team=None))
    in_force = list(covering.filter(unexpired()))
    closest = max(in_force or covering, key=lambda it: (bool(it.person_id), bool(it.team_id)), default=None)
    like = closest or Delegation(risk_limit=tool.risk if tool else Risk.CRITICAL)
    terms = {
        "risk_limit": max(like.risk_limit, tool.risk if tool else Risk.LOW, key=RISK_RANK.__getitem__),
        "daily_budget": like.daily_budget,
        "expires_at": like.expires_at if in_force else None,
    }
    # A trigger may use any delegation in force.
    effect = f"It covers every tool of {agent} that is for them, within its limits. {_gain(person, set(), [agent])}"
    if in_force and like.team_id:
        effect += f" It goes on if they leave {like.team}."
    elif not in_force and like.expires_at:
        effect += f" The last one ended on {like.expires_at:%Y-%m-%d}."
    if in_force and like.person_id:
        return Remedy(
            "limits", f"Raise the limits of {agent} for {person}", effect, partial(change_delegation, like), terms
        )
    title = f"Give {person} limits of their own on {agent}" if in_force else f"Let {agent} act for {person}"
    return Remedy("delegate", title, effect, partial(create_delegation, agent, person=person), terms)


def _tool_named(name: str) -> Tool | None:
    tools = Tool.objects.filter(gone_at=None)
    for id, slug, own, alias in tools.values_list("pk", "connector__slug", "name", "alias"):
        if any(name == spell(slug, it) for spell in (full_name, model_name) for it in {own, alias or own}):
            return tools.select_related("connector").get(pk=id)
    return None


def _ways_to_give(person: Person, agent: Agent, tool: Tool) -> Iterator[Remedy]:
    holding, users = _smallest_first(tool.toolsets.all()), _acted_for([agent])
    for toolset in holding:
        effect = f"{_contents(toolset)} {_gain(person, _admitted(toolset, users), [agent], toolset)}"
        title = f"Give the toolset {toolset} of {tool.connector} to {agent}"
        effect = f"{effect} {clearance_warning(agent, toolset.label)}".strip()
        yield Remedy(f"give-{toolset.pk}", title, effect, partial(give_toolset, toolset, agent))
    for toolset in agent.toolsets.filter(connector=tool.connector).exclude(tools=tool).order_by("pk"):
        holders, names = list(toolset.agents.all()), [tool.name, *toolset.tools.values_list("name", flat=True)]
        gain = _gain(person, _admitted(toolset, _acted_for(holders)), holders, toolset)
        effect = f"It is labelled {toolset.get_label_display()}, and held by {_some(map(str, holders))}. {gain}"
        title = f"Add {tool.name} to the toolset {toolset} of {tool.connector}"
        yield Remedy(f"add-{toolset.pk}", title, effect, partial(change_toolset, toolset, tools=names))
    if not (holding or agent.toolsets.filter(connector=tool.connector).exists()):
        act = partial(create_toolset, tool.connector, name=tool.name[:80], tools=[tool.name], agents=[agent])
        effect = f"It is labelled Personal. {_gain(person, users, [agent])} {clearance_warning(agent, Label.PERSONAL)}"
        yield Remedy("make", f"Give {agent} a new toolset with {tool.name} of {tool.connector}", effect.strip(), act)


def _ways_to_admit(person: Person, agent: Agent, toolset: Toolset) -> Iterator[Remedy]:
    teams, holders = list(toolset.teams.order_by("name")), list(toolset.agents.all())
    users, contents = _acted_for(holders), _contents(toolset)
    outsiders = users - _admitted(toolset, users)
    for team in person.teams.order_by("name"):
        gain = _gain(person, outsiders & set(team.people.all()))
        effect = f"{contents} {gain} From then on, anyone in {team} gets it through an agent that acts for them."
        act = partial(change_toolset, toolset, teams=[*teams, team])
        yield Remedy(f"open-{toolset.pk}-{team.pk}", f"Open the toolset {toolset} to the team {team}", effect, act)
    for team in teams:
        effect = f"They get the toolset {toolset}, and all else that is for {team}. {_NOBODY_ELSE}"
        yield Remedy(f"join-{team.pk}", f"Add {person} to the team {team}", effect, partial(_join, team, person))


def _join(team: Team, person: Person, *, by: Principal, understood: bool) -> None:
    change_team(team, by=by, people=[person, *team.people.filter(offboarded_at=None)])


def _acknowledgement(person: Person, agent: Agent, toolset: Toolset) -> Iterator[Remedy]:
    if _admitted(toolset, {person}):
        effect = f"{_contents(toolset)} {_gain(person, _admitted(toolset, _acted_for([agent])), [agent], toolset)}"
        act = partial(review_gifts, toolset.gifts.filter(agent=agent))
        yield Remedy(f"accept-{toolset.pk}", f"Accept that {toolset} uses the company's key", effect, act)


def _acted_for(agents: list[Agent]) -> set[Person]:
    delegations = Delegation.objects.filter(unexpired(), agent__in=agents)
    people = Person.objects.filter(Person.ACTIVE).prefetch_related("teams")
    if any(agent.open_to_anyone for agent in agents) or delegations.filter(person=None, team=None).exists():
        return set(people)
    return set(people.filter(Q(pk__in=delegations.values("person_id")) | Q(teams__in=delegations.values("team_id"))))


def _admitted(toolset: Toolset, people: set[Person]) -> set[Person]:
    limit = toolset.limit()
    return {
        person
        for person in people
        if limit is None
        or limit.admits(frozenset(team.pk for team in person.teams.all()), frozenset(map(str.casefold, person.roles)))
    }


def _gain(asker: Person, people: set[Person], agents: Iterable[Agent] = (), toolset: Toolset | None = None) -> str:
    triggered = set() if toolset and toolset.limited else agents_with_triggers()
    triggers = [f"the triggers of {agent}" for agent in agents if agent.pk in triggered]
    others = [*triggers, *sorted(map(str, people - {asker}))]
    return f"Others who gain access: {_some(others)}." if others else _NOBODY_ELSE


def _some(names: Iterable[str]) -> str:
    names = list(names)
    more = len(names) - _NAMED_AT_MOST
    return ", ".join(names[:_NAMED_AT_MOST]) + (f" and {more:,} more" if more > 0 else "")
