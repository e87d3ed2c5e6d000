"""The table of tools, which the wizard and the Tools tab share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, cached_property, partial
from typing import Any

from django import forms
from django.utils.html import escape, format_html, format_html_join
from django.utils.safestring import SafeString

from connectors.console.pages.connectors.review import tool_label
from connectors.console.pages.connectors.server_text import readable_diff
from connectors.console.pages.fields import SwitchField
from connectors.registry.access import standing
from connectors.registry.actions.connectors import change_connector
from connectors.registry.actions.tools import change_tool, switch_tools
from connectors.registry.kinds import Kind, ToolState, allowed_risks
from connectors.registry.models import Connector, KeyMode, Tool
from connectors.registry.permissions import why_not_once_live
from connectors.registry.sources import KINDS
from connectors.registry.tools.drift import differences
from people.levels import RISK_RANK
from people.principal import Principal

_ABOUT_LENGTH = 300
_KIND_TONES: dict[str, str] = {Kind.READ: "neutral", Kind.WRITE: "warning", Kind.DESTRUCTIVE: "danger"}
_SWITCH = (
    '<div class="form-check form-switch"><input class="form-check-input" type="checkbox" role="switch" name="on" '
    'value="{name}" aria-label="{name}"{flags}></div>'
)
_WAS_ON = '<input type="hidden" name="was_on" value="{name}">'


@cache
def _filter_attributes(kind: str, state: str) -> SafeString:
    return format_html('data-kind="{}" data-state="{}"', kind, state)


@cache
def _kind_and_risk(kind: str, risk: str) -> SafeString:
    return format_html(
        '<td><span class="pb-badge pb-tone-{}">{}</span></td>'
        '<td class="text-secondary">{}<span class="pb-on-phone"> risk</span></td>',
        _KIND_TONES[kind],
        kind.capitalize(),
        risk.capitalize(),
    )


@dataclass
class ToolRow:
    """The markup that every row has is written here: as template tags, 500 rows took most of the page's time."""

    tool: Tool
    on: bool = False
    own: bool = False
    risk: str = ""
    """As chosen on the page, where that is not what is stored."""
    why_gone: str = ""
    may_turn_on: bool = False
    may_set_own: bool = False
    barred: bool = False
    """Destructive, on a connector that does not allow that."""

    @cached_property
    def shown(self) -> dict[str, Any]:
        return self.tool.shown

    @cached_property
    def name(self) -> SafeString:
        return escape(self.tool.name)

    @property
    def attributes(self) -> SafeString:
        return format_html('id="tool-{}" {}', self.name, _filter_attributes(self.tool.kind, self.tool.state))

    @property
    def switch(self) -> SafeString:
        off_limits = " data-barred disabled" if self.barred else "" if self.may_turn_on else " disabled"
        markup = _SWITCH + _WAS_ON if self.tool.on else _SWITCH
        return format_html(markup, name=self.name, flags=SafeString((" checked" if self.on else "") + off_limits))

    @property
    def kind_and_risk(self) -> SafeString:
        return _kind_and_risk(self.tool.kind, self.tool.risk)

    @property
    def kind_and_risk_list(self) -> SafeString:
        """The stored risk posts nothing, so a list that was left alone undoes nobody's change."""
        tool, options = self.tool, []
        for risk in allowed_risks(tool.kind):
            lowered = tool.kind == Kind.DESTRUCTIVE and risk.rank < RISK_RANK[tool.risk]
            flags = (" selected" if risk == (self.risk or tool.risk) else "") + (" data-lowered" if lowered else "")
            options.append(("" if risk == tool.risk else f"{tool.name} {risk}", flags, risk.label))
        return format_html(
            '<td><span class="pb-badge pb-tone-{}">{}</span></td>'
            '<td><select class="form-select form-select-sm" name="risk" aria-label="Risk of {}">{}</select>'
            '<span class="pb-on-phone"> risk</span></td>',
            self.tone,
            tool.kind.capitalize(),
            self.name,
            format_html_join("", '<option value="{}"{}>{}</option>', options),
        )

    @property
    def about(self) -> str:
        description: str = self.shown["description"]
        return description if len(description) <= _ABOUT_LENGTH else f"{description[:_ABOUT_LENGTH]}…"

    @property
    def is_plain(self) -> bool:
        """It has no badge and no note."""
        tool = self.tool
        marked = tool.sensitive or tool.outside or tool.marked_read or tool.pending or tool.is_shaped or self.barred
        return tool.state == ToolState.OK and not (marked or self.shown.get("cuts") or self.hintless)

    @property
    def tone(self) -> str:
        return _KIND_TONES[self.tool.kind]

    @cached_property
    def hintless(self) -> bool:
        return self.tool.in_force.hintless

    @cached_property
    def change(self) -> dict[str, Any] | None:
        proposed = self.tool.proposed
        if proposed is None:
            return None
        diff = readable_diff(differences(self.tool.in_force, proposed))
        return {"digest": proposed.digest, "kind": proposed.kind, "diff": diff}


