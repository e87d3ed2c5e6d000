"""Approving and rejecting. The last approval runs the gate again and sends the call, at most once."""

import asyncio
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from audit.types import Actor, EventType
from connectors.broker.access import fix_url
from connectors.broker.approvals.approvers import Seat, all_seats, open_places
from connectors.broker.approvals.queue import approval_for, approvals, waiting
from connectors.broker.approvals.standing import Terms, give_from_call
from connectors.broker.calls import elicitation, events, payloads
from connectors.broker.calls.dispatch import Dispatch, send
from connectors.broker.calls.events import record_about, rules_behind
from connectors.broker.calls.expiry import end_unsent, settle
from connectors.broker.calls.intent import CallRequest, PreparedCall
from connectors.broker.calls.reports import Report
from connectors.broker.gate.approval import binding
from connectors.broker.gate.checks import Refusal
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.gate.standing import Cover
from connectors.broker.models import Approval, Call, Covers, Payload, Status
from connectors.broker.names import full_name
from connectors.broker.runtime import background
from connectors.broker.runtime.db_threads import release_connection
from connectors.broker.store.batch import CallBatch
from connectors.broker.store.outages import OUTAGE, was_committed
from connectors.upstream import loop
from people.changes import changing
from people.errors import Conflict, NotFound, Problem
from people.models import Person
from people.principal import Principal
from people.scope import all_tenants, tenant_scope

MOST_AT_ONCE = 250

_PATIENCE_SECONDS = 10
"""How long the approver is kept waiting for the outcome. The call goes on without them."""

_TIME_TO_SEND = timedelta(minutes=10)
"""How long after its server's wait an approved call may still be sent."""

_Sending = asyncio.Task[Report | None]

_VOID = Refusal(
    "approval_void",
    "The tool, its fixed arguments, its address, its key or its account changed while this call waited, "
    "so it was not sent. Ask again.",
)


class Decided(NamedTuple):
    id: str
    approval: Approval | None
    """As it stands afterwards. None when the decision was not taken."""
    problem: Problem | None = None


def approve(approval_id: str, *, by: Principal, ahead: Terms | None = None) -> Approval:
    """With `ahead`, later calls of this tool by this agent are approved too, on those terms."""
    person = by.require_session("give an approval")
    _lapse_if_due(approval_id, person, by)
    if sending := _approve(approval_id, person, by, ahead):
        _linger([sending])
    return approval_for(person, approval_id)[0]


def decide_many(approval_ids: Sequence[str], *, approving: bool, by: Principal, reason: str = "") -> list[Decided]:
    """Each is judged, sent and recorded by itself, so one that cannot be decided holds up no other."""
    person = by.require_session("decide calls")
    ids = list(dict.fromkeys(approval_ids))
    settle(Call.objects.filter(approval__in=ids), by=Principal.of_system(by.organisation))
    problems: dict[str, Problem] = {}
    under_way = []
    for approval_id in ids:
        try:
            if not approving:
                _reject(approval_id, person, by, reason)
            elif sending := _approve(approval_id, person, by):
                under_way.append(sending)
        except (Conflict, NotFound) as problem:
            problems[approval_id] = problem
    if under_way:
        _linger(under_way)
    decided = approvals().in_bulk([it for it in ids if it not in problems])
    return [Decided(it, decided.get(it), problems.get(it)) for it in ids]


def _approve(approval_id: str, person: Person, by: Principal, ahead: Terms | None = None) -> _Sending | None:
    def add_their_word() -> tuple[Approval, list[Seat]]:
        approval, seats = _still_waiting(approval_id, person)
        if person.pk not in approval.approved_by:
            approval.approved_by.append(person.pk)
            approval.save(update_fields=["approved_by"])
            record_about(approval.call, EventType.APPROVAL_GIVEN, by.actor, approver=person.email)
        if ahead:
            _give_ahead(approval, ahead, by)
        return approval, seats

    return _send_if_approved(add_their_word, by)


