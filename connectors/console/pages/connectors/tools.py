"""The Tools and History tabs, and one tool's page."""

from typing import Any
from urllib.parse import unquote

from django import forms
from django.db.models import Q
from django.http import HttpRequest, HttpResponseBase

from connectors.console.pages import typed_input
from connectors.console.pages.base import FormPage
from connectors.console.pages.connectors.base import ConnectorView, SwitchesView
from connectors.console.pages.connectors.buttons import ConnectorButton
from connectors.console.pages.connectors.review import tool_facts
from connectors.console.pages.connectors.server_text import as_json, readable_diff, unhidden
from connectors.console.pages.connectors.shaping import ShapeForm, as_typed, field_key
from connectors.console.pages.connectors.tool_switches import SwitchesForm, ToolRow
from connectors.console.pages.connectors.wizard import step_url
from connectors.console.pages.fields import SwitchField
from connectors.console.pages.pagination import newest_first
from connectors.registry.actions.shaping import UnfitValue
from connectors.registry.actions.tools import change_tool, confirm_change, switch_tools
from connectors.registry.kinds import Kind, ToolState, allowed_risks
from connectors.registry.models import KeyMode, Tool
from connectors.registry.permissions import ConnectorRole, why_not_once_live
from connectors.registry.sources import KINDS
from connectors.registry.tools.fixed import PERSON_EMAIL
from connectors.toolsets.loopholes import loopholes
from connectors.toolsets.models import Gift
from connectors.upstream.openapi.paths import SLASHES
from connectors.upstream.openapi.requests import usual_slashes
from people import page_urls
from people.errors import Invalid
from people.levels import Risk

_OUTSIDE = (
    "Its arguments can get to someone beyond the company, as with a web search. "
    "It then asks first once a conversation has read Personal or Confidential data."
)


def _row_url(tool: Tool) -> str:
    return page_urls.connector(tool.connector.slug, "tools", f"tool-{tool.name}")


class ToolsTab(SwitchesView, FormPage):
    template_name = "console/connectors/tools.html"
    form_class = SwitchesForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "by": self.by}

    def save(self, form: SwitchesForm) -> str:
        self.require_as_shown(form.turned_on())
        self.all_or_none(form.actions(self.understood))
        self.say("Saved. It holds from the next call.")
        return f"{self.url}/tools"


class ToolForm(forms.Form):
    def __init__(self, *args: Any, tool: Tool, asker: ConnectorRole, **options: Any) -> None:
        super().__init__(*args, **options)
        self.initial = {"risk": tool.risk, "marked_read": tool.marked_read, "needs_own_key": tool.needs_own_key}
        may_lower = not why_not_once_live(asker, "lower a risk")
        risks = [risk for risk in allowed_risks(tool.kind) if may_lower or risk.rank >= Risk(tool.risk).rank]
        self.fields["risk"] = forms.ChoiceField(
            label="Risk",
            choices=[(risk.value, risk.label) for risk in risks],
            help_text="An agent uses only tools within its risk limit. Writes ask for approval whatever their risk.",
        )
        if tool.kind == Kind.DESTRUCTIVE and may_lower:
            self.fields["confirm"] = forms.CharField(
                label="To lower the risk, type LOWER", required=False, widget=forms.TextInput({"autocomplete": "off"})
            )
        if asker.admin and tool.in_force.hintless and tool.state in (ToolState.OK, ToolState.NEW):
            self.fields["marked_read"] = SwitchField(
                label="Mark as a read",
                help_text="You vouch that it changes nothing, so it stops asking for approval. "
                "If the server changes the tool, the mark lapses.",
            )
        may_wait = tool.in_force.kind == Kind.READ and not KINDS[tool.connector.connection.kind].targets
        if asker.admin and may_wait and tool.state in (ToolState.OK, ToolState.NEW):
            self.initial["as_write"] = tool.kind == Kind.WRITE
            self.fields["as_write"] = SwitchField(
                label="Treat as a write", help_text="Its calls wait for approval, though it is said only to read."
            )
        for argument, usual in usual_slashes(tool.in_force.route).items() if asker.admin else ():
            self.initial[f"slash_{argument}"] = tool.slashes.get(argument, usual)
            self.fields[f"slash_{argument}"] = forms.ChoiceField(
                label=f"A slash in {argument}", choices=list(SLASHES.items())
            )
        if tool.kind == Kind.READ and (asker.admin or not tool.outside):
            self.initial["outside"] = tool.outside
            self.fields["outside"] = SwitchField(label="Reaches outside", help_text=_OUTSIDE)
        elif "marked_read" in self.fields:
            self.initial["outside_as_read"] = True
            self.fields["outside_as_read"] = SwitchField(label="Reaches outside, once marked", help_text=_OUTSIDE)
        if tool.connector.key_mode == KeyMode.BOTH and (may_lower or not tool.needs_own_key):
            self.fields["needs_own_key"] = SwitchField(label="Needs the person's own key")
        if asker.admin and tool.kind == Kind.DESTRUCTIVE:
            self.initial["approvable_ahead"] = tool.approvable_ahead
            self.fields["approvable_ahead"] = SwitchField(
                label="Can be approved ahead",
                help_text="Lets people name this destructive tool in a standing approval.",
            )
        if asker.admin and not tool.connector.sensitive:
            self.initial["sensitive"] = tool.sensitive
            self.fields["sensitive"] = SwitchField(
                label="Sensitive",
                help_text="A conversation that calls it stays on a local model. Agents with no local model lose it.",
            )


