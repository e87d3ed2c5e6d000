from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from itertools import count
from typing import Any, TypedDict, Unpack

from audit.types import EventType
from people import access, validators
from people.actions.common import all_fresh, fresh, present
from people.actions.delegations import save_delegation
from people.actions.tokens import end_token
from people.changes import changing, record_change
from people.deletion import delete_in_batches, many
from people.errors import Invalid
from people.levels import RISK_RANK, Risk
from people.models import Agent, Delegation, Discovery, LanguageModel, Person, Team, unexpired
from people.principal import Principal
from people.scope import tenant_scope
from people.signals import agent_leaving, agent_past_wanted, authority_changed
from people.validators import make_slug

LONGEST_INSTRUCTIONS = 50_000
LONGEST_APPROVAL_SECONDS = 7 * 24 * 3600
MOST_TOKENS = 10**12

_PLAIN_FIELDS = (
    "name",
    "instructions",
    "active",
    "approve_from_risk",
    "approval_seconds",
    "trigger_approval_seconds",
    "discovery",
    "routed",
    "daily_tokens",
    "daily_tokens_per_person",
)


class AgentChanges(TypedDict, total=False):
    name: str
    team: Team | None
    instructions: str
    model: LanguageModel | None
    routed: bool
    active: bool
    hands_on_to: Iterable[Agent]
    approvers: Iterable[Person]
    approve_from_risk: str
    approval_seconds: int
    trigger_approval_seconds: int
    discovery: str
    daily_tokens: int | None
    daily_tokens_per_person: int | None


def create_agent(*, by: Principal, may_share_name: bool = False, **fields: Unpack[AgentChanges]) -> Agent:
    """`may_share_name` is for a set-up file, which tells agents apart by slug and may describe stored namesakes."""
    with changing(by):
        team, model = fields.get("team"), fields.get("model")
        access.require_manager(by, team.pk if team else None, "make an agent")
        _check_model(model, None, by)
        agent = Agent(slug=_new_slug(fields.get("name", "")))
        if not may_share_name:
            validators.unused_name(fields.get("name", ""), agent)
        _save(agent, fields, by)
        record_change(EventType.AGENT_CHANGED, by, {}, _describe(agent), agent=agent.slug)
    return agent


def change_agent(
    agent: Agent, *, by: Principal, may_share_name: bool = False, **changes: Unpack[AgentChanges]
) -> Agent:
    """The slug stays, since programs and the audit log name the agent by it."""
    with changing(by):
        agent = fresh(agent)
        access.require_manager(by, agent.team_id, "change it")
        team = changes.get("team", agent.team)
        access.require_manager(by, team.pk if team else None, "move it there")
        _check_model(changes.get("model"), agent, by)
        if _waits_from(changes.get("approve_from_risk", agent.approve_from_risk)) > _waits_from(
            agent.approve_from_risk
        ):
            by.require_admin("make fewer calls wait for approval")
        if validators.line("name", changes.get("name", agent.name)) != agent.name and not may_share_name:
            validators.unused_name(changes["name"], agent)
        before = _describe(agent)
        _save(agent, changes, by)
        record_change(EventType.AGENT_CHANGED, by, before, _describe(agent), agent=agent.slug)
    return agent


def copy_agent(agent: Agent, *, by: Principal, name: str = "") -> Agent:
    """The copy acts for the same people under the same approval rules. It has no toolsets and no tokens."""
    with changing(by):
        original = fresh(agent)
        access.require_manager(by, original.team_id, "copy it")
        copy = Agent(
            **{field: getattr(original, field) for field in (*_PLAIN_FIELDS, "team", "model", "open_to_anyone")}
        )
        copy.name = validators.unused_name(name.strip() or name_for_copy(original), copy)
        copy.slug = _new_slug(copy.name)
        copy.save()
        copy.approvers.set(original.approvers.all())
        copy.hands_on_to.set(original.hands_on_to.filter(pk__in=access.managed_agents(by)))
        record_change(EventType.AGENT_CHANGED, by, {}, _describe(copy), agent=copy.slug, copy_of=original.slug)
        kept = ("person_id", "team_id", "expires_at", "risk_limit", "daily_budget")
        for terms in original.delegations.filter(unexpired()).values(*kept):
            save_delegation(Delegation(agent=copy, **terms), {}, by)
    return copy


def name_for_copy(agent: Agent) -> str:
    taken = {name.casefold() for name in Agent.objects.values_list("name", flat=True)}
    endings = (" (copy)" if number == 1 else f" (copy {number})" for number in count(1))
    names = (agent.name[: validators.LONGEST - len(ending)].rstrip() + ending for ending in endings)
    return next(name for name in names if name.casefold() not in taken)


