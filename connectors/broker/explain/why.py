"""Why?: the gate's answer to a call that nobody makes. No run is opened, and no key."""

from dataclasses import dataclass, replace
from typing import Literal

from django.utils import timezone

from connectors.broker.approvals.approvers import Seat, all_seats, unfilled
from connectors.broker.explain.who_can_reach import FAR_OFF
from connectors.broker.gate.approval import needs_approval
from connectors.broker.gate.checks import Check, Decision, Refusal, decide, way_to_ask
from connectors.broker.gate.facts import AgentFacts, Moment, RunFacts, StandingFacts, ToolFacts
from connectors.broker.gate.flow import Leak, possible_leak
from connectors.broker.gate.reading import NOTHING, Reading
from connectors.broker.gate.resource_tools import FETCHES
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.gate.standing import bearing_on, cover
from connectors.broker.models import Approval, Conversation, Origin, Run
from connectors.broker.policy.verdicts import NO_RULING, Ruling
from connectors.broker.runs import client_conversation_key
from connectors.broker.store.batch import CallBatch
from connectors.registry.key_choice import KeyKind
from connectors.upstream.errors import AskedToWait, asks_for_a_wait
from people.access import visible_agents
from people.errors import Forbidden, Invalid
from people.models import Agent, Person
from people.principal import Principal

CLIENTS = "clients"
_NOT_FOR_THEM = "toolset_not_for_person"


@dataclass(frozen=True)
class CheckResult:
    check: Check
    result: Literal["passed", "failed", "not_checked"]
    refusal: Refusal | None = None
    ask: str = ""
    """The page where the asker can ask for what they lack."""

    @property
    def name(self) -> str:
        return self.check.name.lower()


@dataclass(frozen=True)
class Explanation:
    agent: Agent
    person: Person | None
    """Who asks. None is a trigger."""
    tool_name: str
    findings: list[CheckResult]
    tool: ToolFacts | None = None
    key_kind: KeyKind | None = None
    seats: list[Seat] | None = None
    """Who would have to approve, when the call would wait."""
    covered_by: tuple[StandingFacts, ...] = ()
    """The standing approvals that would fill a seat, if the arguments are within their bounds."""
    not_covered: str = ""
    ruling: Ruling = NO_RULING
    read: Reading = NOTHING
    leak: Leak | None = None
    clients_read: Reading = NOTHING
    """What the asker's MCP clients have read, whichever conversation was asked about."""
    retry_after: int = 0
    """The seconds for which the server has asked not to be sent this key."""

    @property
    def refusal(self) -> Refusal | None:
        """A call that has to be approved first is not refused for a server's wait, but sent after it."""
        is_too_soon = self.retry_after and self.seats is None
        wait = Refusal(AskedToWait.code, asks_for_a_wait(self.retry_after)) if is_too_soon else None
        return next((finding.refusal for finding in self.findings if finding.refusal), wait)

    @property
    def ask(self) -> str:
        return next((finding.ask for finding in self.findings if finding.refusal), "")

    @property
    def standing(self) -> bool:
        return bool(self.covered_by) and self.seats is None

    @property
    def may_be_denied(self) -> bool:
        return any(rule.denies for rule in self.ruling.undecided)

    @property
    def verdict(self) -> str:
        return "refused" if self.refusal else "allowed" if self.seats is None else "waiting_approval"


def explain(agent_slug: str, email: str, tool_name: str, conversation: str = "", *, by: Principal) -> Explanation:
    """With no email, the call is a trigger's. `conversation` is CLIENTS, a run's id, or empty for a new one."""
    by.require_manage_scope()
    agent = _agent(agent_slug, by)
    asker, tool_name = _asker(agent, email.strip().lower(), by), tool_name.strip()
    row = unopened_run(agent, asker)
    run = snapshot().describe_run(row)
    tool = run.agent.tools_by_name.get(tool_name) or run.agent.materials.get(tool_name)
    read = _reading(conversation.strip(), row)
    # A batch knows only runs that were opened, and takes any other for ended.
    batch = CallBatch([run], lock=False)
    moment = replace(batch.moment(run, [tool.connector] if tool else []), run_ended=False, read=read)
    decision = decide(run, tool, moment)
    in_full = by.manages(agent.team_id)
    findings = [
        replace(it, ask=way_to_ask(it.refusal, run, tool_name)) if it.refusal else it
        for it in _findings(decision, in_full)
    ]
    explanation = Explanation(agent, asker, tool_name, findings, read=read, clients_read=_reading(CLIENTS, row))
    if tool is None or not (in_full or _is_for_them(decision)):
        return explanation
    explanation = replace(explanation, tool=tool, key_kind=decision.key_kind, ruling=decision.ruling)
    if decision.refusal:
        return explanation
    explanation = replace(explanation, retry_after=batch.seconds_to_wait(run, tool, decision.key))
    if not needs_approval(run, tool, decision.ruling, read):
        return explanation
    explanation = replace(explanation, leak=possible_leak(tool, read))
    covered = cover(run, tool, decision, moment, {it.id: "" for it in bearing_on(run, tool)}, batch.used_today)
    approval = Approval(run=row, covered=list(covered.by))
    seats = None if covered.is_whole else unfilled(all_seats([approval])[0], approval)
    covered_by = tuple({it.id: it for it in covered.by.values()}.values())
    return replace(explanation, seats=seats, covered_by=covered_by, not_covered=covered.misses)


