"""What the home page asks of a person, in a fixed number of queries."""

from collections.abc import Iterator
from dataclasses import dataclass

from django.db.models import Count, Q, QuerySet
from django.template.defaultfilters import pluralize

from audit.models import Event
from audit.types import EventType
from connectors.console.destinations.models import Feed
from connectors.registry.access import managed_connectors, may_add_connectors
from connectors.registry.kinds import ToolState
from connectors.registry.models import Connector, KeyFormat, KeyMode, State, Tool
from connectors.registry.models.status import Health
from connectors.toolsets.models import Gift, ToolsetTool
from people import page_urls
from people.access import askable_agents, managed_agents
from people.models import Invitation, LanguageModel, Person
from people.principal import Principal
from vault.models import Key

_CALLS = (EventType.CALLED, EventType.CALL_REFUSED)
_OWN_EVENTS_READ = 200
_URGENCY = ("danger", "warning", "info", "neutral")


@dataclass(frozen=True)
class Item:
    tone: str
    icon: str
    title: str
    text: str
    action: str
    link: str


@dataclass(frozen=True)
class FirstStep:
    title: str
    text: str
    action: str
    link: str
    done: bool


def needing_attention(by: Principal, person: Person) -> list[Item]:
    """The most urgent first."""
    items = [*_own_keys(person), *(_connectors(by) if may_add_connectors(by) else ())]
    items += _destinations() if by.is_admin else ()
    return sorted(items, key=lambda item: _URGENCY.index(item.tone))


def _destinations() -> Iterator[Item]:
    for feed in Feed.objects.including("destination").exclude(told=""):
        text = feed.error or "It takes events more slowly than they happen."
        yield Item("danger", "bell", f"{feed.destination} needs attention", text, "Open", feed.destination.page)


def _own_keys(person: Person) -> Iterator[Item]:
    works = dict(Key.objects.filter(person=person).order_by("-works").values_list("connector_id", "works"))
    own_key = Q(tool__connector__key_mode=KeyMode.EACH_PERSON) | Q(tool__needs_own_key=True)
    held = ToolsetTool.objects.filter(own_key, tool__on=True, toolset__gifts__agent__in=askable_agents(person))
    dead = [connector_id for connector_id, working in works.items() if not working]
    connectors = (
        Connector.objects.including("connection")
        .filter(Q(pk__in=held.values("tool__connector"), state=State.LIVE) | Q(pk__in=dead))
        .exclude(key_mode=KeyMode.COMPANY)
        .exclude(connection__key_format=KeyFormat.NONE)
    )
    for connector in connectors.order_by("name"):
        if not works.get(connector.pk):
            yield _own_key(connector, dead=connector.pk in dead)


def _own_key(connector: Connector, *, dead: bool) -> Item:
    link, needed = page_urls.own_key(connector.slug), "Agents need it to work there as you."
    if connector.connection.key_format == KeyFormat.OAUTH:
        if dead:
            return Item("danger", "key", f"Your sign-in at {connector} has ended", needed, "Connect again", link)
        return Item("info", "key", f"Connect your account at {connector}", needed, "Connect", link)
    if dead:
        text = "Agents cannot use it for you until you replace it."
        return Item("danger", "key", f"Your key for {connector} no longer works", text, "Update key", link)
    return Item("info", "key", f"Add your key for {connector}", needed, "Add key", link)


def _connectors(by: Principal) -> Iterator[Item]:
    connectors = managed_connectors(by)
    unsettled = Tool.objects.filter(connector__in=connectors, state__in=(ToolState.NEW, ToolState.PAUSED))
    counted = unsettled.order_by().values_list("connector_id", "state").annotate(count=Count("pk"))
    tools = {(connector_id, state): count for connector_id, state, count in counted}
    for connector in connectors.order_by("name"):
        if item := _state_of(connector, by):
            yield item
        if connector.state == State.DRAFT:
            continue
        link = page_urls.connector(connector.slug, "tools")
        if count := tools.get((connector.pk, ToolState.PAUSED)):
            title = f"{connector} has {count} paused tool{pluralize(count)}"
            text = "The server changed what agents were given. An admin must confirm the change."
            yield Item("warning", "git-compare", title, text, "Open Tools", link)
        if count := tools.get((connector.pk, ToolState.NEW)):
            title = f"{connector} has {count} new tool{pluralize(count)}"
            yield Item("info", "tool", title, "New tools stay off until an admin turns them on.", "Open Tools", link)


