"""Form fields of the kit, and what the field templates ask about any field."""

from collections.abc import Mapping
from typing import Any

from django import forms
from django.utils.safestring import SafeString


class Switch(forms.CheckboxInput):
    def __init__(self) -> None:
        super().__init__({"role": "switch"})


class SwitchField(forms.BooleanField):
    widget = Switch

    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, **options)


class SecretField(forms.CharField):
    """A key. It is never written into a page: a form that comes back holds it sealed."""

    # "new-password" is the one value that stops a browser filling in the person's own Patchbay password.
    widget = forms.PasswordInput({"autocomplete": "new-password", "spellcheck": "false"})


class RadioCards(forms.RadioSelect):
    def __init__(self, descriptions: Mapping[Any, str] | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.descriptions = descriptions or {}


class CheckboxList(forms.CheckboxSelectMultiple):
    def __init__(self, descriptions: Mapping[Any, str] | None = None, **options: Any) -> None:
        super().__init__(**options)
        self.descriptions = descriptions or {}


def control(field: forms.BoundField) -> SafeString:
    """The field's widget, with Tabler's class for its kind."""
    widget = field.field.widget
    if isinstance(widget, forms.CheckboxInput):
        look = "form-check-input"
    else:
        look = "form-select" if isinstance(widget, forms.Select) else "form-control"
    return field.as_widget(attrs={"class": f"{look} {widget.attrs.get('class', '')}".strip()})


def options(field: forms.BoundField) -> list[dict[str, Any]]:
    """The choices of a radio or checkbox field, each with its description."""
    descriptions = {str(value): text for value, text in getattr(field.field.widget, "descriptions", {}).items()}
    return [{**option.data, "description": descriptions.get(str(option.data["value"]))} for option in field.subwidgets]


def is_optional(field: forms.BoundField) -> bool:
    return not (field.field.required or field.field.disabled)


def plain_labels(form: forms.BaseForm) -> forms.BaseForm:
    """allauth writes each label in title case, and repeats it as a placeholder."""
    for field in form:
        field.label = field.label.capitalize()
        field.field.widget.attrs.pop("placeholder", None)
    return form
