from celery import shared_task

from connectors.registry.actions import tools
from connectors.registry.listing import schedule
from connectors.registry.oauth import revocation
from people.tasks import queue
from vault.sign_ins import forget_expired_sign_ins


@shared_task
def sweep_listings() -> None:
    schedule.queue_due_listings()


@shared_task
def remove_gone_tools() -> None:
    tools.remove_gone_tools()


@shared_task
def revoke_grant(revocation_id: str) -> None:
    revocation.revoke(revocation_id)


@shared_task
def sweep_grants() -> None:
    forget_expired_sign_ins()
    for revocation_id in revocation.due_revocations():
        queue(revoke_grant, revocation_id)
