"""What the gate knows. Plain values: nothing here reaches the database or holds an open key."""

import json
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from datetime import datetime
from functools import cached_property
from typing import Any, Protocol

from connectors.broker.arguments.checker import ArgumentChecker, CheckedArguments
from connectors.broker.arguments.fixed import FixedArguments
from connectors.broker.arguments.repairs import edits
from connectors.broker.gate.model_facts import Routes
from connectors.broker.gate.reading import NOTHING, Reading
from connectors.broker.names import full_name, model_name
from connectors.broker.policy.verdicts import Ruling
from connectors.registry.redaction.redactor import Redactor
from connectors.registry.schemas.portable import is_portable, portable
from connectors.registry.targets import Accounts, Target, Targets
from connectors.toolsets.rules import Exposure, Limit
from connectors.upstream.source import TOOL_CALL, Endpoint
from vault.keys import SealedKey, Slot
from vault.sealing import Keyring


@dataclass(frozen=True, slots=True)
class ConnectorFacts:
    id: str
    slug: str
    name: str
    state: str
    endpoint: Endpoint
    slot: Slot
    key_mode: str
    company_key: SealedKey | None
    acting_for_header: str
    """Empty unless the system is told who is asking."""
    hourly_limit: int | None
    allow_destructive: bool
    note_for_agents: str
    text_cap: int | None
    allow_sampling: bool = False
    sensitive: bool = False
    public: bool = False
    """Its server is on the internet and takes no key, so its resources and prompts reach outside."""
    targets: Targets | None = None
    """Set where a call's arguments choose its accounts or its method."""
    redactor: Redactor | None = None


@dataclass(frozen=True, slots=True)
class GiftFacts:
    """One toolset through which an agent holds a tool."""

    name: str
    label: str
    limit: Limit | None
    acknowledged: Exposure | None


@dataclass(frozen=True)
class ToolFacts:
    id: str
    name: str
    connector: ConnectorFacts
    kind: str
    risk: str
    on: bool
    state: str
    needs_own_key: bool
    digest: str
    definition: str = field(repr=False)
    served: str = field(repr=False)
    gifts: tuple[GiftFacts, ...]
    method: str = TOOL_CALL
    """Another of MCP's methods for a built-in tool, whose arguments are that request's params."""
    sensitive: bool = False
    """By its own mark or its connector's."""
    outside: bool = False
    """Its arguments can get to someone beyond the company."""
    approvable_ahead: bool = False
    """An admin lets standing approvals cover it, destructive though it is."""
    slashes: tuple[tuple[str, str], ...] = ()
    """Path arguments, each with how an admin has a slash in it sent."""
    alias: str = ""
    """An admin's name for it."""
    fixed_arguments: str = field(default="", repr=False)
    """As JSON with its keys in order, or empty for none."""
    target: Target | None = None
    """Set on a copy that stands for one call. Its kind and risk are then that call's."""
    overlaps: tuple["ToolFacts", ...] = ()
    """Those of the target's overlaps that the agent holds. The call must be one that they could make."""

    @cached_property
    def full_name(self) -> str:
        return full_name(self.connector.slug, self.name)

    @property
    def offered_name(self) -> str:
        """As the REST door lists it."""
        return full_name(self.connector.slug, self.alias or self.name)

    @property
    def model_name(self) -> str:
        """As models and MCP clients are shown it."""
        return model_name(self.connector.slug, self.alias or self.name)

    @property
    def servers_names(self) -> tuple[str, str]:
        """They call it whatever its alias."""
        return self.full_name, model_name(self.connector.slug, self.name)

    @cached_property
    def likeness(self) -> tuple[object, ...]:
        """The same for tools of one agent that the gate cannot tell apart.

        Every field counts unless it is in `IDENTITY`. A check may turn on those only by way of the properties here.
        """
        values = [getattr(self, name) for name in _TRAITS] + [*self.gifts, *self.acknowledged_gifts]
        # Hashing whole facts would be slow, and an agent's tools share the objects.
        traits = [it if isinstance(it, str | int) else id(it) for it in values]
        return *traits, len(self.gifts), self.company_key_lacks_scope, self.connector.targets and self.name

    @cached_property
    def acknowledged_gifts(self) -> tuple[GiftFacts, ...]:
        """Those whose shared-key acknowledgement took in this tool."""
        return tuple(gift for gift in self.gifts if gift.acknowledged and self.id in gift.acknowledged.tool_ids)

    @cached_property
    def company_key_lacks_scope(self) -> bool:
        return self.connector.company_key is not None and self.name in self.connector.company_key.lacking

    def target_in(self, run: "RunFacts") -> Target | None:
        """This call's own or, before there are arguments, what holds whatever they will be."""
        if self.target or self.connector.targets is None:
            return self.target
        return self.connector.targets.foresee(self.connector, self.name, run.accounts_at(self.connector))

    @property
    def is_listing(self) -> bool:
        """A list of resources or prompts, which sends nothing that an agent wrote."""
        return self.method.endswith("/list")

    @property
    def is_open_ended(self) -> bool:
        return self.connector.targets is not None and self.connector.targets.is_open_ended(self.name)

    @cached_property
    def input_schema(self) -> dict[str, Any]:
        """Uncut."""
        schema: dict[str, Any] = json.loads(self.definition)["input_schema"]
        return schema

    @cached_property
    def route(self) -> dict[str, Any] | None:
        route: dict[str, Any] | None = json.loads(self.definition).get("route")
        return route and {**route, "slashes": dict(self.slashes), "fixed": self.fixed.names if self.fixed else []}

    @cached_property
    def checker(self) -> ArgumentChecker:
        return ArgumentChecker(self.input_schema, keep_nulls=edits(json.loads(self.definition)))

    @cached_property
    def fixed(self) -> FixedArguments | None:
        return FixedArguments(json.loads(self.fixed_arguments)) if self.fixed_arguments else None

    def check(self, arguments: dict[str, Any], run: "RunFacts") -> CheckedArguments:
        """What would be sent for an agent's arguments: mended, and with the fixed ones."""
        if self.fixed is None:
            return self.checker.check(arguments)
        return self.fixed.check(self.checker, arguments, run.person.email if run.person else "")

    @property
    def is_compiled(self) -> bool:
        return "checker" in self.__dict__

    def alias_of(self, argument: str) -> str:
        """The name that models are shown. Few tools have another, so listing seldom compiles a checker."""
        return argument if is_portable(argument) else self.checker.aliases.get(argument, argument)

    @cached_property
    def portable_schema(self) -> str:
        """The input schema for models and MCP clients, as JSON."""
        return json.dumps(portable(json.loads(self.served)["input_schema"], self.alias_of))


