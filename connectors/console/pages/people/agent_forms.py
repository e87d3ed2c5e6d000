from datetime import timedelta
from typing import Any

from django import forms
from django.db.models import Q
from django.utils import timezone
from django.utils.timesince import timeuntil

from connectors.broker.models import Counter
from connectors.broker.store.counts import tokens_name
from connectors.console.pages.fields import RadioCards, SwitchField
from connectors.console.pages.people.fields import (
    LastDayField,
    OneOf,
    PeopleField,
    PersonField,
    agents_field,
    name_field,
    offer,
)
from people import access
from people.actions.agents import LONGEST_INSTRUCTIONS, MOST_TOKENS
from people.actions.delegations import LARGEST_BUDGET
from people.levels import Risk
from people.models import Agent, Discovery, LanguageModel, Team
from people.principal import Principal

RISK_LIMITS: dict[str, str] = {
    Risk.CRITICAL: "Any risk",
    Risk.HIGH: "Up to high risk",
    Risk.MEDIUM: "Up to medium risk",
    Risk.LOW: "Low risk only",
}
WHAT_WAITS: dict[str, str] = {
    "": "Every write",
    Risk.CRITICAL: "Every write, and reads of critical risk",
    Risk.HIGH: "Every write, and reads of high risk or more",
    Risk.MEDIUM: "Every write, and reads of medium risk or more",
    Risk.LOW: "Every call, reads included",
}
_WAITS = (300, 600, 1800, 3600, 4 * 3600, 24 * 3600, 3 * 24 * 3600, 7 * 24 * 3600)


def duration(seconds: int) -> str:
    if seconds not in _WAITS:
        return f"{seconds:,} seconds"
    now = timezone.now()
    return timeuntil(now + timedelta(seconds=seconds), now)


class ModelField(OneOf):
    def label_from_instance(self, obj: LanguageModel) -> str:
        return f"{obj.name} (cleared for {obj.clearance} data)"


class AgentForm(forms.Form):
    name = name_field("What people will know it by, such as Sales assistant.")
    team = OneOf(Team.objects.none(), empty_label="No team", help_text="This team's managers look after the agent.")
    model = ModelField(
        LanguageModel.objects.none(),
        required=False,
        empty_label="Not named (cleared for internal data)",
        help_text="The AI model behind the agent. Its clearance decides which data the agent may read.",
    )
    routed = SwitchField(
        label="Reaches its model through Patchbay",
        help_text="Its program calls Patchbay's model endpoint, and no other. Sensitive data then stays local.",
    )
    instructions = forms.CharField(
        required=False,
        max_length=LONGEST_INSTRUCTIONS,
        widget=forms.Textarea({"rows": 5}),
        help_text="What it is for and how it should behave. Sent with its tools, so whoever may use it can read this.",
    )
    discovery = forms.ChoiceField(
        label="Tools in an MCP client",
        choices=Discovery.choices,
        required=False,
        help_text="With search first, the client lists three tools that find, describe and call the rest.",
    )
    daily_tokens = forms.IntegerField(
        label="Most model tokens a day",
        required=False,
        min_value=0,
        max_value=MOST_TOKENS,
        help_text="On Ask and at Patchbay's model endpoint. Empty is no limit. The count starts again at midnight UTC.",
    )
    daily_tokens_per_person = forms.IntegerField(
        label="Most model tokens a day for each person", required=False, min_value=0, max_value=MOST_TOKENS
    )
    active = SwitchField(label="Switched on", help_text="While it is off, nobody can ask it and its calls are refused.")

    def __init__(self, *, by: Principal, agent: Agent | None = None, **options: Any) -> None:
        super().__init__(**options)
        offer(self, "team", access.managed_teams(by))
        offer(self, "model", access.choosable_models(by, agent))
        self.fields["team"].required = not by.is_admin
        if not by.is_admin:
            del self.fields["routed"]
            self.fields["team"].empty_label = None  # type: ignore[attr-defined]
            self.fields["model"].help_text += " Once the agent is added, only an admin can raise that."
        if agent:
            self.initial = {name: getattr(agent, name) for name in self.fields}
            today = Counter.objects.filter(name=tokens_name(agent.pk, "", timezone.now())).first()
            self.fields["daily_tokens"].help_text += f" Used today: {today.calls if today else 0:,}."
        else:
            for later in ("active", "discovery", "daily_tokens", "daily_tokens_per_person"):
                del self.fields[later]

    def clean_discovery(self) -> str:
        return str(self.cleaned_data["discovery"] or self.initial["discovery"])


