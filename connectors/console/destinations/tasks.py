from celery import shared_task

from connectors.console.destinations import alerts, feeds
from connectors.upstream import loop
from people.models import Organisation
from people.tasks import queue, tenant_task


@shared_task
def sweep_destinations() -> None:
    for organisation_id in alerts.organisations_due():
        queue(release_alerts, organisation_id)
    for organisation_id, feed_id in feeds.due_feeds():
        queue(push_feed, organisation_id, feed_id)


@tenant_task
def release_alerts(organisation_id: str) -> None:
    if organisation := Organisation.objects.filter(pk=organisation_id).first():
        alerts.release()
        alerts.mail_admins(organisation)


@shared_task
def push_feed(organisation_id: str, feed_id: str) -> None:
    """Returns at once, so that no number of slow destinations can use up the worker's threads."""
    loop.spawn(feeds.push(organisation_id, feed_id))


@shared_task
def forget_old_alerts() -> None:
    alerts.forget_old()
