"""Makes toolsets, and gives them to agents."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

from audit.types import EventType
from audit.writer import differences
from connectors.registry.access import managed_connector, refuse, standing
from connectors.registry.actions.tools import tools_named
from connectors.registry.models import Connector
from connectors.registry.permissions import why_not_once_live
from connectors.registry.validators import clean_name, trimmed
from connectors.toolsets.access import why_not_change, why_not_give, why_not_take
from connectors.toolsets.models import Gift, Toolset, ToolsetTool
from connectors.toolsets.rules import CLEARANCE_NEEDED, Label, Material
from connectors.toolsets.shared_key import reaches, review_gifts
from people.changes import changing, record
from people.errors import Invalid
from people.levels import CLEARANCE_RANK
from people.models import Agent, Team
from people.principal import Principal

MAX_ROLES = 100


def create_toolset(
    connector: Connector, *, by: Principal, name: str, understood: bool = False, **contents: Any
) -> Toolset:
    """`contents` are those of `change_toolset`."""
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        toolset = Toolset.objects.create(connector=connector, name=clean_name(name), created_by=by.person)
        with _recorded(toolset, by, understood, new=True):
            _fill(toolset, by, **contents)
        return toolset


def change_toolset(toolset: Toolset, *, by: Principal, understood: bool = False, **contents: Any) -> Toolset:
    """Takes `name`, `label`, `tools` (names), `resources`, `prompts`, `agents`, `teams` and `roles`.

    What is left out stays as it is.
    """
    with changing(by):
        toolset = _fresh(toolset, by)
        if contents.keys() != {"agents"} or not any(by.manages(agent.team_id) for agent in toolset.agents.all()):
            refuse(why_not_change(by, toolset))
        with _recorded(toolset, by, understood):
            _fill(toolset, by, **contents)
        return toolset


def give_toolset(toolset: Toolset, agent: Agent, *, by: Principal, understood: bool = False) -> Toolset:
    with changing(by):
        toolset, agent = _fresh(toolset, by), Agent.objects.fetch(pk=agent.pk)
        refuse(why_not_give(by, toolset, agent))
        with _recorded(toolset, by, understood, agent=agent):
            Gift.objects.get_or_create(toolset=toolset, agent=agent)
        return toolset


def take_toolset(toolset: Toolset, agent: Agent, *, by: Principal) -> None:
    with changing(by):
        toolset, agent = _fresh(toolset, by), Agent.objects.fetch(pk=agent.pk)
        refuse(why_not_take(by, agent))
        with _recorded(toolset, by, understood=False, agent=agent):
            toolset.gifts.filter(agent=agent).delete()


def delete_toolset(toolset: Toolset, *, by: Principal) -> None:
    with changing(by):
        toolset = _fresh(toolset, by)
        refuse(why_not_change(by, toolset))
        _remember_labels(toolset.connector, by)
        _record(toolset, "deleted", by, before=_describe(toolset))
        toolset.delete()


def _fresh(toolset: Toolset, by: Principal) -> Toolset:
    by.require_manage_scope()
    return Toolset.objects.including("connector__connection", "connector__status").fetch(pk=toolset.pk)


@contextmanager
def _recorded(
    toolset: Toolset, by: Principal, understood: bool, *, new: bool = False, agent: Agent | None = None
) -> Iterator[None]:
    gifts = Gift.objects.filter(toolset=toolset, **({"agent": agent} if agent else {}))
    before, reached = {} if new else _describe(toolset), reaches(gifts)
    yield
    if change := differences(before, _describe(toolset)):
        _record(toolset, "created" if new else "changed", by, agent=agent.slug if agent else "", **change)
    review_gifts(gifts, by=by, understood=understood, before=reached)


def _fill(
    toolset: Toolset,
    by: Principal,
    *,
    name: str | None = None,
    label: str | None = None,
    tools: Iterable[str] | None = None,
    resources: bool | None = None,
    prompts: bool | None = None,
    agents: Iterable[Agent] | None = None,
    teams: Iterable[Team] | None = None,
    roles: Iterable[str] | None = None,
) -> None:
    floors = _remember_labels(toolset.connector, by)
    if name is not None:
        toolset.name = clean_name(name)
    for material, on in ((Material.RESOURCES, resources), (Material.PROMPTS, prompts)):
        if on is not None:
            _switch(toolset, material, on, by)
    if label is not None:
        _set_label(toolset, label, by)
    if tools is not None:
        chosen = tools_named(toolset.connector, [trimmed(name) for name in tools])
        if any(_rank(toolset.label) < _rank(floors[name]) for name in chosen.keys() & floors.keys()):
            refuse(why_not_once_live(standing(by, toolset.connector), "put a tool under a lower label than it has had"))
        toolset.tools.set(chosen.values())
    if teams is not None:
        toolset.teams.set(teams)
    if roles is not None:
        toolset.roles = _clean_roles(roles)
    if teams is not None or roles is not None:
        toolset.limited = bool(toolset.roles) or toolset.teams.exists()
    toolset.save()
    if agents is not None:
        _set_agents(toolset, set(agents), by)


def _switch(toolset: Toolset, material: Material, on: bool, by: Principal) -> None:
    if on and material not in toolset.materials():
        refuse(why_not_once_live(standing(by, toolset.connector), f"turn {material} on"))
    setattr(toolset, material, on)


def _set_label(toolset: Toolset, label: str, by: Principal) -> None:
    if label not in Label.values:
        raise Invalid.field("label", f"The label is one of: {', '.join(Label.values)}.")
    if _rank(label) < _rank(toolset.label) and (toolset.materials() or toolset.tools.exists()):
        refuse(why_not_once_live(standing(by, toolset.connector), "lower a label"))
    toolset.label = label


def _set_agents(toolset: Toolset, wanted: set[Agent], by: Principal) -> None:
    holding = set(toolset.agents.all())
    for agent in wanted - holding:
        refuse(why_not_give(by, toolset, agent))
    for agent in holding - wanted:
        refuse(why_not_take(by, agent))
    toolset.agents.set(wanted)


def _remember_labels(connector: Connector, by: Principal) -> dict[str, str]:
    """Each tool's lowest label, kept so that a manager cannot lower one by emptying a toolset and making another."""
    asker = standing(by, connector)
    if asker.admin or asker.draft:
        return {}
    held = ToolsetTool.objects.filter(toolset__connector=connector).values_list("tool__name", "toolset__label")
    lowest = dict(sorted(held, key=lambda pair: -_rank(pair[1])))
    connector.status.label_floors = {**connector.status.label_floors, **lowest}
    connector.status.save(update_fields=["label_floors"])
    return dict(connector.status.label_floors)


