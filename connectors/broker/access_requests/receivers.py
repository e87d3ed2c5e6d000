"""Requests for access end with their person or their agent."""

from typing import Any

from django.dispatch import receiver

from connectors.broker.access_requests import actions
from people.changes import changing
from people.models import Agent, Person
from people.principal import Principal
from people.signals import agent_leaving, person_offboarded


@receiver(person_offboarded)
def drop_their_requests(person: Person, by: Principal, **_: Any) -> None:
    with changing(by):
        actions.drop_requests_of(person)


@receiver(agent_leaving)
def end_requests_for_it(agent: Agent, by: Principal, **_: Any) -> None:
    actions.end_requests_for(agent, by)
