"""Making and changing webhooks. Their runs use the company's keys with no acting-for, so that is an admin's work."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, TypedDict, Unpack

from django.conf import settings
from django.db import transaction
from django.utils import timezone

from audit.types import EventType
from connectors.broker.models import Run
from connectors.broker.runs import end_runs
from connectors.broker.runtime import wakeups
from connectors.broker.webhooks import signatures
from connectors.broker.webhooks.models import Scheme, Webhook
from connectors.upstream.http.headers import TOKEN
from people import access, notices, page_urls, validators
from people.actions.common import fresh, moment
from people.changes import changing, record, record_change
from people.deletion import delete_in_batches, many
from people.errors import Conflict, Invalid
from people.models import Agent
from people.models.tenant import TenantQuerySet
from people.principal import Principal
from people.scope import tenant_scope
from vault.sealing import load_keyring
from vault.secret import Secret

MOST_PER_AGENT = 50
LONGEST_INSTRUCTIONS = 4000
LONGEST_OVERLAP_HOURS = 7 * 24

_SETTINGS = ("name", "instructions", "signature_header", "id_header", "run_here", "paused")


class Settings(TypedDict, total=False):
    name: str
    instructions: str
    signature_header: str
    id_header: str
    run_here: bool
    paused: bool


@dataclass(frozen=True)
class WithSecret:
    webhook: Webhook
    secret: Secret | None
    """One that Patchbay made, to be shown once. A pasted one is never shown."""


def visible_webhooks(by: Principal) -> TenantQuerySet[Webhook]:
    webhooks = Webhook.objects.including("agent")
    return webhooks if by.reads_record else webhooks.filter(agent__team__in=by.managed_team_ids)


def address_of(webhook: Webhook) -> str:
    return f"{settings.PUBLIC_URL}/api/hooks/{webhook.pk}"


def page_of(webhook: Webhook) -> str:
    return f"{page_urls.agent(webhook.agent.slug)}/webhooks/{webhook.pk}"


def failure_topic(webhook: Webhook) -> str:
    return f"webhook:{webhook.pk}:failed"


def create_webhook(
    agent: Agent,
    *,
    by: Principal,
    scheme: str = Scheme.STANDARD,
    secret: Secret | None = None,
    **chosen: Unpack[Settings],
) -> WithSecret:
    with changing(by):
        agent = fresh(agent)
        by.require_admin("add a webhook")
        if agent.webhooks.count() >= MOST_PER_AGENT:
            raise Conflict(f"An agent can have at most {MOST_PER_AGENT} webhooks.", code="too_many_webhooks")
        webhook = Webhook(agent=agent, scheme=validators.choice("scheme", scheme, Scheme.values), **chosen)
        _clean(webhook)
        if webhook.run_here:
            _require_model(agent)
        made = _set_secret(webhook, secret)
        webhook.save()
        _record(webhook, {}, _describe(webhook), by)
    return WithSecret(webhook, made)


def change_webhook(webhook: Webhook, *, by: Principal, **changes: Unpack[Settings]) -> Webhook:
    """The agent's manager may pause it, since that only takes reach away."""
    with changing(by):
        webhook = fresh(webhook)
        if changes == {"paused": True}:
            access.require_manager(by, webhook.agent.team_id, "pause its webhook")
        else:
            by.require_admin("change or resume a webhook")
        before = _describe(webhook)
        for name, value in changes.items():
            setattr(webhook, name, value)
        _clean(webhook)
        if webhook.run_here and not before["run_here"]:
            _require_model(webhook.agent)
        webhook.save(update_fields=_SETTINGS)
        _record(webhook, before, _describe(webhook), by)
        if before["paused"] and not webhook.paused:
            transaction.on_commit(lambda: wakeups.announce(webhook.agent_id))
    return webhook


