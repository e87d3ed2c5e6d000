"""Ends calls that the clock or a crash left open, and destroys what is no longer kept."""

import logging
from datetime import timedelta
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from audit import writer
from audit.ids import first_id_at
from audit.pacing import batches
from audit.rows import among
from audit.types import EventType
from connectors.broker.calls import failures
from connectors.broker.calls.dispatch import OUTCOME_UNKNOWN
from connectors.broker.calls.events import Ended, call_event, record_about, tell
from connectors.broker.gate.checks import key_kind_for, run_is_open
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.gate.stored_results import tool_of
from connectors.broker.models import Call, Conversation, Counter, Message, Payload, Run, StandingApproval, Status
from connectors.broker.runtime import wakeups
from connectors.broker.store.batch import CallBatch
from connectors.upstream.reasons import Reason
from people.changes import changing
from people.deletion import delete_in_batches, delete_while_matching
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants, tenant_scope

_LAPSED = {
    "approval_expired": "Nobody approved this call in time, so it was not sent.",
    "run_ended": "The run ended before this call was approved, so it was not sent.",
    "cancelled": "The agent withdrew this call before it was approved, so it was not sent.",
    "restored": "Patchbay was restored from a backup in which this call waited. Check whether it was carried out.",
}


def end_unsent(call: Call, status: Status, code: str, message: str, fix_url: str = "") -> None:
    """Ends a waiting call, inside `changing`. Its arguments are destroyed."""
    call.status, call.code, call.message, call.fix_url, call.deadline = status, code, message, fix_url, None
    call.save(update_fields=["status", "code", "message", "fix_url", "deadline"])
    Payload.objects.filter(call_id=call.pk).delete()
    transaction.on_commit(partial(wakeups.announce, call.pk))


def lapse_waiting_calls(calls: QuerySet[Call], code: str, *, by: Principal) -> None:
    with changing(by):
        lapsing = dict(calls.filter(status=Status.WAITING, deadline__isnull=False).values_list("pk", "about"))
        if not lapsing:
            return
        ids, ending = among(lapsing), {"message": _LAPSED[code], "fix_url": "", "deadline": None}
        Call.objects.filter(pk__in=ids).update(status=Status.EXPIRED, code=code, **ending)
        Payload.objects.filter(call_id__in=ids).delete()
        lapsed = partial(call_event, EventType.APPROVAL_LAPSED, by.organisation.pk, outcome="expired", code=code)
        writer.write([lapsed(call_id, about, by.actor) for call_id, about in lapsing.items()])
        for call_id in lapsing:
            transaction.on_commit(partial(wakeups.announce, call_id))


def settle(calls: QuerySet[Call], *, by: Principal) -> None:
    """Ends those of the calls that are past their deadline, or wait in a run that has ended."""
    with changing(by):
        unfinished = calls.filter(deadline__isnull=False)
        overdue = unfinished.filter(deadline__lte=timezone.now())
        lapse_waiting_calls(overdue, "approval_expired", by=by)
        waiting_in = set(unfinished.filter(status=Status.WAITING).values_list("run_id", flat=True))
        lapse_waiting_calls(unfinished.filter(run_id__in=waiting_in - _still_open(waiting_in)), "run_ended", by=by)
        for call in overdue.filter(status=Status.RUNNING):
            # Conditional, because a call's own outcome is recorded without the organisation's lock.
            if overdue.filter(pk=call.pk, status=Status.RUNNING).update(
                status=Status.FAILED, code="outcome_unknown", message=OUTCOME_UNKNOWN, deadline=None
            ):
                measures: dict[str, Any] = {"duration_ms": None, "bytes_sent": None, "bytes_received": None}
                cause = failures.Cause(Reason.INTERRUPTED, None, "").for_event()
                record_about(call, EventType.CALLED, outcome="outcome_unknown", orphaned=True, **measures, **cause)
                transaction.on_commit(partial(wakeups.announce, call.pk))


