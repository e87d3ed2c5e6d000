from collections.abc import Sequence
from typing import Any

from django import forms

from connectors.console.pages.fields import CheckboxList, RadioCards, SwitchField
from connectors.registry.kinds import ToolState
from connectors.registry.models import Connector
from connectors.registry.validators import clean_name
from connectors.toolsets.actions import change_toolset, create_toolset
from connectors.toolsets.models import Toolset
from connectors.toolsets.rules import Label, Material
from people.changes import changing
from people.errors import Invalid
from people.models import Team
from people.principal import Principal

LABELS = {
    Label.PERSONAL: "Data about people, such as customers or staff. Needs a model cleared for restricted data.",
    Label.CONFIDENTIAL: "Company secrets, such as deals or finances. Needs a model cleared for confidential data.",
    Label.INTERNAL: "Nothing that any colleague may not see. Every model can use it.",
}
_UNUSABLE: dict[str, str] = {
    ToolState.NEW: " · new, and turned off",
    ToolState.PAUSED: " · paused until an admin confirms its change",
    ToolState.GONE: " · gone",
}


class ToolsetForm(forms.Form):
    name = forms.CharField(label="Name")
    label = forms.ChoiceField(label="What can these tools show?", choices=Label.choices, widget=RadioCards(LABELS))
    resources = SwitchField(label="Resources", help_text="Every file and record that the server lets the key read.")
    prompts = SwitchField(label="Prompts", help_text="The server's ready-made messages, which nobody here reviews.")
    roles = forms.CharField(label="Only these roles", required=False, help_text="Separate them with commas.")

    def __init__(
        self,
        *args: Any,
        connector: Connector,
        by: Principal,
        toolset: Toolset | None = None,
        suggested: Sequence[str] = (),
        **options: Any,
    ) -> None:
        super().__init__(*args, **options)
        self.connector, self.by, self.toolset = connector, by, toolset
        held = list(toolset.tools.values_list("name", flat=True)) if toolset else []
        tools = list(connector.tools.only("name", "kind", "on", "state", "connector_id").order_by("-on", "name"))
        about = {
            tool.name: tool.get_kind_display() + _UNUSABLE.get(tool.state, "" if tool.on else " · turned off")
            for tool in tools
        }
        self.fields["tools"] = forms.MultipleChoiceField(
            label="Tools", required=False, choices=[(name, name) for name in about], widget=CheckboxList(about)
        )
        self.fields["teams"] = forms.ModelMultipleChoiceField(
            Team.objects.order_by("name"), label="Only these teams", required=False, widget=CheckboxList()
        )
        self.initial = {"tools": [*held, *suggested], "label": Label.PERSONAL}
        self.stored, self.creates = {"tools": held}, toolset is None
        if toolset:
            self.initial |= {"name": toolset.name, "label": toolset.label, "roles": ", ".join(toolset.roles)}
            self.initial |= {"resources": toolset.resources, "prompts": toolset.prompts}
            self.initial["teams"] = list(toolset.teams.all())
        elif not connector.toolsets.exists():
            self.initial["name"] = f"{connector.name[:74]} tools"

    def save(self, understood: bool) -> Toolset:
        contents = {**self.cleaned_data, "name": clean_name(self.cleaned_data["name"])}
        contents["roles"] = [role for role in contents["roles"].split(",") if role.strip()]
        with changing(self.by):
            namesake = self.connector.toolsets.filter(name__iexact=contents["name"]).first()
            if self.toolset and (namesake is None or self.toolset.name.lower() == contents["name"].lower()):
                return change_toolset(self.toolset, by=self.by, understood=understood, **self._moved(contents))
            if namesake is None:
                return create_toolset(self.connector, by=self.by, understood=understood, **contents)
            if self.toolset or not _repeats(namesake, contents):
                raise Invalid.field("name", f"{self.connector} already has a toolset with this name.")
            return namesake

    def _moved(self, contents: dict[str, Any]) -> dict[str, Any]:
        """An untouched limit is left alone: one whose last team was deleted looks empty, yet admits nobody."""
        if {"teams", "roles"} & set(self.changed_data) or "lift_limit" in self.data:
            return contents
        return {name: value for name, value in contents.items() if name not in ("teams", "roles")}


def _repeats(toolset: Toolset, contents: dict[str, Any]) -> bool:
    """Whether the same form was sent twice."""
    return (
        toolset.label == contents["label"]
        and set(toolset.tools.values_list("name", flat=True)) == set(contents["tools"])
        and toolset.materials() == [material for material in Material if contents[material]]
        and set(toolset.teams.all()) == set(contents["teams"])
        and set(toolset.roles) == {role.strip() for role in contents["roles"]}
    )
