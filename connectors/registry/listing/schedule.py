"""Decides which connectors are listed now. Due times and leases are in our tables, so a lost message loses nothing."""

from collections import Counter
from datetime import datetime, timedelta

from celery import shared_task
from django.db.models import Q, QuerySet
from django.utils import timezone

from connectors.registry.listing import automatic
from connectors.registry.models import ConnectorStatus
from people.changes import changing
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from people.tasks import TenantTask, queue

PROMPTED_AT_MOST_EVERY = timedelta(minutes=10)
LOST_AFTER = timedelta(minutes=1)
# Few at a time, so that other jobs never wait behind a long queue of listings.
MOST_QUEUED = 100
MOST_UNDER_WAY = 500
MOST_UNDER_WAY_FOR_ONE = 250


def queue_due_listings() -> None:
    """Across organisations. Servers that answered last time go first."""
    now = timezone.now()
    queued, leased = Q(queued_at__gt=now - LOST_AFTER), Q(leased_until__gt=now)
    due = _listable().filter(due_at__lte=now).exclude(queued | leased)
    with all_tenants():
        under_way = Counter(ConnectorStatus.objects.filter(queued | leased).values_list("organisation_id", flat=True))
        room = min(MOST_QUEUED - ConnectorStatus.objects.filter(queued).count(), MOST_UNDER_WAY - under_way.total())
        full = [id for id, count in under_way.items() if count >= MOST_UNDER_WAY_FOR_ONE]
        waiting = due.exclude(organisation_id__in=full).order_by("listing_failures", "due_at")
        chosen = dict(waiting.values_list("pk", "organisation_id")[: max(room, 0)])
    for organisation in Organisation.objects.filter(pk__in=set(chosen.values())):
        with changing(Principal.of_system(organisation)):
            _queue(due.filter(pk__in=chosen), now)


def prompt_listing(organisation_id: str, connector_id: str) -> None:
    """A call met an unknown tool."""
    now = timezone.now()
    allowed = _listable().filter(connector_id=connector_id).exclude(prompted_at__gt=now - PROMPTED_AT_MOST_EVERY)
    with tenant_scope(organisation_id):
        # Many calls may fail alike, and all but the first should leave the organisation's lock alone.
        if not allowed.exists():
            return
    with changing(Principal.of_system(Organisation.objects.get(pk=organisation_id))):
        _queue(allowed, now, due_at=now, prompted_at=now)


def bring_listing_forward(connector_id: str, *, by: Principal) -> None:
    with changing(by):
        by.require_admin("bring a listing forward")
        now = timezone.now()
        _queue(_listable().filter(connector_id=connector_id), now, due_at=now)


@shared_task(base=TenantTask, name="connectors.registry.tasks.list_connector")  # The name that queued jobs carry.
def list_connector(organisation_id: str, connector_id: str) -> None:
    automatic.start_listing(connector_id)


def _listable() -> QuerySet[ConnectorStatus]:
    return ConnectorStatus.objects.filter(ConnectorStatus.LISTED_AUTOMATICALLY)


def _queue(statuses: QuerySet[ConnectorStatus], now: datetime, **changes: datetime) -> None:
    found = dict(statuses.values_list("connector_id", "organisation_id"))
    ConnectorStatus.objects.filter(connector_id__in=found).update(queued_at=now, **changes)
    for connector_id, organisation_id in found.items():
        queue(list_connector, organisation_id, connector_id)
