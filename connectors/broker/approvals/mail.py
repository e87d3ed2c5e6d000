"""Tells each awaited approver, once, by mail. A mail holds links and names, never arguments."""

import logging
from datetime import timedelta

from django.core.mail import EmailMessage, get_connection
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from audit.text import inert
from connectors.broker.approvals import queue
from connectors.broker.approvals.approvers import awaited_by_person
from connectors.broker.models import Approval, ApprovalMail, Call, Status
from connectors.broker.runtime.db_threads import release_connection
from people import page_urls
from people.changes import changing
from people.mail import can_send
from people.models import Organisation, Person
from people.principal import Principal
from people.scope import all_tenants, current_tenant

SHORTEST_PAUSE = timedelta(minutes=2)
"""After a mail, approvals gather for this long, and those that still wait share a digest."""
LONGEST_PAUSE = timedelta(minutes=30)
"""They gather for this long when none of them would lapse meanwhile."""
MAILS_PER_DAY = 50
LEASE = timedelta(minutes=3)
"""A mail that was claimed this long ago and is still unsent has failed, or its worker has died."""

_LISTED = 10
_LONGEST_LINE = 600
_TIMEOUT_SECONDS = 15

log = logging.getLogger(__name__)


def organisations_waiting() -> set[str]:
    with all_tenants():
        calls = Call.objects.filter(deadline__isnull=False, status=Status.WAITING)
        return set(calls.values_list("organisation_id", flat=True))


def mail_approvers(call_id: str = "") -> None:
    """About one call, or all that wait in the active organisation."""
    organisation = Organisation.objects.filter(pk=current_tenant()).first()
    if organisation is None or not can_send():
        return
    waiting = list(queue.waiting().filter(call_id=call_id) if call_id else queue.waiting())
    for person, theirs in awaited_by_person(waiting).items():
        # Asked first without the organisation's lock, which calls need too.
        if not _is_time(person, _unmailed(person, theirs)):
            continue
        gathered = queue.waiting_for(Principal.of_person(person, "task"))
        with changing(Principal.of_system(organisation)):
            now, due = timezone.now(), _unmailed(person, gathered)
            if not _is_time(person, due):
                continue
            ApprovalMail.objects.filter(person=person, approval__in=due).delete()
            ApprovalMail.objects.bulk_create(ApprovalMail(approval=it, person=person, claimed_at=now) for it in due)
        if _send(_compose(organisation, person, due)):
            ApprovalMail.objects.filter(person=person, claimed_at=now).update(sent=True)


def _mails_to(person: Person) -> QuerySet[ApprovalMail]:
    return ApprovalMail.objects.filter(person=person).exclude(sent=False, claimed_at__lte=timezone.now() - LEASE)


def _unmailed(person: Person, approvals: list[Approval]) -> list[Approval]:
    mailed = set(_mails_to(person).filter(approval__in=approvals).values_list("approval_id", flat=True))
    return [approval for approval in approvals if approval.pk not in mailed]


def _is_time(person: Person, due: list[Approval]) -> bool:
    if not due:
        return False
    now = timezone.now()
    today = _mails_to(person).filter(claimed_at__gt=now - timedelta(days=1))
    times = list(today.order_by().values_list("claimed_at", flat=True).distinct())
    pause = SHORTEST_PAUSE if any(it.expires_at < now + LONGEST_PAUSE for it in due) else LONGEST_PAUSE
    return len(times) < MAILS_PER_DAY and all(at <= now - pause for at in times)


def _compose(organisation: Organisation, person: Person, due: list[Approval]) -> EmailMessage:
    first, groups = due[0], queue.grouped(due)
    subject = f"{first.run.agent} wants to use {first.call.about['tool']} in {first.connector_name}"
    if len(due) > 1:
        subject = f"{len(due)} calls wait for your approval"
    facts = {
        "organisation": organisation,
        "listed": [
            (group, _summary(group), page_urls.absolute(page_urls.approval(group[0].pk), organisation.slug))
            for group in groups[:_LISTED]
        ],
        "more": sum(map(len, groups[_LISTED:])),
        "queue": page_urls.absolute("/approvals", organisation.slug),
    }
    body = render_to_string("console/approvals/mail.txt", facts)
    headers = {"Auto-Submitted": "auto-generated"}
    return EmailMessage(f"Patchbay: {inert(subject, _LONGEST_LINE)}", body, to=[person.email], headers=headers)


def _summary(group: list[Approval]) -> str:
    first = group[0]
    many = f"{len(group)} calls of {first.call.about['tool']} in {first.connector_name}"
    return inert(f"{first.run.agent}: {many if len(group) > 1 else first.call.details}", _LONGEST_LINE)


def _send(mail: EmailMessage) -> bool:
    release_connection()
    try:
        return bool(get_connection(timeout=_TIMEOUT_SECONDS).send_messages([mail]))
    except (OSError, ValueError) as error:
        log.warning("A mail about an approval was not sent, and will be tried again: %s", error)
        return False
