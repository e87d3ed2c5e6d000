from celery import shared_task

from connectors.broker.access_requests import actions as access_requests
from connectors.broker.approvals import actions, mail, standing
from connectors.broker.calls import expiry, failures
from connectors.registry.health.checks import queue_due_checks
from connectors.registry.waits import forget_ended_waits
from people.models import Organisation
from people.principal import Principal
from people.tasks import queue, tenant_task


@shared_task
def sweep_calls() -> None:
    expiry.sweep()


@shared_task
def sweep_health() -> None:
    failures.request_health_checks()
    queue_due_checks()
    forget_ended_waits()
    for organisation_id in actions.organisations_with_calls_to_send():
        queue(send_after_wait, organisation_id)


@tenant_task
def send_after_wait(organisation_id: str) -> None:
    if organisation := Organisation.objects.filter(pk=organisation_id).first():
        actions.send_after_wait(by=Principal.of_system(organisation))


@shared_task
def sweep_access_requests() -> None:
    for organisation_id in access_requests.organisations_to_review():
        queue(review_access_requests, organisation_id)


@tenant_task
def review_access_requests(organisation_id: str) -> None:
    if organisation := Organisation.objects.filter(pk=organisation_id).first():
        access_requests.review(by=Principal.of_system(organisation))


@shared_task
def sweep_standing_approvals() -> None:
    for organisation_id in standing.organisations_with_any():
        queue(review_standing_approvals, organisation_id)


@tenant_task
def review_standing_approvals(organisation_id: str) -> None:
    if organisation := Organisation.objects.filter(pk=organisation_id).first():
        standing.sweep(by=Principal.of_system(organisation))


@tenant_task
def mail_approvers(organisation_id: str, call_id: str = "") -> None:
    mail.mail_approvers(call_id)


@shared_task
def sweep_approval_mail() -> None:
    for organisation_id in mail.organisations_waiting():
        queue(mail_approvers, organisation_id)
