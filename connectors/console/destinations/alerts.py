"""Folds repeated alerts, releases the rest in order, and mails them to the admins."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime, timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.core.mail import EmailMessage, get_connection
from django.db import IntegrityError, transaction
from django.db.models import Exists, Max, OuterRef, Q
from django.template.loader import render_to_string
from django.utils import timezone

from audit.sequence import JsonRecord
from connectors.broker.runtime.db_threads import release_connection
from connectors.console.destinations.formats import Announcement, record_of
from people import mail, notices, page_urls
from people.deletion import delete_in_batches
from people.models import Alert, Organisation
from people.scope import all_tenants

REPEAT_PAUSE = timedelta(hours=1)
SHORTER_PAUSES = {"approvals_waiting": timedelta(minutes=10)}  # They would lapse meanwhile.
CHANGES_AN_HOUR, FLAPPING_PAUSE = 6, timedelta(minutes=15)
"""After so many alerts on one topic in an hour, each further one waits for the pause."""
MAIL_RETRY, MAIL_TRIED_FOR = timedelta(minutes=3), timedelta(days=1)
KEPT_FOR = timedelta(days=14)

_MAILED_IN_FULL = 20

logger = logging.getLogger(__name__)


def organisations_due() -> set[str]:
    now = timezone.now()
    with all_tenants():
        due = Alert.objects.filter(Q(due_at__lte=now) | Q(mail_due_at__lte=now))
        return set(due.values_list("organisation_id", flat=True))


def release() -> None:
    """Numbers are unique, so of two workers at once, one fails and leaves it to the other."""
    now = timezone.now()
    with suppress(IntegrityError), transaction.atomic():
        topics = Alert.objects.filter(due_at__lte=now).values("topic")
        held = list(Alert.objects.filter(number=None, topic__in=topics).select_for_update().order_by("at", "pk"))
        kinds = defaultdict(set)
        for alert in held:
            kinds[alert.topic].add(alert.kind)
        waits = {topic: _held_until(topic, kinds[topic], now) for topic in kinds}
        number = Alert.objects.aggregate(last=Max("number"))["last"] or 0
        for alert in held:
            row = Alert.objects.filter(pk=alert.pk)
            if waits[alert.topic] > now:
                row.update(due_at=waits[alert.topic])
            else:
                number += 1
                row.update(number=number, due_at=None, released_at=now, mail_due_at=now if mail.can_send() else None)


def _held_until(topic: str, kinds: set[str], now: datetime) -> datetime:
    recent = list(Alert.objects.filter(topic=topic, released_at__gt=now - REPEAT_PAUSE).order_by("-number"))
    if not recent:
        return now
    last, sent_at = recent[0], recent[0].released_at or now
    if kinds == {last.kind} and not last.over:
        return sent_at + SHORTER_PAUSES.get(last.kind, REPEAT_PAUSE)
    return sent_at + SHORTER_PAUSES.get(last.kind, FLAPPING_PAUSE) if len(recent) >= CHANGES_AN_HOUR else now


def as_message(alert: Alert, organisation: Organisation) -> Announcement:
    times = f"This happened {alert.count:,} times, last" if alert.count > 1 else "This happened"
    body = f"{alert.body}\n{times} on {alert.at:%d %B, %H:%M} UTC at {organisation.name}."
    return Announcement(alert.title, body.strip(), page_urls.absolute(alert.link or "/", organisation.slug))


def as_record(alert: Alert, organisation: Organisation) -> JsonRecord:
    fields = {name: getattr(alert, name) for name in ("id", "kind", "topic", "title", "body", "count")}
    return record_of({**fields, "url": page_urls.absolute(alert.link or "/", organisation.slug)}, alert.at)


def mail_admins(organisation: Organisation) -> None:
    """One mail each for all that is due. The next try is booked first, which also keeps other workers off."""
    now = timezone.now()
    Alert.objects.filter(mail_due_at__lte=now, released_at__lte=now - MAIL_TRIED_FOR).update(mail_due_at=None)
    with transaction.atomic():
        due = list(Alert.objects.filter(mail_due_at__lte=now).select_for_update().order_by("number"))
        claimed = Alert.objects.filter(pk__in=[alert.pk for alert in due])
        claimed.update(mail_due_at=now + MAIL_RETRY)
    if not due:
        return
    mails = [_compose(organisation, due, email) for email in notices.admins().values_list("email", flat=True)]
    release_connection()
    taken = 0
    try:
        with get_connection(timeout=mail.TIMEOUT_SECONDS) as server:
            for each in mails:
                try:
                    taken += server.send_messages([each])
                except (SMTPRecipientsRefused, SMTPDataError, ValueError) as error:
                    logger.warning("A mail about alerts was refused: %r", error)
    except OSError as error:
        logger.warning("Alerts could not be mailed, and will be tried again: %r", error)
    else:
        if taken:  # If nobody's was, the mail server is at fault or asks for a later try.
            claimed.update(mail_due_at=None)


def _compose(organisation: Organisation, due: Sequence[Alert], email: str) -> EmailMessage:
    messages = [as_message(alert, organisation) for alert in due[-_MAILED_IN_FULL:]]
    subject = messages[0].heading if len(due) == 1 else f"{len(due)} alerts at {organisation.name}"
    facts = {
        "messages": messages,
        "more": len(due) - len(messages),
        "page": page_urls.absolute("/destinations", organisation.slug),
    }
    body = render_to_string("console/destinations/mail.txt", facts)
    return EmailMessage(f"Patchbay: {subject}", body, to=[email], headers={"Auto-Submitted": "auto-generated"})


def forget_old() -> None:
    """Each organisation's last one stays, since the next takes its number from it."""
    with all_tenants():
        later = Alert.objects.filter(organisation_id=OuterRef("organisation_id"), number__gt=OuterRef("number"))
        delete_in_batches(Alert.objects.filter(Exists(later), released_at__lte=timezone.now() - KEPT_FOR))
