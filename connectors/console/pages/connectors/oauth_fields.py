"""The OAuth client's part of the sign-in forms. Together these fields make up one setting, `oauth_client`."""

from collections.abc import Mapping
from typing import Any

from django import forms

from connectors.console.pages.fields import SecretField
from connectors.registry.models import KeyMode
from connectors.registry.oauth.options import NO_RESOURCE, clean_oauth_client, signs_in_as_client
from vault.secret import Secret


def _text(label: str, help_text: str = "") -> forms.CharField:
    literal = {"spellcheck": "false", "autocapitalize": "none", "autocomplete": "off"}
    return forms.CharField(label=label, help_text=help_text, required=False, widget=forms.TextInput(literal))


def _choice(label: str, choices: Mapping[str, str], help_text: str = "") -> forms.ChoiceField:
    return forms.ChoiceField(label=label, help_text=help_text, required=False, choices=list(choices.items()))


def oauth_fields(present: Mapping[str, Any]) -> dict[str, forms.Field]:
    fields: dict[str, forms.Field] = {
        "client_id": _text("Client id", "Left empty, Patchbay registers itself where the vendor allows that."),
        "client_secret": SecretField(
            label="Client secret",
            required=False,
            help_text="Stored encrypted, and never shown to anyone. It may be a private key in PEM form, followed by "
            "its certificate for Entra.",
        ),
        "scopes": _text("Scopes", "With spaces between them. Left empty, Patchbay asks for the server's usual ones."),
        "grant": _choice(
            "Who signs in",
            {"": "A person, in their browser", "client_credentials": "The client itself (client credentials)"},
            "With client credentials, nobody signs in and every call is the company's.",
        ),
        "authorization_endpoint": _text("Authorization endpoint", "Left empty, the server is asked for its endpoints."),
        "token_endpoint": _text("Token endpoint"),
        "revocation_endpoint": _text(
            "Revocation endpoint", "Without one, disconnecting cannot end access at the vendor."
        ),
        "issuer": _text("Issuer", "With entered endpoints: the name that the sign-in service gives itself."),
        "resource": _text(
            "Resource", f"With entered endpoints: sent in place of the address. {NO_RESOURCE} sends none."
        ),
        "registration": _choice(
            "Registering",
            {"": "By Patchbay's address where possible", "dynamic": "Always by dynamic registration"},
            "Choose dynamic registration when the vendor cannot reach Patchbay's address.",
        ),
    }
    for name, value in present.items():
        fields[name].initial = " ".join(value) if name == "scopes" else value
    return fields


def take_oauth_client(entered: dict[str, Any], present: Mapping[str, Any]) -> dict[str, Any] | None:
    """Takes these fields out of what was entered. None if they change nothing."""
    client = {name: entered.pop(name) for name in oauth_fields({}) if name in entered}
    secret = Secret(client.pop("client_secret", ""))
    if signs_in_as_client(client):
        entered.setdefault("key_mode", KeyMode.COMPANY.value)  # The wizard's next step then has no other answer.
    try:
        same = not client or clean_oauth_client(client) == present
    except ValueError:
        same = False  # The action says what is wrong.
    return None if same and not secret else {**client, "client_secret": secret}