def organisations_with_calls_to_send() -> set[str]:
    with all_tenants():
        return set(Approval.objects.filter(send_at__lte=timezone.now()).values_list("organisation_id", flat=True))


def send_after_wait(*, by: Principal) -> None:
    """Sends the approved calls whose server's wait is over. Each is judged again, approvers and all."""

    def take(approval_id: str) -> tuple[Approval, list[Seat]] | None:
        approval = waiting().filter(pk=approval_id).first() if due.filter(pk=approval_id).update(send_at=None) else None
        return (approval, all_seats([approval])[0]) if approval else None

    with tenant_scope(by.organisation.pk):
        due = Approval.objects.filter(send_at__lte=timezone.now())
        ids = list(due.order_by("pk").values_list("pk", flat=True))
    if under_way := [sending for it in ids if (sending := _send_if_approved(partial(take, it), by))]:
        _linger(under_way)


def _send_if_approved(find: Callable[[], tuple[Approval, list[Seat]] | None], by: Principal) -> _Sending | None:
    """Starts to send the call, if it has every word that it waited for. `find` runs under the organisation's lock."""
    dispatch, witness = None, ""
    try:
        with changing(by):
            if found := find():
                approval, seats = found
                places = list(open_places(seats, approval))
                if set(places) <= set(approval.covered):
                    dispatch, witness = _claim(approval, places)
    except OUTAGE:
        # If only the commit's answer was lost, the call is claimed and nobody else will send it.
        release_connection(broken=True)
        if not (witness and was_committed(witness, [by.organisation.pk])):
            raise
    return loop.run(_start_sending(dispatch)) if dispatch else None


def reject(approval_id: str, *, by: Principal, reason: str = "") -> Approval:
    person = by.require_session("reject a call")
    _lapse_if_due(approval_id, person, by)
    return _reject(approval_id, person, by, reason)


def _reject(approval_id: str, person: Person, by: Principal, reason: str) -> Approval:
    """It reads before it takes the lock, so that hundreds of rejections leave room for calls between them."""
    facts = snapshot()
    approval, _ = _still_waiting(approval_id, person)
    run = facts.run(approval.run_id)
    kept = payloads.fetch(run.tenant.keyring, [approval.call_id], Payload.Part.ARGUMENTS).get(approval.call_id)
    message = f"{person} rejected this call, so it was not sent." + (f" They said: {reason}" if reason else "")
    with changing(by):
        undecided = Call.objects.filter(pk=approval.call_id, status=Status.WAITING, deadline__gt=timezone.now())
        if not undecided.filter(organisation__revision__value=facts.tenant.revision).exists():
            approval, _ = _still_waiting(approval_id, person)
            run = snapshot().run(approval.run_id)
        end_unsent(approval.call, Status.REJECTED, "approval_rejected", message)
        payloads.keep(run, approval.call_id, Payload.Part.REJECTED, {"by": person.pk, "arguments": kept})
        record_about(approval.call, EventType.APPROVAL_REJECTED, by.actor, outcome="rejected", approver=person.email)
    return approval


def _lapse_if_due(approval_id: str, person: Person, by: Principal) -> None:
    """In a transaction of its own, because the refusal that follows rolls its own back."""
    approval, _ = approval_for(person, approval_id)
    settle(Call.objects.filter(pk=approval.call_id), by=Principal.of_system(by.organisation))


def _still_waiting(approval_id: str, person: Person) -> tuple[Approval, list[Seat]]:
    approval, seats = approval_for(person, approval_id)
    call = approval.call
    if call.status == Status.EXPIRED or call.code == _VOID.code:
        raise Conflict(call.message, code=call.code)
    if call.status != Status.WAITING:
        raise Conflict("This call has already been decided.", code="already_decided")
    if approval.expires_at <= timezone.now():
        raise Conflict("This approval has just lapsed.", code="approval_expired")
    return approval, seats


