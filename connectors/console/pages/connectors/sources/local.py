from typing import Any

from django import forms

from connectors.console.pages.connectors.setting_forms import AddressForm
from connectors.console.pages.connectors.sources.base import SourceStep
from connectors.console.pages.fields import RadioCards
from connectors.registry.models import KeyFormat
from connectors.registry.sources.local import declared, key_format_of
from connectors.upstream.local.declarations import Server
from people.principal import Principal


class LocalForm(AddressForm):
    address = forms.ChoiceField(
        label="Local server",
        widget=RadioCards(),
        error_messages=dict.fromkeys(("required", "invalid_choice"), "Choose one of these servers."),
    )

    def __init__(self, *args: Any, servers: list[Server], **options: Any) -> None:
        super().__init__(*args, **options)
        self.servers = {server.name: server for server in servers}
        if isinstance(field := self.fields.get("address"), forms.ChoiceField):
            field.choices = [(name, name) for name in self.servers]
            field.widget.descriptions = {server.name: server.description for server in servers}


class LocalStep(SourceStep):
    kind = "stdio"
    label = "Local server"
    form_class = LocalForm
    fields_template = "console/connectors/sources/local.html"
    subtitle = "A program that runs beside Patchbay. The operator decides which ones your organisation has."
    advice = "The operator can find the cause with patchbay doctor, or in Patchbay's log."

    def is_offered(self, by: Principal) -> bool:
        """What a local server reaches is the operator's gift, and needs no key that a manager holds."""
        return by.is_admin

    def form_options(self, by: Principal) -> dict[str, Any]:
        return {"servers": declared().of(by.organisation.slug)}

    def settings(self, form: LocalForm) -> dict[str, Any]:
        entered = dict(form.cleaned_data)
        if server := form.servers.get(entered.get("address", "")):
            entered["key_format"] = key_format_of(server)
        if entered.get("key_format") == KeyFormat.NONE and "key_mode" in form.initial:
            entered["key_mode"] = "company"
        return entered