def void_calls_for_another_key(calls: QuerySet[Call], *, by: Principal) -> None:
    """Approving one could only void it, and until then its card would name a key that is no longer the one."""
    with changing(by):
        for call, connector in _for_another_key(calls):
            message = f"{connector} now uses another key for this call, so it was not sent. Ask again."
            end_unsent(call, Status.REFUSED, "approval_void", message)
            record_about(call, EventType.CALL_REFUSED, outcome="refused", code=call.code)
            transaction.on_commit(partial(tell, Ended(call.pk, Status.REFUSED, call.code)))


def _for_another_key(calls: QuerySet[Call]) -> list[tuple[Call, str]]:
    """Each with its connector's name."""
    facts, found = snapshot(), []
    for call in calls.filter(status=Status.WAITING, deadline__isnull=False):
        run = facts.run(call.run_id)
        tool = tool_of(run, call.about)
        if tool and key_kind_for(run, tool) != call.about["key_kind"]:
            found.append((call, tool.connector.name))
    return found


def _still_open(run_ids: set[str]) -> set[str]:
    facts = snapshot()
    runs = [facts.run(run_id) for run_id in Run.objects.filter(pk__in=run_ids).values_list("pk", flat=True)]
    batch = CallBatch(runs, lock=False)
    return {run.id for run in runs if run_is_open(run, batch.moment(run)) is None}


log = logging.getLogger(__name__)

CALLS_KEPT_FOR = timedelta(days=7)
"""Calls and runs are working state. Their events stay in the audit log."""

_SETTLED_AT_A_TIME = 50


def sweep() -> None:
    with all_tenants():
        unsettled = set(Call.objects.filter(deadline__isnull=False).values_list("organisation_id", flat=True))
    for organisation in Organisation.objects.filter(pk__in=unsettled):
        try:
            with tenant_scope(organisation.pk):
                _settle_what_is_due(Principal.of_system(organisation))
        except Exception:
            # One organisation's fault must not leave the others' calls open, or their payloads kept.
            log.exception("The calls of organisation %s could not be settled.", organisation.pk)
    _prune()


def _settle_what_is_due(by: Principal) -> None:
    """Looks without the lock, so calls that go on waiting cost it nothing. What it finds is judged again under it."""
    unfinished = Call.objects.filter(deadline__isnull=False)
    waiting = dict(unfinished.filter(status=Status.WAITING).values_list("pk", "run_id"))
    still_open = _still_open(set(waiting.values()))
    due = {id for id, run_id in waiting.items() if run_id not in still_open}
    due.update(unfinished.filter(deadline__lte=timezone.now()).values_list("pk", flat=True))
    for ids in batches(sorted(due), _SETTLED_AT_A_TIME):
        settle(Call.objects.filter(pk__in=ids), by=by)
    for ids in batches([call.pk for call, _ in _for_another_key(unfinished)], _SETTLED_AT_A_TIME):
        void_calls_for_another_key(Call.objects.filter(pk__in=ids), by=by)


def _prune() -> None:
    now = timezone.now()
    long_ago = now - CALLS_KEPT_FOR
    with all_tenants():
        delete_in_batches(Payload.objects.filter(expires_at__lte=now))
        delete_in_batches(failures.expired())
        delete_while_matching(Message.objects.filter(expires_at__lte=now))
        # For a day, a call that waits can still be told that its standing approval has ended.
        delete_in_batches(StandingApproval.objects.filter(expires_at__lte=now - timedelta(days=1)))
        delete_in_batches(Call.objects.filter(pk__lt=first_id_at(long_ago), deadline=None))
        # In one statement, so that a counter which a call takes up meanwhile stays.
        Counter.objects.filter(last_at__lte=long_ago).delete()
        delete_in_batches(Run.objects.filter(expires_at__lte=long_ago))
        # One with a key stays, so that its review mode and its pin hold for good.
        unused = Conversation.objects.filter(~Exists(Run.objects.filter(conversation=OuterRef("pk"))), key="")
        delete_in_batches(unused.filter(pk__lt=first_id_at(long_ago)))
