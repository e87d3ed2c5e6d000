"""Raises the alerts that calls give cause for. It reads their events as they are chained, so a call pays nothing."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.dispatch import receiver

from audit.chain import HASHED, events_linked
from audit.types import EventType
from connectors.broker.approvals import queue
from connectors.broker.models import TRIGGERS, Covers
from connectors.registry.models import Connector
from people import page_urls
from people.alerts import raise_alert, withdraw_alert
from people.models import Agent, AgentApprover, Organisation
from people.scope import tenant_scope

Events = list[dict[str, Any]]

_TYPE, _OUTCOME = HASHED.index("type"), HASHED.index("outcome")
_ABOUT_APPROVALS = frozenset(type for type in EventType.values if type.startswith("approval_"))


@receiver(events_linked)
def raise_alerts(organisation_id: str, events: Sequence[Sequence[Any]], **_: Any) -> None:
    noted = [
        dict(zip(HASHED, event, strict=True))
        for event in events
        if event[_OUTCOME] in ("outcome_unknown", "refused") or event[_TYPE] in _ABOUT_APPROVALS
    ]
    if not noted:
        return
    with tenant_scope(organisation_id), transaction.atomic():
        if Organisation.objects.filter(pk=organisation_id).exists():
            _unknown_outcomes([event for event in noted if event["outcome"] == "outcome_unknown"])
            _spent_budgets([event for event in noted if event["type"] == EventType.CALL_REFUSED])
            _waiting_approvals([event for event in noted if event["type"] in _ABOUT_APPROVALS])


def _by(column: str, events: Events) -> dict[str, Events]:
    groups = defaultdict(list)
    for event in events:
        groups[event[column]].append(event)
    return groups


def _unknown_outcomes(events: Events) -> None:
    """A read that a crash cut short changed nothing."""
    for slug, writes in _by("connector", [event for event in events if event["data"].get("kind") != "read"]).items():
        name = Connector.objects.filter(slug=slug).values_list("name", flat=True).first() or slug
        raise_alert(
            "outcome_unknown",
            f"outcome:{slug}",
            f"A write to {name} may or may not have been made",
            body=f"{writes[-1]['tool']} was sent for {writes[-1]['agent']}, and no answer came. Check it in {name}.",
            link=page_urls.audit_log(connector=slug, outcome="outcome_unknown"),
            times=len(writes),
        )


def _spent_budgets(events: Events) -> None:
    spent = _by("agent", [event for event in events if event["data"].get("code") == "budget_spent"])
    for agent in Agent.objects.filter(slug__in=spent):
        last = spent[agent.slug][-1]
        raise_alert(
            "budget_spent",
            f"calls-budget:{agent.pk}:{last['at']:%Y-%m-%d}",
            f"{agent} has spent a daily budget of calls",
            body=f"Its calls for {last['person'] or 'triggers'} are refused until midnight UTC, or a larger budget.",
            link=page_urls.agent(agent.slug, "delegations"),
            once=True,
        )


def _waiting_approvals(events: Events) -> None:
    """Only those that wait for someone besides their asker, who is watching."""
    requested = [event["data"].get("call") for event in events if event["type"] == EventType.APPROVAL_REQUESTED]
    for agent in Agent.objects.filter(slug__in={event["agent"] for event in events}):
        others = AgentApprover.objects.filter(agent=agent).exclude(person=OuterRef("run__person"))
        for_team = queue.waiting().filter(Q(run__origin__in=TRIGGERS) | Exists(others), run__agent=agent)
        rows = for_team.filter(call_id__in=requested).values_list("covered", "call__about", "connector_name")
        new = [f"{about['tool']} in {name}" for covered, about, name in rows if Covers.APPROVER not in covered]
        topic = f"approvals:{agent.pk}"
        if new:
            title, body = f"{agent} is waiting for approval", f"The latest call is {new[-1]}."
            raise_alert("approvals_waiting", topic, title, body=body, link="/approvals", times=len(new))
        elif not for_team.exists():
            withdraw_alert(topic)
