"""Reads facts from the database, and keeps them for as long as their organisation's revision stands.

A new revision loads only the parts that changed. Cached facts may be stale.
Whoever acts on them compares `run.tenant.revision` with the database's, under its lock.
"""

import json
import threading
from collections import defaultdict
from collections.abc import Collection, Mapping
from contextlib import suppress
from functools import lru_cache
from typing import NamedTuple
from weakref import WeakValueDictionary

from django.db.models import Q, QuerySet

from audit.types import SYSTEM
from connectors.broker.gate import facts
from connectors.broker.gate.model_facts import Routes, describe_routes
from connectors.broker.gate.parts import Parts, Shelf
from connectors.broker.gate.resource_tools import FETCHES, built_in_tools
from connectors.broker.models import Covers, Run, StandingApproval
from connectors.broker.policy.queries import load_rulebook
from connectors.registry.endpoints import egress_policy, endpoint_of, text_cap_of
from connectors.registry.models import Connector, Tool
from connectors.registry.redaction.redactor import redactor_for
from connectors.registry.sources import KINDS
from connectors.registry.tools.outside import is_public_and_keyless
from connectors.toolsets.models import Gift, ToolsetTool
from connectors.toolsets.rules import Exposure, Material
from connectors.upstream.source import TOOL_CALL, EgressPolicy
from people.errors import NotFound
from people.levels import Clearance
from people.models import Agent, AgentApprover, Delegation, FrontEndConsent, Membership, Organisation, Person, Revision
from people.principal import Principal
from people.scope import all_tenants, current_tenant, tenant_scope
from vault.keys import SealedKey
from vault.models import Key
from vault.sealing import load_keyring

_RUNS_KEPT = 2000
"""Per organisation."""
_OF_A_RUN = ("opener_token__person", "opener_token__agent", "opener_token__organisation")

_cached_runs: WeakValueDictionary[str, facts.RunFacts] = WeakValueDictionary()


def cached_run(run_id: str) -> facts.RunFacts | None:
    return _cached_runs.get(run_id)


def find_run(run_id: str) -> facts.RunFacts:
    """A run's present facts, in whichever organisation. The caller must still prove that it may use the run."""
    if known := cached_run(run_id):
        organisation_id = known.tenant.id
    else:
        with all_tenants():
            organisation_id = Run.objects.fetch(pk=run_id).organisation_id
    with tenant_scope(organisation_id):
        return snapshot().run(run_id)


def snapshot() -> "Snapshot":
    """The active organisation's facts at its present revision."""
    organisation_id = current_tenant()
    # Read before the facts: if they change meanwhile, this revision is already dead and so is all kept under it.
    revision = Revision.objects.filter(pk=organisation_id).first()
    if revision is None:
        raise NotFound("There is no such organisation.")
    kept = _kept(organisation_id)
    found = kept.snapshot
    if found is None or found.tenant.revision != revision.value:
        made = Snapshot(revision, Parts(kept.shelf, revision))
        with kept.lock:
            if (found := kept.snapshot) is None or found.tenant.revision != revision.value:
                found = kept.snapshot = made
    return found


class _Kept:
    def __init__(self) -> None:
        self.snapshot: Snapshot | None = None
        self.shelf, self.lock = Shelf(), threading.Lock()


@lru_cache(maxsize=1024)
def _kept(organisation_id: str) -> _Kept:
    return _Kept()


class _Holdings(NamedTuple):
    """What an agent has been given."""

    gifts: list[Gift]
    by_tool: dict[str, tuple[facts.GiftFacts, ...]]


class _Tools(NamedTuple):
    all: tuple[facts.ToolFacts, ...]
    by_name: dict[str, facts.ToolFacts]
    """Under each tool's every name. An alias wins over a namesake that the server listed later, which stays off."""

    @classmethod
    def of(cls, *tools: facts.ToolFacts) -> "_Tools":
        own = {name: it for it in tools if it.method == TOOL_CALL for name in it.servers_names}
        return cls(tools, own | {name: it for it in tools if it.alias for name in (it.offered_name, it.model_name)})


