import json
from typing import Any

from django import forms
from django.contrib import messages
from django.db.models import Count

from connectors.assistant.llm import actions
from connectors.console.pages.base import ActionView, FormPage
from connectors.console.pages.fields import RadioCards, SecretField, SwitchField
from connectors.console.pages.pagination import paginate
from connectors.console.pages.people.fields import name_field
from connectors.console.pages.people.people import DirectoryView
from people.actions import language_models
from people.api.json import load_object
from people.errors import Invalid
from people.levels import Clearance
from people.models import LanguageModel
from vault.secret import Secret

_LITERAL = {"spellcheck": "false", "autocapitalize": "none", "autocomplete": "off"}
_AS_TYPED = str.maketrans("“”\u00a0\ufeff\u200b", '""   ')


class ModelForm(forms.Form):
    name = name_field("What managers will pick it by.")
    clearance = forms.ChoiceField(
        choices=Clearance.choices,
        initial=Clearance.INTERNAL,
        widget=RadioCards(
            {
                Clearance.INTERNAL: "Only toolsets labelled Internal.",
                Clearance.CONFIDENTIAL: "Toolsets labelled Internal or Confidential.",
                Clearance.RESTRICTED: "Every toolset, including those labelled Personal.",
            }
        ),
    )
    base_url = forms.CharField(
        label="Address",
        required=False,
        help_text="Such as https://api.openai.com/v1. Leave it empty if agents reach this model by themselves.",
        widget=forms.TextInput({"inputmode": "url", **_LITERAL}),
    )
    kind = forms.ChoiceField(
        label="Its API",
        choices=LanguageModel.Kind.choices,
        required=False,
        help_text="Most servers are OpenAI-compatible, including llama.cpp, Ollama and vLLM.",
    )
    model = forms.CharField(
        label="The server's name for it", max_length=200, required=False, widget=forms.TextInput(_LITERAL)
    )
    key = SecretField(required=False, help_text="A local server often needs none.")
    remove_key = SwitchField(label="Remove the saved key")
    context_tokens = forms.IntegerField(
        label="Context size",
        required=False,
        help_text="In tokens, as its server is set up. Ask keeps within it. Left empty, Ollama's is taken to be 4,096.",
    )
    request_settings = forms.CharField(
        required=False,
        help_text='JSON for every request, such as {"reasoning_effort": "none"}. A setting that is null is left out.',
        widget=forms.Textarea({"rows": 2, "class": "font-monospace", **_LITERAL}),
    )
    local = SwitchField(label="Runs locally", help_text="It runs on your own machines, so what it reads stays there.")
    pin_target = SwitchField(
        label="Takes sensitive conversations",
        help_text="A conversation that reads sensitive data moves to this local model for good. Only one model does.",
    )

    def __init__(self, *, row: LanguageModel | None = None, **options: Any) -> None:
        super().__init__(**options)
        if row:
            self.initial = {name: getattr(row, name) for name in self.fields if not name.endswith("key")}
            self.initial["request_settings"] = json.dumps(row.request_settings) if row.request_settings else ""
        if row and row.sealed_key:
            self.fields["key"].help_text = "Leave it empty to keep the saved key. Another address or API clears it."
        else:
            del self.fields["remove_key"]

    def clean_request_settings(self) -> dict[str, Any]:
        typed = self.cleaned_data["request_settings"].translate(_AS_TYPED).strip()
        try:
            return load_object(typed or "{}", "This")
        except Invalid as problem:
            raise forms.ValidationError(problem.message) from None

    def changes(self) -> dict[str, Any]:
        """An API that was left alone follows the address."""
        changes = {**self.cleaned_data, "key": Secret(self.cleaned_data["key"])}
        if changes["kind"] in ("", self.initial.get("kind", LanguageModel.Kind.OPENAI)):
            del changes["kind"]
        return changes


class ModelList(DirectoryView):
    template_name = "console/people/models.html"

    def get_context(self) -> dict[str, Any]:
        return {"page": paginate(self.request, LanguageModel.objects.annotate(uses=Count("agents")).order_by("name"))}


class NewModel(FormPage):
    form_class = ModelForm
    title, submit_label, cancel_url = "Add a model", "Add model", "/models"
    purpose = "Say which data your company trusts this model to read, and where Patchbay reaches it."

    def load(self) -> None:
        self.by.require_admin("add a model")

    def save(self, form: ModelForm) -> str:
        self.say(f"Added {actions.add_model(by=self.by, **form.changes())}.")
        return "/models"


class ChangeModel(FormPage):
    form_class = ModelForm
    purpose, cancel_url = "A change applies at once to every agent that uses this model.", "/models"

    def load(self) -> None:
        self.row = LanguageModel.objects.fetch(pk=self.kwargs["id"])
        self.by.require_admin("change a model")
        self.title = self.row.name

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"row": self.row}

    def save(self, form: ModelForm) -> str:
        row = actions.change_model(self.row, by=self.by, **form.changes())
        self.say(f"Saved {row}." + (" It no longer has a key." if self.row.sealed_key and not row.sealed_key else ""))
        return "/models"


class TryModel(ActionView):
    def act(self) -> str:
        outcome = actions.run_test(LanguageModel.objects.fetch(pk=self.kwargs["id"]), by=self.by)
        (messages.success if outcome.ok else messages.error)(self.request, outcome.message)
        return "/models"


class DeleteModel(ActionView):
    def act(self) -> str:
        row = LanguageModel.objects.fetch(pk=self.kwargs["id"])
        language_models.delete_model(row, by=self.by)
        self.say(f"Deleted {row}.")
        return "/models"
