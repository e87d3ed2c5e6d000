"""Keeps what is learnt of a connector's health, and tells the admins."""

from collections.abc import Iterator
from datetime import datetime

from django.utils import timezone

from audit.queries import Selection
from audit.types import EventType
from connectors.registry.health import rules
from connectors.registry.health.rules import Sign
from connectors.registry.key_choice import KeyKind
from connectors.registry.models import Connector, ConnectorStatus, State
from connectors.registry.models.status import Health
from connectors.upstream.reasons import ILL_HEALTH, Reason
from people import notices, page_urls
from people.alerts import raise_alert

_CALLS_READ = 200
# A gateway can give these for a server that is down, so they show nothing either way.
_TURNED_AWAY = (Reason.KEY_REFUSED, Reason.SIGN_IN_AGAIN, Reason.RATE_LIMITED)


def follow_health(connector: Connector, check: Sign | None) -> None:
    """A step of a change. It weighs a check or listing with the recent calls, and leaves the status to be saved."""
    status, now, endpoint = connector.status, timezone.now(), connector.connection.fingerprint
    if status.health_endpoint != endpoint:
        status.health_endpoint, status.seen_health, status.health_why = endpoint, Health.UNKNOWN, ""
        status.calls_failing_since = status.checks_failing_since = None
    is_live = connector.state == State.LIVE
    if not is_live and (check is None or check.reason):
        return
    rules.weigh(status, list(_recent_calls(connector, now)) if is_live else [], check, now)
    status.health_due_at = rules.next_look(status, now)
    if is_live and (news := rules.news_for_admins(status, now)):
        status.health_due_at = rules.next_look(status, now)
        _tell(connector, news)


def forget_health(connector: Connector) -> None:
    """A step of the change that gives it another endpoint, of which earlier calls say nothing."""
    ConnectorStatus.objects.filter(connector=connector).update(
        seen_health=Health.UNKNOWN, health_endpoint="", answered_at=timezone.now()
    )


def _recent_calls(connector: Connector, now: datetime) -> Iterator[Sign]:
    """From the audit log, where every process writes them anyway."""
    which = {"connector": connector.slug, "type": EventType.CALLED.value}
    since = max(now - rules.CALLS_COUNT_FOR, connector.created_at)
    for event in reversed(Selection(connector.organisation_id, which, since).newest(_CALLS_READ)):
        data = event["data"]
        reason, status = data.get("reason"), data.get("upstream_status")
        if reason in ILL_HEALTH:
            owner = event["person"] if data.get("key_kind") == KeyKind.PERSONAL else ""
            yield Sign(event["at"], reason, status, tool=event["tool"], own_key_of=owner)
        elif (status or data.get("bytes_received") or data.get("bytes_sent")) and reason not in _TURNED_AWAY:
            yield Sign(event["at"])


def _tell(connector: Connector, news: Health) -> None:
    topic, link = connector.topic("health"), page_urls.connector(connector.slug)
    if news == Health.WORKING:
        notices.withdraw(topic)
        raise_alert("connector_back", topic, f"{connector} is working again", link=link)
        return
    title, body = f"{connector} is failing", connector.status.health_why
    if connector.status.relapsed:
        body += " It comes and goes, so the next alert waits until it has worked for half an hour."
    notices.notify(notices.admins(), "needs_attention", title, body=body, link=link, topic=topic)
    raise_alert("connector_failing", topic, title, body=body, link=link)