def tools_to_ask_about(agent: Agent, *, by: Principal) -> list[ToolFacts]:
    """The agent's tools. Someone who does not manage it sees only those in a toolset that is for them."""
    if by.manages(agent.team_id):
        return everything_held(snapshot().agent(agent.pk))
    run = snapshot().describe_run(unopened_run(agent, by.person))
    moment = Moment.unspent(timezone.now())
    return [tool for tool in everything_held(run.agent) if _is_for_them(decide(run, tool, moment, ruling=NO_RULING))]


def everything_held(agent: AgentFacts) -> list[ToolFacts]:
    """Each connector's tools, and after them its resources and prompts."""
    fetches = [tool for tool in agent.materials.values() if tool.name in FETCHES]
    return sorted([*agent.tools, *fetches], key=lambda tool: tool.connector.id)


def imagined_run(agent_slug: str, email: str, *, by: Principal) -> RunFacts:
    """The run that this person's ask would open or, with no email, a trigger."""
    agent = _agent(agent_slug, by)
    return snapshot().describe_run(unopened_run(agent, _asker(agent, email.strip().lower(), by)))


def _agent(slug: str, by: Principal) -> Agent:
    return visible_agents(by).fetch(slug=slug.strip().lower())


def _asker(agent: Agent, email: str, by: Principal) -> Person | None:
    if by.person and email == by.person.email:
        return by.person
    if not by.manages(agent.team_id):
        message = "You can ask about your own calls. Only an admin or the agent's manager can ask about others."
        raise Forbidden(message, code="manager_required")
    person = Person.objects.including("user").filter(email=email, offboarded_at=None).first()
    if email and person is None:
        raise Invalid.field("person", "Nobody in this organisation has that email.")
    return person


def unopened_run(agent: Agent, asker: Person | None) -> Run:
    person_id = asker.pk if asker else snapshot().agent(agent.pk).sole_subject(timezone.now())
    return Run(agent=agent, person_id=person_id, origin=Origin.ASK if asker else Origin.SCHEDULE, expires_at=FAR_OFF)


def _reading(conversation: str, like: Run) -> Reading:
    if conversation == CLIENTS:
        key = client_conversation_key(like.agent, like.person_id if like.asked else None)
        found = Conversation.objects.filter(key=key, key__gt="").first()
        return found.reading if found else NOTHING
    if not conversation:
        return NOTHING
    run = Run.objects.including("conversation").filter(pk=conversation, agent=like.agent).first()
    if run is None or run.asked != like.asked or (run.asked and run.person_id != like.person_id):
        raise Invalid.field("conversation", "That agent has no such run for that asker.")
    return run.conversation.reading


def _is_for_them(decision: Decision) -> bool:
    refusal = decision.results.get(Check.TOOLSET)
    return refusal is None or refusal.code != _NOT_FOR_THEM


def _findings(decision: Decision, in_full: bool) -> list[CheckResult]:
    """Of a tool that is not for them, a member learns what a real call would tell them: the first refusal."""
    stop_at_first = not (in_full or _is_for_them(decision))
    findings, stopped = [], False
    undecided = any(rule.denies for rule in decision.ruling.undecided)
    for check in Check:
        refusal = decision.results.get(check)
        if stopped or check not in decision.results or check == Check.ARGUMENTS or (check == Check.RULES and undecided):
            findings.append(CheckResult(check, "not_checked"))
        else:
            findings.append(CheckResult(check, "failed" if refusal else "passed", refusal))
            stopped = stop_at_first and refusal is not None
    return findings
