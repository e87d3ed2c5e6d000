"""The Settings tab."""

from typing import Any

from connectors.console.pages.base import FormPage
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.connectors.setting_forms import AllSettingsForm
from connectors.registry.actions.connectors import change_connector
from connectors.registry.connector_settings import ENDPOINT_SETTINGS, settings_of
from connectors.registry.listing.actions import run_test
from connectors.registry.models import KeyMode
from people.changes import rehearsing
from people.errors import Invalid
from vault.secret import Secret


class SettingsTab(ConnectorView, FormPage):
    template_name = "console/connectors/settings.html"
    form_class = AllSettingsForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "asker": self.standing}

    def save(self, form: AllSettingsForm) -> str:
        wanted, present = form.settings(), settings_of(self.connector)
        key = Secret(wanted.pop("company_key", ""))
        changes = {name: value for name, value in wanted.items() if value != present[name]}
        same_endpoint = not changes.keys() & {*ENDPOINT_SETTINGS, "key_mode", "extra_headers"}
        if key and same_endpoint and self.connector.key_mode != KeyMode.EACH_PERSON:
            with rehearsing(self.by):
                change_connector(self.connector, by=self.by, understood=self.understood, **changes)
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
