"""Gives a connector's toolsets to agents, and makes an agent where there is none."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from django import forms
from django.db.models import Prefetch, QuerySet
from django.utils.html import format_html

from connectors.console.pages.fields import CheckboxList
from connectors.registry.models import Connector
from connectors.toolsets.access import why_not_change
from connectors.toolsets.actions import change_toolset
from connectors.toolsets.models import Toolset
from connectors.toolsets.rules import is_cleared
from connectors.toolsets.warnings import clearance_warning
from people import validators
from people.access import choosable_models, managed_agents, managed_teams
from people.actions.agents import create_agent
from people.actions.language_models import create_model
from people.changes import changing
from people.errors import Invalid
from people.levels import Clearance
from people.models import Agent, Delegation, LanguageModel, unexpired
from people.principal import Principal

_NAMED_AT_MOST = 3


def with_audience(agents: QuerySet[Agent]) -> QuerySet[Agent]:
    in_force = Delegation.objects.including("person", "team").filter(unexpired()).order_by("pk")
    return agents.select_related("team", "model").prefetch_related(Prefetch("delegations", in_force)).order_by("name")


def acts_for(agent: Agent) -> str:
    if agent.open_to_anyone:
        return "anyone who asks"
    names = list(dict.fromkeys(str(each.person or each.team or "everybody") for each in agent.delegations.all()))
    more = len(names) - _NAMED_AT_MOST
    return (", ".join(names[:_NAMED_AT_MOST]) or "nobody") + (f" and {more} more" if more > 0 else "")


@dataclass(frozen=True)
class ToolsetChoice:
    toolset: Toolset
    field: forms.BoundField
    held: list[str]


class GiftsForm(forms.Form):
    """The page also posts who held each toolset, so that only what this person moved is changed."""

    def __init__(self, *args: Any, connector: Connector, by: Principal, suggest: str | None = None, **options: Any):
        """With `suggest`, that agent is ticked, or the only agent when nobody holds anything yet."""
        super().__init__(*args, **options)
        self.by = by
        self.agents = {agent.slug: agent for agent in with_audience(managed_agents(by))}
        self.toolsets = list(connector.toolsets.prefetch_related("agents").order_by("pk"))
        if suggest == "" and len(self.agents) == 1 and not any(each.agents.all() for each in self.toolsets):
            [suggest] = self.agents
        self.offers = []
        for toolset in self.toolsets:
            held = [agent.slug for agent in toolset.agents.all() if agent.slug in self.agents]
            offered = [self.agents[slug] for slug in (held if why_not_change(by, toolset) else self.agents)]
            name, choices = f"agents-{toolset.pk}", [(agent.slug, agent.name) for agent in offered]
            self.fields[name] = forms.MultipleChoiceField(
                label=f"{toolset} ({toolset.get_label_display()})",
                required=False,
                choices=choices,
                initial=[*held, suggest],
                widget=CheckboxList({agent.slug: _describe(agent, toolset) for agent in offered}),
            )
            self.fields[f"was-{name}"] = forms.MultipleChoiceField(
                required=False, choices=[(slug, slug) for slug in self.agents], widget=forms.MultipleHiddenInput
            )
            self.offers.append(ToolsetChoice(toolset, self[name], self[f"was-{name}"].data if self.is_bound else held))

    def has_uncleared(self) -> bool:
        return any(clearance_warning(agent, each.label) for each in self.toolsets for agent in self.agents.values())

    def has_changed(self) -> bool:
        return any(set(offer.field.data) != set(offer.held) for offer in self.offers)

    def gives_any(self) -> bool:
        return any(self._wanted(offer) for offer in self.offers)

    def actions(self, understood: bool) -> Iterator[Callable[[], object]]:
        for offer in self.offers:
            if set(offer.field.data) != set(offer.held):
                wanted = self._wanted(offer)
                yield partial(change_toolset, offer.toolset, by=self.by, understood=understood, agents=wanted)

    def _wanted(self, offer: ToolsetChoice) -> set[Agent]:
        now, was = ({self.agents[slug] for slug in slugs} for slugs in (offer.field.data, offer.held))
        return (set(Agent.objects.filter(toolsets=offer.toolset)) - (was - now)) | (now - was)


def _describe(agent: Agent, toolset: Toolset) -> str:
    about = f"{agent.team or 'No team'} · acts for {acts_for(agent)}" + ("" if agent.active else " · switched off")
    warning = clearance_warning(agent, toolset.label)
    return format_html('{}<span class="d-block text-warning">{}</span>', about, warning) if warning else about


class NewAgentForm(forms.Form):
    name = forms.CharField(label="Name", help_text="Such as Sales assistant.")

    def __init__(self, *args: Any, connector: Connector, by: Principal) -> None:
        super().__init__(*args)
        self.by = by
        self.models = {model.pk: model for model in choosable_models(by).order_by("name")}
        clearances = {pk: model.clearance for pk, model in self.models.items()}
        choices = [(pk, f"{model} (cleared for {model.clearance} data)") for pk, model in self.models.items()]
        choices.append(("", "The agent's own, for internal data only"))
        if by.is_admin:
            for level in (Clearance.CONFIDENTIAL, Clearance.RESTRICTED):
                choices.append((level, f"The agent's own, which I clear for {level} data"))
                clearances[level] = level
        labels = set(connector.toolsets.values_list("label", flat=True))
        fitting = (
            value for value, _ in choices if all(is_cleared(clearances.get(value, "internal"), x) for x in labels)
        )
        self.fields["team"] = forms.ModelChoiceField(
            managed_teams(by).order_by("name"),
            label="Team",
            required=not by.is_admin,
            empty_label="No team" if by.is_admin else None,
        )
        self.fields["model"] = forms.ChoiceField(
            label="Model",
            required=False,
            choices=choices,
            initial=next(fitting, ""),
            help_text="The AI model behind the agent. Its clearance decides which toolsets it can use.",
        )

    def has_changed(self) -> bool:
        return bool(self["name"].data)

    def save(self) -> Agent:
        name, team = validators.line("name", self.cleaned_data["name"]), self.cleaned_data["team"]
        with changing(self.by):
            if any(agent.name.casefold() == name.casefold() for agent in managed_agents(self.by)):
                message = f"There is already an agent called “{name}”. Tick it above, or choose another name."
                raise Invalid.field("name", message, code="name_taken")
            return create_agent(by=self.by, name=name, team=team, model=self._model())

    def _model(self) -> LanguageModel | None:
        chosen = self.cleaned_data["model"]
        if chosen not in Clearance.values:
            return self.models.get(chosen)
        name = f"Agent's own model ({chosen})"
        declared = LanguageModel.objects.filter(name=name, clearance=chosen).first()
        return declared or create_model(by=self.by, name=name, clearance=chosen)