def _rank(label: str) -> int:
    return CLEARANCE_RANK[CLEARANCE_NEEDED[label]]


def _clean_roles(roles: Iterable[str]) -> list[str]:
    try:
        unique = {role.casefold(): role for role in map(clean_name, roles)}
    except Invalid:
        raise Invalid.field("roles", "A role is 1 to 80 visible characters.") from None
    if len(unique) > MAX_ROLES:
        raise Invalid.field("roles", f"A toolset names at most {MAX_ROLES} roles.")
    return sorted(unique.values())


def _describe(toolset: Toolset) -> dict[str, Any]:
    return {
        "name": toolset.name,
        "label": str(toolset.label),
        "tools": sorted(toolset.tools.values_list("name", flat=True)),
        "resources": toolset.resources,
        "prompts": toolset.prompts,
        "agents": sorted(toolset.agents.values_list("slug", flat=True)),
        "limited": toolset.limited,
        "teams": sorted(toolset.teams.values_list("name", flat=True)),
        "roles": toolset.roles,
    }


def _record(toolset: Toolset, change: str, by: Principal, **details: Any) -> None:
    about = {"connector": toolset.connector.slug, "toolset": toolset.name, "toolset_id": toolset.pk}
    record(EventType.TOOLSET_CHANGED, by, change=change, **about, **details)
