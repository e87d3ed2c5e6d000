"""Fields that several of these pages share."""

from datetime import UTC, date, datetime, time
from typing import Any

from django import forms
from django.db.models import Q, QuerySet

from connectors.console.pages.fields import CheckboxList
from people.models import Agent, Person, Team

SUGGESTIONS = 6
_GONE = "That choice is no longer there. Choose again."


def people_matching(words: str) -> QuerySet[Person]:
    people = Person.objects.filter(offboarded_at=None)
    for word in words.split()[:8]:
        people = people.filter(Q(name__icontains=word) | Q(email__icontains=word))
    return people.order_by("email")


class Picked(forms.BoundField):
    def chosen(self) -> list[Person]:
        value = self.value() or []
        values = [value] if isinstance(value, str) else value
        return list(people_matching("").filter(pk__in=[pk for pk in values if pk.isprintable()]))


class OneOf(forms.ModelChoiceField):  # type: ignore[type-arg]
    default_error_messages = {"invalid_choice": _GONE, "required": "Choose one."}


class SeveralOf(forms.ModelMultipleChoiceField):  # type: ignore[type-arg]
    widget = CheckboxList
    default_error_messages = {"invalid_choice": _GONE, "required": "Choose at least one."}


class PersonField(OneOf):
    """Draws only who is chosen, and searches for the rest, so that it is as light with thousands as with ten."""

    bound_field_class = Picked
    widget = forms.RadioSelect

    def __init__(self, **options: Any) -> None:
        super().__init__(people_matching(""), template_name="console/people/_picker.html", **options)


class PeopleField(SeveralOf):
    bound_field_class = Picked

    def __init__(self, **options: Any) -> None:
        super().__init__(people_matching(""), template_name="console/people/_picker.html", **options)


def teams_field(help_text: str = "") -> SeveralOf:
    return SeveralOf(Team.objects.order_by("name"), required=False, help_text=help_text)


def offer(form: forms.BaseForm, name: str, rows: QuerySet[Any]) -> None:
    field = form.fields[name]
    assert isinstance(field, forms.ModelChoiceField)  # noqa: S101
    field.queryset = rows.order_by("name")


def agents_field(**options: Any) -> SeveralOf:
    """Empty until the form says which it offers."""
    return SeveralOf(Agent.objects.none(), **options)


class LastDayField(forms.DateField):
    """A date, cleaned to the moment at which that day ends."""

    widget = forms.DateInput({"type": "date"}, format="%Y-%m-%d")

    def __init__(self) -> None:
        help_text = "It ends when this day does, in UTC. Leave it empty for no end."
        super().__init__(label="Last day", required=False, help_text=help_text)

    def clean(self, value: Any) -> datetime | None:
        day: date | None = super().clean(value)
        return datetime.combine(day, time(23, 59, 59), UTC) if day else None


class RolesField(forms.CharField):
    def __init__(self) -> None:
        help_text = "Your own labels, with commas between them, such as Account executive. Toolsets can require one."
        super().__init__(label="Job roles", required=False, max_length=5000, help_text=help_text)

    def clean(self, value: Any) -> list[str]:
        return str(super().clean(value)).split(",")


def name_field(help_text: str = "", label: str = "Name") -> forms.CharField:
    widget = forms.TextInput({"autocomplete": "off"})
    return forms.CharField(label=label, max_length=80, help_text=help_text, widget=widget)
