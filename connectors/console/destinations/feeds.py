"""Sends a feed under a lease, and keeps count of how it fares.

Waiting on a destination takes no thread and no database connection, so a dead one holds up nothing else. The feed's
position moves only after a batch was taken, and only for the lease's holder: a crash or a race can repeat, never skip.
"""

import logging
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import datetime, timedelta
from functools import partial
from typing import Any, TypeVar

from django.conf import settings
from django.db import Error as DatabaseError
from django.db import transaction
from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from audit import sequence
from audit.ids import new_id
from audit.models import Chain
from connectors.broker.approvals import queue
from connectors.broker.runtime.db_threads import release_connection
from connectors.console.destinations.batches import Batch, batches_of
from connectors.console.destinations.models import LARGEST_BATCH, DirectMessage, Feed, FeedSubject
from connectors.console.destinations.sending import NO_ADDRESS, NotTaken
from connectors.console.destinations.targets import target_of
from people import notices
from people.alerts import raise_alert
from people.fair import FairThreads
from people.models import Alert
from people.scope import all_tenants, tenant_scope

FIRST_WAIT_SECONDS, LONGEST_WAIT_SECONDS = 5, 300
TURN_SECONDS = 60
"""After that a backlog waits for the next sweep, which reads the organisation's allowed networks afresh."""
FAILING_AFTER = timedelta(minutes=1)
SLOW_AFTER = timedelta(minutes=5)
"""For which a backlog has not shrunk."""
APPROVERS_CHECKED_EVERY = timedelta(minutes=1)

T = TypeVar("T")

logger = logging.getLogger(__name__)

_threads = FairThreads("destinations", size=3, share=2, idle_seconds=60, on_end=lambda: release_connection(broken=True))


def due_feeds() -> list[tuple[str, str]]:
    """Those with something to send, as the ids of the organisation and the feed."""
    now, organisation, position = timezone.now(), OuterRef("organisation_id"), OuterRef("position")
    with all_tenants():
        events = Chain.objects.filter(pk=organisation, number__gt=position)
        alerts = Alert.objects.filter(organisation_id=organisation, number__gt=position)
        waiting = queue.waiting().filter(call__organisation_id=organisation)
        new = waiting.filter(
            ~Exists(DirectMessage.objects.filter(approval=OuterRef("pk"), feed=OuterRef(OuterRef("pk"))))
        )
        approvals = Q(Exists(new)) | Q(Exists(waiting), checked_at__lte=now - APPROVERS_CHECKED_EVERY)
        work = Q(Exists(events), subject=FeedSubject.EVENTS) | Q(Exists(alerts), subject=FeedSubject.ALERTS)
        due = Feed.objects.filter(work | Q(approvals, subject=FeedSubject.APPROVALS), due_at__lte=now)
        return list(due.values_list("organisation_id", "pk"))


async def push(organisation_id: str, feed_id: str) -> None:
    async def in_feed_thread(work: Callable[..., T], *args: Any) -> T:
        return await _threads.run(partial(_scoped, organisation_id, work, *args), organisation_id)

    turn = None
    try:
        if not (turn := await in_feed_thread(_Turn.take, feed_id)):
            return
        while batch := await in_feed_thread(turn.next):
            try:
                result = await batch.send()
            except NotTaken as refusal:
                await in_feed_thread(turn.failed, refusal, batch.size)
            else:
                await in_feed_thread(turn.sent, batch, result)
    except Exception:
        logger.exception("Feed %s could not be sent.", feed_id)
        if turn:
            with suppress(DatabaseError):  # Then its lease runs out.
                await in_feed_thread(turn.failed, NotTaken("Patchbay met a fault. The operator's log has it."), 1)


def _scoped(organisation_id: str, work: Callable[..., T], *args: Any) -> T:
    try:
        with tenant_scope(organisation_id):
            return work(*args)
    finally:
        release_connection()


def _lease_end() -> datetime:
    """A direct message takes two requests."""
    return timezone.now() + timedelta(seconds=2.5 * settings.DESTINATION_SECONDS)


