"""What an agent can do for one person, by the gate's own answers."""

from dataclasses import dataclass, field

from django.utils import timezone

from connectors.broker.explain.who_can_reach import FAR_OFF
from connectors.broker.explain.why import everything_held
from connectors.broker.gate.approval import needs_approval
from connectors.broker.gate.checks import decide
from connectors.broker.gate.facts import Moment, ToolFacts
from connectors.broker.gate.resource_tools import FETCHES
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.models import Origin, Reader, Run
from connectors.broker.policy.queries import foresight
from connectors.registry.kinds import Kind
from connectors.registry.models import KeyFormat
from people.models import Agent, Person


@dataclass
class System:
    name: str
    by_oauth: bool
    reads: int = 0
    writes: int = 0
    tools: list[tuple[ToolFacts, bool]] = field(default_factory=list)
    """Each with whether its calls wait for approval."""
    materials: list[str] = field(default_factory=list)
    key_link: str = ""
    """Where the person adds a key that they still need."""
    key_rejected: bool = False


@dataclass
class AgentReach:
    systems: list[System] = field(default_factory=list)
    unattended_writes: bool = False
    """Whether any write would run with nobody's approval."""

    @property
    def writes(self) -> bool:
        return any(system.writes for system in self.systems)

    @property
    def lacking_keys(self) -> list[System]:
        return [system for system in self.systems if system.key_link]


def reach_of(agent: Agent, person: Person) -> AgentReach:
    unopened = Run(agent=agent, person_id=person.pk, origin=Origin.ASK, reader=Reader.CLIENT, expires_at=FAR_OFF)
    run = snapshot().describe_run(unopened)
    moment, reach, foresee = Moment.unspent(timezone.now()), AgentReach(), foresight()
    systems: dict[str, System] = {}
    for tool in everything_held(run.agent):
        decision = decide(run, tool, moment, ruling=foresee(run, tool))
        if not decision.offered:
            continue
        by_oauth = tool.connector.endpoint.key_format == KeyFormat.OAUTH
        system = systems.setdefault(tool.connector.id, System(tool.connector.name, by_oauth))
        if tool.name in FETCHES:
            system.materials.append(FETCHES[tool.name].value)
        elif tool.kind == Kind.READ:
            system.reads += 1
        else:
            system.writes += 1
            reach.unattended_writes |= not needs_approval(run, tool)
        if tool.name not in FETCHES:
            system.tools.append((tool, needs_approval(run, tool, decision.ruling)))
        if refusal := decision.refusal:
            system.key_link, system.key_rejected = refusal.fix, refusal.code == "personal_key_rejected"
    reach.systems = sorted(systems.values(), key=lambda system: system.name.casefold())
    return reach
