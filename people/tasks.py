"""Background jobs: how to declare and queue one, and this app's sweeps.

A message only says "look now". What remains to be done is in our tables, and a sweep queues it again.
"""

import logging
import time
from collections.abc import Callable
from typing import Any

from allauth.account.forms import ResetPasswordForm
from celery import Task, shared_task
from django.contrib.sessions.backends.db import SessionStore
from django.db import transaction
from django.utils import timezone

from people import mail
from people.actions import offboarding, pruning
from people.models import Heartbeat
from people.scope import tenant_scope

PAUSE_AFTER_FAILURE_SECONDS = 5

logger = logging.getLogger(__name__)

_paused_until = 0.0


class TenantTask(Task):  # type: ignore[type-arg]
    def __call__(self, organisation_id: str, *args: Any, **kwargs: Any) -> Any:
        with tenant_scope(organisation_id):
            return super().__call__(organisation_id, *args, **kwargs)


def tenant_task(function: Callable[..., Any]) -> "Task[..., Any]":
    """Declares a task whose first argument is an organisation's id. It runs in that organisation's scope."""
    return shared_task(base=TenantTask)(function)


def queue(task: "Task[..., Any]", *args: str | int) -> None:
    """Queues the task once the open transaction commits. Pass ids, never secrets: messages are not sealed."""
    transaction.on_commit(lambda: _send(task, args))


def _send(task: "Task[..., Any]", args: tuple[str | int, ...]) -> None:
    global _paused_until
    if time.monotonic() < _paused_until:
        return
    try:
        task.apply_async(args)
    except Exception as error:
        # The change has committed, so its caller must neither fail nor wait out one timeout after another.
        _paused_until = time.monotonic() + PAUSE_AFTER_FAILURE_SECONDS
        logger.warning("%s was not queued, and waits for the next sweep: %s", task.name, error)


@shared_task
def finish_offboarding() -> None:
    offboarding.finish_offboarding()


@tenant_task
def mail_invitations(organisation_id: str) -> None:
    mail.send_invitations()


@shared_task
def sweep_invitations() -> None:
    for organisation_id in mail.organisations_with_mail():
        queue(mail_invitations, organisation_id)


@shared_task
def mail_reset_link(email: str) -> None:
    """The link is made here, so it is in no message. No sweep repeats this job: whoever gets no mail asks again."""
    form = ResetPasswordForm({"email": email})
    if form.is_valid() and form.users:
        form.save(request=None)


@shared_task
def forget_expired_sessions() -> None:
    SessionStore.clear_expired()


@shared_task
def forget_ended_credentials() -> None:
    pruning.forget_ended_credentials()


@shared_task
def note_heartbeat(sender: str = Heartbeat.Sender.BEAT) -> None:
    Heartbeat.objects.update_or_create(sender=sender, defaults={"at": timezone.now()})