class SwitchesForm(forms.Form):
    """The page also posts how each switch stood, so that only what this person moved is changed."""

    def __init__(
        self, *args: Any, connector: Connector, by: Principal, offer_destructive: bool = False, **options: Any
    ):
        super().__init__(*args, **options)
        self.connector, self.by = connector, by
        self.tools = {tool.name: tool for tool in connector.tools.order_by("name")}
        self.takes_own_keys = connector.key_mode == KeyMode.BOTH
        choices = [(name, name) for name in self.tools]
        for name in ("on", "was_on", "own", "was_own"):
            self.fields[name] = forms.MultipleChoiceField(label="Tools", choices=choices, required=False)
        risks = [(f"{name} {risk}", risk) for name in self.tools for risk in RISK_RANK]
        self.fields["risk"] = forms.MultipleChoiceField(label="Risk", choices=[("", ""), *risks], required=False)
        self.fields["confirm"] = forms.CharField(
            label="Type LOWER",
            help_text="You are lowering the risk of a destructive tool.",
            required=False,
            widget=forms.TextInput({"autocomplete": "off"}),
        )
        destructive = any(tool.kind == Kind.DESTRUCTIVE for tool in self.tools.values())
        if offer_destructive and destructive and not connector.allow_destructive:
            self.fields["allow_destructive"] = SwitchField(
                label="Allow destructive tools", help_text="Lets you turn on tools that delete or overwrite for good."
            )

    def rows(self) -> list[ToolRow]:
        """Those that wait for a decision come first, then reads before writes."""
        may_widen = not why_not_once_live(standing(self.by, self.connector), "turn a tool on")
        on, own, risks = self._moved("on"), self._moved("own"), self._risks()
        gone = [name for name, tool in self.tools.items() if tool.state == ToolState.GONE]
        causes = KINDS[self.connector.connection.kind].why_gone(self.connector, gone) if gone else {}
        rows = [
            ToolRow(
                tool,
                on=on.get(name, tool.on),
                own=own.get(name, tool.needs_own_key),
                risk=risks.get(name, ""),
                why_gone=causes.get(name, "The server no longer lists this tool."),
                may_turn_on=tool.on or (may_widen and tool.state != ToolState.GONE),
                may_set_own=may_widen or not tool.needs_own_key,
                barred=tool.kind == Kind.DESTRUCTIVE and not self.connector.allow_destructive,
            )
            for name, tool in self.tools.items()
        ]
        order = [ToolState.PAUSED, ToolState.NEW, ToolState.OK, ToolState.GONE]
        return sorted(rows, key=lambda row: (order.index(ToolState(row.tool.state)), Kind(row.tool.kind).rank))

    def actions(self, understood: bool) -> Iterator[Callable[[], object]]:
        if self.cleaned_data.get("allow_destructive"):
            yield partial(change_connector, self.connector, by=self.by, allow_destructive=True)
        yield partial(switch_tools, self.connector, self._moved("on"), by=self.by)
        for name, needed in self._moved("own").items():
            yield partial(change_tool, self.tools[name], by=self.by, needs_own_key=needed, understood=understood)
        for name, risk in self._risks().items():
            yield partial(change_tool, self.tools[name], by=self.by, risk=risk, confirm=self.cleaned_data["confirm"])

    def has_changed(self) -> bool:
        return bool(self._moved("on") or self._moved("own") or self._risks() or self.data.get("allow_destructive"))

    def turned_on(self) -> list[str]:
        """As labels of the page's facts."""
        return [tool_label(name) for name, on in self._moved("on").items() if on]

    def _risks(self) -> dict[str, str]:
        return dict(chosen.partition(" ")[::2] for chosen in self["risk"].data if chosen) if self.is_bound else {}

    def _moved(self, column: str) -> dict[str, bool]:
        if not self.is_bound:
            return {}
        now, was = set(self[column].data), set(self[f"was_{column}"].data)
        return {name: name in now for name in sorted(now ^ was)}
