"""The models that Patchbay can reach for an agent, as facts."""

from collections import defaultdict
from collections.abc import Collection
from dataclasses import dataclass, field

from connectors.toolsets.models import Gift
from connectors.toolsets.rules import CLEARANCE_NEEDED, is_cleared
from connectors.upstream.source import EgressPolicy, Json
from people.levels import CLEARANCE_RANK, Clearance
from people.models import Agent, LanguageModel


@dataclass(frozen=True, slots=True)
class ModelFacts:
    id: str
    name: str
    kind: str
    base_url: str
    model: str
    clearance: str
    local: bool
    request_settings: Json = field(hash=False)
    context_tokens: int | None
    egress: EgressPolicy
    sealed_key: bytes = field(repr=False)
    sealed_values: bytes = field(repr=False)

    @classmethod
    def of(cls, row: LanguageModel, egress: EgressPolicy) -> "ModelFacts":
        sealed = bytes(row.sealed_key), bytes(row.sealed_values)
        terms = row.clearance, row.local, row.request_settings, row.context_tokens
        return cls(row.pk, row.name, row.kind, row.base_url, row.model, *terms, egress, *sealed)


@dataclass(frozen=True, slots=True)
class Routes:
    routed: bool = False
    local: bool = False
    """An admin says that the agent's own model is."""
    own: ModelFacts | None = None
    """None unless the agent's model is connected."""
    pin_target: ModelFacts | None = None
    reads_up_to: str = Clearance.INTERNAL
    """The clearance that its toolsets call for. A model that takes over its conversation sees all of that."""


def describe_routes(agents: Collection[Agent], egress: EgressPolicy) -> dict[str, Routes]:
    """By agent id. It costs no query unless one of them has a connected model."""
    routes = {agent.pk: Routes(agent.routed, agent.model is not None and agent.model.local) for agent in agents}
    connected = {agent: agent.model for agent in agents if agent.model and agent.model.base_url}
    if not connected:
        return routes
    row = LanguageModel.objects.filter(pin_target=True).first()
    target = ModelFacts.of(row, egress) if row else None
    labels = defaultdict(set)
    for agent_id, label in Gift.objects.filter(agent__in=list(connected)).values_list("agent_id", "toolset__label"):
        labels[agent_id].add(label)
    for agent, model in connected.items():
        needed = [CLEARANCE_NEEDED[label] for label in labels[agent.pk] if is_cleared(model.clearance, label)]
        highest = max(needed, key=CLEARANCE_RANK.__getitem__, default=Clearance.INTERNAL)
        routes[agent.pk] = Routes(agent.routed, model.local, ModelFacts.of(model, egress), target, highest)
    return routes
