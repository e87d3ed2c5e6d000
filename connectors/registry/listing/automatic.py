"""Automatic listings: when a connector is listed next, and what each listing does."""

import hashlib
import logging
from concurrent.futures import Future
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial

from django.conf import settings
from django.db import connection
from django.utils import timezone

from connectors.registry.access import visible_connectors
from connectors.registry.actions import keys
from connectors.registry.listing.actions import (
    UNOPENED_KEY,
    ListingOutcome,
    failed,
    follow_answer,
    opened,
    passed,
    stored_key,
)
from connectors.registry.listing.changes import CheckedListing, apply_listing
from connectors.registry.listing.probe import Probe
from connectors.registry.models import Connector, ConnectorStatus
from connectors.registry.waits import current_wait
from connectors.upstream import loop
from connectors.upstream.errors import UpstreamError
from connectors.upstream.source import Listing
from people.changes import changing
from people.fair import FairThreads
from people.models import Organisation
from people.principal import Principal
from people.scope import current_tenant, tenant_scope
from vault.models import Key

DAY = timedelta(days=1)
FIRST_RETRY = timedelta(minutes=5)

_MIDNIGHT = datetime(2000, 1, 1, tzinfo=UTC)
_MOST_DOUBLINGS = 10


def next_listing(connector_id: str, now: datetime, failures: int = 0) -> datetime:
    """The connector's own time of day, or sooner after a failure: the wait doubles with each one in a row."""
    slot = _MIDNIGHT + timedelta(seconds=int.from_bytes(hashlib.sha256(connector_id.encode()).digest()[:4]))
    wait = DAY - (now - slot) % DAY
    if failures:
        wait = min(wait, FIRST_RETRY * (1 << min(failures - 1, _MOST_DOUBLINGS)))
    return now + wait


logger = logging.getLogger(__name__)

_finishers = FairThreads("listing", size=4, share=2)


@dataclass(frozen=True, slots=True)
class _Attempt:
    connector: Connector
    probe: Probe
    stored: Key | None
    by: Principal


def start_listing(connector_id: str) -> Future[ListingOutcome | None] | None:
    """None unless the connector is due and nobody else is listing it. The outcome is None if it came too late."""
    organisation = Organisation.objects.filter(pk=current_tenant()).first()
    attempt = organisation and _take_lease(connector_id, Principal.of_system(organisation))
    return loop.spawn(_carry_out(attempt)) if attempt else None


def _take_lease(connector_id: str, by: Principal) -> _Attempt | None:
    with changing(by):
        connector, now = visible_connectors().filter(pk=connector_id).first(), timezone.now()
        if connector is None:
            return None
        status, attempt = connector.status, None
        status.queued_at = None
        if status.due_at <= now and (status.leased_until or now) <= now and status.next_listing_at:
            stored = stored_key(connector, by)
            if keys.lacks_company_key(connector):
                status.due_at = next_listing(connector.pk, now)
            elif wait := current_wait(connector.slot, stored.pk if stored else None):
                status.due_at = wait.until
            else:
                probe = Probe.of(connector, by, opened(stored, connector))
                attempt = _Attempt(
                    connector, probe.signed_in_with(connector, stored.pk if stored else None), stored, by
                )
                status.attempted_at = attempt.probe.began_at
                # Longer than any listing, so a lease that has run out shows that its worker died.
                status.leased_until = now + timedelta(seconds=2 * settings.MAX_LISTING_SECONDS)
        status.save()
        return attempt


async def _carry_out(attempt: _Attempt) -> ListingOutcome | None:
    answer: Listing | UpstreamError = UpstreamError(UNOPENED_KEY)
    if attempt.probe.has_key or not attempt.connector.uses_company_key:
        try:
            answer = await attempt.probe.ask()
        except UpstreamError as error:
            answer = error
    return await _finishers.run(partial(_finish, attempt, answer))


def _finish(attempt: _Attempt, answer: Listing | UpstreamError) -> ListingOutcome | None:
    try:
        with tenant_scope(attempt.by.organisation.pk):
            return _keep(
                attempt, CheckedListing.of(answer, attempt.connector) if isinstance(answer, Listing) else answer
            )
    except Exception:
        # Counted as a failure, so that it shows and backs off. If the database is away, the lease runs out instead.
        logger.exception("The listing of connector %s could not be applied.", attempt.connector.pk)
        return _keep(attempt, UpstreamError("Patchbay could not apply the listing. The operator's log has more."))
    finally:
        connection.close()


def _keep(attempt: _Attempt, answer: CheckedListing | UpstreamError) -> ListingOutcome | None:
    by, began_at = attempt.by, attempt.probe.began_at
    with changing(by):
        connector = visible_connectors().filter(pk=attempt.connector.pk, status__attempted_at=began_at).first()
        if connector is None:
            return None
        status, outcome = connector.status, None
        status.leased_until = None
        if status.next_listing_at and attempt.probe.still_fits(connector):
            if isinstance(answer, UpstreamError):
                outcome = failed(connector, answer, attempt.stored, by)
                _note_failure(status, outcome)
            else:
                outcome = passed(answer, apply_listing(connector, answer, began_at, believe_empty=False, by=by))
            follow_answer(connector, attempt.probe, answer)
            # A listing that was asked for meanwhile is still owed.
            if status.due_at <= began_at:
                status.due_at = next_listing(connector.pk, timezone.now(), status.listing_failures)
        status.save()
        return outcome


def _note_failure(status: ConnectorStatus, outcome: ListingOutcome) -> None:
    """Unless a listing that began later has worked."""
    if not (status.listed_at and status.attempted_at and status.listed_at > status.attempted_at):
        status.listing_failures += 1
        status.listing_error, status.listing_failed_at = outcome.message, timezone.now()
