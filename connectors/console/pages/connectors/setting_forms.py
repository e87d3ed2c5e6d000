"""A connector's settings as forms. Each leaves out the fields that this person may not set."""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

from django import forms

from connectors.console.pages.connectors.oauth_fields import oauth_fields, take_oauth_client
from connectors.console.pages.fields import RadioCards, SecretField, SwitchField
from connectors.registry.connector_settings import MAX_COUNT, SETTINGS, Holds, settings_of
from connectors.registry.models import Connector, KeyFormat, KeyMode
from connectors.registry.permissions import ConnectorRole, why_not_set

KEY_FORMATS = {
    KeyFormat.BEARER: "The most common way: the word Bearer, then the key.",
    KeyFormat.RAW: "The key alone, in a header such as x-api-key.",
    KeyFormat.PREFIX: "A word of the vendor's choosing, such as Token, then the key.",
    KeyFormat.BASIC: "A user name and a password, entered as name:password.",
    KeyFormat.QUERY: "The key is added to the end of the address.",
    KeyFormat.OAUTH: "No key to paste: people sign in at the vendor, and Patchbay keeps the access fresh.",
    KeyFormat.NONE: "The server is open to anyone who can reach it.",
}
KEY_MODES = {
    KeyMode.COMPANY: "One key for everyone. Nobody else has anything to set up.",
    KeyMode.EACH_PERSON: "Everyone adds their own key, and an agent sees only what that person can.",
    KeyMode.BOTH: "The company's key, except for tools that you mark as needing the person's own.",
}
LITERAL = {"spellcheck": "false", "autocapitalize": "none", "autocomplete": "off"}


class HeadersField(forms.CharField):
    widget = forms.Textarea({"rows": 2, **LITERAL})

    def prepare_value(self, value: Any) -> Any:
        return "\n".join(f"{name}: {text}" for name, text in value.items()) if isinstance(value, dict) else value

    def clean(self, value: Any) -> dict[str, str]:
        lines = [line.partition(":") for line in super().clean(value).splitlines() if line.strip()]
        if not all(colon for _, colon, _ in lines):
            raise forms.ValidationError("Write each header on a line of its own, as Name: value.")
        headers = {name.strip(): text.strip() for name, _, text in lines}
        if len(headers) < len(lines):
            raise forms.ValidationError("A header is named twice.")
        return headers


def setting_field(name: str, **options: Any) -> forms.Field:
    """The form field for a setting. `options` are further arguments for it."""
    setting = SETTINGS[name]
    fields: dict[Holds, Callable[..., forms.Field]] = {
        Holds.LINE: partial(forms.CharField, required=setting.required, widget=forms.TextInput(LITERAL)),
        Holds.NOTE: partial(forms.CharField, required=False, widget=forms.Textarea({"rows": 3})),
        Holds.CHOICE: partial(forms.ChoiceField, choices=list(setting.choices.items())),
        Holds.SWITCH: SwitchField,
        Holds.COUNT: partial(forms.IntegerField, required=False, min_value=1, max_value=MAX_COUNT),
        Holds.SECONDS: partial(forms.FloatField, required=False),
        Holds.HEADERS: partial(HeadersField, required=False),
        Holds.KEY: partial(SecretField, required=False),
    }
    return fields[setting.holds](**{"label": setting.label, "help_text": setting.help, **options})


def address_input(example: str, **attributes: str) -> forms.TextInput:
    return forms.TextInput({"placeholder": example, "inputmode": "url", **LITERAL, **attributes})