def _prepare(approval: Approval) -> tuple[PreparedCall, object]:
    """Against the present facts, with its arguments as they were kept."""
    call, run = approval.call, snapshot().run(approval.run_id)
    name = full_name(call.about["connector"], call.about["tool"])
    kept = payloads.fetch(run.tenant.keyring, [call.pk], Payload.Part.ARGUMENTS).get(call.pk)
    modes = elicitation.remembered_modes(run, call.pk)
    request = CallRequest(name, kept or {}, question_modes=modes, material=name in run.agent.materials)
    return PreparedCall(run, Actor(*call.about["actor"]), request, call_id=call.pk), kept


def _give_ahead(approval: Approval, terms: Terms, by: Principal) -> None:
    """Nothing is given for a call that is about to be refused: what its card showed no longer holds."""
    prepared, _ = _prepare(approval)
    decision, _ = prepared.decide(CallBatch([prepared.run]))
    if prepared.tool and not decision.refusal and binding(prepared.tool, decision) == approval.binding:
        give_from_call(prepared.run, prepared.tool, decision, terms, by=by)


def _claim(approval: Approval, places: list[Covers]) -> tuple[Dispatch | None, str]:
    """What to send, if anything, and the id of the event that says so. Standing approvals must still fill `places`."""
    prepared, kept = _prepare(approval)
    call, run, tool = approval.call, prepared.run, prepared.tool
    batch = CallBatch([run])
    decision, moment = prepared.decide(batch)
    if rules := rules_behind(decision):
        call.about = {**call.about, "rules": rules}
    refusal = decision.refusal
    if refusal or tool is None or binding(tool, decision) != approval.binding or prepared.checked.arguments != kept:
        # Arguments that fitted before stop fitting only when what they name has changed.
        refusal = refusal if refusal and refusal.code != "invalid_arguments" else _VOID
        end_unsent(call, Status.REFUSED, refusal.code, refusal.message, fix_url(refusal, run))
        record_about(call, EventType.CALL_REFUSED, outcome="refused", code=refusal.code)
        transaction.on_commit(partial(events.tell, events.Ended(call.pk, Status.REFUSED, refusal.code)))
        return None, ""
    covered = prepared.cover(batch, decision, moment, places) if places else Cover({}, is_whole=True)
    if not covered.is_whole:
        approval.covered, approval.not_covered = list(covered.by), covered.misses
        approval.save(update_fields=["covered", "not_covered"])
        return None, ""
    if seconds := batch.seconds_to_wait(prepared.run, prepared.tool, decision.key):
        _put_off(approval, seconds)
        return None, ""
    emails = dict(Person.objects.filter(pk__in=approval.approved_by).values_list("pk", "email"))
    about = {
        **call.about,
        "risk": tool.risk,
        **prepared.use(batch, covered, [emails[pk] for pk in approval.approved_by]),
    }
    dispatch, columns = prepared.start(batch, decision, about, call.details)
    if not Call.objects.filter(pk=call.pk, status=Status.WAITING).update(**columns):
        raise Conflict("This call has already been decided.", code="already_decided")
    batch.flush()
    return dispatch, batch.witness


def _put_off(approval: Approval, seconds: int) -> None:
    """The call goes on waiting, in our tables, so that neither a restart nor its own time limit loses it."""
    approval.send_at = timezone.now() + timedelta(seconds=seconds)
    approval.expires_at = until = max(approval.expires_at, approval.send_at + _TIME_TO_SEND)
    approval.save(update_fields=["send_at", "expires_at"])
    Call.objects.filter(pk=approval.call_id).update(deadline=until)
    Payload.objects.filter(call_id=approval.call_id, expires_at__lt=until).update(expires_at=until)


async def _start_sending(dispatch: Dispatch) -> _Sending:
    return background.start(send(dispatch))


def _linger(under_way: list[_Sending]) -> None:
    release_connection()
    loop.run(asyncio.wait(under_way, timeout=_PATIENCE_SECONDS))