def rotate_secret(
    webhook: Webhook, *, by: Principal, secret: Secret | None = None, overlap_hours: int = 24
) -> WithSecret:
    """The present secret works for `overlap_hours` more, so that the sender can change over without a gap."""
    with changing(by):
        webhook = fresh(webhook)
        by.require_admin("change a webhook's secret")
        validators.within("overlap_hours", overlap_hours, 0, LONGEST_OVERLAP_HOURS)
        webhook.sealed_old_secret = webhook.sealed_secret if overlap_hours else b""
        webhook.old_secret_until = timezone.now() + timedelta(hours=overlap_hours) if overlap_hours else None
        made = _set_secret(webhook, secret)
        webhook.save(update_fields=["sealed_secret", "sealed_old_secret", "old_secret_until"])
        until = moment(webhook.old_secret_until)
        record(EventType.WEBHOOK_CHANGED, by, change="new_secret", old_secret_until=until, **about(webhook))
    return WithSecret(webhook, made)


def delete_webhook(webhook: Webhook, *, by: Principal) -> None:
    """Its deliveries go with it, and the runs that they started end."""

    @contextmanager
    def permitted() -> Iterator[Webhook]:
        with changing(by):
            found = fresh(webhook)
            by.as_of_now().require_admin("delete a webhook")
            yield found

    with tenant_scope(by.organisation.pk):
        for rows in many(webhook.deliveries.all()):
            # Paused first, since a sender's repeat is no longer known for one.
            with permitted():
                change_webhook(webhook, by=by, paused=True)
            open_runs = Run.objects.filter(ended_at=None, expires_at__gt=timezone.now())
            delete_in_batches(rows.exclude(run_id__in=open_runs.values("pk")), permitted)
    with permitted() as webhook:
        remove_webhook(webhook, by)


def remove_webhook(webhook: Webhook, by: Principal) -> None:
    """A step of another action, which has checked permission."""
    end_runs(Run.objects.filter(pk__in=webhook.deliveries.values("run_id")), by=by)
    _record(webhook, _describe(webhook), {}, by)
    notices.withdraw(failure_topic(webhook))
    webhook.delete()


def signing_keys(webhook: Webhook) -> list[bytes]:
    sealed = [webhook.sealed_secret, *([webhook.sealed_old_secret] if webhook.old_secret_works else [])]
    keyring = load_keyring()
    return [keyring.open(bytes(each), "webhook secret", webhook.pk) for each in sealed]


def about(webhook: Webhook) -> dict[str, Any]:
    """What every event about the webhook says."""
    return {"agent": webhook.agent.slug, "webhook": webhook.pk, "name": webhook.name}


def _set_secret(webhook: Webhook, pasted: Secret | None) -> Secret | None:
    secret = pasted or Secret(signatures.new_secret())
    read = signatures.standard_key if webhook.scheme == Scheme.STANDARD else signatures.hmac_key
    webhook.sealed_secret = load_keyring().seal(read(secret.reveal()), "webhook secret", webhook.pk)
    return None if pasted else secret


def _require_model(agent: Agent) -> None:
    if not (agent.model and agent.model.base_url):
        raise Invalid.field("run_here", f"Patchbay can run {agent} only once it has a model with an address.")


def _clean(webhook: Webhook) -> None:
    webhook.name = validators.line("name", webhook.name)
    webhook.instructions = webhook.instructions.replace("\r\n", "\n").strip()
    if len(webhook.instructions) > LONGEST_INSTRUCTIONS:
        raise Invalid.field("instructions", f"The instructions can have at most {LONGEST_INSTRUCTIONS:,} characters.")
    for field in ("signature_header", "id_header"):
        name = getattr(webhook, field).strip().removesuffix(":")
        if name and webhook.scheme == Scheme.STANDARD:
            raise Invalid.field(field, "Standard Webhooks have headers of their own. Leave this empty.")
        # Django drops a header with an underscore in its name, as most proxies do.
        if name and not (len(name) <= 100 and TOKEN.fullmatch(name) and "_" not in name):
            raise Invalid.field(field, "Give just the header's name, in letters, digits and hyphens.")
        setattr(webhook, field, name)
    if webhook.scheme == Scheme.HMAC and not webhook.signature_header:
        raise Invalid.field("signature_header", "Name the header that holds the signature.")


def _describe(webhook: Webhook) -> dict[str, Any]:
    return {name: getattr(webhook, name) for name in ("scheme", *_SETTINGS)}


def _record(webhook: Webhook, before: dict[str, Any], after: dict[str, Any], by: Principal) -> None:
    record_change(EventType.WEBHOOK_CHANGED, by, before, after, **about(webhook))
