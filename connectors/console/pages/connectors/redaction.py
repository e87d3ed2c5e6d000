"""The Redaction tab: what a connector takes out of its results, tried on a sample or a real call."""

from collections.abc import Callable
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from connectors.broker.calls.dispatch import Listener
from connectors.console.pages.base import FormPage
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.connectors.setting_forms import LITERAL
from connectors.console.pages.connectors.try_call import CallChoices, answer_to
from connectors.console.pages.fields import CheckboxList
from connectors.registry.access import refuse
from connectors.registry.actions.connectors import change_connector
from connectors.registry.models import Connector
from connectors.registry.permissions import why_not_set
from connectors.registry.redaction import options
from connectors.registry.redaction.redactor import KINDS, CannotRedact, Redactor
from connectors.registry.redaction.trial import Trial, try_on
from connectors.upstream.source import Json
from people import offload
from people.errors import Invalid
from people.fair import wait_for
from people.presses import repeatable

_EXAMPLES = {
    "secrets": "API keys, tokens, private keys and passwords",
    "phones": "With a country code, in a usual grouping, or after a word such as phone",
    "cards": "With a valid check digit",
    "ibans": "With valid check digits",
}


def kinds_field(label: str) -> forms.Field:
    choices = list(KINDS.items())
    return forms.MultipleChoiceField(label=label, required=False, choices=choices, widget=CheckboxList(_EXAMPLES))


class LinesField(forms.CharField):
    widget = forms.Textarea({"rows": 3, **LITERAL})

    def __init__(self, clean_lines: Callable[[list[str]], list[str]], **more: Any) -> None:
        super().__init__(required=False, **more)
        self._clean_lines = clean_lines

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        try:
            return self._clean_lines(super().clean(value).splitlines())
        except ValueError as error:
            raise forms.ValidationError(str(error)) from None


class RedactionForm(forms.Form):
    prefix = "redact"
    kinds = kinds_field("Kinds of value")
    names = LinesField(
        options.clean_fields,
        label="Fields",
        help_text="One name on each line. Date of birth also finds date_of_birth and dateOfBirth, at any depth.",
    )
    patterns = LinesField(
        options.clean_patterns, label="Patterns", help_text=r"One regular expression on each line, such as EMP-\d{6}."
    )
    sample = forms.CharField(
        label="Sample",
        required=False,
        strip=False,
        max_length=100_000,
        help_text="Paste text or JSON to see it before and after. It is not saved.",
        widget=forms.Textarea({"rows": 4, **LITERAL}),
    )

    def __init__(self, *args: Any, connector: Connector, **more: Any) -> None:
        super().__init__(*args, **more)
        kinds, names, patterns = (connector.redact.get(part, []) for part in options.PARTS)
        self.initial = {"kinds": kinds, "names": names, "patterns": patterns}

    def setting(self) -> dict[str, list[str]]:
        entered = self.cleaned_data
        return options.clean_redact({**entered, "fields": entered["names"]})


class RedactionTab(ConnectorView, FormPage):
    template_name = "console/connectors/redaction.html"
    form_class = RedactionForm
    fragments = ("try",)

    def load(self) -> None:
        super().load()
        self.locked = why_not_set(self.standing, "redact")
        picked = self.request.POST or self.request.GET
        self.trial = None if self.locked or self.is_draft else CallChoices(self.connector, picked)

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector}

    def get_context(self) -> dict[str, Any]:
        return {
            "form": RedactionForm(connector=self.connector),
            "call_form": self.trial and self.trial.form(),
            "saved": options.in_lines(self.connector.redact),
        }

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        # Whoever may turn it off loses nothing by it, so only they are shown a result as it came.
        refuse(self.locked)
        if "attempt" in request.POST and self.trial:
            return self.submit(self.trial.form(request.POST), self._call, name="call_form")
        if "preview" not in request.POST:
            return super().post(request, **kwargs)
        form = RedactionForm(request.POST, connector=self.connector)
        if form.is_valid() and not form.cleaned_data["sample"].strip():
            form.add_error("sample", "Paste some text to try it on.")
        if form.errors:
            return self.render(status=400, form=form)
        sample = "\n".join(form.cleaned_data["sample"].removeprefix("\ufeff").splitlines())
        return repeatable(self.render(form=form, tried=_tried(form.setting(), sample)))

    def save(self, form: RedactionForm) -> str:
        connector = change_connector(self.connector, by=self.by, redact=form.setting())
        self.say("Saved. Its results are redacted from now on." if connector.redact else "Saved. Nothing is redacted.")
        return f"{self.url}/redaction"

    def _call(self, form: Any) -> HttpResponseBase:
        assert self.trial is not None  # noqa: S101
        typed = RedactionForm(self.request.POST, connector=self.connector)
        if not typed.is_valid():
            raise Invalid(" ".join(str(error) for errors in typed.errors.values() for error in errors))
        setting = typed.setting() if typed.add_prefix("names") in self.request.POST else self.connector.redact
        came: list[Json] = []
        answer = answer_to(self.trial, form.arguments(), self.request, Listener(on_unredacted=came.append))
        result = came[0] if came else None if self.connector.redact else answer.result
        shown: dict[str, Any] = {"answer": answer} if result is None else {"tried_call": _tried(setting, result)}
        return repeatable(self.render(call_form=form, **shown))


def _tried(setting: dict[str, list[str]], subject: str | Json) -> Trial | dict[str, str]:
    try:
        return wait_for(offload.submit(try_on, subject, Redactor(setting), seconds=30))
    except (CannotRedact, offload.Unfinished) as error:
        return {"failure": str(error)}
