"""The worker's part in watching health, done by the test."""

from django.utils import timezone

from connectors.broker.calls.failures import request_health_checks
from connectors.registry.health.checks import start_check
from connectors.registry.models import Connector, ConnectorStatus
from tests.support.cast import let_outcomes_land


def look(acme, times=1):
    """The health of the one connector, after its next checks, which are brought forward if they are planned."""
    let_outcomes_land()
    request_health_checks()
    for _ in range(times):
        with acme.scope():
            connector = Connector.objects.get()
            ConnectorStatus.objects.exclude(health_due_at=None).update(health_due_at=timezone.now())
            started = start_check(connector.pk)
        if started:
            started.result(60)
    return acme.session(acme.ada).get(f"/api/connectors/{connector.slug}").json()["health"]


def reasons(acme):
    return [(it.data["reason"], it.data["upstream_status"]) for it in acme.events() if "upstream_status" in it.data]