def delete_agent(agent: Agent, *, by: Principal) -> None:
    """Its tokens, runs, delegations, webhooks and schedules go with it.

    One with a long past is switched off and loses that first. Stopped part-way, it stays off and can be deleted again.
    """

    @contextmanager
    def permitted() -> Iterator[Agent]:
        with changing(by):
            found = fresh(agent)
            access.require_manager(by.as_of_now(), found.team_id, "delete it")
            yield found

    with tenant_scope(by.organisation.pk):
        answers: list[Any] = agent_past_wanted.send(Agent, agent=agent)
        if past := many(*(rows for _, tables in answers for rows in tables)):
            with permitted():
                change_agent(agent, by=by, active=False)
            for rows in past:
                delete_in_batches(rows, permitted)
    with permitted() as agent:
        for token in agent.tokens.all():
            end_token(token, by, reason="agent_deleted")
        agent_leaving.send(Agent, agent=agent, by=by)
        record_change(EventType.AGENT_CHANGED, by, _describe(agent), {}, agent=agent.slug)
        agent.delete()


def _new_slug(name: str) -> str:
    # /agents/new is the page that adds one.
    return make_slug(
        name, fallback="agent", taken=lambda slug: slug == "new" or Agent.objects.filter(slug=slug).exists()
    )


def _waits_from(risk: str) -> int:
    return RISK_RANK.get(risk, len(RISK_RANK))


def _check_model(model: LanguageModel | None, agent: Agent | None, by: Principal) -> None:
    if model is not None and not access.choosable_models(by, agent).filter(pk=fresh(model).pk).exists():
        by.require_admin(f"give an agent the model {model}, since that declares what it is cleared to read")


def _save(agent: Agent, changes: AgentChanges, by: Principal) -> None:
    if changes.get("routed", agent.routed) != agent.routed:
        by.require_admin("say whether an agent reaches its model through Patchbay")
    for field, value in changes.items():
        if field in _PLAIN_FIELDS:
            setattr(agent, field, value)
    team, model = changes.get("team", agent.team), changes.get("model", agent.model)
    agent.team, agent.model = fresh(team) if team else None, fresh(model) if model else None
    if agent.routed and not (agent.model and agent.model.base_url):
        raise Invalid.field("routed", "Patchbay can route only to a model that has an address. Choose such a model.")
    agent.name = validators.line("name", agent.name)
    agent.instructions = "\n".join(agent.instructions.strip().splitlines())
    if len(agent.instructions) > LONGEST_INSTRUCTIONS:
        raise Invalid.field("instructions", f"Instructions can have at most {LONGEST_INSTRUCTIONS:,} characters.")
    agent.approve_from_risk = validators.choice("approve_from_risk", agent.approve_from_risk, ["", *Risk.values])
    validators.within("approval_seconds", agent.approval_seconds, 1, LONGEST_APPROVAL_SECONDS)
    validators.within("trigger_approval_seconds", agent.trigger_approval_seconds, 1, LONGEST_APPROVAL_SECONDS)
    agent.discovery = validators.choice("discovery", agent.discovery, Discovery.values)
    validators.within("daily_tokens", agent.daily_tokens, 0, MOST_TOKENS)
    validators.within("daily_tokens_per_person", agent.daily_tokens_per_person, 0, MOST_TOKENS)
    agent.save()
    if "hands_on_to" in changes:
        _set_hand_offs(agent, all_fresh(changes["hands_on_to"]), by)
    if "approvers" in changes:
        _set_approvers(agent, set(changes["approvers"]), by)


def _set_hand_offs(agent: Agent, targets: list[Agent], by: Principal) -> None:
    if agent in targets:
        raise Invalid.field("hands_on_to", "An agent cannot hand work on to itself.")
    for target in set(targets) - set(agent.hands_on_to.all()):
        access.require_manager(by, target.team_id, f"let work be handed on to {target}")
    agent.hands_on_to.set(targets)


def _set_approvers(agent: Agent, approvers: set[Person], by: Principal) -> None:
    named = set(agent.approvers.all())
    # Forms list only people who are still here, so a manager's unchanged form lacks an offboarded approver.
    unchanged = approvers in (named, {person for person in named if person.offboarded_at is None})
    if not access.may_change_approvers(by, agent):
        if unchanged:
            return
        by.require_admin("change an agent's approvers once it has some")
    agent.approvers.set(person if person in named else present(person) for person in approvers)
    authority_changed.send(Agent, by=by, agent_id=agent.pk)


def _describe(agent: Agent) -> dict[str, Any]:
    return {
        **{field: getattr(agent, field) for field in _PLAIN_FIELDS},
        "team": agent.team.name if agent.team else None,
        "model": agent.model.name if agent.model else None,
        "hands_on_to": sorted(agent.hands_on_to.values_list("slug", flat=True)),
        "approvers": sorted(agent.approvers.values_list("email", flat=True)),
    }