def _state_of(connector: Connector, by: Principal) -> Item | None:
    link, status = page_urls.connector(connector.slug), connector.status
    if connector.state == State.NEEDS_ATTENTION:
        text = "It serves no calls until an admin enters a working company key."
        action, link = ("Enter a key", page_urls.company_key(connector.slug)) if by.is_admin else ("Open", link)
        return Item("danger", "plug-connected-x", f"{connector} needs attention", text, action, link)
    if connector.state == State.PAUSED:
        return Item("neutral", "player-pause", f"{connector} is paused", "Agents cannot use its tools.", "Open", link)
    if status.health == Health.FAILING:
        return Item("danger", "plug-connected-x", f"{connector} is failing", status.health_why, "Open", link)
    if connector.state == State.LIVE:
        title = f"{connector} could not be checked for changes"
        return (
            Item("warning", "refresh", title, status.listing_error, "Open", link) if status.listing_failures else None
        )
    if status.review_asked_at and by.is_admin:
        text = f"{connector.created_by or 'A manager'} set it up and asks you to make it live."
        return Item("warning", "eye", f"{connector} waits for review", text, "Review", link)
    if status.review_asked_at:
        return Item("neutral", "clock", f"{connector} is with the admins", "They will review it.", "Open", link)
    if status.review_note and connector.created_by == by.person:
        return Item("warning", "pencil", f"{connector} was returned to you", status.review_note, "Open", link)
    return Item("neutral", "pencil", f"{connector} is a draft", "Finish setting it up to make it live.", "Open", link)


def first_steps(by: Principal) -> list[FirstStep]:
    """Empty for a member, and once an agent has a live connector's tools and any call has been made."""
    if not may_add_connectors(by):
        return []
    agents = managed_agents(by)
    gifts = Gift.objects.filter(agent__in=agents, toolset__connector__state=State.LIVE)
    given = gifts.exists()
    called = given and Event.objects.of(by.organisation.pk).filter(type=EventType.CALLED).exists()
    if called:
        return []
    connected = given or managed_connectors(by).filter(status__test_ok=True).exists()
    steps = [
        FirstStep(
            "Add an agent", "An agent is an AI that works for your people.", "Add agent", "/agents/new", agents.exists()
        ),
        FirstStep(
            "Connect a system", "All you need is its address and a key.", "Add connector", "/connectors/new", connected
        ),
        FirstStep(
            "Give the agent its tools", "Choose them, and make the connector live.", "Connectors", "/connectors", given
        ),
        _try_a_call(by, gifts),
    ]
    if by.is_admin:
        text = "Its clearance decides which data an agent may read."
        steps.insert(
            0, FirstStep("Name your AI model", text, "Add model", "/models/new", LanguageModel.objects.exists())
        )
        invited = Person.objects.exclude(pk=by.person.pk if by.person else "").exists() or Invitation.objects.exists()
        steps.append(
            FirstStep("Invite your colleagues", "Each joins by a link.", "Invite people", "/people/invite", invited)
        )
    return steps


def _try_a_call(by: Principal, gifts: QuerySet[Gift]) -> FirstStep:
    """A connector's page offers a call only to those who manage the connector."""
    text, action, link = "A live connector's page offers a real one.", "Connectors", "/connectors"
    own = gifts.filter(toolset__connector__in=managed_connectors(by))
    if connector := own.values_list("toolset__connector__slug", flat=True).first():
        action, link = "Try a call", page_urls.connector(connector)
    elif agent := gifts.values_list("agent__slug", flat=True).first():
        text, action, link = "The agent's page has commands to paste.", "Try a call", f"{page_urls.agent(agent)}/code"
    return FirstStep("Try a call", text, action, link, done=False)


def recent_calls(by: Principal, person: Person, at_most: int) -> list[Event]:
    """Each query has one index to walk, so none slows as the audit log grows."""
    events = Event.objects.of(by.organisation.pk).order_by("-id")
    if by.reads_record:
        found = [event for type in _CALLS for event in events.filter(type=type)[:at_most]]
    else:
        # Someone who had this address before is another person.
        own = events.filter(person=person.email, id__gt=person.pk)[:_OWN_EVENTS_READ]
        found = [event for event in own if event.type in _CALLS]
    return sorted(found, key=lambda event: event.pk, reverse=True)[:at_most]
