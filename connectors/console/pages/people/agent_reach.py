"""Whom an agent acts for, and which toolsets it holds."""

from typing import Any

from django import forms
from django.db.models import Count
from django.template.defaultfilters import pluralize

from connectors.console.pages.base import ActionView, FormPage
from connectors.console.pages.fields import RadioCards
from connectors.console.pages.people.agent_forms import DelegationForm, LimitsForm
from connectors.console.pages.people.agents import AgentView
from connectors.registry.access import managed_connectors
from connectors.toolsets.actions import give_toolset, take_toolset
from connectors.toolsets.models import Toolset
from connectors.toolsets.warnings import clearance_warning
from people.actions import delegations
from people.models import Delegation


def _whom(delegation: Delegation) -> str:
    return str(delegation.person or delegation.team or "everybody")


class NewDelegation(AgentView, FormPage):
    template_name = "console/people/agent_form.html"
    form_class = DelegationForm
    title, submit_label = "Say whom it acts for", "Add"

    def load(self) -> None:
        super().load()
        self.purpose = f"They will be able to ask {self.agent}, and it will use its tools in their name."
        if self.agent.open_to_anyone:
            self.purpose += " From then on it acts only for those you have added."

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {"subject": "team", "team": self.agent.team_id}}

    def save(self, form: forms.Form) -> str:
        made = delegations.create_delegation(self.agent, by=self.by, understood=self.understood, **form.cleaned_data)
        self.say(f"{self.agent} now acts for {_whom(made)}.")
        return self.address


class DelegationView(AgentView):
    def load(self) -> None:
        super().load()
        self.delegation = Delegation.objects.fetch(pk=self.kwargs["id"], agent=self.agent)


class ChangeDelegation(DelegationView, FormPage):
    template_name = "console/people/agent_form.html"
    form_class = LimitsForm
    saves_under_lock = True

    def load(self) -> None:
        super().load()
        self.title = f"Limits for {_whom(self.delegation)}"
        self.purpose = f"How far {self.agent} may go when it acts for them."

    def get_form_kwargs(self) -> dict[str, Any]:
        row = self.delegation
        last_day = row.expires_at and row.expires_at.date()
        return {"initial": {"risk_limit": row.risk_limit, "daily_budget": row.daily_budget, "expires_at": last_day}}

    def save(self, form: forms.Form) -> str:
        # An untouched date must not move an expiry that was set to the minute.
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        delegations.change_delegation(self.delegation, by=self.by, understood=self.understood, **changes)
        self.say(f"Saved the limits for {_whom(self.delegation)}.")
        return self.address


class DeleteDelegation(DelegationView, ActionView):
    def act(self) -> str:
        delegations.delete_delegation(self.delegation, by=self.by)
        self.say(f"Removed {_whom(self.delegation)} from those {self.agent} acts for.")
        return self.address


class GiveForm(forms.Form):
    """One at a time, so that an answer to the shared-key warning covers only what the warning named."""

    toolset = forms.ChoiceField(
        error_messages={"required": "Choose one.", "invalid_choice": "That toolset cannot be given any more."}
    )

    def __init__(self, *, offered: dict[Toolset, str], **options: Any) -> None:
        super().__init__(**options)
        field = self.fields["toolset"]
        field.widget = RadioCards({toolset.pk: description for toolset, description in offered.items()})
        field.choices = [(row.pk, f"{row.connector.name}: {row.name}") for row in offered]  # type: ignore[attr-defined]


class GiveToolset(AgentView, FormPage):
    template_name = "console/people/agent_give.html"
    form_class = GiveForm

    def load(self) -> None:
        super().load()
        toolsets = Toolset.objects.including("connector").exclude(agents=self.agent)
        if not self.by.is_admin:
            toolsets = toolsets.filter(created_by=self.person, connector__in=managed_connectors(self.by).values("pk"))
        self.offered: dict[Toolset, str] = {
            row: f"{row.tool_count} tool{pluralize(row.tool_count)}, labelled {row.get_label_display()}. "
            + clearance_warning(self.agent, row.label)
            for row in toolsets.annotate(tool_count=Count("tools")).order_by("connector__name", "name")
        }

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"offered": self.offered}

    def save(self, form: forms.Form) -> str:
        toolset = Toolset.objects.fetch(pk=form.cleaned_data["toolset"])
        give_toolset(toolset, self.agent, by=self.by, understood=self.understood)
        self.say(f"Gave {toolset} to {self.agent}.")
        return self.address


class TakeToolset(AgentView, ActionView):
    def act(self) -> str:
        toolset = Toolset.objects.fetch(pk=self.kwargs["id"], agents=self.agent)
        take_toolset(toolset, self.agent, by=self.by)
        self.say(f"Took {toolset} away from {self.agent}.")
        return self.address
