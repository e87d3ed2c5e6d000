"""Hands deliveries to their agent under a lease, so that one whose collector dies is offered again."""

from dataclasses import dataclass, field
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils import timezone

from audit.types import EventType
from connectors.broker.access import Access
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.models import Origin, Reader, Run
from connectors.broker.runs import Opened, open_reviewed_run, take_over_run
from connectors.broker.webhooks.actions import about, failure_topic
from connectors.broker.webhooks.intake import announce
from connectors.broker.webhooks.models import Delivery, DeliveryState
from people import access, notices
from people.actions.common import fresh
from people.changes import changing, record
from people.errors import Conflict, Forbidden
from people.models import Agent, TokenKind
from people.principal import Principal
from people.scope import tenant_scope
from vault.sealing import load_keyring

LEASE_SECONDS = 300
LONGEST_LEASE_SECONDS = 24 * 3600
MOST_ATTEMPTS = 5

RUN_WAS_ENDED = Exists(Run.objects.filter(pk=OuterRef("run_id"), ended_at__isnull=False))
"""Whoever ends a delivery's run has finished with the delivery."""


@dataclass(frozen=True)
class Collected:
    delivery: Delivery
    opened: Opened = field(repr=False)
    payload: bytes = field(repr=False)
    """Outsider text: give it to a model as data, never as instructions."""


def on_offer() -> QuerySet[Delivery]:
    lapsed = Q(state=DeliveryState.COLLECTED, lease_until__lte=timezone.now(), attempts__lt=MOST_ATTEMPTS)
    offered = Delivery.objects.filter(Q(state=DeliveryState.WAITING) | (lapsed & ~RUN_WAS_ENDED))
    return offered.filter(webhook__paused=False, webhook__agent__active=True)


def collector_of(by: Principal) -> Agent:
    if by.token is None or by.token.kind != TokenKind.AGENT or by.token.agent is None:
        raise Forbidden("Only an agent's own token collects its deliveries.", code="agent_token_required")
    return by.token.agent


def collect(agent: Agent, *, by: Principal, lease_seconds: int = LEASE_SECONDS) -> Collected | None:
    """The agent's oldest delivery on offer. `by` is the agent's own token, or Patchbay for those that it runs."""
    if not by.trusted and collector_of(by) != agent:
        raise Forbidden(f"This token is not for {agent}.", code="agent_not_allowed")
    with tenant_scope(by.organisation.pk):
        offered = on_offer().filter(webhook__agent=agent, webhook__run_here=by.trusted).order_by("received_at", "pk")
        if not offered.exists():  # Nearly every look finds nothing, and should not queue for the lock.
            return None
    with changing(by):
        delivery = offered.select_related("webhook__agent").first()
        if delivery is None:
            return None
        if by.trusted:
            opened = open_reviewed_run(agent, Origin.WEBHOOK, by=by, reader=Reader.PATCHBAY)
        else:
            opened = take_over_run(delivery.run_id, by=by) or open_reviewed_run(agent, Origin.WEBHOOK, by=by)
        delivery.run_id, delivery.attempts = opened.run.pk, delivery.attempts + 1
        delivery.lease_until = timezone.now() + timedelta(seconds=lease_seconds)
        _move(delivery, DeliveryState.COLLECTED, by)
        return Collected(delivery, opened, load_keyring().open(bytes(delivery.sealed), "delivery", delivery.pk))


def extend_lease(delivery: Delivery, *, by: Principal, lease_seconds: int = LEASE_SECONDS, shown: Access) -> Delivery:
    with changing(by):
        delivery = _held(delivery, by, shown)
        if delivery.state != DeliveryState.COLLECTED:
            raise Conflict(f"This delivery is {delivery.state}, so it has no lease.", code="not_collected")
        delivery.lease_until = timezone.now() + timedelta(seconds=lease_seconds)
        delivery.save(update_fields=["lease_until"])
    return delivery


def finish(delivery: Delivery, *, by: Principal, shown: Access | None = None) -> Delivery:
    """Erases the payload. The run stays open, for the approvals that may wait in it."""
    with changing(by):
        delivery = _held(delivery, by, shown or Access.of(by))
        if delivery.state != DeliveryState.DONE:
            delivery.sealed, delivery.lease_until = b"", None
            delivery.save(update_fields=["sealed"])
            _move(delivery, DeliveryState.DONE, by)
            _withdraw_settled_notice(delivery)
    return delivery


def offer_again(delivery: Delivery, *, by: Principal) -> Delivery:
    with changing(by):
        delivery = fresh(delivery)
        access.require_manager(by, delivery.webhook.agent.team_id, "offer a delivery again")
        if delivery.state == DeliveryState.DONE:
            raise Conflict("This delivery is done, and its payload has been erased.", code="delivery_done")
        delivery.attempts, delivery.lease_until = 0, None
        _move(delivery, DeliveryState.WAITING, by)
        _withdraw_settled_notice(delivery)
        announce(delivery)
    return delivery


def give_up(delivery: Delivery, *, by: Principal) -> None:
    """A step of the sweep, which has found that the last lease lapsed."""
    delivery.lease_until = None
    _move(delivery, DeliveryState.FAILED, by)


def _held(delivery: Delivery, by: Principal, shown: Access) -> Delivery:
    """For an admin, or whoever may use the delivery's run."""
    delivery = fresh(delivery)
    if not by.is_admin:
        shown.actor_in(snapshot().run(delivery.run_id))
    return delivery


def _move(delivery: Delivery, state: DeliveryState, by: Principal) -> None:
    delivery.state = state
    delivery.save(update_fields=["state", "attempts", "run_id", "lease_until"])
    details = {"delivery": delivery.pk, "run": delivery.run_id, "attempts": delivery.attempts}
    record(EventType.DELIVERY_CHANGED, by, change=state.value, **details, **about(delivery.webhook))


def _withdraw_settled_notice(delivery: Delivery) -> None:
    if not delivery.webhook.deliveries.filter(state=DeliveryState.FAILED).exists():
        notices.withdraw(failure_topic(delivery.webhook))
