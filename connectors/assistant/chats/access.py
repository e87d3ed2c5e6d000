"""Who may read a conversation, and which agents can be asked here."""

from django.db.models import Q, QuerySet

from connectors.assistant.models import Chat
from people import page_urls
from people.access import askable_agents
from people.errors import Conflict
from people.models import Agent, Person
from people.models.tenant import TenantQuerySet
from people.principal import Principal


def owned_by(by: Principal) -> Q:
    """A person's own rows. A trigger's belong to the admins, since it may see what no one member may."""
    person = by.require_session("use Ask")
    return Q(person=person) | Q(person=None) if by.is_admin else Q(person=person)


def readable_chats(by: Principal) -> TenantQuerySet[Chat]:
    return Chat.objects.including("agent", "conversation", "schedule").filter(owned_by(by))


def own_chats(person: Person) -> QuerySet[Chat]:
    """Those that the person has written in, latest first."""
    return Chat.objects.including("agent").filter(person=person, expires_at=None).order_by("-active_at")


def agents_to_ask(person: Person) -> QuerySet[Agent]:
    return askable_agents(person).filter(model__base_url__gt="").order_by("slug")


def require_model(agent: Agent) -> None:
    if not (agent.model and agent.model.base_url):
        message = f"{agent} has no model that Patchbay is connected to. An admin can give it one."
        raise Conflict(message, code="model_not_connected", fix_url=page_urls.agent_model(agent.slug))
