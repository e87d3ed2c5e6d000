"""Which model reads a run's results, and whether sensitive ones would stay local. Pure, like the gate."""

from typing import NamedTuple

from connectors.broker.gate.facts import RunFacts
from connectors.broker.gate.model_facts import ModelFacts
from connectors.broker.models import Reader
from people import page_urls
from people.levels import CLEARANCE_RANK

LOCAL_MODEL_REQUIRED = "local_model_required"


class Obstacle(NamedTuple):
    """What a refusal is made from."""

    code: str
    message: str
    fix: str


def pick_route(run: RunFacts, *, pinned: bool) -> ModelFacts | Obstacle:
    """The one place that picks a model. Nothing that a request says reaches it, and it names no second choice."""
    agent, routes = run.agent, run.agent.routes
    if not is_routed(run):
        message = f"{agent.name} does not reach its model through Patchbay. An admin can switch that on."
        return Obstacle("not_routed", message, page_urls.agent_model(agent.slug))
    if routes.own is None:
        message = f"{agent.name} has no model that Patchbay is connected to. An admin can give it one."
        return Obstacle("model_not_connected", message, page_urls.agent_model(agent.slug))
    if not pinned:
        return routes.own
    model = routes.pin_target or routes.own
    if not model.local:
        message = "Sensitive data stays on a local model, and none is set to take it. An admin can choose one."
        return Obstacle(LOCAL_MODEL_REQUIRED, message, page_urls.models())
    if CLEARANCE_RANK[model.clearance] < CLEARANCE_RANK[routes.reads_up_to]:
        message = (
            f"Sensitive data stays on {model.name}, which is not cleared for the {routes.reads_up_to} data "
            f"that {agent.name} reads. An admin can raise its clearance."
        )
        return Obstacle("model_not_cleared", message, page_urls.models())
    return model


def is_routed(run: RunFacts) -> bool:
    return run.reader == Reader.PATCHBAY or run.agent.routes.routed


def can_be_pinned(run: RunFacts) -> bool:
    """Whether Patchbay picks the model that reads this run, or has an admin's word that it is local."""
    if run.reader == Reader.CLIENT:
        return run.opener.local
    return is_routed(run) or run.agent.routes.local


def why_not_local(run: RunFacts) -> Obstacle | None:
    """None when what this run reads would stay on a local model, once its conversation is pinned."""
    agent = run.agent
    if run.answers_to_hosted:
        message = (
            f"{agent.name} would take sensitive data back to an agent whose model may be hosted. "
            "An admin can route the model of the agent that handed this work on."
        )
        return Obstacle(LOCAL_MODEL_REQUIRED, message, page_urls.models())
    if run.reader == Reader.CLIENT:
        message = "Sensitive data goes only to a client whose model is local. An admin can mark this one as local."
        return None if run.opener.local else Obstacle(LOCAL_MODEL_REQUIRED, message, page_urls.tokens())
    if is_routed(run):
        route = pick_route(run, pinned=True)
        return route if isinstance(route, Obstacle) else None
    message = (
        f"Sensitive data stays on a local model, and {agent.name}'s may be hosted. "
        "An admin can route its model through Patchbay, or give it a local one."
    )
    return None if agent.routes.local else Obstacle(LOCAL_MODEL_REQUIRED, message, page_urls.agent_model(agent.slug))


def why_not_join(run: RunFacts) -> Obstacle | None:
    """Why the run may not work in a pinned conversation.

    One person's MCP clients share a conversation but no history, so a hosted one keeps its other tools.
    """
    return None if run.reader == Reader.CLIENT and not run.answers_to_hosted else why_not_local(run)
