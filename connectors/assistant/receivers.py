from typing import Any

from django.db.models import QuerySet
from django.dispatch import receiver

from connectors.assistant.models import Chat, Schedule, Turn
from connectors.assistant.tasks import answer_deliveries
from connectors.assistant.triggers.schedules import remove_schedule
from connectors.broker.webhooks.models import Delivery
from connectors.broker.webhooks.signals import delivery_stored
from people.changes import changing
from people.deletion import delete_in_batches, many
from people.models import Agent, Person
from people.principal import Principal
from people.signals import agent_leaving, agent_past_wanted, person_offboarded
from people.tasks import queue


@receiver(delivery_stored)
def answer_soon(delivery: Delivery, **_: Any) -> None:
    if delivery.webhook.run_here:
        queue(answer_deliveries, delivery.organisation_id, delivery.webhook.agent_id)


@receiver(person_offboarded)
def destroy_what_they_said(person: Person, by: Principal, **_: Any) -> None:
    for rows in many(Turn.objects.filter(chat__person=person), Chat.objects.filter(person=person)):
        delete_in_batches(rows)
    with changing(by):
        Chat.objects.filter(person=person).delete()
        Schedule.objects.filter(person=person).delete()


@receiver(agent_past_wanted)
def its_chats(agent: Agent, **_: Any) -> list[QuerySet[Any]]:
    return [Turn.objects.filter(chat__agent=agent), Chat.objects.filter(agent=agent)]


@receiver(agent_leaving)
def remove_its_schedules(agent: Agent, by: Principal, **_: Any) -> None:
    for schedule in agent.schedules.all():
        remove_schedule(schedule, by)