IDENTITY = ("id", "name", "alias", "digest", "definition", "served")
_TRAITS = [it.name for it in fields(ToolFacts) if it.name not in (*IDENTITY, "gifts")]


@dataclass(frozen=True, slots=True)
class DelegationFacts:
    id: str
    subject_id: str | None
    """A person or a team. None is everybody."""
    for_one_person: bool
    for_an_admin: bool
    expires_at: datetime | None
    risk_limit: str
    daily_budget: int | None

    def holds_at(self, now: datetime) -> bool:
        return self.expires_at is None or self.expires_at > now


@dataclass(frozen=True, slots=True)
class StandingFacts:
    id: str
    giver_id: str
    giver_email: str
    giver_name: str
    giver_is_admin: bool
    agent_id: str
    connector_id: str
    covers: str
    bindings: Mapping[str, Sequence[str]]
    """By tool name."""
    expires_at: datetime
    calls_per_day: int | None
    after_reading: frozenset[str] = frozenset()
    after_webhooks: bool = False
    sealed_limits: bytes = field(default=b"", repr=False)
    when: str = ""


@dataclass(frozen=True, slots=True)
class PersonFacts:
    id: str
    email: str
    name: str
    active: bool
    admin: bool
    team_ids: frozenset[str]
    roles: frozenset[str]
    password_digest: str = field(repr=False)
    keys: Mapping[str, SealedKey]
    """By connector id."""
    allowed_front_ends: frozenset[str]
    standing: tuple[StandingFacts, ...] = ()
    """Those that cover what they ask for."""
    accounts: Mapping[str, tuple[SealedKey, ...]] = field(default_factory=dict)
    """The keys that have an alias, by connector id."""


