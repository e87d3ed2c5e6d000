"""Prepares a call, puts it to the gate and records the answer in one transaction under the organisation's lock."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from functools import cached_property
from typing import Any, NamedTuple

from django.conf import settings

from audit.ids import new_id
from audit.rows import Row
from audit.text import printable
from audit.types import Actor, EventType
from audit.writer import digest, digest_of
from connectors.broker.access import fix_url
from connectors.broker.approvals.standing import bounds_of, tell_it_ran_out
from connectors.broker.arguments import large
from connectors.broker.arguments.checker import CheckedArguments
from connectors.broker.calls import elicitation, payloads, pin
from connectors.broker.calls.dispatch import Dispatch
from connectors.broker.calls.events import About, about_call, call_event, details_of
from connectors.broker.calls.reports import Report
from connectors.broker.gate.approval import binding, needs_approval
from connectors.broker.gate.checks import Check, Decision, Refusal, decide, run_is_open, stays_local
from connectors.broker.gate.facts import Moment, RunFacts, ToolFacts
from connectors.broker.gate.flow import possible_leak, source_of
from connectors.broker.gate.model_routing import can_be_pinned
from connectors.broker.gate.reading import NOTHING
from connectors.broker.gate.standing import Cover, bearing_on, cover
from connectors.broker.gate.stored_results import why_not_given
from connectors.broker.gate.target import resolve_target
from connectors.broker.models import UNFINISHED, Approval, Call, Covers, Payload, Repeat, Status
from connectors.broker.names import full_name, model_name
from connectors.broker.policy.verdicts import NO_RULING
from connectors.broker.store.batch import CallBatch, Hints
from connectors.registry.key_choice import KeyKind
from connectors.registry.kinds import Kind
from connectors.registry.sources import KINDS
from connectors.registry.tools.outside import holds_an_address
from connectors.upstream.errors import AskedToWait
from people.errors import Conflict, Problem
from people.offload import wait_unpacked, wait_with_whole
from people.packed import is_packed
from people.scope import tenant_scope

_CALLS_LOOKED_BACK = 100


@dataclass(frozen=True, slots=True)
class CallRequest:
    tool: str
    arguments: dict[str, Any]
    """Large ones are packed."""
    idempotency_key: str = ""
    joins: bool = False
    """A call that needs approval joins the same call made earlier, until that one is collected or overtaken."""
    question_modes: tuple[str, ...] = ()
    """The kinds of question that the caller can answer, should the server ask."""
    material: bool = False
    """It names a built-in tool for resources or prompts. Nothing that a client sends sets this."""
    unattended: bool = False
    """A client makes it by itself, so what would make it wait refuses it."""

    def tool_in(self, run: RunFacts) -> ToolFacts | None:
        return (run.agent.materials if self.material else run.agent.tools_by_name).get(self.tool)


class Recorded(NamedTuple):
    """A call to read back from the database: one that waits for approval, or the first of a repeated key."""

    call_id: str
    is_new: bool
    carried_out_at: datetime | None = None
    """When it was sent, if it has ended already."""


class _Overtaken(NamedTuple):
    """The same call has ended, but a later write may have undone it, so its outcome would be a wrong answer."""

    sent_at: datetime | None

    def explain(self, tool: ToolFacts) -> str:
        before = f"was sent before, at {self.sent_at:%F %T} UTC" if self.sent_at else "was asked for before, not sent"
        return f"The same call {before}. Another write has gone to {tool.connector.name} since, so this is a new one."


Verdict = Dispatch | Recorded | Report | Problem


def _check(run: RunFacts, tool: ToolFacts | None, request: CallRequest) -> tuple[CheckedArguments, str]:
    """Also gives their digest. Large arguments stay packed, unless something here must look inside them."""
    if not is_packed(request.arguments):
        checked = tool.check(request.arguments, run) if tool else CheckedArguments(request.arguments, "", {})
        return checked, digest(run.tenant.id, checked.arguments)
    against = (tool.definition, tool.fixed) if tool else (None, None)
    email = run.person.email if run.person else ""
    checked, text = wait_with_whole(large.check, request.arguments, *against, email, run.tenant.id)
    if tool and not checked.problem:
        hidden = [name for name, value in checked.arguments.items() if is_packed(value)]
        is_ruled_on = run.rules and run.rules.reads_any(hidden)
        if is_ruled_on or tool.connector.targets or request.material or bearing_on(run, tool):
            checked = checked._replace(arguments=wait_unpacked(checked.arguments))
    return checked, digest_of(text)


class PreparedCall:
    """A request against one set of facts, on its first try or when it has been approved.

    Making one does the slow work, which stays out of the shared commit.
    """

    def __init__(
        self, run: RunFacts, actor: Actor, request: CallRequest, *, call_id: str = "", quickly: bool = False
    ) -> None:
        self.call_id, self._has_waited = call_id or new_id(), bool(call_id)
        self.run, self.actor = run, actor
        self.asked_for = printable(request.tool, 250)
        tool = request.tool_in(run)
        self.checked, self.arguments_digest = _check(run, tool, request)
        if tool and tool.route and not self.checked.problem:
            endpoint = tool.connector.endpoint
            if problem := KINDS[endpoint.kind].why_unsendable(endpoint, tool.route, self.checked.arguments):
                self.checked = self.checked._replace(problem=problem, fields={"arguments": problem})
        self.ruling = NO_RULING
        reads = run.rules and run.rules.reads_conversation
        self._ruled_after = CallBatch([run], lock=False).read_by(run) if reads else None
        self._unmet: dict[str, str] = {}
        if tool and not self.checked.problem:
            if tool.connector.targets:
                tool = resolve_target(run, tool, self.checked.arguments)
            if request.material and holds_an_address(self.checked.arguments):
                tool = replace(tool, outside=True)
            if run.rules:
                ruling = run.rules.rule_on(
                    run, tool, self.checked.arguments, self._ruled_after or NOTHING, quickly=quickly
                )
                self.ruling = ruling.with_nobody_to_ask() if request.unattended else ruling
            for standing in bearing_on(run, tool):
                bounds = bounds_of(standing, run.tenant.keyring)
                self._unmet[standing.id] = bounds.unmet(self.checked.arguments, quickly=quickly)
        self.tool = tool
        self.request = request
        self.idempotency = self._key_digest(request.idempotency_key) if request.idempotency_key else ""
        likely_key = self.idempotency or (self._joining_key if request.joins and self._unmet else "")
        self.hints = Hints(likely_key, run.hourly_counter(tool.connector) if tool else "", self._unmet)

    @cached_property
    def _joining_key(self) -> str:
        tool = self.tool and (self.tool.full_name if self.request.material else self.tool.id)
        return self._key_digest([tool, self.arguments_digest])

    def _key_digest(self, key: object) -> str:
        return digest(self.run.tenant.id, [self.run.agent.id, self.run.asker and self.run.asker.id, key])

    def decide(self, batch: CallBatch) -> tuple[Decision, Moment]:
        moment = batch.moment(self.run, [self.tool.connector] if self.tool else [])
        decision = decide(self.run, self.tool, moment, self.checked.problem, self.ruling)
        if (not_given := decision.results[Check.GIVEN]) and (lost := self._lost_tool()):
            message = f"This agent no longer holds {lost}: it was taken away during this run. Its manager can give it."
            decision = replace(decision, results={**decision.results, Check.GIVEN: replace(not_given, message=message)})
        return decision, moment

    def _lost_tool(self) -> str:
        """Only a tool that the run has already called is named: any other must look like one that does not exist."""
        with tenant_scope(self.run.tenant.id):
            earlier = Call.objects.filter(run_id=self.run.id).order_by("-pk").values_list("about", flat=True)
            names = [(about["connector"], about["tool"]) for about in earlier[:_CALLS_LOOKED_BACK]]
        named = (it for it in names if it[0] and self.asked_for in (full_name(*it), model_name(*it)))
        return next((f"{tool} at {connector}" for connector, tool in named), "")

    def cover(self, batch: CallBatch, decision: Decision, moment: Moment, places: Sequence[Covers] = ()) -> Cover:
        if self.tool is None or not self._unmet:
            return Cover({}, is_whole=False)
        return cover(self.run, self.tool, decision, moment, self._unmet, batch.used_today, places)

    def use(self, batch: CallBatch, covered: Cover, approvers: Sequence[str] = ()) -> About:
        """Counts the call under its standing approvals. Returns what the audit log says of all who approved it."""
        givers = {}
        for standing in {it.id: it for it in covered.by.values()}.values():
            givers[standing.id] = standing.giver_email
            if batch.use(standing.id) == standing.calls_per_day:
                tell_it_ran_out(self.run, standing.id)
        ahead = {"standing_approval": True, "approved_ahead": givers} if givers else {}
        return {"approver": ", ".join(dict.fromkeys([*approvers, *givers.values()])), **ahead}

    def start(self, batch: CallBatch, decision: Decision, about: About, details: str) -> tuple[Dispatch, Row]:
        """Records that the call is about to be sent. Returns what to send, and what its row must now say."""
        run, tool, arguments = self.run, self.tool, self.checked.arguments
        if tool is None or decision.refusal:
            raise AssertionError("The gate has not allowed this call.")
        if tool.sensitive:
            pin.pin(batch, run, self.actor, self.call_id, about)
        about = {**about, **self._pin_marks(batch)}
        self._event(batch, EventType.CALL_STARTED, about)
        # From the intent on: progress and errors are read too, and a call made meanwhile may already quote them.
        batch.note_read(run, source_of(run, tool))
        if (days := run.tenant.keep_arguments_days) and tool.kind != Kind.READ:
            payloads.keep(run, self.call_id, Payload.Part.FOR_AUDITORS, arguments, timedelta(days=days))
        keep = bool(self.idempotency) or self._has_waited
        modes, read = self.request.question_modes, batch.read_by(run)
        waits = batch.waits_of(run)
        dispatch = Dispatch(self.call_id, run, tool, decision, arguments, about, details, keep, modes, read, waits)
        return dispatch, {
            "about": about,
            "status": Status.RUNNING.value,
            **batch.counts.add(run.tenant.id, run.hourly_counter(tool.connector), decision.delegation_id),
            "deadline": batch.now + timedelta(seconds=settings.CALL_LEASE_SECONDS),
        }

    def judge(self, batch: CallBatch) -> Verdict | None:
        """The first try. None when the facts are no longer current, and nothing was written."""
        run, tool = self.run, self.tool
        if not batch.is_current(run) or self._ruled_after not in (None, batch.read_by(run)):
            return None
        decision, moment = self.decide(batch)
        waits = tool is not None and needs_approval(run, tool, self.ruling, moment.read)
        if self.request.joins and tool:
            self.idempotency = self._joining_key if waits else ""
        repeat = self._repeat(batch, moment) if self.idempotency else None
        if isinstance(repeat, Recorded | Problem):
            return repeat
        about = about_call(run, tool, self.asked_for, decision, self.actor)
        about.update(self._pin_marks(batch), arguments_digest=self.arguments_digest)
        if self.checked.overruled:
            about["overruled"] = list(self.checked.overruled)
        details = details_of(run, tool, self.asked_for, decision)
        if refusal := repeat if isinstance(repeat, Refusal) else decision.refusal:
            return self._refuse(batch, refusal, about, details)
        covered = None
        if tool and waits:
            if leak := possible_leak(tool, moment.read):
                about["leak"] = leak.code
                if self.request.unattended:
                    message = f"{leak.message} That needs approval, which this request cannot wait for."
                    return self._refuse(batch, Refusal("approval_required", message), about, details)
            # An overtaken call may be from a client that only came back for the outcome, so a person must say.
            again = repeat.explain(tool) if isinstance(repeat, _Overtaken) else ""
            covered = Cover({}, is_whole=False, misses=again) if again else self.cover(batch, decision, moment)
            if not covered.is_whole:
                return self._hold(batch, tool, decision, covered, about, details)
        if seconds := batch.seconds_to_wait(run, tool, decision.key):
            report = self._refuse(batch, Refusal(AskedToWait.code, AskedToWait(seconds).message), about, details)
            return replace(report, retry_after=seconds)
        if covered is not None:
            about.update(self.use(batch, covered))
        dispatch, columns = self.start(batch, decision, about, details)
        batch.add_call({**self._row(batch, about, details), **columns})
        return dispatch

    def _pin_marks(self, batch: CallBatch) -> About:
        """Once a conversation is pinned, any result may echo sensitive arguments."""
        if not batch.is_pinned(self.run):
            return {}
        return {"pinned": True, "local_only": can_be_pinned(self.run) or bool(self.tool and self.tool.sensitive)}

    def _repeat(self, batch: CallBatch, moment: Moment) -> Recorded | _Overtaken | Refusal | Problem | None:
        if run_is_open(self.run, moment) or not batch.has_call_with(self.idempotency):
            return None
        with tenant_scope(self.run.tenant.id):
            # The second condition is the partial index's own, which SQLite needs to see spelled out.
            same_key = Call.objects.filter(idempotency=self.idempotency, idempotency__gt="")
            columns = ("id", "run_id", "about", "arguments_digest", "created_at", "status", "sent_at", "hourly_counter")
            if not (first := batch.join_pending(self.idempotency)):
                # Before the row is read: a call that ends meanwhile either keeps its result or frees its key.
                same_key.update(joined_at=batch.now)
                first = same_key.values(*columns).first()
            if first and first["created_at"] <= batch.now - payloads.KEPT_FOR:
                same_key.update(idempotency="")
                return None
            if first and self.request.joins and self._is_overtaken(first):
                same_key.update(idempotency="")
                return _Overtaken(first["sent_at"]) if first["about"]["kind"] != Kind.READ else None
        if first is None:
            return None
        names = first["about"]["connector"], first["about"]["tool"]
        same_tool = (self.tool.full_name if self.tool else self.asked_for) in (full_name(*names), model_name(*names))
        may_see = self.run.may_use_own_keys or first["about"]["key_kind"] != KeyKind.PERSONAL
        if not (same_tool and may_see and first["arguments_digest"] == self.arguments_digest):
            message = "This Idempotency-Key was used in the last 24 hours for another call. Use a new key."
            return Conflict(message, code="idempotency_conflict")
        is_local_only = pin.local_only(self.run, {first["id"]: first["about"]})
        if is_local_only and (refusal := stays_local(self.run, moment, sensitive=True)):
            return refusal
        if first["sent_at"] and (
            refusal := why_not_given(self.run, first["about"], first["hourly_counter"], batch.now)
        ):
            # Reading the call back holds its result back. It must not count as read here either.
            about = about_call(self.run, self.tool, self.asked_for, Decision({}), self.actor)
            about.update(connector=names[0], tool=names[1], repeats=first["id"])
            self._event(batch, EventType.CALL_REFUSED, about, outcome="refused", code=refusal.code)
        else:
            if is_local_only:
                pin.pin(batch, self.run, self.actor, first["id"], first["about"])
            batch.note_read(self.run, pin.earlier_source(self.run, first["about"], moment.read))
        if first["run_id"] != self.run.id:
            with tenant_scope(self.run.tenant.id):
                Repeat.objects.get_or_create(call_id=first["id"], run_id=self.run.id)
        return Recorded(first["id"], False, None if first["status"] in UNFINISHED else first["sent_at"])

    def _is_overtaken(self, first: Mapping[str, Any]) -> bool:
        """Whether this person and agent have sent another write to the connector since that call."""
        if self.tool is None or first["status"] in UNFINISHED:
            return False
        counter, since = self.run.hourly_counter(self.tool.connector), first["sent_at"] or first["created_at"]
        later = Call.objects.filter(hourly_counter=counter, sent_at__gte=since, about__agent=self.run.agent.slug)
        return later.exclude(pk=first["id"]).exclude(about__kind=Kind.READ.value).exists()

    def _refuse(self, batch: CallBatch, refusal: Refusal, about: About, details: str) -> Report:
        fix, bad_arguments = fix_url(refusal, self.run, self.asked_for), refusal.code == "invalid_arguments"
        # What is wrong with arguments may quote them, so only the caller hears it.
        stored = "The arguments did not fit the tool." if bad_arguments else refusal.message
        ending = {"status": Status.REFUSED.value, "code": refusal.code, "message": stored, "fix_url": fix}
        batch.add_call(self._row(batch, about, details, idempotency="", **ending))
        self._event(batch, EventType.CALL_REFUSED, about, outcome="refused", code=refusal.code)
        return Report(
            self.call_id,
            Status.REFUSED,
            details,
            about["connector"],
            about["tool"],
            batch.read_by(self.run),
            refusal.code,
            f"{refusal.message} {refusal.detail}" if refusal.detail else refusal.message,
            fix,
            fields=self.checked.fields if bad_arguments else {},
            pinned=batch.is_pinned(self.run),
        )

    def _hold(
        self, batch: CallBatch, tool: ToolFacts, decision: Decision, covered: Cover, about: About, details: str
    ) -> Recorded:
        run, read = self.run, batch.read_by(self.run)
        leak = possible_leak(tool, read)
        patience = timedelta(seconds=run.agent.approval_seconds if run.asked else run.agent.trigger_approval_seconds)
        expires_at = min(batch.now + patience, run.expires_at)
        batch.add_call(self._row(batch, about, details, status=Status.WAITING.value, deadline=expires_at))
        batch.flush()
        with tenant_scope(run.tenant.id):
            Approval.objects.create(
                call_id=self.call_id,
                run_id=run.id,
                binding=binding(tool, decision),
                connector_name=tool.connector.name,
                expires_at=expires_at,
                read=read.to_json(),
                leak=leak.message if leak else "",
                covered=list(covered.by),
                not_covered=covered.misses,
            )
        kept_for = max(payloads.KEPT_FOR, patience)
        payloads.keep(run, self.call_id, Payload.Part.ARGUMENTS, self.checked.arguments, kept_for)
        elicitation.remember_modes(run, self.call_id, self.request.question_modes, patience)
        self._event(batch, EventType.APPROVAL_REQUESTED, about)
        return Recorded(self.call_id, is_new=True)

    def _event(self, batch: CallBatch, type: EventType, about: About, **more: Any) -> None:
        batch.add_event(call_event(type, self.run.tenant.id, self.call_id, about, **more))

    def _row(self, batch: CallBatch, about: About, details: str, **columns: Any) -> dict[str, Any]:
        return {
            "id": self.call_id,
            "organisation_id": self.run.tenant.id,
            "run_id": self.run.id,
            "code": "",
            "message": "",
            "fix_url": "",
            "details": details,
            "about": about,
            "arguments_digest": self.arguments_digest,
            "idempotency": self.idempotency,
            "hourly_counter": "",
            "hourly_number": None,
            "delegation_id": "",
            "created_at": batch.now,
            "sent_at": None,
            "joined_at": None,
            "deadline": None,
            **columns,
        }
