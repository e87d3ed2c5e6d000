"""An agent's daily budgets of model tokens: what a request has used, and whether another may start."""

from dataclasses import dataclass, field
from datetime import date
from typing import Any, NamedTuple

from django.db import transaction

from connectors.assistant.llm.context import tokens_in
from connectors.broker.gate.checks import Refusal
from connectors.broker.gate.facts import RunFacts
from connectors.broker.store.batch import CallBatch
from connectors.broker.store.counts import tokens_name
from connectors.upstream.source import Json
from people import notices, page_urls
from people.alerts import raise_alert
from people.fair import in_thread
from people.models import Agent, Alert
from people.scope import tenant_scope

_MOST_BELIEVED = 100_000_000
"""Of one request. A server's wild figure must not overflow a counter."""


class Used(NamedTuple):
    input_tokens: int
    output_tokens: int
    estimated: bool


@dataclass(slots=True)
class Meter:
    """Watches one reply go by."""

    request: Json
    began: bool = False
    _usage: Json = field(default_factory=dict)
    _written: list[str] = field(default_factory=list)
    """Since the server last counted its output. Some count only in their first chunk."""

    def watch(self, chunk: Json) -> None:
        self.began, self._usage = True, chunk.get("usage") or self._usage
        for choice in chunk["choices"]:
            delta = choice["delta"]
            for part in (delta, *(call["function"] for call in delta.get("tool_calls") or ())):
                self._written += (text for name, text in part.items() if name != "role" and isinstance(text, str))
        if _believed((chunk.get("usage") or {}).get("completion_tokens")):
            self._written.clear()

    async def used(self) -> Used:
        """The server's own figures, and an estimate of what they leave out."""
        read, wrote, total = (_believed(self._usage.get(f"{it}_tokens")) for it in ("prompt", "completion", "total"))
        if read and total > read + wrote:  # Some vendors count reasoning, or all output, only in the total.
            wrote = total - read
            self._written.clear()
        if read and not any(self._written):
            return Used(read, wrote, estimated=False)
        return await in_thread(self._estimate, read, wrote)

    def _estimate(self, read: int, wrote: int) -> Used:
        asked = [self.request.get(name) or [] for name in ("messages", "tools", "functions")]
        text = "".join(self._written)
        return Used(read or tokens_in(asked), wrote + (tokens_in(text) if text else 0), estimated=True)


def _believed(count: Any) -> int:
    return min(max(count, 0), _MOST_BELIEVED) if type(count) is int else 0


def spend(batch: CallBatch, run: RunFacts, used: Used) -> None:
    """Counted with or without a budget, so that one which is set at noon knows of the morning."""
    for person_id in ("", run.person.id) if run.person else ("",):
        name = tokens_name(run.agent.id, person_id, batch.now)
        batch.counts.add_tokens(run.tenant.id, name, used.input_tokens + used.output_tokens)


def why_spent(batch: CallBatch, run: RunFacts) -> Refusal | None:
    """One query where there is a budget, and none where there is not. The day's first refusal raises the alert."""
    agent = run.agent
    asked = [(agent.daily_tokens, None), *([(agent.daily_tokens_per_person, run.person)] if run.person else [])]
    budgets = {
        tokens_name(agent.id, person.id if person else "", batch.now): (most, person)
        for most, person in asked
        if most is not None
    }
    for name, spent in batch.counts.tokens(budgets).items():
        most, person = budgets[name]
        if spent >= most:
            whose = f" for {person.name}" if person else ""
            title = f"{agent.name} has spent today's budget of {most:,} model tokens{whose}"
            _announce(run, title, "person" if person else "all", most, batch.now.date())
            message = f"{title}. It starts again at midnight UTC, and the agent's manager can raise it."
            return Refusal("budget_spent", message, page_urls.agent_budget(agent.slug))
    return None


def _announce(run: RunFacts, title: str, budget: str, most: int, day: date) -> None:
    """Once a day, and again if the budget is changed and spent anew."""
    topic, link = f"tokens:{run.agent.id}:{budget}", page_urls.agent_budget(run.agent.slug)
    once = f"{topic}:{most}:{day}"
    body = "Requests to its model are refused until midnight UTC, unless the budget is raised."
    with tenant_scope(run.tenant.id):
        if Alert.objects.filter(topic=once).exists():
            return  # Before the transaction, which on SQLite would make every refusal wait its turn to write.
        with transaction.atomic():
            if raise_alert("budget_spent", once, title, body=body, link=link, once=True):
                team = Agent.objects.filter(pk=run.agent.id).values_list("team_id", flat=True).first()
                notices.notify(notices.managers(team), "budget_spent", title, body=body, link=link, topic=topic)
