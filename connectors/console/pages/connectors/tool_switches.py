"""The table of tools, which the wizard and the Tools tab share."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from django import forms

from connectors.console.pages import SwitchField
from connectors.console.pages.connectors.review import tool_label
from connectors.console.pages.connectors.server_text import readable_diff
from connectors.registry.access import standing
from connectors.registry.actions.connectors import change_connector
from connectors.registry.actions.tools import change_tool, switch_tools
from connectors.registry.kinds import Kind, ToolState
from connectors.registry.models import Connector, KeyMode, Tool
from connectors.registry.permissions import why_not_once_live
from connectors.registry.tools.drift import differences
from people.principal import Principal

_KIND_TONES: dict[str, str] = {Kind.READ: "neutral", Kind.WRITE: "warning", Kind.DESTRUCTIVE: "danger"}


@dataclass
class ToolRow:
    tool: Tool
    on: bool = False
    own: bool = False
    may_turn_on: bool = False
    may_set_own: bool = False
    barred: bool = False
    """Destructive, on a connector that does not allow that."""

    @cached_property
    def shown(self) -> dict[str, Any]:
        return self.tool.shown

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
        destructive = any(tool.kind == Kind.DESTRUCTIVE for tool in self.tools.values())
        if offer_destructive and destructive and not connector.allow_destructive:
            self.fields["allow_destructive"] = SwitchField(
                label="Allow destructive tools", help_text="Lets you turn on tools that delete or overwrite for good."
            )

    def rows(self) -> list[ToolRow]:
        """Those that wait for a decision come first, then reads before writes."""
        may_widen = not why_not_once_live(standing(self.by, self.connector), "turn a tool on")
        on, own = self._moved("on"), self._moved("own")
        rows = [
            ToolRow(
                tool,
                on=on.get(name, tool.on),
                own=own.get(name, tool.needs_own_key),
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

    def turned_on(self) -> list[str]:
        """As labels of the page's facts."""
        return [tool_label(name) for name, on in self._moved("on").items() if on]

    def _moved(self, column: str) -> dict[str, bool]:
        if not self.is_bound:
            return {}
        now, was = set(self[column].data), set(self[f"was_{column}"].data)
        return {name: name in now for name in sorted(now ^ was)}
