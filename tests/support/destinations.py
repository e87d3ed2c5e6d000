"""Destinations, and the worker's part done in this process for one organisation."""

from django.db import transaction
from django.utils import timezone

from audit import chain, writer
from audit.types import SYSTEM, EventType
from connectors.console.destinations import feeds, tasks
from connectors.console.destinations.models import Feed
from connectors.upstream import loop
from people.scope import tenant_scope
from tests.support.cast import let_outcomes_land


def add_destination(session, receiver, sends=("events",), **fields):
    kind = {"Collector": "otlp"}.get(name := type(receiver).__name__, name.lower())
    body = {"name": name, "kind": kind, "address": receiver.url, "key": receiver.key, "sends": list(sends), **fields}
    reply = session.post("/api/destinations", json=body)
    assert reply.status_code == 201, reply.text
    made = reply.json()
    receiver.key = made["key"] or receiver.key
    receiver.api = f"/api/destinations/{made['id']}"
    return made


def write_events(organisation_id, count, **data):
    with transaction.atomic():
        writer.write([writer.event(EventType.RUN_OPENED, organisation_id, SYSTEM, **data) for _ in range(count)])


def due_in(organisation_id):
    return [feed_id for id, feed_id in feeds.due_feeds() if id == organisation_id]


def deliver(tenant):
    id = tenant.organisation.pk
    let_outcomes_land()
    chain.catch_up(id)
    tasks.release_alerts(id)
    for feed_id in due_in(id):
        loop.run(feeds.push(id, feed_id))


def end_waits(organisation_id):
    """Of back-offs, and of leases too."""
    with tenant_scope(organisation_id):
        Feed.objects.update(due_at=timezone.now())
