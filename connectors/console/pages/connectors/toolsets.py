"""The Toolsets and Agents tabs."""

from collections import defaultdict
from typing import Any

from connectors.console.pages.base import FormPage
from connectors.console.pages.connectors.agent_forms import GiftsForm, acts_for, with_audience
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.connectors.buttons import ConnectorButton
from connectors.console.pages.connectors.toolset_forms import ToolsetForm
from connectors.registry.access import refuse
from connectors.toolsets.access import why_not_change
from connectors.toolsets.actions import change_toolset, delete_toolset
from connectors.toolsets.models import Gift, Toolset
from connectors.toolsets.shared_key import agents_with_triggers, unacknowledged, warning_about
from connectors.toolsets.warnings import clearance_warning, warnings_for, with_contents
from people.changes import changing
from people.errors import Conflict
from people.models import Agent


class ToolsetsTab(ConnectorView):
    template_name = "console/connectors/toolsets.html"

    def get_context(self) -> dict[str, Any]:
        triggered, unanswered = agents_with_triggers(), defaultdict(list)
        for gift in unacknowledged(Gift.objects.filter(toolset__connector=self.connector)):
            unanswered[gift.toolset_id].append(gift)
        rows = [
            {
                "toolset": toolset,
                "may_change": not why_not_change(self.by, toolset),
                "warnings": warnings_for(toolset, triggered),
                "shares": warning_about(unanswered[toolset.pk]) if toolset.pk in unanswered else "",
            }
            for toolset in with_contents(self.connector.toolsets.order_by("name"))
        ]
        return {"rows": rows}


class ToolsetPage(ConnectorView, FormPage):
    template_name = "console/connectors/toolset.html"
    form_class = ToolsetForm
    saves_under_lock = True

    def load(self) -> None:
        super().load()
        self.toolset = None
        if "id" in self.kwargs:
            self.toolset = Toolset.objects.fetch(connector=self.connector, pk=self.kwargs["id"])
            refuse(why_not_change(self.by, self.toolset))

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "by": self.by, "toolset": self.toolset}

    def save(self, form: ToolsetForm) -> str:
        toolset = form.save(self.understood)
        self.say(f"Saved {toolset}." if self.toolset else f"Made {toolset}. Now choose the agents that get it.")
        return f"{self.url}/{'toolsets' if self.toolset else 'agents'}"


class DeleteToolset(ConnectorButton):
    def act(self) -> str:
        toolset = Toolset.objects.fetch(connector=self.connector, pk=self.kwargs["id"])
        delete_toolset(toolset, by=self.by)
        self.say(f"Deleted {toolset}.")
        return f"{self.url}/toolsets"


class AcceptSharing(ConnectorButton):
    """Answers the shared-key warning for a toolset that came to reach further than was accepted."""

    def act(self) -> str:
        with changing(self.by):
            toolset = Toolset.objects.fetch(connector=self.connector, pk=self.kwargs["id"])
            self.by.require_admin("accept the shared-key warning")
            gifts = unacknowledged(Gift.objects.filter(toolset=toolset))
            if gifts and not self.understood:
                raise Conflict(warning_about(gifts), code="shared_key_warning")
            change_toolset(toolset, by=self.by, understood=True)
        self.say(f"Accepted what {toolset} shares.")
        return f"{self.url}/toolsets"


class AgentsTab(ConnectorView, FormPage):
    template_name = "console/connectors/agents.html"
    form_class = GiftsForm
    saves_under_lock = True

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "by": self.by}

    def get_context(self) -> dict[str, Any]:
        held = defaultdict(list)
        for gift in Gift.objects.including("toolset").filter(toolset__connector=self.connector).order_by("pk"):
            held[gift.agent_id].append(gift.toolset)
        rows = [
            {
                "agent": agent,
                "acts_for": acts_for(agent),
                "toolsets": held[agent.pk],
                "warnings": sorted({clearance_warning(agent, toolset.label) for toolset in held[agent.pk]} - {""}),
            }
            for agent in with_audience(Agent.objects.filter(pk__in=held))
        ]
        return {"rows": rows}

    def save(self, form: GiftsForm) -> str:
        self.all_or_none(form.actions(self.understood))
        self.say("Saved. It holds from the next call.")
        return f"{self.url}/agents"
