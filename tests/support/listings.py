"""The worker's part in automatic listings, done by the test."""

from django.utils import timezone

from connectors.registry.listing.automatic import start_listing
from connectors.registry.models import ConnectorStatus
from people.scope import tenant_scope


def set_status(connector, **changes):
    with tenant_scope(connector.organisation_id):
        ConnectorStatus.objects.filter(connector=connector).update(**changes)


def start_if_due(connector):
    with tenant_scope(connector.organisation_id):
        return start_listing(connector.pk)


def list_automatically(connector):
    """Makes it due and waits for the outcome, which is None if it may not be listed."""
    set_status(connector, due_at=timezone.now())
    started = start_if_due(connector)
    return started and started.result(60)
