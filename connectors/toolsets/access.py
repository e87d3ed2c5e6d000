"""Which toolsets someone sees, and what a manager may do with them. A `why_not` returns nothing when they may."""

from django.db.models import Q, QuerySet

from connectors.registry.access import managed_connectors, standing
from connectors.registry.permissions import why_not_manage
from connectors.toolsets.models import Gift, Toolset
from people.models import Agent
from people.principal import Principal


def visible_toolsets(by: Principal) -> QuerySet[Toolset]:
    """Those of the connectors that they manage, and those held by agents that they manage."""
    toolsets = Toolset.objects.including("connector__connection", "connector__status")
    if by.is_admin:
        return toolsets
    held = Gift.objects.filter(agent__team_id__in=by.managed_team_ids).values("toolset_id")
    return toolsets.filter(Q(connector__in=managed_connectors(by).values("pk")) | Q(pk__in=held))


def why_not_change(by: Principal, toolset: Toolset) -> str:
    if by.is_admin or (by.person and toolset.created_by_id == by.person.pk):
        return why_not_manage(standing(by, toolset.connector))
    return "Only an admin, or the manager who made this toolset, can change or give it."


def why_not_take(by: Principal, agent: Agent) -> str:
    return "" if by.manages(agent.team_id) else f"Only an admin or a manager of its team can change what {agent} holds."


def why_not_give(by: Principal, toolset: Toolset, agent: Agent) -> str:
    return why_not_change(by, toolset) or why_not_take(by, agent)
