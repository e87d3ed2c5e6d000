"""A connector's settings as forms. Each leaves out the fields that this person may not set."""

from typing import Any

from django import forms

from connectors.console.pages import RadioCards, SecretField, SwitchField
from connectors.console.pages.connectors.oauth_fields import oauth_fields, take_oauth_client
from connectors.registry.connector_settings import MAX_COUNT, settings_of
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


def _note(label: str, help_text: str) -> forms.CharField:
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.Textarea({"rows": 3}))


def _count(label: str, help_text: str) -> forms.IntegerField:
    return forms.IntegerField(label=label, help_text=help_text, required=False, min_value=1, max_value=MAX_COUNT)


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


class SettingsForm(forms.Form):
    def __init__(
        self, *args: Any, connector: Connector | None = None, asker: ConnectorRole | None = None, **options: Any
    ):
        present = settings_of(connector) if connector else {}
        super().__init__(*args, **options)
        self.initial = {**present, **self.initial}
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
    name = forms.CharField(label="Name", help_text="What your colleagues call this system, such as Acme CRM.")
    address = forms.CharField(
        label="Address",
        help_text="The system's MCP address, from its vendor's documentation or your IT team. It often ends in /mcp.",
        widget=forms.TextInput({"placeholder": "https://mcp.example.com/mcp", "inputmode": "url", **LITERAL}),
    )


class SignInForm(SettingsForm):
    key_format = forms.ChoiceField(
        label="How the key is sent", choices=KeyFormat.choices, widget=RadioCards(KEY_FORMATS)
    )
    header = forms.CharField(
        label="Header or parameter",
        help_text="The name that the key is sent under. Left empty, it is Authorization.",
        required=False,
        widget=forms.TextInput(LITERAL),
    )
    key_prefix = forms.CharField(label="Prefix", required=False, strip=False, widget=forms.TextInput(LITERAL))

    def __init__(self, *args: Any, asker: ConnectorRole | None = None, **options: Any):
        super().__init__(*args, asker=asker, **options)
        if not (asker and why_not_set(asker, "oauth_client")):
            self.fields.update(oauth_fields(self.initial.get("oauth_client", {})))
            if self.initial.get("kind") == "google":
                self.fields["client_id"].help_text = "It ends in .apps.googleusercontent.com."

    def settings(self) -> dict[str, Any]:
        entered = super().settings()
        client = take_oauth_client(entered, self.initial.get("oauth_client", {}))
        if entered.get("key_format", self.initial.get("key_format")) == KeyFormat.OAUTH:
            entered.pop("company_key", None)
            if "header" in entered and self.initial.get("key_format") != KeyFormat.OAUTH:
                entered["header"] = "Authorization"
            if client:
                entered["oauth_client"] = client
        return entered


class WhoseKeyForm(SettingsForm):
    key_mode = forms.ChoiceField(label="Whose key is used", choices=KeyMode.choices, widget=RadioCards(KEY_MODES))
    acting_for = SwitchField(
        label="Also tell the system who is asking",
        help_text="Each call carries the person's email. Use it only if the system limits what it shows by that.",
    )
    note_for_people = _note("Note for people", "Shown where people add their key. Say where they can find it.")


class AllSettingsForm(AddressForm, SignInForm, WhoseKeyForm):
    company_key = SecretField(
        label="Company's key", required=False, help_text="Leave it empty to keep the saved key. A new one is tested."
    )
    acting_for_header = forms.CharField(
        label="Header for the person's email", required=False, widget=forms.TextInput(LITERAL)
    )
    extra_headers = HeadersField(
        label="Extra headers", required=False, help_text="One on each line, as Name: value. These are not kept secret."
    )
    note_for_agents = _note("Note for agents", "Sent with the tools as your own instructions, which agents trust.")
    hourly_limit = _count("Calls per person per hour", "Left empty, there is no limit.")
    timeout_seconds = forms.FloatField(
        label="Timeout in seconds", required=False, help_text="How long a call may go without a sign of progress."
    )
    text_cap = _count("Longest text result", "In characters. Longer results are cut, and the cut is marked.")
    sensitive = SwitchField(
        label="Sensitive",
        help_text="A conversation that calls it stays on a local model. Agents with no local model lose its tools.",
    )
    allow_destructive = SwitchField(
        label="Allow destructive tools", help_text="Turning this off also turns off every tool that deletes."
    )
    hold_changes = SwitchField(
        label="Hold changed tools",
        help_text="Pause a tool in use whenever the server changes it, until an admin confirms.",
    )
    allow_sampling = SwitchField(
        label="Let it ask the client's model",
        help_text="During a call, the server may send its own prompt to a person's MCP client and read the answer.",
    )
    raised_caps = SwitchField(
        label="Raise the caps", help_text="Show agents longer descriptions and larger schemas before cutting them."
    )
