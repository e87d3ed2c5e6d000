"""Adding, changing and testing destinations. They take the audit log outside, so that needs an admin's session."""

from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

from django.db.models import Max, QuerySet
from django.utils import timezone

from audit import sequence
from audit.ids import new_id
from audit.types import EventType
from connectors.broker.runtime.db_threads import release_connection
from connectors.broker.webhooks.signatures import new_secret
from connectors.console.destinations import formats, sending, targets
from connectors.console.destinations.models import CHATS, LARGEST_BATCH, Destination, DestinationKind, Feed, FeedSubject
from connectors.upstream import loop
from people import notices, page_urls, validators
from people.actions.common import fresh
from people.alerts import withdraw_alert
from people.changes import changing, record, record_change
from people.errors import Conflict, Invalid
from people.models import Alert
from people.models.tenant import TenantQuerySet
from people.principal import Principal
from vault.secret import Secret

MOST_DESTINATIONS = 20
CHOSEN = (FeedSubject.ALERTS, FeedSubject.EVENTS)

_NONE = Secret("")


@dataclass(frozen=True)
class Saved:
    destination: Destination
    made_key: Secret | None = None
    """A signing secret that Patchbay made, to be shown once."""
    lost_key: bool = False
    """The stored one was destroyed with its address."""


@dataclass(frozen=True)
class Tested:
    ok: bool
    message: str


def visible_destinations(by: Principal) -> TenantQuerySet[Destination]:
    by.require_admin("see destinations")
    return Destination.objects.get_queryset().prefetch_related("feeds")


def create_destination(
    *,
    by: Principal,
    name: str,
    kind: str,
    sends: Collection[str],
    address: Secret = _NONE,
    key: Secret | None = None,
    history: bool = True,
) -> Saved:
    with changing(by):
        _require_admin_in_person(by, "add a destination")
        if Destination.objects.count() >= MOST_DESTINATIONS:
            message = f"An organisation can have at most {MOST_DESTINATIONS} destinations."
            raise Conflict(message, code="too_many_destinations")
        destination = Destination(
            organisation=by.organisation, kind=validators.choice("kind", kind, DestinationKind.values)
        )
        if kind == DestinationKind.SLACK and key and not address:
            address = Secret(targets.SLACK_API)
        return _save(destination, {}, by, name, sends, address, key, history)


def change_destination(
    destination: Destination,
    *,
    by: Principal,
    name: str | None = None,
    sends: Collection[str] | None = None,
    address: Secret | None = None,
    key: Secret | None = None,
    history: bool = True,
) -> Saved:
    """None keeps what is stored, and an empty key removes it. A key never follows a changed address."""
    with changing(by):
        destination = fresh(destination)
        _require_admin_in_person(by, "change a destination")
        name, sends = destination.name if name is None else name, destination.sends if sends is None else sends
        return _save(destination, _describe(destination), by, name, sends, address, key, history)


def delete_destination(destination: Destination, *, by: Principal) -> None:
    with changing(by):
        destination = fresh(destination)
        _require_admin_in_person(by, "delete a destination")
        record_change(EventType.DESTINATION_CHANGED, by, _describe(destination), {}, **_about(destination))
        _remove(destination.feeds.all())
        destination.delete()


def try_again_now(destination: Destination, *, by: Principal) -> None:
    """Ends its back-off."""
    by.require_admin("retry a destination")
    destination.feeds.filter(lease="").update(due_at=timezone.now())


def send_test(destination: Destination, *, by: Principal) -> Tested:
    """A sample goes to its address, and with a bot token to the admin too. No feed moves."""
    by.require_admin("test a destination")
    person = by.require_session("test a destination")
    tested = Tested(False, sending.NO_ADDRESS)
    if target := targets.target_of(destination):
        link = page_urls.absolute(destination.page, by.organisation.slug)
        message = formats.Announcement("A test from Patchbay", f"{person} tested the destination {destination}.", link)
        steps: list[Callable[[], Awaitable[str]]] = []
        if destination.sends:
            steps.append(partial(_post_sample, target, message))
        if target.kind == DestinationKind.SLACK and target.key:
            steps.append(partial(_message_sample, target, person.email, message))
        release_connection()
        tested = loop.run(_try(steps))
    with changing(by):
        record(EventType.DESTINATION_TESTED, by, outcome="ok" if tested.ok else "failed", **_about(destination))
        if tested.ok:
            try_again_now(destination, by=by)
            # The approval that it failed on may have lapsed, and then nothing else would show that it works.
            _start_afresh(destination.feeds.filter(subject=FeedSubject.APPROVALS, lease=""))
    return tested


async def _try(steps: list[Callable[[], Awaitable[str]]]) -> Tested:
    said = []
    try:
        for step in steps:
            said.append(await step())
    except sending.NotTaken as refusal:
        return Tested(False, " ".join([*said, refusal.message]))
    return Tested(True, " ".join(said))