class ToolPage(ConnectorView, FormPage):
    template_name = "console/connectors/tool.html"
    form_class = ToolForm
    saves_under_lock = True

    def load(self) -> None:
        super().load()
        self.tool = Tool.objects.fetch(connector=self.connector, pk=self.kwargs["id"])

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"tool": self.tool, "asker": self.standing}

    def facts_to_approve(self) -> dict[str, str]:
        return tool_facts(self.connector, pk=self.tool.pk)

    def get_context(self) -> dict[str, Any]:
        row = ToolRow(self.tool)
        return {
            **(self._shaping() if self.by.is_admin else {}),
            "fixed": [
                (unhidden(name), "the person's email" if value == PERSON_EMAIL else unhidden(as_typed(value)))
                for name, value in sorted(self.tool.fixed_arguments.items())
            ],
            "row": row,
            "back": _row_url(self.tool),
            "description": unhidden(row.shown["description"]),
            "schema": unhidden(as_json(row.shown["input_schema"])),
            "toolsets": self.tool.toolsets.order_by("name"),
        }

    def _shaping(self) -> dict[str, Any]:
        context: dict[str, Any] = {"shape_form": ShapeForm(tool=self.tool)}
        if self.tool.fixed_arguments:
            holders = Gift.objects.filter(toolset__tools=self.tool).values("agent_id")
            theirs = self.connector.toolsets.filter(Q(resources=True) | Q(prompts=True), agents__in=holders)
            context.update(loopholes=loopholes(self.tool), materials=theirs.exists())
        return context

    def render(self, **options: Any) -> Any:
        return super().render(**{"form": ToolForm(**self.get_form_kwargs()), **options})

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if "shaping" in request.POST:
            return self.submit(ShapeForm(request.POST, tool=self.tool), self._reshape, name="shape_form")
        return super().post(request, **kwargs)

    def _reshape(self, form: ShapeForm) -> str:
        self.require_as_shown()
        shape = {name: form.cleaned_data[name] for name in ("alias", "own_description", "fixed_arguments")}
        try:
            change_tool(self.tool, by=self.by, **shape)
        except UnfitValue as unfit:
            key = field_key(unfit.argument)
            field = f"value_{key}" if form.cleaned_data[f"mode_{key}"] == "value" else f"mode_{key}"
            raise Invalid.field(field, unfit.message) from None
        self.say(f"Saved {self.tool}. It holds from the next call.")
        return self.request.path

    def save(self, form: ToolForm) -> str:
        self.require_as_shown()
        changes = {name: form.cleaned_data[name] for name in form.changed_data}
        changes.pop("outside_as_read", None)
        if changes.get("marked_read"):
            changes["outside"] = form.cleaned_data["outside_as_read"]
        if "marked_read" in changes:
            changes["kind"] = Kind.READ.value if changes.pop("marked_read") else Kind.WRITE.value
        if "as_write" in changes:
            changes["kind"] = Kind.WRITE.value if changes.pop("as_write") else Kind.READ.value
        if slashes := {name[6:]: changes.pop(name) for name in list(changes) if name.startswith("slash_")}:
            changes["slashes"] = self.tool.slashes | slashes
        change_tool(self.tool, by=self.by, understood=self.understood, **changes)
        self.say(f"Saved {self.tool}.")
        return _row_url(self.tool)


class RowButton(ConnectorButton):
    """In the table of tools, whose switches it posts too. Those that were moved come back unsaved."""

    def decide(self, tool: Tool) -> None:
        raise NotImplementedError

    def act(self) -> str:
        tool = Tool.objects.fetch(connector=self.connector, pk=self.kwargs["id"])
        page = step_url(self.connector, 4) if "in_wizard" in self.request.POST else f"{self.url}/tools"
        if SwitchesForm(self.request.POST, connector=self.connector, by=self.by).has_changed():
            typed_input.hold(self.request, unquote(page))
        self.decide(tool)
        return f"{page}#tool-{tool.name}"


class ConfirmChange(RowButton):
    def decide(self, tool: Tool) -> None:
        # An empty digest would accept whatever the server says by now.
        confirm_change(tool, by=self.by, digest=self.request.POST.get("digest") or "unread")
        self.say(f"Confirmed the change to {tool}.")


class KeepOff(RowButton):
    def decide(self, tool: Tool) -> None:
        switch_tools(self.connector, {tool.name: False}, by=self.by)
        self.say(f"{tool} stays off.")


class HistoryTab(ConnectorView):
    template_name = "console/connectors/history.html"

    def get_context(self) -> dict[str, Any]:
        page = newest_first(self.request, self.connector.history.all(), size=25)
        return {"page": page, "changes": [(change, readable_diff(change.diff)) for change in page]}
