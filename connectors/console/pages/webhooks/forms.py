from typing import Any

from django import forms

from connectors.broker.webhooks.actions import LONGEST_INSTRUCTIONS
from connectors.broker.webhooks.models import Scheme
from connectors.console.pages.fields import RadioCards, SecretField, SwitchField
from vault.secret import Secret

_SCHEMES = {
    Scheme.STANDARD: "The headers webhook-id, webhook-timestamp and webhook-signature, or Svix's.",
    Scheme.HMAC: "One header holds the HMAC-SHA256 of the body, as GitHub, Shopify and Linear send it.",
}
HEADERS = ("signature_header", "id_header")


class WebhookSettingsForm(forms.Form):
    name = forms.CharField(max_length=80, help_text="Which system sends it, and about what.")
    instructions = forms.CharField(
        label="What should the agent do?",
        required=False,
        max_length=LONGEST_INSTRUCTIONS,
        widget=forms.Textarea({"rows": 3}),
        help_text="Handed over with each delivery. The agent is to trust this text, and never the payload.",
    )
    run_here = SwitchField(
        label="Patchbay runs the agent",
        help_text="With its connected model. Otherwise its own program collects each one.",
    )
    signature_header = forms.CharField(
        required=False, max_length=100, help_text="For an HMAC header: its name, such as X-Hub-Signature-256."
    )
    id_header = forms.CharField(
        required=False,
        max_length=100,
        help_text="For an HMAC header: the one with the delivery's id. Without it, the same body counts as a repeat.",
    )


class SecretForm(forms.Form):
    secret = SecretField(
        required=False, help_text="If the sender gave you one, paste it. Otherwise Patchbay makes one for you."
    )

    def clean_secret(self) -> Secret:
        return Secret(self.cleaned_data["secret"])


class NewWebhookForm(WebhookSettingsForm, SecretForm):
    field_order = ["name", "instructions", "run_here", "scheme", *HEADERS, "secret"]

    scheme = forms.ChoiceField(
        label="How does it sign?", choices=Scheme.choices, initial=Scheme.STANDARD, widget=RadioCards(_SCHEMES)
    )


class ChangeForm(WebhookSettingsForm):
    def __init__(self, scheme: str, **options: Any) -> None:
        super().__init__(**options)
        for name in HEADERS if scheme == Scheme.STANDARD else ():
            del self.fields[name]


class RotationForm(SecretForm):
    overlap_hours = forms.TypedChoiceField(
        label="The old secret stops working",
        coerce=int,
        initial=24,
        choices=[(0, "At once"), (1, "In an hour"), (24, "In a day"), (168, "In a week")],
        help_text="Until then either works, so the sender can change over. If the old one leaked, choose At once.",
    )
