"""Why? and Who can reach this?"""

from typing import Any

from django.db.models import Count, Q
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render

from audit.queries import Selection
from audit.rows import Row
from audit.text import printable
from audit.types import EventType
from connectors.broker.explain import who_can_reach, why
from connectors.broker.names import full_name
from connectors.console.audit.filters import select
from connectors.console.pages.activity.words import KEYS
from connectors.console.pages.base import PageView
from connectors.console.pages.pagination import paginate
from connectors.registry.access import managed_connectors
from connectors.registry.models import Connector, Tool
from people import page_urls
from people.access import visible_agents, visible_people
from people.errors import NotFound, Problem
from people.models import Agent, Person

_SUGGESTED = 20
_NOT_GIVEN_LISTED = 500


class Why(PageView):
    template_name = "console/activity/why.html"

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.headers.get("HX-Target") == "people":
            return render(request, "console/activity/_people.html", {"people": self._suggested_people()})
        agents = list(visible_agents(self.by).annotate(toolset_count=Count("gifts")).order_by("name"))
        equipped = [agent for agent in agents if agent.toolset_count] or agents
        slug = self._asked("agent").lower() or (equipped[0].slug if equipped else "")
        agent = next((agent for agent in agents if agent.slug == slug), None)
        in_full = agent is not None and self.by.manages(agent.team_id)
        email = self._asked("person") if "person" in request.GET else self.person.email
        tools = why.tools_to_ask_about(agent, by=self.by) if agent else []
        tool = self._asked("tool")
        context: dict[str, Any] = {"agents": agents, "agent": agent, "in_full": in_full, "email": email, "tool": tool}
        others = self._tools_not_given(agent) if agent and in_full else {}
        context.update(tools=tools, others=others, is_listed=tool in [*others, *(held.full_name for held in tools)])
        if not tool or request.headers.get("HX-Target") == "question":
            # Choosing another agent keeps the tool only if it is on that agent's list too.
            return self.render(**{**context, "tool": tool if context["is_listed"] else ""})
        context["refused"] = self._refused()
        try:
            answer = why.explain(slug, email, tool, self._asked("conversation"), by=self.by)
        except Problem as problem:
            # A member cannot see an agent that has stopped acting for them, which is when they want to know why.
            ask = page_urls.ask_for_access(slug, tool) if agent is None and not self.by.is_admin else ""
            return self.render(status=problem.status, problem=problem, ask=ask, **context)
        return self.render(answer=answer, key=KEYS.get(answer.key_kind or ""), **context)

    def _asked(self, name: str) -> str:
        return self.request.GET.get(name, "")[:254].strip()

    def _refused(self) -> Row | None:
        """The call that the question came from. It had arguments and a history, which an imagined one lacks."""
        if not (event_id := printable(self._asked("event"), 80)):
            return None
        which = {"id": event_id, "type": EventType.CALL_REFUSED.value}
        found = Selection(self.by.organisation.pk, which, only_of=select({}, by=self.by).only_of).newest(1)
        return found[0] if found else None

    def _tools_not_given(self, agent: Agent) -> dict[str, str]:
        tools = Tool.objects.filter(connector__in=managed_connectors(self.by), on=True).exclude(toolsets__agents=agent)
        rows = tools.order_by("connector__name", "name").values_list("connector__slug", "connector__name", "name")
        return {full_name(slug, name): f"{connector} · {name}" for slug, connector, name in rows[:_NOT_GIVEN_LISTED]}

    def _suggested_people(self) -> list[Person]:
        typed = self._asked("person")
        matching = visible_people(self.by).filter(Q(email__icontains=typed) | Q(name__icontains=typed))
        return list(matching.order_by("email")[:_SUGGESTED])


class WhoCanReach(PageView):
    template_name = "console/activity/reach.html"
    fragments = ("results",)

    def load(self) -> None:
        self.connector = Connector.objects.fetch(slug=self.kwargs["slug"])
        self.tools = who_can_reach.tools_to_trace(self.connector, by=self.by)

    def get_context(self) -> dict[str, Any]:
        name = self.request.GET.get("tool", "").strip()
        tools = [it for it in self.tools if it.name == name] if name else sorted(self.tools, key=lambda it: not it.on)
        context: dict[str, Any] = {
            "names": [tool.name for tool in self.tools],
            "manages_connector": managed_connectors(self.by).filter(pk=self.connector.pk).exists(),
        }
        tool = next(iter(tools), None)
        if tool is None and name:
            raise NotFound("There is no such tool.")
        if tool is None:
            return context
        holders, people = who_can_reach.reach(tool, by=self.by)
        wanted = self.query.casefold()
        found = [person for person in people if wanted in person.email or wanted in person.name.casefold()]
        context.update(tool=tool, full_name=full_name(self.connector.slug, tool.name), holders=holders)
        return {**context, "count": len(people), "page": paginate(self.request, found)}
