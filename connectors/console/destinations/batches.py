"""What each feed has to send next."""

from collections import defaultdict
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import partial
from itertools import accumulate
from typing import Any

from django.db import IntegrityError, transaction
from django.utils import timezone

from audit import sequence
from connectors.broker.approvals import queue
from connectors.broker.approvals.approvers import awaited_by_person
from connectors.broker.models import Approval
from connectors.console.destinations import alerts, formats, sending
from connectors.console.destinations.formats import Announcement
from connectors.console.destinations.models import CHATS, DirectMessage, Feed, FeedSubject
from connectors.console.destinations.targets import DestinationTarget
from people import page_urls
from people.models import Alert, Person

LARGEST_BYTES = 600_000
"""Of a batch's events. In any format that stays under a megabyte, the usual limit of Splunk and of nginx."""
MESSAGES_AT_ONCE = 10
LARGEST_CARD = 24_000
"""Teams takes 28 KB, and a workflow that fails to post one has already said that it took it."""
DIRECT_BURST, DIRECT_WINDOW, DIRECT_PAUSE = 5, timedelta(minutes=10), timedelta(minutes=2)
"""Someone who had so many messages in that time gets the next after a pause, with all that gathered."""


@dataclass(frozen=True)
class Batch:
    send: Callable[[], Awaitable[Any]]
    size: int = 1
    position: int = 0
    """The feed's, once this is taken."""
    note: Callable[[Any], None] = lambda result: None


def batches_of(feed: Feed, target: DestinationTarget) -> Iterator[Batch]:
    """Each is made when it is asked for, from the feed as it then stands."""
    if feed.subject == FeedSubject.APPROVALS:
        return _approvals(feed, target)
    return (_events if feed.subject == FeedSubject.EVENTS else _alerts)(feed, target)


def _events(feed: Feed, target: DestinationTarget) -> Iterator[Batch]:
    after = feed.position
    while (stretch := sequence.read(feed.organisation_id, after, feed.batch_size)).last > stretch.after:
        if not stretch.events:
            after = stretch.last
            continue
        records = stretch.events
        size = sum(total <= LARGEST_BYTES for total in accumulate(len(record.json) for record in records)) or 1
        request = formats.for_programs(target, FeedSubject.EVENTS, records[:size])
        yield Batch(partial(sending.post, target, request), size, records[size - 1].number)
        after = feed.position


def _alerts(feed: Feed, target: DestinationTarget) -> Iterator[Batch]:
    released = Alert.objects.order_by("number")
    while due := list(released.filter(number__gt=feed.position)[: min(feed.batch_size, MESSAGES_AT_ONCE)]):
        if target.kind in CHATS:
            messages = [alerts.as_message(alert, target.organisation) for alert in due]
            while (
                len((request := formats.for_people(target.kind, messages[: len(due)])).body) > LARGEST_CARD and due[1:]
            ):
                due.pop()
        else:
            records = [alerts.as_record(alert, target.organisation) for alert in due]
            request = formats.for_programs(target, FeedSubject.ALERTS, records)
        yield Batch(partial(sending.post, target, request), len(due), due[-1].number or 0)


def _approvals(feed: Feed, target: DestinationTarget) -> Iterator[Batch]:
    waiting = list(queue.waiting())
    told = set(feed.messages.filter(approval__in=queue.waiting()).values_list("person_id", "approval_id"))
    recent = feed.messages.filter(at__gt=timezone.now() - DIRECT_WINDOW).values_list("person_id", "at").distinct()
    times = defaultdict(list)
    for person_id, at in recent:
        times[person_id].append(at)
    for person, theirs in awaited_by_person(waiting).items():
        due = [approval for approval in theirs if (person.pk, approval.pk) not in told]
        pausing = len(times[person.pk]) >= DIRECT_BURST and max(times[person.pk]) > timezone.now() - DIRECT_PAUSE
        if due and not pausing:
            send = partial(sending.send_direct, target, person.email, _about(due, target.organisation.slug))
            yield Batch(send, note=partial(_note_direct, feed, person, due))


def _about(due: Sequence[Approval], organisation_slug: str) -> list[Announcement]:
    """Names and links, never arguments."""
    messages = []
    for first, *others in (groups := queue.grouped(due))[:MESSAGES_AT_ONCE]:
        title = f"{first.run.agent} wants to use {first.call.about['tool']} in {first.connector_name}"
        lapses = f"{first.expires_at:%d %B, %H:%M} UTC"
        if others:
            body, page = f"{len(others) + 1} calls wait for your approval. The first lapses on {lapses}.", "/approvals"
        else:
            body = f"{first.call.details}\nNothing is sent until you approve it. It lapses on {lapses}."
            page = page_urls.approval(first.pk)
        messages.append(Announcement(title, body, page_urls.absolute(page, organisation_slug), "Review in Patchbay"))
    if more := sum(map(len, groups[MESSAGES_AT_ONCE:])):
        messages.append(Announcement(f"And {more} more.", "", page_urls.absolute("/approvals", organisation_slug)))
    return messages


def _note_direct(feed: Feed, person: Person, due: Sequence[Approval], delivered: bool) -> None:
    now = timezone.now()
    rows = [DirectMessage(feed=feed, approval=it, person=person, at=now, delivered=delivered) for it in due]
    try:
        with transaction.atomic():
            DirectMessage.objects.bulk_create(rows, ignore_conflicts=True)
    except IntegrityError:
        return  # Something was deleted meanwhile. What still waits is sent again.
