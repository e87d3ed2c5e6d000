"""Takes a connector from draft through review to live, and pauses it."""

from django.utils import timezone

from audit.types import EventType
from connectors.registry.access import managed_connector, refuse, standing
from connectors.registry.actions.connectors import change_connector
from connectors.registry.actions.keys import lacks_company_key, set_state, start_serving
from connectors.registry.connector_settings import clean_note
from connectors.registry.keepers import keepers
from connectors.registry.models import Connector, KeyFormat, KeyMode, State
from connectors.registry.permissions import why_not_resume
from people import page_urls
from people.changes import changing, record
from people.errors import Conflict, Invalid
from people.notices import admins, notify, withdraw
from people.principal import Principal
from people.signals import reach_changed


def make_live(connector: Connector, *, by: Principal, understood: bool = False) -> Connector:
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        by.require_admin("make a connector live")
        if connector.state == State.LIVE:
            return connector
        _require_draft(connector)
        _require_ready(connector)
        if lacks_company_key(connector):
            connector = change_connector(connector, by=by, key_format=KeyFormat.NONE)
            connector.status.tested_endpoint = connector.connection.fingerprint
        set_state(connector, State.LIVE, by=by)
        reach_changed.send(Connector, by=by, connector_id=connector.pk, understood=understood)
        _close_review(connector, f"{connector.name} is live", "", by)
        return connector


def pause_connector(connector: Connector, *, by: Principal) -> Connector:
    """An admin who pauses it again takes the pause over, so that its manager cannot lift it."""
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        if connector.state == State.DRAFT:
            raise Conflict("A draft serves no calls, so there is nothing to pause.", code="connector_not_live")
        if connector.state == State.PAUSED:
            if not by.is_admin or connector.paused_by == by.person:
                return connector
            record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="pause_taken_over")
        connector.paused_by, connector.paused_at = by.person, timezone.now()
        connector.save(update_fields=["paused_by", "paused_at"])
        set_state(connector, State.PAUSED, by=by)
        return connector


def resume_connector(connector: Connector, *, by: Principal) -> Connector:
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        if connector.state == State.DRAFT:
            raise Conflict("This connector is a draft. An admin can make it live.", code="connector_not_live")
        if connector.state == State.PAUSED:
            refuse(why_not_resume(standing(by, connector)))
            connector.paused_by = connector.paused_at = None
            connector.save(update_fields=["paused_by", "paused_at"])
            start_serving(connector, by=by)
        return connector


def send_for_review(connector: Connector, *, by: Principal) -> Connector:
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        _require_draft(connector)
        _require_ready(connector)
        status = connector.status
        if status.review_asked_at is None:
            status.review_asked_at, status.review_note = timezone.now(), ""
            status.save()
            record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="sent_for_review")
            topic, title = (
                connector.topic("review"),
                f"{by.person or by.actor.name} asks you to review {connector.name}",
            )
            withdraw(topic)
            notify(admins(), "review", title, link=page_urls.connector(connector.slug), topic=topic)
        return connector


def return_draft(connector: Connector, note: str, *, by: Principal) -> Connector:
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        by.require_admin("return a draft")
        if connector.status.review_asked_at is None:
            raise Conflict("This connector is not waiting for review.", code="not_in_review")
        if not (note := clean_note(note)):
            raise Invalid.field("note", "Say what should change.")
        record(EventType.CONNECTOR_CHANGED, by, connector=connector.slug, change="returned", note=note)
        _close_review(connector, f"{connector.name} was returned to you", note, by)
        return connector


def _require_draft(connector: Connector) -> None:
    if connector.state != State.DRAFT:
        advice = "Resume it instead." if connector.state == State.PAUSED else "It needs no review."
        if connector.state == State.NEEDS_ATTENTION:
            advice = "Enter a company key that works, or test the stored one."
        raise Conflict(f"This connector is no longer a draft. {advice}", code="not_a_draft")


def _require_ready(connector: Connector) -> None:
    if not connector.status.passed:
        raise Conflict("Test the connector first: it needs a passing test of its present settings.", code="not_tested")
    # Where nobody chose a way to sign in and the test passed without a key, the server needs none.
    keyless = connector.key_mode == KeyMode.COMPANY and not connector.acting_for
    if lacks_company_key(connector) and not (
        keyless and {"key_format", "company_key"}.isdisjoint(connector.status.entered)
    ):
        raise Conflict("Enter a company key that works, or set the key format to none.", code="company_key_missing")


def _close_review(connector: Connector, title: str, note: str, by: Principal) -> None:
    status, topic = connector.status, connector.topic("review")
    withdraw(topic)
    if status.review_asked_at:
        owner = [person for person in keepers(connector) if person == connector.created_by and person != by.person]
        notify(owner, "review", title, body=note, link=page_urls.connector(connector.slug), topic=topic)
    status.review_asked_at, status.review_note = None, note
    status.save()
