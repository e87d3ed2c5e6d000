"""Who can reach this?: the gate's answer about one tool for every agent that holds it, and every person."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import NamedTuple

from django.db.models import Q
from django.utils import timezone

from connectors.broker.approvals.standing import in_force
from connectors.broker.gate.checks import Decision, Refusal, decide
from connectors.broker.gate.facts import AgentFacts, Moment, Opener, PersonFacts, RunFacts, ToolFacts
from connectors.broker.gate.resource_tools import FETCHES
from connectors.broker.gate.snapshot import Snapshot, snapshot
from connectors.broker.models import Origin, StandingApproval
from connectors.broker.policy.queries import foresight
from connectors.registry.access import managed_connectors
from connectors.registry.kinds import Kind
from connectors.registry.models import Connector, Tool
from connectors.toolsets.models import Toolset, ToolsetTool
from people.access import managed_agents, manages_agents
from people.errors import Forbidden
from people.levels import Risk
from people.models import Membership, Person, Role
from people.principal import Principal
from vault.keys import SealedKey
from vault.models import Key

FAR_OFF = datetime.max.replace(tzinfo=UTC)


class Way(NamedTuple):
    agent: AgentFacts
    needs_key: bool
    """All that is missing is the person's own key, which they can add themselves."""


class Reacher(NamedTuple):
    email: str
    name: str
    ways: list[Way]


@dataclass
class Holder:
    agent: AgentFacts
    trigger_refusal: Refusal | None
    people: int = 0
    refusal: Refusal | None = None
    """Why nobody gets through, when nobody does."""
    rules: list[str] = field(default_factory=list)
    """Those that hold some of its calls for approval, or turn on their arguments."""
    standing: list[StandingApproval] = field(default_factory=list)

    @property
    def toolsets(self) -> list[str]:
        return [gift.name for gift in _held_by(self.agent).gifts]


class Reached(NamedTuple):
    holders: list[Holder]
    people: list[Reacher]
    """In order of email."""


class _Ruled(NamedTuple):
    """As much of a person as the organisation's rules read."""

    email: str
    team_ids: frozenset[str]
    roles: frozenset[str]


class _Likeness(NamedTuple):
    """All that the gate can tell people apart by, so that it is asked once for all who are alike."""

    active: bool
    admin: bool
    key_works: bool | None
    id: str
    team_ids: frozenset[str]
    roles: frozenset[str]
    ruled: _Ruled

    def seen_by(self, named: frozenset[str]) -> "_Likeness":
        """An id, team or role that no delegation or toolset names makes no difference."""
        own_id = self.id if self.id in named else ""
        return self._replace(id=own_id, team_ids=self.team_ids & named, roles=self.roles & named)

    def as_facts(self, connector_id: str) -> PersonFacts:
        keys = {} if self.key_works is None else {connector_id: SealedKey("", None, self.key_works, b"")}
        return PersonFacts(
            id=self.id,
            email=self.ruled.email,
            name="some people",
            active=self.active,
            admin=self.admin,
            team_ids=self.team_ids | self.ruled.team_ids,
            roles=self.roles | self.ruled.roles,
            password_digest="",
            keys=keys,
            allowed_front_ends=frozenset(),
        )


def tools_to_trace(connector: Connector, *, by: Principal) -> list[Tool]:
    """For a manager: those of their own connectors, and those that their agents hold.

    Resources and prompts come last, where a toolset gives them, as rows that are never saved.
    """
    by.require_manage_scope()
    if not manages_agents(by):
        raise Forbidden("Only admins and managers can see who reaches a tool.", code="manager_required")
    held = ToolsetTool.objects.filter(toolset__gifts__agent__in=managed_agents(by)).values("tool_id")
    tools = Tool.objects.filter(connector=connector).defer("definition", "served").order_by("name")
    toolsets = Toolset.objects.filter(connector=connector)
    if not by.is_admin:
        theirs = Q(connector__in=managed_connectors(by))
        tools = tools.filter(theirs | Q(pk__in=held))
        toolsets = toolsets.filter(theirs | Q(gifts__agent__in=managed_agents(by)))
    given = {material for toolset in toolsets for material in toolset.materials()}
    fetches = [name for name, material in FETCHES.items() if material in given]
    return [*tools, *(Tool(connector=connector, name=name, kind=Kind.READ, risk=Risk.LOW, on=True) for name in fetches)]


