"""The shared-key warning: each gift's reach is kept within what an admin said they understood."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.db.models import Prefetch, Q, QuerySet

from audit.types import EventType
from connectors.registry.key_choice import KeyKind, choose_key
from connectors.registry.models import Connector, State, Tool
from connectors.toolsets.models import Gift, Toolset
from connectors.toolsets.rules import EVERYBODY, MATERIALS_NEED_OWN_KEY, Exposure, Label
from people.changes import record
from people.errors import Conflict
from people.models import Agent, Delegation, Token, TokenKind, unexpired
from people.principal import Principal

_NAMED_AT_MOST = 10


def on_reach_changed(
    *,
    by: Principal,
    understood: bool = False,
    narrowing: bool = False,
    agent_id: str = "",
    connector_id: str = "",
    **_: Any,
) -> None:
    gifts = Gift.objects.all()
    if agent_id:
        gifts = gifts.filter(agent_id=agent_id)
    if connector_id:
        gifts = gifts.filter(toolset__connector_id=connector_id)
    # A change to an agent does not answer for a draft's gifts: Make live asks about those.
    review_gifts(gifts, by=by, understood=understood, narrowing=narrowing, ask_on_drafts=bool(connector_id))


def review_gifts(
    gifts: QuerySet[Gift],
    *,
    by: Principal,
    understood: bool,
    narrowing: bool = False,
    ask_on_drafts: bool = True,
    before: Mapping[Gift, Exposure | None] | None = None,
) -> None:
    """Call it inside a change, after it. A gift that reaches no further than it did `before` is never refused."""
    unanswered: dict[Gift, Exposure] = {}
    for gift, reach in reaches(gifts).items():
        earlier = (before or {}).get(gift)
        if reach is None or _is_acknowledged(gift, reach):
            _store(gift, reach)
        elif narrowing or (gift.toolset.connector.state == State.DRAFT and not (by.is_admin and ask_on_drafts)):
            continue
        elif (understood and by.is_admin) or not (earlier and earlier.covers(reach)):
            unanswered[gift] = reach
    if unanswered and not (understood and by.is_admin):
        advice = "Confirm that you understand to go on." if by.is_admin else "Only an admin can accept that: ask one."
        raise Conflict(f"{warning_about(unanswered)} {advice}", code="shared_key_warning")
    for gift, reach in unanswered.items():
        _store(gift, reach)
        about = {"connector": gift.toolset.connector.slug, "agent": gift.agent.slug, "toolset": gift.toolset.name}
        record(EventType.SHARED_KEY_ACKNOWLEDGED, by, **about, toolset_id=gift.toolset_id, reach=reach.to_json())


def unacknowledged(gifts: QuerySet[Gift]) -> list[Gift]:
    """The gifts that reach further than an admin has accepted."""
    return [gift for gift, reach in reaches(gifts).items() if reach and not _is_acknowledged(gift, reach)]


def reaches(gifts: QuerySet[Gift]) -> dict[Gift, Exposure | None]:
    """Each gift's present reach; None where it shows nobody but admins what the company's key sees."""
    loaded = gifts.select_related("agent", "toolset__connector__connection").prefetch_related(
        Prefetch("toolset__tools", Tool.objects.only("needs_own_key")),
        "toolset__teams",
        Prefetch("agent__delegations", Delegation.objects.including("person").filter(unexpired())),
    )
    return {gift: _reach(gift.toolset, gift.agent) for gift in loaded.order_by("pk")}


def warning_about(gifts: Iterable[Gift]) -> str:
    gifts = list(gifts)
    named = [f"{gift.agent} (through {gift.toolset} on {gift.toolset.connector})" for gift in gifts]
    warning = f"Everyone who uses {_some(named)} will see whatever the company's key sees, not just their own records."
    triggered = agents_with_triggers()
    if names := sorted({gift.agent.name for gift in gifts if gift.agent_id in triggered}):
        warning += f" The triggers of {_some(names)} use the key too, when nobody is asking."
    return warning


def agents_with_tokens() -> set[str]:
    working = Token.objects.filter(unexpired(), kind=TokenKind.AGENT, revoked_at=None)
    return {str(agent_id) for agent_id in working.values_list("agent_id", flat=True)}


def agents_with_triggers() -> set[str]:
    run_here = Q(schedules__isnull=False, schedules__person=None) | Q(webhooks__run_here=True)
    return agents_with_tokens() | set(Agent.objects.filter(run_here).values_list("pk", flat=True))


def keys_in(toolset: Toolset) -> dict[str, KeyKind]:
    """The key that each of its tools and materials uses for someone who asks."""
    needs = {tool.pk: tool.needs_own_key for tool in toolset.tools.all()}
    needs |= {material.value: MATERIALS_NEED_OWN_KEY for material in toolset.materials()}
    return {id: _key_for(toolset.connector, needs_own_key) for id, needs_own_key in needs.items()}


def _key_for(connector: Connector, needs_own_key: bool) -> KeyKind:
    return choose_key(
        key_format=connector.connection.key_format,
        key_mode=connector.key_mode,
        acting_for=connector.acting_for,
        needs_own_key=needs_own_key,
        asked=True,
    )


def _reach(toolset: Toolset, agent: Agent) -> Exposure | None:
    shared = frozenset(id for id, key in keys_in(toolset).items() if key == KeyKind.COMPANY)
    audience = _audience(agent)
    if toolset.label == Label.INTERNAL or not shared or not audience:
        return None
    return Exposure(toolset.label, shared, toolset.limit(), audience)


def _audience(agent: Agent) -> frozenset[str]:
    subjects = {
        delegation.person_id or delegation.team_id or EVERYBODY
        for delegation in agent.delegations.all()
        if not (delegation.person and (delegation.person.is_admin or delegation.person.offboarded_at))
    }
    return frozenset({EVERYBODY} if agent.open_to_anyone or EVERYBODY in subjects else subjects)


def _is_acknowledged(gift: Gift, reach: Exposure) -> bool:
    return gift.acknowledged is not None and Exposure.from_json(gift.acknowledged).covers(reach)


def _store(gift: Gift, reach: Exposure | None) -> None:
    stored = reach.to_json() if reach else None
    if gift.acknowledged != stored:
        gift.acknowledged = stored
        gift.save(update_fields=["acknowledged"])


def _some(names: list[str]) -> str:
    more = len(names) - _NAMED_AT_MOST
    return ", ".join(names[:_NAMED_AT_MOST]) + (f" and {more} more" if more > 0 else "")
