"""Mails invitations. The mailed link is made as it is sent, so it is never readable in a table or a job's message."""

import logging
from datetime import timedelta
from smtplib import SMTPDataError, SMTPRecipientsRefused

from django.conf import settings
from django.core.mail import EmailMessage, get_connection
from django.db import connection
from django.db.models import QuerySet
from django.template.loader import render_to_string
from django.utils import timezone

from audit.pacing import paced
from people import page_urls
from people.changes import changing
from people.models import Invitation, Organisation
from people.models.token import hash_token, new_token
from people.principal import Principal
from people.scope import all_tenants, current_tenant

TIMEOUT_SECONDS = 10
FIRST_RETRY = timedelta(minutes=2)

logger = logging.getLogger(__name__)


def can_send() -> bool:
    return ".dummy." not in settings.EMAIL_BACKEND


def organisations_with_mail() -> set[str]:
    with all_tenants():
        return set(_due().values_list("organisation_id", flat=True))


def send_invitations() -> None:
    """The active organisation's, over one connection, so that a mail server that hangs takes up one thread."""
    if not _due().exists():
        return
    by = Principal.of_system(Organisation.objects.get(pk=current_tenant()))
    connection.close()
    try:
        with get_connection(timeout=TIMEOUT_SECONDS) as server:
            for invitation, message in paced(iter(lambda: _take_next(by), None)):
                connection.close()
                try:
                    server.send_messages([message])
                except (SMTPRecipientsRefused, SMTPDataError, ValueError) as error:
                    logger.warning("The mail for invitation %s was refused: %r", invitation.pk, error)
                else:
                    _note_sent(invitation, by)
    except OSError as error:
        logger.warning("Invitations could not be mailed, and will be tried again: %r", error)


def _due() -> QuerySet[Invitation]:
    """With no mail server they wait, and go out once there is one."""
    now = timezone.now()
    due = Invitation.objects.filter(mail_due_at__lte=now, expires_at__gt=now)
    return due if can_send() else due.none()


def _take_next(by: Principal) -> tuple[Invitation, EmailMessage] | None:
    """The next try is booked before this one is made, which also keeps other workers off."""
    with changing(by):
        invitation = _due().order_by("mail_due_at", "pk").first()
        if invitation is None:
            return None
        token = new_token("pbi")
        invitation.mailed_hash = hash_token(token)
        invitation.mail_due_at = timezone.now() + FIRST_RETRY * (1 << invitation.mail_tries)
        invitation.mail_tries += 1
        invitation.save(update_fields=["mailed_hash", "mail_due_at", "mail_tries"])
    facts = {
        "invitation": invitation,
        "organisation": by.organisation,
        "link": page_urls.one_time("invitations", token),
    }
    body = render_to_string("people/invitation_mail.txt", facts)
    return invitation, EmailMessage(f"Join {by.organisation.name} on Patchbay", body, to=[invitation.email])


def _note_sent(invitation: Invitation, by: Principal) -> None:
    with changing(by):
        # One that was renewed meanwhile has another hash, and is still owed its mail.
        Invitation.objects.filter(pk=invitation.pk, mailed_hash=invitation.mailed_hash).update(mail_due_at=None)