class _Turn:
    """One worker's hold on a feed. An admin's change to the destination ends it too."""

    def __init__(self, feed: Feed) -> None:
        self.feed, self.held, self.until = feed, True, time.monotonic() + TURN_SECONDS
        self.batches: Iterator[Batch] = iter(())

    @classmethod
    def take(cls, feed_id: str) -> "_Turn | None":
        now, lease, row = timezone.now(), new_id(), Feed.objects.filter(pk=feed_id)
        row.filter(due_at__lte=now).update(lease=lease, due_at=_lease_end(), checked_at=now)
        if not (feed := row.filter(lease=lease).select_related("destination__organisation").first()):
            return None
        turn = cls(feed)
        if target := target_of(feed.destination):
            turn.batches = batches_of(feed, target)
        else:
            turn.failed(NotTaken(NO_ADDRESS, wait=LONGEST_WAIT_SECONDS), 1)
        return turn

    def next(self) -> Batch | None:
        if not self.held:
            return None
        if time.monotonic() < self.until and (batch := next(self.batches, None)):
            return batch
        self._finish(caught_up=time.monotonic() < self.until)
        return None

    def sent(self, batch: Batch, result: Any) -> None:
        batch.note(result)
        feed = self.feed
        with transaction.atomic():
            grown = min(feed.batch_size * 5 // 4 + 1, LARGEST_BATCH)
            self._save(
                position=batch.position,
                batch_size=grown if batch.size == feed.batch_size else feed.batch_size,
                due_at=_lease_end(),
                delivered_at=timezone.now(),
                failures=0,
                failing_since=None,
                error="",
            )
            if feed.told == "failing":
                self._save(behind_since=None)
                self._tell("")

    @transaction.atomic
    def failed(self, refusal: NotTaken, size: int) -> None:
        feed, now = self.feed, timezone.now()
        batch_size = max(size // 2, 1) if refusal.too_much else feed.batch_size
        if refusal.too_large and size > 1 and not refusal.wait:
            self._save(batch_size=batch_size, due_at=_lease_end())
            return
        backoff = min(FIRST_WAIT_SECONDS << min(feed.failures, 10), LONGEST_WAIT_SECONDS)
        due_at, since = now + timedelta(seconds=max(backoff, refusal.wait or 0)), feed.failing_since or now
        self._save(batch_size=batch_size, failures=feed.failures + 1, failing_since=since, error=refusal.message)
        if due_at - since >= FAILING_AFTER:
            self._tell("failing", refusal.message)
        self._watch_backlog()
        self._release(due_at)
        logger.warning("Destination %s did not take its %s. %s", feed.destination_id, feed.subject, refusal.message)

    @transaction.atomic
    def _finish(self, *, caught_up: bool) -> None:
        if not caught_up:
            self._watch_backlog()
        elif self.feed.behind_since:
            self._save(behind_since=None)
            if self.feed.told == "slow":
                self._tell("")
        self._release(timezone.now())

    def _watch_backlog(self) -> None:
        """Also after a failure, since one that fails every other time is never failing for long."""
        feed, now = self.feed, timezone.now()
        if feed.subject != FeedSubject.EVENTS or feed.told == "failing":
            return
        behind = sequence.ends_of(feed.organisation_id).number - feed.position
        if feed.behind_since is None or feed.behind_since <= now - SLOW_AFTER:
            if feed.behind_since and behind >= feed.behind_by:
                self._tell("slow", f"It takes events more slowly than they happen, and is {behind:,} behind.")
            self._save(behind_since=now, behind_by=behind)

    def _release(self, due_at: datetime) -> None:
        self._save(lease="", due_at=due_at)
        self.held = False

    def _save(self, **changes: Any) -> None:
        self.held = self.held and bool(Feed.objects.filter(pk=self.feed.pk, lease=self.feed.lease).update(**changes))
        for name, value in changes.items():
            setattr(self.feed, name, value)

    def _tell(self, trouble: str, why: str = "") -> None:
        if trouble == self.feed.told:
            return
        self._save(told=trouble)
        if not self.held:
            return
        destination, topic = self.feed.destination, self.feed.topic
        what = "the audit log" if self.feed.subject == FeedSubject.EVENTS else self.feed.subject
        if trouble:
            title = f"{destination} is {'not taking' if trouble == 'failing' else 'falling behind with'} {what}"
            body = f"{why} Patchbay keeps trying."
            raise_alert("destination_failing", topic, title, body=body, link=destination.page)
            notices.notify(notices.admins(), "destination", title, body=body, link=destination.page, topic=topic)
        else:
            raise_alert("destination_back", topic, f"{destination} is taking {what} again", link=destination.page)
            notices.withdraw(topic)
