from typing import Any

from django import forms
from django.conf import settings

from connectors.console.pages.connectors.setting_forms import LITERAL, SettingsForm, setting_field
from connectors.console.pages.connectors.sources.base import SourceStep
from connectors.console.pages.fields import SwitchField
from connectors.registry.google.options import clean_added_apis
from connectors.upstream.errors import UpstreamError
from connectors.upstream.google.hosts import ADDRESS
from connectors.upstream.google.scopes import SERVICES
from people.principal import Principal

_ACCESS = {"off": "Off", "read": "Read only", "write": "Read and write"}


def _lines(label: str, help_text: str) -> forms.CharField:
    widget = forms.Textarea({"rows": 2, **LITERAL})
    return forms.CharField(label=label, help_text=help_text, required=False, widget=widget)


class WorkspaceForm(SettingsForm):
    """What a Google connector may reach. Each built-in service has a field under its own name."""

    added_apis = _lines("Other APIs to read", "One on each line, as its name and version, such as tasks v1.")
    writable_apis = _lines("Other APIs to read and write", "Each method of an added API becomes a tool.")
    escape_hatch = setting_field("escape_hatch")
    bound_outbound = SwitchField(
        label="Limit whom agents can reach", help_text="Mail, invitations and shares go only to those listed below."
    )
    outbound_allowlist = _lines("Outbound allowlist", "Addresses and domains, such as acme.example.")

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        present = self.initial
        on, writable = (
            SERVICES if present.get("services") is None else present["services"],
            present.get("writable") or (),
        )
        for name in SERVICES:
            initial = "off" if name not in on else "write" if name in writable else "read"
            self.fields[name] = forms.ChoiceField(label=name.title(), choices=list(_ACCESS.items()), initial=initial)
        added = [entry.split(":") for entry in present.get("added_apis") or ()]
        present.update(
            added_apis="\n".join(" ".join(api) for api in added if api[0].lower() not in writable),
            writable_apis="\n".join(" ".join(api) for api in added if api[0].lower() in writable),
            bound_outbound=present.get("outbound_allowlist") is not None,
            outbound_allowlist="\n".join(present.get("outbound_allowlist") or ()),
        )

    @property
    def service_fields(self) -> list[forms.BoundField]:
        return [self[name] for name in SERVICES]

    def clean_added_apis(self) -> list[str]:
        return self._apis("added_apis")

    def clean_writable_apis(self) -> list[str]:
        return self._apis("writable_apis")

    def _apis(self, field: str) -> list[str]:
        try:
            return clean_added_apis(self.cleaned_data[field]) or []
        except (ValueError, UpstreamError) as error:
            raise forms.ValidationError(str(error)) from None

    def clean(self) -> None:
        if self.cleaned_data.get("outbound_allowlist") and not self.cleaned_data.get("bound_outbound"):
            self.add_error("bound_outbound", "Turn this on to use the allowlist, or empty the list.")

    def settings(self) -> dict[str, Any]:
        entered = dict(self.cleaned_data)
        access, written = {name: entered.pop(name) for name in SERVICES}, entered.pop("writable_apis")
        if not entered.pop("bound_outbound"):
            entered["outbound_allowlist"] = None
        return {
            **entered,
            "services": [name for name in SERVICES if access[name] != "off"],
            "writable": [name for name in SERVICES if access[name] == "write"] + [it.split(":")[0] for it in written],
            "added_apis": entered["added_apis"] + written,
        }


class NewWorkspaceForm(WorkspaceForm):
    name = forms.CharField(label="Name", initial="Google Workspace", help_text="What your colleagues will see.")
    address = forms.CharField(
        label="Address of a stand-in",
        help_text="In development mode only: the sample Google that the demo prints. Left empty, it is Google itself.",
        required=False,
        widget=forms.TextInput(LITERAL),
    )

    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        if self.initial.get("address") == ADDRESS:
            self.initial["address"] = ""
        if not settings.DEVELOPMENT:
            self.fields.pop("address", None)


class GoogleStep(SourceStep):
    kind = "google"
    label = "Google Workspace"
    form_class = NewWorkspaceForm
    fields_template = "console/connectors/sources/google.html"
    sign_in_template = "console/connectors/sources/google_sign_in.html"
    key_template = "console/connectors/sources/google_key.html"
    subtitle = "Drive, Gmail, Calendar, Sheets and Docs, as the person who is asking. Nothing is copied."
    advice = "Check the names of the other APIs, then try again."

    def is_offered(self, by: Principal) -> bool:
        return by.is_admin

    def settings(self, form: NewWorkspaceForm) -> dict[str, Any]:
        return {"address": "", **form.settings()}
