"""Checks a live connector that has failed or is looked at, until it is known to work. No person's key is used."""

import asyncio
from concurrent.futures import Future
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from celery import shared_task
from django.db import connection
from django.db.models import QuerySet
from django.utils import timezone

from audit.ids import first_id_at
from audit.models import Event
from audit.types import EventType
from connectors.registry.access import visible_connectors
from connectors.registry.endpoints import egress_policy, endpoint_of
from connectors.registry.health.actions import follow_health
from connectors.registry.health.rules import Sign, sign_of
from connectors.registry.listing.actions import opened, stored_key
from connectors.registry.listing.probe import Probe
from connectors.registry.models import Connector, ConnectorStatus, State
from connectors.registry.models.status import Health
from connectors.registry.waits import current_wait, note_wait
from connectors.upstream import loop
from connectors.upstream.errors import TimedOut, UpstreamError
from connectors.upstream.reasons import Reason
from people.changes import changing
from people.fair import FairThreads
from people.models import Organisation
from people.principal import Principal
from people.scope import all_tenants, current_tenant
from people.tasks import TenantTask, queue

CHECK_SECONDS = 15
MOST_QUEUED = 100

# Longer than a check, so one that is due again shows that its worker died.
_LEASE = timedelta(seconds=2 * CHECK_SECONDS)
_LATELY = timedelta(seconds=20)
_FRESH_FOR = timedelta(seconds=15)

_finishers = FairThreads("health", size=4, share=2)


def request_check(connector_id: str) -> None:
    """Does nothing if one is coming. It takes no lock: a request that a change overwrites is made again."""
    now = timezone.now()
    unwatched = _live().filter(connector_id=connector_id).exclude(health_due_at__lte=now + 2 * _LEASE)
    if unwatched.exists():
        unwatched.update(health_due_at=now)


def request_check_if_stale(connector: Connector) -> None:
    """Someone is looking at it. An idle local server is left alone, since it runs only when Patchbay starts it."""
    answered_at = connector.status.answered_at
    if connector.connection.kind != "stdio" and not (answered_at and timezone.now() - answered_at < _FRESH_FOR):
        request_check(connector.pk)


def queue_due_checks() -> None:
    """Across organisations."""
    with all_tenants():
        due = _live().filter(health_due_at__lte=timezone.now()).order_by("health_due_at")
        chosen = {*due.values_list("organisation_id", "connector_id")[:MOST_QUEUED], *_first_heard_from()}
    for organisation_id, connector_id in chosen:
        queue(check_connector, organisation_id, connector_id)


def _first_heard_from() -> list[tuple[str, str]]:
    """The ids of organisation and connector, for each of unknown health that has just served a call."""
    found = _live().filter(seen_health=Health.UNKNOWN).values_list("organisation_id", "connector__slug", "connector_id")
    unknown = {(organisation_id, slug): connector_id for organisation_id, slug, connector_id in found}
    if not unknown:
        return []
    served = Event.everywhere.filter(
        organisation_id__in={organisation_id for organisation_id, _ in unknown},
        id__gte=first_id_at(timezone.now() - _LATELY),
        outcome="ok",
        type=EventType.CALLED,
    )
    heard = served.order_by().values_list("organisation_id", "connector").distinct()
    return [(it[0], unknown[it]) for it in heard if it in unknown]


def _live() -> QuerySet[ConnectorStatus]:
    return ConnectorStatus.objects.filter(connector__state=State.LIVE)


@shared_task(base=TenantTask)
def check_connector(organisation_id: str, connector_id: str) -> None:
    start_check(connector_id)


def start_check(connector_id: str) -> Future[None] | None:
    """The job does not wait for the server. None if no request is to be made."""
    organisation = Organisation.objects.filter(pk=current_tenant()).first()
    if organisation is None:
        return None
    by = Principal.of_system(organisation)
    with changing(by):
        connector, now = visible_connectors().filter(pk=connector_id, state=State.LIVE).first(), timezone.now()
        if connector is None:
            return None
        status, probe = connector.status, None
        if status.health_due_at and status.health_due_at <= now:
            probe = _probe_unless_waiting(connector, by, now)
        elif status.health == Health.UNKNOWN and status.health_due_at is None:
            follow_health(connector, None)
        status.save()
    return loop.spawn(_carry_out(probe, by)) if probe else None


def _probe_unless_waiting(connector: Connector, by: Principal, now: datetime) -> Probe | None:
    stored = stored_key(connector, by)
    key_id = stored.pk if stored else None
    if wait := current_wait(connector.slot, key_id):
        # A server that has said how long it will be unavailable is taken at its word.
        follow_health(connector, Sign(now, Reason.SERVER_ERROR, 503) if wait.upstream_status == 503 else None)
        return None
    connector.status.health_due_at = now + _LEASE
    probe = Probe.of(connector, by, opened(stored, connector)).signed_in_with(connector, key_id)
    return replace(probe, endpoint=endpoint_of(connector, egress_policy(by.organisation)))


async def _carry_out(probe: Probe, by: Principal) -> None:
    failure: UpstreamError | None = None
    try:
        async with asyncio.timeout(CHECK_SECONDS):
            await probe.check()
    except TimeoutError:
        failure = TimedOut(f"A check had no answer within {CHECK_SECONDS} seconds.")
    except UpstreamError as error:
        failure = error
    await _finishers.run(partial(_keep, probe, failure, by), by.organisation.pk)


def _keep(probe: Probe, failure: UpstreamError | None, by: Principal) -> None:
    try:
        with changing(by):
            connector = visible_connectors().filter(pk=probe.endpoint.connector_id).first()
            if connector and probe.still_fits(connector):
                sign: Sign | None = Sign(probe.began_at)
                if failure:
                    note_wait(connector.slot, probe.key_id, failure)
                    sign = sign_of(failure, probe.began_at, as_stranger=connector.needs_a_persons_key)
                follow_health(connector, sign)
                connector.status.save()
    finally:
        connection.close()
