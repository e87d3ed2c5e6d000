"""Settles deliveries that their agent left open, and destroys what is no longer to be kept."""

from datetime import timedelta

from celery import shared_task
from django.db.models import Q, QuerySet
from django.utils import timezone

from connectors.broker.webhooks.actions import failure_topic, page_of
from connectors.broker.webhooks.leases import MOST_ATTEMPTS, RUN_WAS_ENDED, finish, give_up
from connectors.broker.webhooks.models import Delivery, DeliveryState, Webhook
from people import notices
from people.changes import changing
from people.deletion import delete_in_batches
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants

KEPT_FOR = timedelta(days=30)
"""Longer than any sender goes on repeating."""
FAILED_KEPT_FOR = timedelta(days=365)

_AT_A_TIME = 200


@shared_task
def sweep_deliveries() -> None:
    now = timezone.now()
    with all_tenants():
        Webhook.objects.filter(old_secret_until__lte=now).update(sealed_old_secret=b"", old_secret_until=None)
        delete_in_batches(Delivery.objects.filter(state=DeliveryState.DONE, received_at__lte=now - KEPT_FOR))
        delete_in_batches(Delivery.objects.filter(state=DeliveryState.FAILED, received_at__lte=now - FAILED_KEPT_FOR))
        unsettled = set(_unsettled().values_list("organisation_id", flat=True))
    for organisation in Organisation.objects.filter(pk__in=unsettled):
        _settle(Principal.of_system(organisation))


def _unsettled() -> QuerySet[Delivery]:
    spent = Q(attempts__gte=MOST_ATTEMPTS, lease_until__lte=timezone.now())
    return Delivery.objects.filter(spent | RUN_WAS_ENDED, state=DeliveryState.COLLECTED)


def _settle(by: Principal) -> None:
    with changing(by):
        rows = _unsettled().select_related("webhook__agent").defer("sealed")
        for delivery in rows.filter(RUN_WAS_ENDED)[:_AT_A_TIME]:
            finish(delivery, by=by)
        spent = list(rows.filter(~RUN_WAS_ENDED)[:_AT_A_TIME])
        for delivery in spent:
            give_up(delivery, by=by)
        for webhook in {delivery.webhook for delivery in spent}:
            notices.notify(
                notices.admins(),
                "delivery_failed",
                f"{webhook.agent} did not finish a delivery from {webhook}",
                body=f"It was collected {MOST_ATTEMPTS} times and never marked as done. You can offer it again.",
                link=page_of(webhook),
                topic=failure_topic(webhook),
            )