class Snapshot:
    """Loads each agent, person and run once. Use it inside its organisation's scope."""

    def __init__(self, revision: Revision, parts: Parts) -> None:
        organisation_id, self._parts = revision.pk, parts
        organisation, self._egress = parts.one("organisation", organisation_id, _load_organisation)
        self.tenant = facts.TenantFacts(
            organisation_id,
            organisation.slug,
            revision.value,
            load_keyring(),
            organisation.keep_arguments_days,
            organisation.standing_days,
        )
        self.rules = parts.one("rules", organisation_id, load_rulebook)
        self._agents: dict[str, facts.AgentFacts] = {}
        self._people: dict[str, facts.PersonFacts] = {}
        self._runs: dict[str, facts.RunFacts] = {}

    def run(self, run_id: str) -> facts.RunFacts:
        found = self._runs.get(run_id)
        if found is None:
            found = self._keep(Run.objects.including(*_OF_A_RUN).fetch(pk=run_id))
        _cached_runs[run_id] = found
        return found

    def load_runs(self, run_ids: Collection[str]) -> None:
        """In one query, for those that are about to be asked for."""
        if missing := {run_id for run_id in run_ids if run_id not in self._runs}:
            for run in Run.objects.including(*_OF_A_RUN).filter(pk__in=missing):
                self._keep(run)

    def _keep(self, run: Run) -> facts.RunFacts:
        found = self._runs[run.pk] = self.describe_run(run)
        if len(self._runs) > _RUNS_KEPT:
            with suppress(KeyError, RuntimeError):  # Another thread is making room too.
                del self._runs[next(iter(self._runs))]
        return found

    def describe_run(self, run: Run) -> facts.RunFacts:
        """The run need not be saved, so that one can be judged before it is opened."""
        person = self.person(run.person_id) if run.person_id else None
        if token := run.opener_token:
            actor = Principal.of_token(token).actor
            revoked = token.revoked_at is not None or (token.person is not None and not (person and person.active))
            client = token.name if token.stands_for_client else ""
            opener = facts.Opener(
                actor.kind, actor.name, token.pk, token.hash, token.expires_at, revoked, client, token.local
            )
        elif not run.asked:
            opener = facts.Opener(SYSTEM.kind, SYSTEM.name)
        else:
            revoked = bool(run.opener_password) and (person is None or run.opener_password != person.password_digest)
            opener = facts.Opener("person", person.email if person else "", revoked=revoked)
        return facts.RunFacts(
            id=run.pk,
            tenant=self.tenant,
            agent=self.agent(run.agent_id),
            person=person,
            origin=run.origin,
            asked=run.asked,
            opener=opener,
            token_hash=run.token_hash,
            conversation_id=run.conversation_id,
            expires_at=run.expires_at,
            reader=run.reader,
            answers_to_hosted=run.answers_to_hosted,
            rules=self.rules,
        )

    def person(self, person_id: str) -> facts.PersonFacts:
        if person_id not in self._people:
            self._people[person_id] = self._parts.one(
                "person",
                person_id,
                lambda: _describe_person(Person.objects.including("user").fetch(pk=person_id)),
                only={Key: person_id},
            )
        return self._people[person_id]

    def agent(self, agent_id: str) -> facts.AgentFacts:
        if agent_id not in self._agents:
            tools = self._tools_of(agent_id)

            def describe() -> facts.AgentFacts:
                agent = Agent.objects.including("model").fetch(pk=agent_id)
                return _describe_agents({agent: tools}, self._egress)[0]

            self._agents[agent_id] = self._parts.one("agent", agent_id, describe, self._egress, *tools)
        return self._agents[agent_id]

    def holders_of(self, tool: Tool, agents: QuerySet[Agent]) -> list[facts.AgentFacts]:
        """Those of the agents that hold the tool, each with that tool alone, in a fixed number of queries."""
        material = FETCHES.get(tool.name)
        holding = {f"toolset__{material}": True} if material else {"toolset__tools": tool}
        gifts = Gift.objects.including("toolset", "agent__model")
        gifts = gifts.filter(toolset__connector_id=tool.connector_id, agent__in=agents, **holding)
        held = defaultdict(list)
        for gift in gifts.prefetch_related("toolset__teams").order_by("toolset_id"):
            held[gift.agent].append(_describe_gift(gift))
        connector = self._load_connectors({tool.connector_id})[tool.connector_id]

        def describe(its: tuple[facts.GiftFacts, ...]) -> facts.ToolFacts:
            if material:
                return next(it for it in built_in_tools(material, connector, its) if it.name == tool.name)
            return _describe_tool(tool, connector, its)

        return _describe_agents({agent: [_Tools.of(describe(tuple(its)))] for agent, its in held.items()}, self._egress)

    def _tools_of(self, agent_id: str) -> list[_Tools]:
        holdings = self._parts.one("holdings", agent_id, lambda: _load_holdings(agent_id))
        connectors = self._parts.many(
            "connector",
            {gift.toolset.connector_id for gift in holdings.gifts},
            self._load_connectors,
            basis=lambda _: (self._egress,),
            only=lambda id: {Connector: id, Key: None},
        )
        tools = self._parts.many(
            ("tools", agent_id),
            connectors,
            lambda ids: _load_tools(holdings, {id: connectors[id] for id in ids}),
            basis=lambda id: (holdings, connectors[id]),
            only=lambda id: {Tool: id},
        )
        return [tools[id] for id in sorted(tools)]

    def _load_connectors(self, ids: set[str]) -> dict[str, facts.ConnectorFacts]:
        keys = {key.connector_id: SealedKey.of(key) for key in Key.objects.filter(connector_id__in=ids, person=None)}
        return {
            connector.pk: facts.ConnectorFacts(
                id=connector.pk,
                slug=connector.slug,
                name=connector.name,
                state=connector.state,
                endpoint=endpoint_of(connector, self._egress),
                slot=connector.slot,
                key_mode=connector.key_mode,
                company_key=keys.get(connector.pk),
                acting_for_header=connector.acting_for_header if connector.acting_for else "",
                hourly_limit=connector.hourly_limit,
                allow_destructive=connector.allow_destructive,
                allow_sampling=connector.allow_sampling,
                note_for_agents=connector.note_for_agents,
                text_cap=text_cap_of(connector),
                sensitive=connector.sensitive,
                public=is_public_and_keyless(
                    connector.connection.address, connector.connection.key_format, self._egress.allowed
                ),
                targets=KINDS[connector.connection.kind].targets,
                redactor=redactor_for(connector.redact),
            )
            for connector in Connector.objects.including("connection").filter(pk__in=ids)
        }


