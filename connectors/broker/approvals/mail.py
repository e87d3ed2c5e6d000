"""Tells each awaited approver, once, by mail. A mail holds links and names, never arguments."""

import logging
from collections import defaultdict
from datetime import datetime, timedelta

from django.core.mail import EmailMessage, get_connection
from django.template.loader import render_to_string
from django.utils import timezone

from connectors.broker.approvals import queue
from connectors.broker.approvals.approvers import open_seats
from connectors.broker.models import Approval, ApprovalMail, Call, Status
from connectors.broker.runtime.db_threads import release_connection
from people import page_urls
from people.changes import changing
from people.models import Organisation, Person
from people.principal import Principal
from people.scope import all_tenants, current_tenant

MAILS_PER_PERSON = {timedelta(minutes=10): 5, timedelta(days=1): 50}
"""Past one of these, approvals gather, and those that still wait share the next mail that there is room for."""
LEASE = timedelta(minutes=3)
"""A mail that was claimed this long ago and is still unsent has failed, or its worker has died."""

_LISTED = 10
_TIMEOUT_SECONDS = 15

log = logging.getLogger(__name__)


def organisations_waiting() -> set[str]:
    with all_tenants():
        calls = Call.objects.filter(deadline__isnull=False, status=Status.WAITING)
        return set(calls.values_list("organisation_id", flat=True))


def mail_approvers(call_id: str = "") -> None:
    """About one call, or all that wait in the active organisation."""
    organisation = Organisation.objects.filter(pk=current_tenant()).first()
    if organisation is None:
        return
    waiting = list(queue.waiting().filter(call_id=call_id) if call_id else queue.waiting())
    awaited: dict[Person, set[str]] = defaultdict(set)
    for approval, seats in zip(waiting, open_seats(waiting), strict=True):
        for seat in seats:
            for person in seat:
                awaited[person].add(approval.pk)
    for person, approval_ids in awaited.items():
        # Asked first without the organisation's lock, which calls need too.
        if not _due(person, approval_ids, timezone.now()):
            continue
        with changing(Principal.of_system(organisation)):
            now = timezone.now()
            due = _due(person, approval_ids, now)
            ApprovalMail.objects.filter(person=person, approval__in=due).delete()
            ApprovalMail.objects.bulk_create(ApprovalMail(approval=it, person=person, claimed_at=now) for it in due)
        if due and _send(_compose(organisation, person, due)):
            ApprovalMail.objects.filter(person=person, claimed_at=now).update(sent=True)


def _due(person: Person, approval_ids: set[str], now: datetime) -> list[Approval]:
    mails = ApprovalMail.objects.filter(person=person).exclude(sent=False, claimed_at__lte=now - LEASE)
    recent = mails.filter(claimed_at__gt=now - max(MAILS_PER_PERSON))
    times = list(recent.order_by().values_list("claimed_at", flat=True).distinct())
    if any(sum(at > now - period for at in times) >= most for period, most in MAILS_PER_PERSON.items()):
        return []
    return list(queue.waiting().filter(pk__in=approval_ids).exclude(pk__in=mails.values("approval_id")))


def _compose(organisation: Organisation, person: Person, due: list[Approval]) -> EmailMessage:
    first = due[0]
    subject = f"{first.run.agent} wants to use {first.call.about['tool']} in {first.connector_name}"
    if len(due) > 1:
        subject = f"{len(due)} calls wait for your approval"
    facts = {
        "organisation": organisation,
        "listed": [(it, page_urls.absolute(page_urls.approval(it.pk), organisation.slug)) for it in due[:_LISTED]],
        "more": len(due[_LISTED:]),
        "queue": page_urls.absolute("/approvals", organisation.slug),
    }
    body = render_to_string("console/approvals/mail.txt", facts)
    headers = {"Auto-Submitted": "auto-generated"}
    return EmailMessage(" ".join(f"Patchbay: {subject}".split()), body, to=[person.email], headers=headers)


def _send(mail: EmailMessage) -> bool:
    release_connection()
    try:
        return bool(get_connection(timeout=_TIMEOUT_SECONDS).send_messages([mail]))
    except (OSError, ValueError) as error:
        log.warning("A mail about an approval was not sent, and will be tried again: %s", error)
        return False
