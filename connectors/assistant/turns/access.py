"""What an agent that runs inside Patchbay may do just now, read afresh before each step."""

from dataclasses import dataclass

from connectors.broker.access import Access
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.gate.snapshot import find_run, snapshot
from connectors.broker.offer import Offer, offer_for
from connectors.toolsets.rules import CLEARANCE_NEEDED, is_cleared
from people.levels import CLEARANCE_RANK, Clearance
from people.models import Agent
from people.scope import tenant_scope


@dataclass(frozen=True)
class TurnAccess:
    run: RunFacts
    access: Access
    offer: Offer
    instructions: str
    colleagues: dict[str, str]
    """The agents that it may hand work on to: names by slug."""


def access_to(run_id: str, door: str) -> Access:
    """As the run's own token would have it, so that the turn can do no more than its run, and ends with it."""
    return Access(door, token_hash=find_run(run_id).token_hash)


def standing_in(run_id: str, door: str) -> TurnAccess:
    run, access = find_run(run_id), access_to(run_id, door)
    with tenant_scope(run.tenant.id):
        offer, agent = offer_for(run, access), Agent.objects.fetch(pk=run.agent.id)
        others = [snapshot().agent(pk) for pk in agent.hands_on_to.order_by("slug").values_list("pk", flat=True)]
    cleared = CLEARANCE_RANK[run.agent.clearance]
    # The answer comes back to this agent's model, which must be cleared for all that the other reads.
    colleagues = {
        other.slug: other.name
        for other in others
        if other.active
        and other.routes.own
        and CLEARANCE_RANK[other.routes.reads_up_to] <= cleared
        and (run.asker is None or other.acts_for(run.asker))
    }
    return TurnAccess(run, access, offer, agent.instructions, colleagues)


def clearance_for(tool: ToolFacts, run: RunFacts) -> str:
    needed = [CLEARANCE_NEEDED[gift.label] for gift in tool.gifts if is_cleared(run.agent.clearance, gift.label)]
    return max(needed, key=CLEARANCE_RANK.__getitem__, default=Clearance.INTERNAL)