def _load_organisation() -> tuple[Organisation, EgressPolicy]:
    organisation = Organisation.objects.filter(pk=current_tenant()).first()
    if organisation is None:
        raise NotFound("There is no such organisation.")
    return organisation, egress_policy(organisation)


def _load_holdings(agent_id: str) -> _Holdings:
    gifts = list(Gift.objects.including("toolset").filter(agent_id=agent_id).prefetch_related("toolset__teams"))
    by_toolset = {gift.toolset_id: _describe_gift(gift) for gift in gifts}
    held = ToolsetTool.objects.filter(toolset_id__in=by_toolset).order_by("toolset_id")
    by_tool: dict[str, tuple[facts.GiftFacts, ...]] = {}
    for tool_id, toolset_id in held.values_list("tool_id", "toolset_id"):
        by_tool[tool_id] = (*by_tool.get(tool_id, ()), by_toolset[toolset_id])
    return _Holdings(gifts, by_tool)


def _load_tools(holdings: _Holdings, connectors: dict[str, facts.ConnectorFacts]) -> dict[str, _Tools]:
    """By connector id."""
    held = ToolsetTool.objects.filter(toolset_id__in=[gift.toolset_id for gift in holdings.gifts])
    described: dict[str, list[facts.ToolFacts]] = {connector_id: [] for connector_id in connectors}
    for tool in Tool.objects.filter(pk__in=held.values("tool_id"), connector_id__in=connectors).order_by("name"):
        gifts = holdings.by_tool.get(tool.pk, ())
        described[tool.connector_id].append(_describe_tool(tool, connectors[tool.connector_id], gifts))
    for material in _describe_materials(holdings.gifts, connectors):
        described[material.connector.id].append(material)
    return {connector_id: _Tools.of(*tools) for connector_id, tools in described.items()}


def _describe_gift(gift: Gift) -> facts.GiftFacts:
    acknowledged = Exposure.from_json(gift.acknowledged) if gift.acknowledged else None
    return facts.GiftFacts(gift.toolset.name, gift.toolset.label, gift.toolset.limit(), acknowledged)


def _describe_tool(tool: Tool, connector: facts.ConnectorFacts, gifts: tuple[facts.GiftFacts, ...]) -> facts.ToolFacts:
    return facts.ToolFacts(
        id=tool.pk,
        name=tool.name,
        connector=connector,
        kind=tool.kind,
        risk=tool.risk,
        on=tool.on,
        state=tool.state,
        needs_own_key=tool.needs_own_key,
        digest=tool.digest,
        definition=tool.definition,
        served=tool.served,
        approvable_ahead=tool.approvable_ahead,
        slashes=tuple(tool.slashes.items()),
        alias=tool.alias,
        fixed_arguments=json.dumps(tool.fixed_arguments, sort_keys=True) if tool.fixed_arguments else "",
        sensitive=tool.sensitive or connector.sensitive,
        outside=tool.outside,
        gifts=gifts,
    )


def _describe_materials(gifts: list[Gift], connectors: dict[str, facts.ConnectorFacts]) -> list[facts.ToolFacts]:
    held: dict[tuple[str, Material], list[facts.GiftFacts]] = defaultdict(list)
    for gift in sorted(gifts, key=lambda gift: gift.toolset_id):
        for material in gift.toolset.materials():
            held[gift.toolset.connector_id, material].append(_describe_gift(gift))
    return [
        tool
        for (connector_id, material), its in held.items()
        if connector_id in connectors
        for tool in built_in_tools(material, connectors[connector_id], tuple(its))
    ]


