"""Standing approvals: the lists, each one's calls, and giving one from an agent's page."""

from functools import cached_property
from typing import Any

from django.contrib import messages
from django.db.models import QuerySet
from django.http import HttpRequest, HttpResponseBase

from connectors.broker.approvals import standing
from connectors.broker.gate.facts import ToolFacts
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.models import Covers, StandingApproval
from connectors.console.pages.activity.standing_form import StandingForm
from connectors.console.pages.activity.words import given_in_words
from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.pagination import newest_first, paginate
from connectors.console.pages.people.agents import AgentView
from connectors.registry.models import Connector
from people.errors import Invalid, Problem

_PLACES = {
    Covers.ME: "What I ask it for",
    Covers.APPROVER: "My part as its approver, when others ask",
    Covers.TRIGGERS: "Its triggers: schedules and webhooks",
}


def _listed(request: HttpRequest, rows: QuerySet[StandingApproval]) -> dict[str, Any]:
    page = paginate(request, rows.order_by("expires_at", "pk"))
    return {"page": page, "rows": standing.shown(page.rows)}


class Own(PageView):
    template_name = "console/approvals/standing_own.html"

    def get_context(self) -> dict[str, Any]:
        return _listed(self.request, standing.in_force().filter(person=self.person))


class Visible(PageView):
    template_name = "console/approvals/standing_all.html"

    def get_context(self) -> dict[str, Any]:
        return _listed(self.request, standing.visible_to(self.by))


class One(PageView):
    template_name = "console/approvals/standing.html"

    def load(self) -> None:
        self.given = standing.one_visible_to(self.by, self.kwargs["standing_id"])

    def get_context(self) -> dict[str, Any]:
        page = newest_first(self.request, standing.calls_under(self.given))
        return {"shown": standing.shown([self.given])[0], "given": self.given, "page": page}


class Withdraw(ActionView):
    def act(self) -> str:
        standing.withdraw(self.kwargs["standing_id"], by=self.by)
        self.say("Withdrawn. Its calls wait for approval again.")
        back = self.came_from()
        return "/standing-approvals" if back == "/" or self.kwargs["standing_id"] in back else back


class OfAgent(AgentView):
    template_name = "console/approvals/standing_of_agent.html"
    managers_only = False

    def get_context(self) -> dict[str, Any]:
        places = standing.places_for(self.agent, self.person)
        tools = {it.full_name: it for place in places for it in standing.tools_on_offer(self.agent, place, self.person)}
        return {
            "agent": self.agent,
            "places": [(place.value, _PLACES[place]) for place in places],
            "covers": self.request.GET.get("covers"),
            "ticked": self.request.GET.getlist("tools"),
            "tools": sorted(tools.values(), key=lambda it: (it.connector.name, it.connector.id, it.name)),
            **_listed(self.request, standing.visible_to(self.by).filter(agent=self.agent)),
        }


class New(AgentView, FormPage):
    """The address says whose calls and which tools, as chosen on the agent's page."""

    template_name = "console/approvals/standing_new.html"
    form_class = StandingForm
    managers_only = False
    saves_under_lock = True

    def load(self) -> None:
        super().load()
        self.cancel_url = f"{self.address}/standing-approvals"
        self.covers = self.request.GET.get("covers", "")

    @cached_property
    def tools(self) -> list[ToolFacts]:
        names = self.request.GET.getlist("tools")
        if self.covers not in standing.places_for(self.agent, self.person):
            raise Invalid("Choose whose calls to approve ahead.")
        tools = [it for it in standing.tools_on_offer(self.agent, self.covers, self.person) if it.full_name in names]
        if len(tools) < len(set(names)):
            raise Invalid("Some of those tools cannot be approved ahead for such calls. Choose again.")
        if len({tool.connector.id for tool in tools}) != 1:
            raise Invalid("Tick one or more tools, all of the same connector.")
        return tools

    def refuse(self, problem: Problem) -> HttpResponseBase:
        if not isinstance(problem, Invalid):
            return super().refuse(problem)
        messages.error(self.request, problem.message)
        return self.go(f"{self.cancel_url}?{self.request.GET.urlencode()}")

    def get_form_kwargs(self) -> dict[str, Any]:
        facts, for_triggers = snapshot(), self.covers == Covers.TRIGGERS
        agent, days = facts.agent(self.agent.pk), facts.tenant.standing_days
        return {"agent": agent, "tools": self.tools, "days": days, "for_triggers": for_triggers}

    def get_context(self) -> dict[str, Any]:
        return {"agent": self.agent, "tools": self.tools, "place": _PLACES[Covers(self.covers)]}

    def facts_to_approve(self) -> dict[str, str]:
        return {
            tool.name: f"a {tool.kind} tool, version {tool.digest[:8]}, endpoint {tool.connector.slot.endpoint[:8]}"
            for tool in self.tools
        }

    def save(self, form: StandingForm) -> str:
        self.require_as_shown()
        connector, names = Connector.objects.fetch(pk=self.tools[0].connector.id), [it.name for it in self.tools]
        self.say(given_in_words(standing.give(self.agent, connector, names, self.covers, form.terms, by=self.by)))
        return self.cancel_url
