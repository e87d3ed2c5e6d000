"""The form that gives a tool an admin's name and description, and fixes its arguments."""

import json
from hashlib import sha256
from typing import Any, NamedTuple

from django import forms

from connectors.console.pages.connectors.server_text import unhidden
from connectors.registry.models import Tool
from connectors.registry.schemas.shapes import Shape
from connectors.registry.schemas.tree import shorten
from connectors.registry.tools.fixed import PERSON_EMAIL, shape_of, types_of
from people.api.json import load
from people.errors import Invalid

_MOST_ARGUMENTS = 150
_FREE, _VALUE, _EMAIL = "free", "value", "email"


class Argument(NamedTuple):
    label: str
    types: str
    about: str
    mode: forms.BoundField
    value: forms.BoundField


def field_key(argument: str) -> str:
    """A name can be any text, and a position can move while the page is open."""
    return sha256(argument.encode()).hexdigest()[:12]


def as_typed(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


class ShapeForm(forms.Form):
    alias = forms.CharField(
        label="Name",
        required=False,
        help_text="The server's name still calls it, and stays in rules and the audit log.",
    )
    own_description = forms.CharField(
        label="Description",
        required=False,
        widget=forms.Textarea({"rows": 3}),
        help_text="Agents read it in place of the server's.",
    )

    def __init__(self, *args: Any, tool: Tool, **options: Any) -> None:
        super().__init__(*args, **options)
        self._fixed, listed = tool.fixed_arguments, tool.proposed or tool.in_force
        self._shape: Shape = shape_of(listed.input_schema)
        self.initial = {"alias": tool.alias, "own_description": tool.own_description}
        self.fields["alias"].widget.attrs.update(placeholder=tool.name, spellcheck="false")
        self.fields["own_description"].widget.attrs["placeholder"] = unhidden(shorten(listed.description, 1000))
        in_order = dict.fromkeys([*listed.input_schema.get("properties", ()), *sorted(self._shape.names)])
        self._names = list(dict.fromkeys([*list(in_order)[:_MOST_ARGUMENTS], *self._fixed]))
        self.left_out = len(in_order.keys() - set(self._names))
        for name in self._names:
            self._add(name)

    def _add(self, name: str) -> None:
        key, types, label = field_key(name), types_of(self._shape, name), unhidden(name)
        fixed = self._fixed.get(name)
        mode = _FREE if name not in self._fixed else _EMAIL if fixed in (PERSON_EMAIL, [PERSON_EMAIL]) else _VALUE
        choices = [(_FREE, "Free"), (_VALUE, "Fixed to a value")]
        if mode == _EMAIL or not types or types & {"string", "array"}:
            choices.append((_EMAIL, "Fixed to the person's email"))
        self.initial.update({f"mode_{key}": mode, f"value_{key}": as_typed(fixed) if mode == _VALUE else ""})
        self.fields[f"mode_{key}"] = forms.ChoiceField(label=label, choices=choices)
        self.fields[f"value_{key}"] = forms.CharField(
            label=f"The value of {label}",
            required=False,
            widget=forms.Textarea({"rows": 1, "spellcheck": "false", "class": "font-monospace"}),
            help_text="Write it as JSON." if types & {"array", "object"} and "string" not in types else "",
        )

    @property
    def arguments(self) -> list[Argument]:
        return [
            Argument(
                unhidden(name),
                " or ".join(sorted(types_of(self._shape, name))),
                self._about(name),
                self[f"mode_{field_key(name)}"],
                self[f"value_{field_key(name)}"],
            )
            for name in self._names
        ]

    def _about(self, name: str) -> str:
        if name not in self._shape.names:
            return "The server no longer takes this argument."
        said = (node.get("description") for node in self._shape.child(name).nodes)
        return unhidden(shorten(next((it for it in said if isinstance(it, str)), ""), 200))

    def clean(self) -> dict[str, Any]:
        fixed = self.cleaned_data["fixed_arguments"] = {}
        for name in self._names:
            key = field_key(name)
            mode, text = self.cleaned_data.get(f"mode_{key}"), _lines(self.cleaned_data.get(f"value_{key}", ""))
            types = types_of(self._shape, name)
            is_same_text = text == _lines(self.initial[f"value_{key}"])
            if mode == _FREE or mode is None:
                continue
            if mode == self.initial[f"mode_{key}"] and (mode == _EMAIL or is_same_text):
                fixed[name] = self._fixed[name]
            elif mode == _EMAIL:
                fixed[name] = [PERSON_EMAIL] if "array" in types and "string" not in types else PERSON_EMAIL
            elif not text:
                self.add_error(f"value_{key}", "Give the value, or leave the argument free.")
            else:
                fixed[name] = _value_of(text, types)
        return self.cleaned_data


def _lines(text: str) -> str:
    return text.replace("\r\n", "\n").strip()


def _value_of(text: str, types: set[str]) -> Any:
    """Text needs no quotes. What is not JSON stays text too, for the schema to judge."""
    try:
        value = load(text.lower() if text.lower() in ("true", "false") else text)
    except Invalid:
        return text
    if "string" not in types:
        return value
    named = {list: "array", dict: "object", type(None): "null"}.get(type(value))
    return value if named in types else text