class ApprovalRulesForm(forms.Form):
    approve_from_risk = forms.ChoiceField(label="What waits for approval", choices=WHAT_WAITS.items(), required=False)
    approvers = PeopleField(
        required=False, help_text="The person who asked always approves. Name people here and one of them must too."
    )
    approval_seconds = forms.TypedChoiceField(label="Time to approve when someone asked", coerce=int)
    trigger_approval_seconds = forms.TypedChoiceField(
        label="Time to approve when it runs by itself", coerce=int, help_text="After that, the call is not made."
    )

    def __init__(self, *, by: Principal, agent: Agent, **options: Any) -> None:
        super().__init__(**options)
        self.initial = {name: getattr(agent, name) for name in self.fields if name != "approvers"}
        for name in ("approval_seconds", "trigger_approval_seconds"):
            waits = sorted({*_WAITS, self.initial[name]})
            self.fields[name].choices = [(wait, duration(wait)) for wait in waits]  # type: ignore[attr-defined]
        if access.may_change_approvers(by, agent):
            self.initial["approvers"] = list(agent.approvers.values_list("pk", flat=True))
        else:
            del self.fields["approvers"]


class HandOffsForm(forms.Form):
    hands_on_to = agents_field(
        label="It may hand work on to",
        required=False,
        help_text="The other agent carries on for the same person, with its own toolsets.",
    )

    def __init__(self, *, by: Principal, agent: Agent, **options: Any) -> None:
        present = list(agent.hands_on_to.values_list("pk", flat=True))
        super().__init__(initial={"hands_on_to": present}, **options)
        targets = Agent.objects.filter(Q(pk__in=access.managed_agents(by)) | Q(pk__in=present))
        offer(self, "hands_on_to", targets.exclude(pk=agent.pk))


class CopyForm(forms.Form):
    creates = True
    name = name_field(label="Name of the copy")


class LimitsForm(forms.Form):
    risk_limit = forms.ChoiceField(
        label="Tools it may use for them",
        choices=RISK_LIMITS.items(),
        help_text="Each tool has a risk, shown on its connector's Tools tab.",
    )
    daily_budget = forms.IntegerField(
        label="Most calls a day",
        required=False,
        min_value=0,
        max_value=LARGEST_BUDGET,
        help_text="Leave it empty for no limit. The count starts again at midnight UTC.",
    )
    expires_at = LastDayField()


class DelegationForm(LimitsForm):
    creates = True
    subject = forms.ChoiceField(
        label="It acts for",
        choices=[("team", "A team"), ("person", "One person"), ("everybody", "Everybody")],
        widget=RadioCards(
            {
                "team": "Whoever is in the team at the time.",
                "person": "Such as someone's own assistant.",
                "everybody": "Everyone in the organisation, including those who join later.",
            }
        ),
    )
    team = OneOf(Team.objects.order_by("name"), required=False, empty_label="Choose a team")
    person = PersonField(required=False)

    field_order = ["subject", "team", "person"]

    def clean(self) -> dict[str, Any]:
        """Keeps only the kind of subject that was chosen, since the other's field is out of sight."""
        data = self.cleaned_data
        subject = data.pop("subject", None)
        for name in ("team", "person"):
            if name != subject:
                data.pop(name, None)
            elif not data.get(name) and name not in self.errors:
                self.add_error(name, f"Choose the {name}.")
        return {**data, "everybody": subject == "everybody"}
