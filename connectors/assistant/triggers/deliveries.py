"""Makes a turn of each delivery to a webhook whose agent Patchbay runs."""

from django.db.models import QuerySet

from connectors.assistant.chats.lifecycle import add_chat, add_turn
from connectors.assistant.llm.budgets import why_spent
from connectors.assistant.models import Turn, TurnState
from connectors.assistant.turns.jobs import start
from connectors.assistant.turns.outcomes import capped
from connectors.broker.explain.why import unopened_run
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.models import Origin
from connectors.broker.store.batch import CallBatch
from connectors.broker.webhooks import leases
from connectors.broker.webhooks.models import Delivery
from people.changes import changing
from people.models import Agent
from people.principal import Principal

MOST_AT_ONCE = 4
"""For one agent. The rest stay in their webhook's backlog, whose limit holds a sender back."""

_NO_INSTRUCTIONS = "Say what this delivery is about."


def to_answer() -> QuerySet[Delivery]:
    return leases.on_offer().filter(webhook__run_here=True, webhook__agent__model__base_url__gt="")


def answer_deliveries(agent_id: str, *, by: Principal) -> None:
    while _has_tokens(agent_id) and _answer_one(agent_id, by):
        pass


def _has_tokens(agent_id: str) -> bool:
    """Under a spent budget deliveries wait, since the turn that took one would fail and nobody sends it again."""
    budgeted = Agent.objects.filter(pk=agent_id).exclude(daily_tokens=None, daily_tokens_per_person=None).first()
    if budgeted is None:
        return True
    run = snapshot().describe_run(unopened_run(budgeted, None))
    return why_spent(CallBatch([run], lock=False), run) is None


def _answer_one(agent_id: str, by: Principal) -> bool:
    """The delivery is done in the commit that makes its turn, so it starts exactly one."""
    with changing(by):
        at_work = Turn.objects.filter(due_at__isnull=False, state=TurnState.WORKING, origin=Origin.WEBHOOK)
        if at_work.filter(chat__agent_id=agent_id).count() >= MOST_AT_ONCE:
            return False
        agent = Agent.objects.filter(pk=agent_id, model__base_url__gt="").first()
        collected = leases.collect(agent, by=by) if agent else None
        if collected is None:
            return False
        run, webhook = collected.opened.run, collected.delivery.webhook
        payload = capped(collected.payload.decode("utf-8-sig", "replace"))
        start(add_turn(add_chat(run, webhook.name), run, webhook.instructions or _NO_INSTRUCTIONS, payload))
        leases.finish(collected.delivery, by=by)
    return True
