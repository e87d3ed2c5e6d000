"""Keeps a connector's History, and the day's notice about what waits in it. Call these inside a change."""

from collections.abc import Sequence
from datetime import date

from django.db.models import Q
from django.utils import timezone

from audit import writer
from audit.types import EventType
from connectors.registry.keepers import keepers
from connectors.registry.kinds import ToolState
from connectors.registry.models import Connector, Tool, ToolChange
from connectors.registry.tools.drift import Change
from people import page_urls
from people.alerts import raise_alert, withdraw_alert
from people.models import Notice
from people.notices import notify, withdraw
from people.principal import Principal

_UNDECIDED = Q(state=ToolState.NEW) | Q(on=True, state__in=[ToolState.PAUSED, ToolState.GONE])
_LINES_IN_A_NOTICE = 20


def note_changes(connector: Connector, changes: Sequence[Change], *, by: Principal) -> None:
    if not changes:
        return
    now = timezone.now()
    settle(connector, overtaken=[change.tool for change in changes if change.waits])
    ToolChange.objects.bulk_create(
        ToolChange(
            connector=connector,
            tool=change.tool,
            code=change.code,
            sentence=change.sentence,
            diff=change.diff,
            waits=change.waits,
            actor=by.actor.name,
            at=now,
        )
        for change in changes
    )
    told = [{"connector": connector.slug, "tool": change.tool, "change": change.code.value} for change in changes]
    writer.write([writer.event(EventType.TOOL_CHANGED, by.organisation.pk, by.actor, **details) for details in told])
    if any(change.waits for change in changes):
        _announce(connector, now.date())


def note_confirmation(connector: Connector, tool: Tool, *, switched_off: bool, by: Principal) -> None:
    sentence = f"The change to {tool.name} was confirmed."
    if switched_off:
        sentence += " It is now off, because this connector does not allow destructive tools."
    ToolChange.objects.create(
        connector=connector, tool=tool.name, code="confirmed", sentence=sentence, actor=by.actor.name
    )
    settle(connector)


def settle(connector: Connector, overtaken: Sequence[str] = ()) -> None:
    """Takes what no longer waits out of the notices that named it."""
    undecided = connector.tools.filter(_UNDECIDED).values("name")
    settled = connector.history.filter(waits=True).filter(~Q(tool__in=undecided) | Q(tool__in=overtaken))
    days = {at.date() for at in settled.values_list("at", flat=True)}
    if days:
        settled.update(waits=False)
    for day in days:
        if words := _words(connector, day):
            Notice.objects.filter(topic=_topic(connector, day)).update(**words)
        else:
            withdraw(_topic(connector, day))
    if days and not overtaken and not connector.history.filter(waits=True).exists():
        withdraw_alert(connector.topic("tools"))


def _announce(connector: Connector, day: date) -> None:
    words, topic = _words(connector, day), _topic(connector, day)
    sent = Notice.objects.filter(topic=topic)
    told = keepers(connector)
    # Someone who may no longer manage the connector must not read later changes in the notice they had.
    sent.exclude(person__in=told).delete()
    sent.update(**words, read_at=None)
    have_it = set(sent.values_list("person_id", flat=True))
    others = [person for person in told if person.pk not in have_it]
    link = page_urls.connector(connector.slug, "history")
    notify(others, "tools_changed", words["title"], body=words["body"], link=link, topic=topic)
    advice = "Its History shows what the server changed. New and paused tools stay off until an admin decides."
    raise_alert("tools_changed", connector.topic("tools"), words["title"], body=advice, link=link)


def _words(connector: Connector, day: date) -> dict[str, str]:
    waiting = list(connector.history.filter(waits=True, at__date=day).order_by("pk").values_list("sentence", flat=True))
    if not waiting:
        return {}
    lines = waiting[:_LINES_IN_A_NOTICE]
    if more := len(waiting) - len(lines):
        lines.append(f"And {more} more.")
    count = "1 change to its tools waits" if len(waiting) == 1 else f"{len(waiting)} changes to its tools wait"
    return {"title": f"{connector.name}: {count} for you", "body": "\n".join(lines)}


def _topic(connector: Connector, day: date) -> str:
    return connector.topic(f"tools:{day.isoformat()}")