def _describe_agents(tools: Mapping[Agent, list[_Tools]], egress: EgressPolicy) -> list[facts.AgentFacts]:
    delegations = defaultdict(list)
    for delegation in Delegation.objects.including("person").filter(agent__in=list(tools)).order_by("pk"):
        delegations[delegation.agent_id].append(delegation)
    approvers, standing = defaultdict(list), defaultdict(list)
    for approver in AgentApprover.objects.including("person__user").filter(agent__in=list(tools)):
        approvers[approver.agent_id].append(approver.person)
    for given in _standing(~Q(covers=Covers.ME), agent__in=list(tools)):
        standing[given.agent_id].append(given)
    routes = describe_routes(tools, egress)
    return [
        _describe_agent(
            agent, tools[agent], delegations[agent.pk], approvers[agent.pk], standing[agent.pk], routes[agent.pk]
        )
        for agent in tools
    ]


def _describe_agent(
    agent: Agent,
    groups: list[_Tools],
    rows: list[Delegation],
    approvers: list[Person],
    standing: list[facts.StandingFacts],
    routes: Routes,
) -> facts.AgentFacts:
    held = [tool for group in groups for tool in group.all]
    tools = tuple(tool for tool in held if tool.method == TOOL_CALL)
    delegations = tuple(
        facts.DelegationFacts(
            id=delegation.pk,
            subject_id=delegation.person_id or delegation.team_id,
            for_one_person=delegation.person is not None,
            for_an_admin=delegation.person is not None and delegation.person.is_admin,
            expires_at=delegation.expires_at,
            risk_limit=delegation.risk_limit,
            daily_budget=delegation.daily_budget,
        )
        for delegation in rows
    )
    return facts.AgentFacts(
        id=agent.pk,
        slug=agent.slug,
        name=agent.name,
        active=agent.active,
        clearance=agent.model.clearance if agent.model else Clearance.INTERNAL,
        open_to_anyone=agent.open_to_anyone and not delegations,
        delegations=delegations,
        approve_from_risk=agent.approve_from_risk,
        names_approvers=bool(approvers),
        approver_ids=frozenset(person.pk for person in approvers if person.is_active),
        standing=tuple(standing),
        approval_seconds=agent.approval_seconds,
        trigger_approval_seconds=agent.trigger_approval_seconds,
        discovery=agent.discovery,
        daily_tokens=agent.daily_tokens,
        daily_tokens_per_person=agent.daily_tokens_per_person,
        routes=routes,
        instructions=agent.instructions,
        tools=tools,
        materials={tool.full_name: tool for tool in held if tool.method != TOOL_CALL},
        tools_by_name={name: tool for group in groups for name, tool in group.by_name.items()},
    )


def _describe_person(person: Person) -> facts.PersonFacts:
    keys: dict[str, list[SealedKey]] = defaultdict(list)
    for key in Key.objects.filter(person=person).order_by("alias"):
        keys[key.connector_id].append(SealedKey.of(key))
    return facts.PersonFacts(
        id=person.pk,
        email=person.email,
        name=str(person),
        active=person.is_active,
        admin=person.is_admin,
        team_ids=frozenset(Membership.objects.filter(person=person).values_list("team_id", flat=True)),
        roles=frozenset(map(str.casefold, person.roles)),
        password_digest=person.user.get_session_auth_hash() if person.user else "",
        keys={connector_id: max(its, key=lambda key: key.works) for connector_id, its in keys.items()},
        accounts={connector_id: tuple(its) for connector_id, its in keys.items() if its[0].alias},
        allowed_front_ends=frozenset(FrontEndConsent.objects.filter(person=person).values_list("token_id", flat=True)),
        standing=_standing(Q(covers=Covers.ME), person=person),
    )


def _standing(kind: Q, **whose: object) -> tuple[facts.StandingFacts, ...]:
    rows = StandingApproval.objects.including("person__user").filter(kind, **whose).order_by("pk")
    return tuple(describe_standing(row) for row in rows if row.person.is_active)


def describe_standing(row: StandingApproval) -> facts.StandingFacts:
    return facts.StandingFacts(
        id=row.pk,
        giver_id=row.person_id,
        giver_email=row.person.email,
        giver_name=str(row.person),
        giver_is_admin=row.person.is_admin,
        agent_id=row.agent_id,
        connector_id=row.connector_id,
        covers=row.covers,
        bindings=row.tools,
        expires_at=row.expires_at,
        calls_per_day=row.calls_per_day,
        after_reading=frozenset(row.after_reading),
        after_webhooks=row.after_webhooks,
        sealed_limits=bytes(row.sealed_limits),
        when=row.when,
    )
