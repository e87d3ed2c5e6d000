"""The Settings tab."""

import json
from typing import Any

from audit.writer import digest
from connectors.console.pages import FormPage
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.connectors.setting_forms import AllSettingsForm
from connectors.registry.actions.connectors import change_connector
from connectors.registry.connector_settings import ENDPOINT_SETTINGS, settings_of
from connectors.registry.listing.actions import run_test
from connectors.registry.models import KeyMode
from people.errors import Conflict, Invalid
from vault.secret import Secret


class SettingsTab(ConnectorView, FormPage):
    template_name = "console/connectors/settings.html"
    form_class = AllSettingsForm

    @property
    def version(self) -> str:
        """Sent back with the form. Saving a stale page could restore an old address, and so destroy every key."""
        return digest(self.by.organisation.pk, json.dumps(settings_of(self.connector), sort_keys=True))

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "asker": self.standing}

    def save(self, form: AllSettingsForm) -> str:
        wanted, present = form.settings(), settings_of(self.connector)
        key = Secret(wanted.pop("company_key", ""))
        changes = {name: value for name, value in wanted.items() if value != present[name]}
        if changes and self.request.POST.get("version") != self.version:
            labels = ", ".join(str(form[name].label) for name in changes if name in form.fields)
            raise Conflict(f"These settings changed while this page was open. Saving again will overwrite: {labels}.")
        same_endpoint = not changes.keys() & {*ENDPOINT_SETTINGS, "key_mode", "extra_headers"}
        if key and same_endpoint and self.connector.key_mode != KeyMode.EACH_PERSON:
            self._replace_key(key)
            key = Secret("")
        connector = change_connector(
            self.connector, by=self.by, company_key=key or None, understood=self.understood, **changes
        )
        self.say("Saved the settings.")
        if key:
            self.report(run_test(connector, by=self.by))
        return f"{self.url}/settings"

    def _replace_key(self, key: Secret) -> None:
        """Tested first, so that a mistyped key does not take the place of one that works."""
        try:
            outcome = run_test(self.connector, by=self.by, key=key)
        except Invalid as error:
            raise Invalid.field("company_key", error.message) from None
        if not outcome.ok:
            raise Invalid.field("company_key", f"The key was not saved. {outcome.message}")
        self.report(outcome)
