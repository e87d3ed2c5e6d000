from celery import shared_task

from connectors.clients import actions, registration


@shared_task
def sweep_clients() -> None:
    actions.forget_expired()
    registration.forget_unused()
