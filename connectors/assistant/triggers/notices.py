"""Tells the Inbox of work that nobody watched. A notice holds nothing that was said."""

from connectors.assistant.models import Schedule, Turn, TurnState
from connectors.broker.models import Origin
from people import notices, page_urls
from people.models import Person


def topic_of(schedule: Schedule) -> str:
    return f"schedule:{schedule.pk}"


def tell_owners(schedule: Schedule, title: str, link: str, body: str = "") -> None:
    owners = Person.objects.filter(pk=schedule.person_id) if schedule.person_id else notices.admins()
    notices.notify(owners, "schedule", title, body=body, link=link, topic=topic_of(schedule))


def tell_of_ending(turn: Turn, shortfall: str) -> None:
    """A webhook may fire all day, so only its failures are told."""
    chat, answered = turn.chat, turn.state == TurnState.ANSWERED
    if chat.schedule and turn.origin != Origin.ASK:
        ending = "has answered" if answered and not shortfall else "could not finish"
        title = f"{chat.agent} {ending} “{chat.schedule.name}”"
        tell_owners(chat.schedule, title, page_urls.chat(chat.pk), shortfall and f"{shortfall}.")
    elif turn.origin == Origin.WEBHOOK and not answered:
        title, topic = f"{chat.agent} could not finish work from a webhook", f"agent:{chat.agent_id}:webhook-turn"
        notices.notify(notices.admins(), "schedule", title, link=page_urls.chat(chat.pk), topic=topic)
