"""Starts an MCP client's conversation afresh. Patchbay cannot see a chat end, so a person says when one has."""

from dataclasses import dataclass

from django.db.models import Q

from audit.types import EventType
from audit.writer import digest
from connectors.broker.models import Conversation, Run
from connectors.broker.runs import client_conversation_key
from people.access import askable_agents, managed_agents
from people.changes import changing, record
from people.errors import Conflict, NotFound
from people.models import Agent, Person, Token, unexpired
from people.principal import Principal


@dataclass(frozen=True)
class ClientChat:
    """The one conversation that a person's clients have with an agent."""

    agent: Agent
    person: Person | None
    """None for the clients that use the agent's own tokens."""
    conversation: Conversation

    @property
    def clients(self) -> list[Token]:
        """Old runs are deleted, so a client that signed in counts whether or not it still has one."""
        ran = Q(pk__in=Run.objects.filter(conversation=self.conversation).values("opener_token_id"))
        signed_in = Q(person=self.person, client_consent__agent=self.agent)
        return list(Token.objects.filter(ran | signed_in, unexpired(), revoked_at=None).order_by("name"))

    @property
    def version(self) -> str:
        return digest(self.conversation.organisation_id, self.conversation.read)


def client_chats(by: Principal) -> list[ClientChat]:
    """Those that hold something: the person's own, and those of the agents that they manage."""
    person = by.require_session("see what their clients have read")
    whose: list[tuple[Agent, Person | None]] = [(agent, person) for agent in askable_agents(person).order_by("name")]
    whose += [(agent, None) for agent in managed_agents(by).order_by("name")]
    keyed = {client_conversation_key(agent, asker.pk if asker else None): (agent, asker) for agent, asker in whose}
    found = {it.key: it for it in Conversation.objects.filter(key__in=keyed, key__gt="") if it.read}
    return [ClientChat(*keyed[key], found[key]) for key in keyed if key in found]


def start_afresh(conversation_id: str, version: str, *, by: Principal) -> ClientChat:
    """Forgets what was read, if that is what the person was shown. The pin stays, and so do waiting approvals."""
    with changing(by):
        chat = next((it for it in client_chats(by) if it.conversation.pk == conversation_id), None)
        if chat is None:
            raise NotFound("There is no such chat, or it has read nothing since it was last started afresh.")
        if chat.version != version:
            message = f"{chat.agent} has read more since this page was loaded. Nothing was forgotten: look again."
            raise Conflict(message, code="read_more")
        Conversation.objects.filter(pk=conversation_id).update(read=[])
        record(
            EventType.CONVERSATION_CHANGED,
            by,
            change="started_afresh",
            conversation=conversation_id,
            agent=chat.agent.slug,
            person=chat.person.email if chat.person else "",
            clients=[token.name for token in chat.clients],
            **chat.conversation.reading.summary(),
        )
        return chat