async def _post_sample(target: targets.DestinationTarget, message: formats.Announcement) -> str:
    if target.kind in CHATS:
        request = formats.for_people(target.kind, [message])
    else:
        sample = {"id": new_id(), "title": message.title, "url": message.link}
        request = formats.for_programs(target, "tests", [formats.record_of(sample, timezone.now())])
    await sending.post(target, request)
    # A workflow answers before it runs.
    return (
        "The workflow took the test. Look for its card in Teams."
        if target.kind == DestinationKind.TEAMS
        else "It took the test."
    )


async def _message_sample(target: targets.DestinationTarget, email: str, message: formats.Announcement) -> str:
    if not await sending.send_direct(target, email, [message]):
        raise sending.NotTaken(f"The bot token works, but Slack has nobody with your address, {email}.")
    return "You have a direct message in Slack."


def _require_admin_in_person(by: Principal, what: str) -> None:
    by.require_admin(what)
    by.require_no_token(what)


def _save(
    destination: Destination,
    before: dict[str, Any],
    by: Principal,
    name: str,
    sends: Collection[str],
    address: Secret | None,
    key: Secret | None,
    history: bool,
) -> Saved:
    kind, old = destination.kind, targets.target_of(destination)
    destination.name = _unused_name(name, destination)
    kept = old.address if old and address is None else None
    address = kept or targets.clean_address(kind, address or _NONE, by.organisation)
    moved = old is None or address != old.address
    lost_key = moved and key is None and destination.has_key
    key = targets.clean_key(kind, key) if key is not None else old.key if old and not moved else _NONE
    if kind == DestinationKind.SPLUNK and not key:
        raise Invalid.field("key", f"Enter the collector's token{' again, for the new address' if lost_key else ''}.")
    made = Secret(new_secret()) if kind == DestinationKind.WEBHOOK and not key else None
    key = made or key
    subjects = _subjects(kind, sends, address, key)
    targets.seal(destination, address, key)
    destination.save()
    replaced = [what for what, new in (("address", moved), ("key", key != (old.key if old else _NONE))) if new]
    _set_feeds(destination, subjects, history, restart=bool(replaced))
    after = _describe(destination)
    if FeedSubject.EVENTS in after["sends"] and FeedSubject.EVENTS not in before.get("sends", ()):
        after["history"] = history
    if before and replaced:
        after["replaced"] = replaced
    record_change(EventType.DESTINATION_CHANGED, by, before, after, **_about(destination))
    return Saved(destination, made, lost_key and not made)


def _unused_name(name: str, destination: Destination) -> str:
    name = validators.line("name", name)
    if name.casefold() in (other.name.casefold() for other in Destination.objects.exclude(pk=destination.pk)):
        raise Invalid.field("name", f"There is already a destination called “{name}”.", code="name_taken")
    return name


def _subjects(kind: str, sends: Collection[str], address: Secret, key: Secret) -> set[str]:
    subjects = {validators.choice("sends", subject, CHOSEN) for subject in sends}
    if kind in CHATS and FeedSubject.EVENTS in subjects:
        raise Invalid.field("sends", "A chat takes only alerts. Send events to a webhook, Splunk or OpenTelemetry.")
    if kind == DestinationKind.SLACK and subjects and targets.is_slack_api(address):
        raise Invalid.field("address", "Alerts need the address of an incoming webhook, which names their channel.")
    if kind == DestinationKind.SLACK and key:
        subjects.add(FeedSubject.APPROVALS.value)
    if not subjects:
        raise Invalid.field("sends", "Choose what to send.")
    return subjects


def _set_feeds(destination: Destination, subjects: set[str], history: bool, *, restart: bool) -> None:
    _remove(destination.feeds.exclude(subject__in=subjects))
    if restart:
        # A worker that is sending to the old address loses its lease, so that batch goes to the new one too.
        _start_afresh(destination.feeds.all())
        destination.feeds.update(batch_size=LARGEST_BATCH, delivered_at=None)
    for subject in subjects - set(destination.feeds.values_list("subject", flat=True)):
        position = 0
        if subject == FeedSubject.ALERTS:
            position = Alert.objects.aggregate(last=Max("number"))["last"] or 0
        elif subject == FeedSubject.EVENTS and not history:
            position = sequence.ends_of(destination.organisation_id).number
        Feed.objects.create(destination=destination, subject=subject, position=position)


def _start_afresh(feeds: QuerySet[Feed]) -> None:
    chosen = list(feeds)
    feeds.update(lease="", due_at=timezone.now(), failures=0, failing_since=None, error="", behind_since=None, told="")
    for feed in chosen:
        notices.withdraw(feed.topic)
        withdraw_alert(feed.topic)


def _remove(feeds: QuerySet[Feed]) -> None:
    _start_afresh(feeds)
    feeds.delete()


def _describe(destination: Destination) -> dict[str, Any]:
    return {name: getattr(destination, name) for name in ("name", "kind", "sends", "has_key")}


def _about(destination: Destination) -> dict[str, Any]:
    return {"destination": destination.pk, "name": destination.name}