class SettingsForm(forms.Form):
    names: ClassVar[tuple[str, ...]] = ()
    """Settings that it has a field for, besides those that it declares."""

    def __init__(
        self, *args: Any, connector: Connector | None = None, asker: ConnectorRole | None = None, **options: Any
    ):
        present = settings_of(connector) if connector else {}
        super().__init__(*args, **options)
        self.stored, self.creates = {name: present.get(name) for name in self.initial}, connector is None
        self.initial = {**present, **self.initial}
        self.fields.update({name: setting_field(name) for name in self.names if name not in self.fields})
        self.locked: dict[str, dict[str, Any]] = {}
        for name in list(self.fields):
            if asker and (reason := why_not_set(asker, name)):
                field = self.fields.pop(name)
                value = dict(getattr(field, "choices", ())).get(str(present.get(name)), present.get(name))
                self.locked[name] = {"label": field.label, "value": field.prepare_value(value), "reason": reason}

    def settings(self) -> dict[str, Any]:
        """What was entered, without the controls that the other answers had hidden."""
        entered = dict(self.cleaned_data)
        chosen = {**self.initial, **entered}
        keyless = chosen.get("key_format") == KeyFormat.NONE
        if "key_prefix" in entered and chosen["key_format"] != KeyFormat.PREFIX:
            entered["key_prefix"] = ""
        if keyless and ("key_mode" in entered or "key_format" in entered):
            entered["key_mode"] = KeyMode.COMPANY.value
        if "acting_for" in entered and (keyless or chosen["key_mode"] == KeyMode.EACH_PERSON):
            entered["acting_for"] = False
        return entered


class AddressForm(SettingsForm):
    name = setting_field("name", widget=forms.TextInput())
    address = setting_field("address", widget=address_input("https://mcp.example.com/mcp"))


class SignInForm(SettingsForm):
    key_format = setting_field("key_format", widget=RadioCards(KEY_FORMATS))
    header = setting_field("header")
    key_prefix = setting_field("key_prefix", strip=False)

    def __init__(self, *args: Any, asker: ConnectorRole | None = None, **options: Any):
        super().__init__(*args, asker=asker, **options)
        may_add = not (asker and why_not_set(asker, "extra_headers"))
        self._further = {
            f"further_key_{at}": it for at, it in enumerate(self.initial.get("further_headers", ())) if may_add
        }
        for name, header in self._further.items():
            self.fields[name] = SecretField(
                label=f"The key for {header}",
                required=False,
                help_text="The API asks for this one as well. It is stored encrypted, and sent with everyone's calls.",
            )
        if not (asker and why_not_set(asker, "oauth_client")):
            self.fields.update(oauth_fields(self.initial.get("oauth_client", {})))
            if "oauth_client" in self.stored:
                saved = oauth_fields(self.stored["oauth_client"] or {})
                self.stored |= {name: field.initial for name, field in saved.items()}
            if self.initial.get("kind") == "google":
                self.fields["client_id"].help_text = "It ends in .apps.googleusercontent.com."

    @property
    def further_keys(self) -> list[forms.BoundField]:
        return [self[name] for name in self._further]

    def settings(self) -> dict[str, Any]:
        entered = super().settings()
        if further := {header: key for name, header in self._further.items() if (key := entered.pop(name))}:
            entered["extra_headers"] = dict.fromkeys(self.initial.get("extra_headers", ())) | further
        client = take_oauth_client(entered, self.initial.get("oauth_client", {}))
        if entered.get("key_format", self.initial.get("key_format")) == KeyFormat.OAUTH:
            entered.pop("company_key", None)
            if "header" in entered and self.initial.get("key_format") != KeyFormat.OAUTH:
                entered["header"] = "Authorization"
            if client:
                entered["oauth_client"] = client
        return entered


class WhoseKeyForm(SettingsForm):
    key_mode = setting_field("key_mode", widget=RadioCards(KEY_MODES))
    acting_for = setting_field("acting_for")
    note_for_people = setting_field("note_for_people")


class AllSettingsForm(AddressForm, SignInForm, WhoseKeyForm):
    names = tuple(name for name, setting in SETTINGS.items() if setting.label and not setting.source)

    @property
    def cards(self) -> dict[str, list[dict[str, Any]]]:
        """What `_setting.html` needs for each setting, by the card that shows it."""
        cards: dict[str, list[dict[str, Any]]] = {}
        for name in self.names:
            row = {"name": name, "field": self[name] if name in self.fields else None, "locked": self.locked.get(name)}
            cards.setdefault(SETTINGS[name].card, []).append(row)
        return cards
