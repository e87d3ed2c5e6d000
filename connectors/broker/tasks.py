from celery import shared_task

from connectors.broker.approvals import mail
from connectors.broker.calls import expiry
from people.tasks import queue, tenant_task


@shared_task
def sweep_calls() -> None:
    expiry.sweep()


@tenant_task
def mail_approvers(organisation_id: str, call_id: str = "") -> None:
    mail.mail_approvers(call_id)


@shared_task
def sweep_approval_mail() -> None:
    for organisation_id in mail.organisations_waiting():
        queue(mail_approvers, organisation_id)
