"""Takes a delivery in: checks its signature and the limits, and stores it once."""

import hashlib
import time
from collections.abc import Mapping
from datetime import timedelta
from typing import NamedTuple

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from audit.ids import new_id
from audit.text import printable
from audit.types import Actor, EventType
from audit.writer import digest
from connectors.broker.runtime import wakeups
from connectors.broker.webhooks import signatures
from connectors.broker.webhooks.actions import about, signing_keys
from connectors.broker.webhooks.models import OPEN, Delivery, Scheme, Webhook
from connectors.broker.webhooks.signals import delivery_stored
from people.actions.common import fresh
from people.changes import changing, record
from people.errors import Problem, TooLarge
from people.principal import Principal
from people.scope import all_tenants, tenant_scope
from vault.sealing import load_keyring

_UNSIGNED = ("signature_missing", "bad_signature")
"""Whoever lacks the secret changes nothing, not even the note of a refusal."""
_NOTE_EVERY = timedelta(seconds=1)
_SAMPLE = b'{"type": "patchbay.test", "message": "An admin sent this to try the webhook. There is nothing to do."}'


class TooMany(Problem):
    status, error, code = 429, "unavailable", "too_many_deliveries"


class Received(NamedTuple):
    delivery: Delivery
    repeat: bool


def receive(webhook_id: str, headers: Mapping[str, str], body: bytes) -> Received:
    """`headers` have their names in lower case."""
    with all_tenants():
        webhook = Webhook.objects.including("organisation").fetch(pk=printable(webhook_id, 80))
    with tenant_scope(webhook.organisation_id):
        try:
            sender_id, sameness = _verify(webhook, headers, body)
            sender = Principal(webhook.organisation, Actor("webhook", webhook.name, "api", webhook.pk))
            return _store(webhook, sender_id, sameness, headers.get("content-type", ""), body, sender)
        except Problem as problem:
            if problem.code not in _UNSIGNED:
                _note_refusal(webhook, problem)
            raise


def send_sample(webhook: Webhook, *, by: Principal) -> Delivery:
    by.require_admin("send a test delivery")
    return _store(webhook, "A test", ["test", new_id()], "application/json", _SAMPLE, by).delivery


def announce(delivery: Delivery) -> None:
    """Call it inside the change that put the delivery on offer."""
    agent_id = delivery.webhook.agent_id

    def tell() -> None:
        wakeups.announce(agent_id)
        delivery_stored.send_robust(Delivery, delivery=delivery)

    transaction.on_commit(tell)


def _verify(webhook: Webhook, headers: Mapping[str, str], body: bytes) -> tuple[str, list[str]]:
    """The sender's id for the message, and what a repeat of it would share."""
    if webhook.scheme == Scheme.STANDARD:
        sender_id = signatures.verify_standard(signing_keys(webhook), headers, body, time.time())
        return sender_id, [sender_id]
    signatures.verify_hmac(signing_keys(webhook), headers, body, webhook.signature_header)
    # This id is not signed, so alone it must not be able to pass a new message off as a repeat.
    sender_id = headers.get(webhook.id_header.lower(), "").strip()
    return sender_id, [sender_id, hashlib.sha256(body).hexdigest()]


def _store(
    webhook: Webhook, sender_id: str, sameness: list[str], content_type: str, body: bytes, by: Principal
) -> Received:
    if len(body) > settings.MAX_WEBHOOK_BYTES:
        raise TooLarge(f"The payload is larger than the limit of {settings.MAX_WEBHOOK_BYTES:,} bytes.")
    key = digest(webhook.organisation_id, sameness)
    with changing(by):
        webhook = fresh(webhook)
        if known := webhook.deliveries.defer("sealed").filter(key=key).first():
            return Received(known, repeat=True)
        _require_room(webhook)
        delivery = Delivery(
            webhook=webhook,
            key=key,
            sender_id=printable(sender_id, 200),
            content_type=printable(content_type, 100),
            size=len(body),
        )
        delivery.sealed = load_keyring().seal(body, "delivery", delivery.pk)
        delivery.save(force_insert=True)
        record(EventType.DELIVERY_RECEIVED, by, delivery=delivery.pk, bytes=delivery.size, **about(webhook))
        announce(delivery)
    return Received(delivery, repeat=False)


def _require_room(webhook: Webhook) -> None:
    """A paused webhook has room too: some senders, such as GitHub, never try again."""
    if webhook.deliveries.filter(state__in=OPEN).count() >= settings.MAX_WEBHOOK_BACKLOG:
        message = f"This webhook is at its limit of {settings.MAX_WEBHOOK_BACKLOG:,} deliveries that are not yet done."
        raise TooMany(message, code="backlog_full")
    lately = webhook.deliveries.filter(received_at__gt=timezone.now() - timedelta(minutes=1))
    if lately.count() >= settings.MAX_WEBHOOKS_PER_MINUTE:
        raise TooMany(f"This webhook is at its limit of {settings.MAX_WEBHOOKS_PER_MINUTE:,} deliveries a minute.")


def _note_refusal(webhook: Webhook, problem: Problem) -> None:
    """For whoever sets the sender up. It is no event, since one captured request could then fill the audit log."""
    now = timezone.now()
    if webhook.refused_at is None or now - webhook.refused_at > _NOTE_EVERY:
        Webhook.objects.filter(pk=webhook.pk).update(refused_at=now, refusal=problem.message)
