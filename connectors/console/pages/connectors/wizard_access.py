"""The wizard's last two steps: tools and toolsets, then agents."""

from functools import partial
from typing import Any

from django.http import HttpRequest, HttpResponseBase
from django.utils.http import urlencode

from connectors.console.pages.connectors.agent_forms import GiftsForm, NewAgentForm
from connectors.console.pages.connectors.base import ReviewView, SwitchesView
from connectors.console.pages.connectors.redaction import kinds_field
from connectors.console.pages.connectors.tool_switches import SwitchesForm
from connectors.console.pages.connectors.toolset_forms import ToolsetForm
from connectors.console.pages.connectors.wizard import WizardStep, step_url
from connectors.registry.actions.connectors import change_connector
from connectors.registry.actions.states import make_live, send_for_review
from connectors.registry.kinds import ToolState
from connectors.toolsets.access import why_not_change
from connectors.toolsets.models import Toolset
from connectors.toolsets.rules import Label
from people.errors import Invalid


class ToolsStep(SwitchesView, WizardStep):
    template_name = "console/connectors/wizard/tools.html"
    form_class = SwitchesForm
    step = 4

    def load(self) -> None:
        super().load()
        self.has_form = self.connector.tools.exists()

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "by": self.by, "offer_destructive": self.by.is_admin}

    def save(self, form: SwitchesForm) -> str:
        if not (form.cleaned_data["on"] or self.is_leaving):
            raise Invalid("Turn on at least one tool. Tools that only read are a safe start.")
        self.require_as_shown(form.turned_on())
        self.all_or_none(form.actions(self.understood))
        return step_url(self.connector, "toolsets")


class WizardToolsetForm(ToolsetForm):
    """Offers redaction with a Personal label, to an admin whose connector has none."""

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.by.is_admin and (not self.connector.redact or "redact" in self.data):
            self.fields["redact"] = kinds_field("Keep these from agents")

    def save(self, understood: bool) -> Toolset:
        kinds = self.cleaned_data.pop("redact", None)
        toolset = super().save(understood)
        if kinds and toolset.label == Label.PERSONAL:
            present = self.connector.redact  # Another tab may have set some since.
            change_connector(self.connector, by=self.by, redact={**present, "kinds": kinds + present.get("kinds", [])})
        return toolset


class ToolsetsStep(WizardStep):
    template_name = "console/connectors/wizard/toolsets.html"
    form_class = WizardToolsetForm
    saves_under_lock = True
    step = 4

    def load(self) -> None:
        super().load()
        self.toolsets = [each for each in self.connector.toolsets.order_by("pk") if not why_not_change(self.by, each)]
        self.toolset = None
        chosen = self.request.GET.get("toolset", "")
        if chosen and chosen != "new":
            self.toolset = Toolset.objects.fetch(pk=chosen, connector=self.connector)
        elif not chosen and self.toolsets:
            self.toolset = self.toolsets[0]

    def get_form_kwargs(self) -> dict[str, Any]:
        loose = self.connector.tools.filter(on=True, toolsets=None).exclude(state=ToolState.GONE)
        suggested = list(loose.values_list("name", flat=True)) if not self.toolset or len(self.toolsets) == 1 else []
        return {"connector": self.connector, "by": self.by, "toolset": self.toolset, "suggested": suggested}

    def get_context(self) -> dict[str, Any]:
        return {**super().get_context(), "previous": step_url(self.connector, 4)}

    def save(self, form: ToolsetForm) -> str:
        if not form.cleaned_data["tools"]:
            raise Invalid.field("tools", "Choose at least one tool.")
        form.save(self.understood)
        return step_url(self.connector, "toolsets?toolset=new" if "another" in self.request.POST else 5)


class AgentsStep(ReviewView, WizardStep):
    template_name = "console/connectors/wizard/agents.html"
    form_class = GiftsForm
    saves_under_lock = True
    step = 5

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "by": self.by, "suggest": self.request.GET.get("agent", "")}

    def get_context(self) -> dict[str, Any]:
        return {
            **super().get_context(),
            "previous": step_url(self.connector, "toolsets"),
            "agent_form": NewAgentForm(connector=self.connector, by=self.by),
        }

    def render(self, *, status: int = 200, fragment: str = "", **extra: Any) -> Any:
        if "form" not in extra:
            extra["form"] = GiftsForm(**self.get_form_kwargs())
        return super().render(status=status, fragment=fragment, **extra)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "new_agent" not in request.POST:
            return super().post(request, **kwargs)
        form = NewAgentForm(request.POST, connector=self.connector, by=self.by)
        return self.submit(form, self._make_agent, name="agent_form")

    def save(self, form: GiftsForm) -> str:
        if self.is_leaving:
            self.all_or_none(form.actions(self.understood))
            return self.url
        self.require_as_shown()
        if not form.gives_any():
            raise Invalid("Choose at least one agent, or make a new one below.")
        if self.by.is_admin:
            finish = partial(make_live, self.connector, by=self.by, understood=self.understood)
        else:
            finish = partial(send_for_review, self.connector, by=self.by)
        self.all_or_none([*form.actions(self.understood), finish])
        self.say(f"{self.connector} is live. Try a call to see it work." if self.by.is_admin else "Sent for review.")
        return self.url

    def _make_agent(self, form: NewAgentForm) -> str:
        agent = form.save()
        self.say(f"Made the agent {agent}.")
        return f"{step_url(self.connector, 5)}?{urlencode({'agent': agent.slug})}"