def reach(tool: Tool, *, by: Principal) -> Reached:
    """Through the agents that `by` manages, in a fixed number of queries."""
    facts, moment = snapshot(), Moment.unspent(timezone.now())
    agents = sorted(facts.holders_of(tool, managed_agents(by)), key=lambda agent: agent.name.casefold())
    named = {agent.id: _named_by(agent) for agent in agents}
    everyone = _everyone(
        tool.connector_id, frozenset().union(*named.values()), facts.rules.reads if facts.rules else ()
    )
    alike = Counter(likeness for _, _, likeness in everyone)
    ways: dict[_Likeness, list[Way]] = defaultdict(list)
    holders = []
    foresee = foresight()
    given = [it for it in in_force().filter(connector_id=tool.connector_id).order_by("pk") if tool.name in it.tools]

    def ask(agent: AgentFacts, person: _Likeness | None, *, asked: bool) -> Decision:
        run, held = _run(facts, agent, person, asked=asked), _held_by(agent)
        return decide(run, held, moment, ruling=foresee(run, held))

    for agent in agents:
        subject_id = agent.sole_subject(moment.now)
        subject = next((likeness for likeness in alike if likeness.id == subject_id), None)
        trigger = ask(agent, subject, asked=False)
        holder = Holder(agent, trigger.refusal, standing=[it for it in given if it.agent_id == agent.id])
        decisions: dict[_Likeness, Decision] = {}
        for likeness, count in alike.items():
            seen = likeness.seen_by(named[agent.id])
            if seen not in decisions:
                decisions[seen] = ask(agent, seen, asked=True)
            if decisions[seen].offered:
                ways[likeness].append(Way(agent, decisions[seen].refusal is not None))
                holder.people += count
        if decisions and not holder.people:
            holder.refusal = max(decisions.values(), key=_checks_passed).refusal
        rulings = {decision.ruling for decision in (trigger, *decisions.values()) if decision.offered}
        holder.rules = sorted({rule.name for ruling in rulings for rule in (*ruling.held_by, *ruling.undecided)})
        holders.append(holder)
    return Reached(holders, [Reacher(email, name, ways[it]) for email, name, it in everyone if it in ways])


def _held_by(agent: AgentFacts) -> ToolFacts:
    [tool] = *agent.tools, *agent.materials.values()
    return tool


def _checks_passed(decision: Decision) -> int:
    return list(decision.results.values()).index(decision.refusal)


def _run(facts: Snapshot, agent: AgentFacts, person: _Likeness | None, *, asked: bool) -> RunFacts:
    tool = _held_by(agent)
    return RunFacts(
        id="",
        tenant=facts.tenant,
        agent=agent,
        person=person.as_facts(tool.connector.id) if person else None,
        origin=Origin.ASK if asked else Origin.SCHEDULE,
        asked=asked,
        opener=Opener("person" if asked else "agent", ""),
        token_hash="",
        conversation_id="",
        expires_at=FAR_OFF,
        rules=facts.rules,
    )


def _named_by(agent: AgentFacts) -> frozenset[str]:
    """The people, teams and roles in the agent's delegations, its toolsets' limits and their acknowledgements."""
    named = {delegation.subject_id for delegation in agent.delegations if delegation.subject_id}
    for gift in _held_by(agent).gifts:
        if gift.acknowledged:
            named |= gift.acknowledged.audience
        for limit in (gift.limit, gift.acknowledged.limit if gift.acknowledged else None):
            if limit:
                named |= limit.team_ids | limit.roles
    return frozenset(named)


def _everyone(
    connector_id: str, named: frozenset[str], read_by_rules: Sequence[str]
) -> list[tuple[str, str, _Likeness]]:
    teams = defaultdict(set)
    for person_id, team_id in Membership.objects.values_list("person_id", "team_id"):
        teams[person_id].add(team_id)
    keys = dict(Key.objects.filter(connector_id=connector_id, person__isnull=False).values_list("person_id", "works"))
    people = Person.objects.filter(offboarded_at=None)
    everyone = []
    for email, name, pk, role, roles, active in sorted(
        people.values_list("email", "name", "pk", "role", "roles", "user__is_active")
    ):
        folded = frozenset(map(str.casefold, roles))
        ruled = _Ruled(
            email if "person.email" in read_by_rules else "",
            frozenset(teams[pk] if "person.teams" in read_by_rules else ()),
            folded if "person.roles" in read_by_rules else frozenset(),
        )
        likeness = _Likeness(bool(active), role == Role.ADMIN, keys.get(pk), pk, frozenset(teams[pk]), folded, ruled)
        everyone.append((email, name or email, likeness.seen_by(named)))
    return everyone
