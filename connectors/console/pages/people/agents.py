"""The list of agents, and each agent's overview and settings."""

from functools import cached_property
from typing import Any

from django.db.models import Count, Prefetch, Q
from django.forms import BaseForm
from django.http import HttpRequest, HttpResponseBase
from django.template.defaultfilters import pluralize
from django.utils.text import get_text_list

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.pagination import paginate
from connectors.console.pages.people import agent_forms as forms
from connectors.toolsets.models import Gift
from connectors.toolsets.shared_key import unacknowledged
from connectors.toolsets.warnings import clearance_warning
from people import access, page_urls
from people.actions import agents
from people.errors import Forbidden, Invalid, NotFound
from people.models import Agent, Delegation, Person, unexpired


class AgentList(PageView):
    template_name = "console/people/agents.html"
    fragments = ("results",)

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return self.render() if access.sees_directory(self.by) else self.go("/my-agents")

    def get_context(self) -> dict[str, Any]:
        in_force = Delegation.objects.including("person", "team").filter(unexpired()).order_by("created_at")
        found = (
            access.visible_agents(self.by)
            .filter(Q(name__icontains=self.query) | Q(team__name__icontains=self.query))
            .select_related("team", "model")
            .annotate(toolset_count=Count("gifts"))
            .prefetch_related(Prefetch("delegations", in_force, "in_force"))
        )
        page = paginate(self.request, found.order_by("slug"))
        for agent in page:
            agent.in_full = self.by.reads_record or access.may_change_agent(self.by, agent)
        return {"page": page, "may_add": access.manages_agents(self.by)}


class NewAgent(FormPage):
    form_class = forms.AgentForm
    title, submit_label, cancel_url = "Add an agent", "Add agent", "/agents"
    purpose = "It starts with no tools. Next you will say whom it acts for, and give it toolsets."

    def load(self) -> None:
        if not access.manages_agents(self.by):
            raise Forbidden("Only an admin or a team's manager can add an agent.")

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"by": self.by}

    def save(self, form: BaseForm) -> str:
        agent = agents.create_agent(by=self.by, **form.cleaned_data)
        self.say(f"Added {agent}.")
        return page_urls.agent(agent.slug)


class AgentView(PageView):
    """Any page under one agent. Unless it says otherwise, it is for those who manage the agent."""

    managers_only = True

    def load(self) -> None:
        found = access.visible_agents(self.by).select_related("team", "model").filter(slug=self.kwargs["slug"]).first()
        if found is None:
            raise NotFound(f"There is no such agent in {self.by.organisation}, or it is not one that you may ask.")
        self.agent: Agent = found
        self.address = page_urls.agent(found.slug)
        self.may_change = access.may_change_agent(self.by, found)
        self.in_full = self.may_change or self.by.reads_record
        if self.managers_only:
            access.require_manager(self.by, found.team_id, "change it")

    @cached_property
    def may_ask(self) -> bool:
        return access.askable_agents(self.person).filter(pk=self.agent.pk).exists()

    def get_context(self) -> dict[str, Any]:
        return {"agent": self.agent}


class AgentOverview(AgentView):
    template_name = "console/people/agent.html"
    managers_only = False

    def get_context(self) -> dict[str, Any]:
        agent = self.agent
        grants = Q(grants__team_id=agent.team_id or "") & unexpired(field="grants__expires_at")
        context = {
            "agent": agent,
            "managers": Person.objects.filter(grants, offboarded_at=None).order_by("email"),
            "what_waits": forms.WHAT_WAITS[agent.approve_from_risk],
        }
        return context | ({"delegations": self._delegations(), "gifts": self._gifts()} if self.in_full else {})

    def _delegations(self) -> list[dict[str, Any]]:
        rows = self.agent.delegations.select_related("person", "team").order_by("created_at")
        in_force = set(rows.filter(unexpired()).values_list("pk", flat=True))
        return [{"row": row, "risk": forms.RISK_LIMITS[row.risk_limit], "in_force": row.pk in in_force} for row in rows]

    def _gifts(self) -> list[dict[str, Any]]:
        gifts = Gift.objects.filter(agent=self.agent)
        held_back = {gift.pk for gift in unacknowledged(gifts)}
        rows = gifts.select_related("toolset__connector__status").annotate(tool_count=Count("toolset__tools"))
        return [
            {
                "toolset": gift.toolset,
                "tool_count": gift.tool_count,
                "address": page_urls.connector(gift.toolset.connector.slug, "toolsets"),
                "uncleared": clearance_warning(self.agent, gift.toolset.label),
                "held_back": gift.pk in held_back,
            }
            for gift in rows.order_by("toolset__connector__name", "toolset__name")
        ]


def _triggers_of(agent: Agent) -> str:
    """Such as "2 webhooks and 1 repeat"."""
    counts = {
        "webhook": agent.webhooks.count(),
        "schedule": agent.schedules.filter(person=None).count(),
        "repeat": agent.schedules.exclude(person=None).count(),
    }
    return str(get_text_list([f"{count} {what}{pluralize(count)}" for what, count in counts.items() if count], "and"))


class AgentSettings(AgentView):
    template_name = "console/people/agent_settings.html"
    parts = {"general": forms.AgentForm, "approvals": forms.ApprovalRulesForm, "hand_offs": forms.HandOffsForm}
    saves_under_lock = True

    def get_context(self) -> dict[str, Any]:
        parts = {name: form(by=self.by, agent=self.agent) for name, form in self.parts.items()}
        return {"agent": self.agent, "triggers": _triggers_of(self.agent), **parts}

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        part = request.GET.get("part", "")
        if part not in self.parts:
            raise Invalid("That form is out of date. Open the agent's settings again.")
        return self.submit(self.parts[part](data=request.POST, by=self.by, agent=self.agent), self.save, name=part)

    def save(self, form: BaseForm) -> str:
        agent = agents.change_agent(self.agent, by=self.by, **form.cleaned_data)
        self.say(f"Saved {agent}.")
        return f"{self.address}/settings"


class SwitchOn(AgentView, ActionView):
    def act(self) -> str:
        agents.change_agent(self.agent, by=self.by, active=True)
        self.say(f"{self.agent} is on.")
        return self.address


class CopyAgent(AgentView, FormPage):
    template_name = "console/people/agent_form.html"
    form_class = forms.CopyForm
    title, submit_label = "Copy this agent", "Make the copy"
    purpose = "The copy has the same settings and acts for the same people. It starts with no toolsets and no tokens."

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {"name": agents.name_for_copy(self.agent)}}

    def save(self, form: BaseForm) -> str:
        copy = agents.copy_agent(self.agent, by=self.by, **form.cleaned_data)
        self.say(f"Made {copy}. Give it toolsets to put it to work.")
        return page_urls.agent(copy.slug)


class DeleteAgent(AgentView, ActionView):
    def act(self) -> str:
        triggers = _triggers_of(self.agent)
        agents.delete_agent(self.agent, by=self.by)
        self.say(f"Deleted {self.agent}, with its {triggers}." if triggers else f"Deleted {self.agent}.")
        return "/agents"