@dataclass(frozen=True, slots=True)
class AgentFacts:
    id: str
    slug: str
    name: str
    active: bool
    clearance: str
    open_to_anyone: bool
    delegations: tuple[DelegationFacts, ...]
    approve_from_risk: str
    names_approvers: bool
    approval_seconds: int
    trigger_approval_seconds: int
    tools: tuple[ToolFacts, ...]
    tools_by_name: Mapping[str, ToolFacts]
    """Under both of each tool's names."""
    materials: Mapping[str, ToolFacts] = field(default_factory=dict)
    """The built-in tools for resources and prompts, by full name."""
    discovery: str = "automatic"
    daily_tokens: int | None = None
    daily_tokens_per_person: int | None = None
    routes: Routes = field(default_factory=Routes)
    instructions: str = field(default="", repr=False)
    approver_ids: frozenset[str] = frozenset()
    """Of the named approvers who are still here."""
    standing: tuple[StandingFacts, ...] = ()
    """Those that cover its triggers, or an approver's part."""

    def delegations_for(self, person: PersonFacts | None) -> list[DelegationFacts]:
        """Those that cover the person, expired ones too. A trigger that acts for no one person may use any."""
        if person is None:
            return list(self.delegations)
        return [
            delegation
            for delegation in self.delegations
            if delegation.subject_id in (None, person.id) or delegation.subject_id in person.team_ids
        ]

    def sole_subject(self, now: datetime) -> str | None:
        """Whom a trigger acts for: a person, when the agent acts for them alone."""
        in_force = [delegation for delegation in self.delegations if delegation.holds_at(now)]
        subjects = {delegation.subject_id if delegation.for_one_person else None for delegation in in_force}
        return subjects.pop() if len(subjects) == 1 else None

    def acts_for(self, person: PersonFacts) -> bool:
        return self.open_to_anyone or bool(self.delegations_for(person))


@dataclass(frozen=True, slots=True)
class TenantFacts:
    id: str
    slug: str
    revision: str
    keyring: Keyring
    keep_arguments_days: int | None
    standing_days: int = 0


@dataclass(frozen=True, slots=True)
class Opener:
    """The credential that opened a run. With no token id, it was a browser session."""

    kind: str
    name: str
    token_id: str = ""
    token_hash: str = field(default="", repr=False)
    expires_at: datetime | None = None
    revoked: bool = False
    client: str = ""
    """The name that an MCP client gave itself, if the token stands for one."""
    local: bool = False
    """An admin says that its MCP client uses only a local model."""

    def works_at(self, now: datetime) -> bool:
        return not self.revoked and (self.expires_at is None or self.expires_at > now)


class Rules(Protocol):
    """What the gate asks of an organisation's rules."""

    reads_conversation: bool

    def reads_any(self, arguments: Collection[str]) -> bool: ...

    def foresee(self, run: "RunFacts", tool: ToolFacts, read: Reading | None = None) -> Ruling: ...

    def rule_on(
        self,
        run: "RunFacts",
        tool: ToolFacts,
        arguments: dict[str, Any],
        read: Reading = NOTHING,
        *,
        quickly: bool = False,
    ) -> Ruling: ...


@dataclass(frozen=True, slots=True, weakref_slot=True)
class RunFacts:
    id: str
    tenant: TenantFacts
    agent: AgentFacts
    person: PersonFacts | None
    """Whom it acts for. In an asked run that is the asker."""
    origin: str
    asked: bool
    opener: Opener
    token_hash: str = field(repr=False)
    conversation_id: str
    expires_at: datetime
    rules: Rules | None
    """None for an organisation that has none switched on."""
    reader: str = "program"
    answers_to_hosted: bool = False

    @property
    def asker(self) -> PersonFacts | None:
        return self.person if self.asked else None

    @property
    def by_front_end(self) -> bool:
        return self.opener.kind == "front_end"

    @property
    def may_use_own_keys(self) -> bool:
        asker = self.asker
        return asker is not None and (not self.by_front_end or self.opener.token_id in asker.allowed_front_ends)

    def accounts_at(self, connector: ConnectorFacts) -> Accounts:
        """None are known to a run that may not use them, so that no refusal can name them."""
        return self.asker.accounts.get(connector.id, ()) if self.asker and self.may_use_own_keys else ()

    def hourly_counter(self, connector: ConnectorFacts) -> str:
        return connector.id + (self.asker or self.agent).id


@dataclass(frozen=True, slots=True)
class Moment:
    """What changes without a new revision, and so is read afresh for each decision."""

    now: datetime
    run_ended: bool = False
    read: Reading = NOTHING
    calls_this_hour: Mapping[str, int] = field(default_factory=dict)
    """By connector id, for those with a limit."""
    calls_today: Mapping[str, int] = field(default_factory=dict)
    """By delegation id, for those with a budget."""
    pinned: bool = False

    @classmethod
    def unspent(cls, now: datetime) -> "Moment":
        """With no budget or hourly limit used. One that is used up delays a call, and does not rule it out."""
        return cls(now, calls_this_hour=defaultdict(int), calls_today=defaultdict(int))

    @property
    def review_mode(self) -> bool:
        return bool(self.read)
