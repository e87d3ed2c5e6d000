"""My agents, and the clients that a person has connected to them."""

from typing import Any

from connectors.broker.fresh_start import client_chats, start_afresh
from connectors.clients.actions import consents_in_force, revoke_consent
from connectors.clients.addresses import resource_of
from connectors.clients.models import Consent
from connectors.console.client_guides import recipes
from connectors.console.client_guides.reach import reach_of
from connectors.console.pages.base import ActionView, PageView
from connectors.console.pages.pagination import paginate
from people.access import askable_agents, manages_agents
from people.errors import NotFound


class MyAgents(PageView):
    template_name = "console/clients/my_agents.html"
    fragments = ("results",)

    def get_context(self) -> dict[str, Any]:
        agents = askable_agents(self.person).filter(name__icontains=self.query).order_by("slug")
        page = paginate(self.request, agents, size=10)
        for agent in page:
            agent.reach = reach_of(agent, self.person)
            agent.address = resource_of(self.by.organisation.slug, agent.slug)
        return {"page": page, "may_add": manages_agents(self.by)}


class MyAgent(PageView):
    template_name = "console/clients/my_agent.html"

    def load(self) -> None:
        agent = askable_agents(self.person).filter(slug=self.kwargs["slug"]).first()
        if agent is None:
            raise NotFound(f"There is no such agent in {self.by.organisation}, or it is not one that you may ask.")
        self.agent = agent

    def get_context(self) -> dict[str, Any]:
        address = resource_of(self.by.organisation.slug, self.agent.slug)
        every = recipes.recipes_for(address)
        return {
            "agent": self.agent,
            "address": address,
            "reach": reach_of(self.agent, self.person),
            "recipes": every,
            "recipe": next((it for it in every if it.key == self.request.GET.get("client")), every[0]),
            "consents": consents_in_force().filter(token__person=self.person, agent=self.agent).order_by("-pk"),
        }


class Clients(PageView):
    template_name = "console/clients/clients.html"

    def get_context(self) -> dict[str, Any]:
        return {"page": paginate(self.request, consents_in_force().filter(token__person=self.person).order_by("-pk"))}


class NewChat(PageView):
    template_name = "console/clients/new_chat.html"

    def get_context(self) -> dict[str, Any]:
        return {"chats": client_chats(self.by)}


class StartAfresh(ActionView):
    def act(self) -> None:
        chat = start_afresh(self.kwargs["id"], self.request.POST.get("version", ""), by=self.by)
        self.say(f"Forgot what earlier chats with {chat.agent} read.")


class RevokeClient(ActionView):
    def act(self) -> None:
        consent = Consent.objects.fetch(pk=self.kwargs["id"], token__person=self.person)
        revoke_consent(consent, by=self.by)
        self.say(f"Revoked {consent}.")
