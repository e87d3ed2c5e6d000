"""Makes drafts of the servers in a client's `mcp.json`."""

from typing import Any, NamedTuple

from django import forms
from django.http import HttpRequest, HttpResponseBase

from connectors.console.pages.base import FormPage
from connectors.console.pages.fields import SecretField
from connectors.registry.access import managed_connectors, may_add_connectors, refuse
from connectors.registry.actions.connectors import create_connector
from connectors.registry.client_config import TO_FILL_IN, Entry, operators_entries, read_client_config
from connectors.registry.connector_settings import clean_settings
from connectors.registry.hidden import shown_address
from connectors.registry.models import Connector
from people.changes import changing
from people.errors import Forbidden, Invalid
from people.presses import repeatable


class SecretLines(forms.PasswordInput):
    template_name = "django/forms/widgets/textarea.html"


class PasteForm(forms.Form):
    config = SecretField(
        label="mcp.json",
        strip=False,
        help_text="The whole file, or a vendor's snippet. Keys in it are stored encrypted, and never shown again.",
        widget=SecretLines({"rows": 12, "spellcheck": "false", "autocomplete": "off", "class": "font-monospace"}),
    )


class Row(NamedTuple):
    name: str
    said: str
    connector: Connector | None = None


class PasteConfig(FormPage):
    template_name = "console/connectors/paste.html"
    form_class = PasteForm

    def load(self) -> None:
        refuse("" if may_add_connectors(self.by) else "Only an admin or a manager can add a connector.")

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        posted = request.POST.copy()
        posted.setdefault("config", posted.get("address", ""))  # The wizard hands on a file that came as an address.
        return self.submit(PasteForm(posted), self.save)

    def save(self, form: PasteForm) -> HttpResponseBase:
        entries = read_client_config(form.cleaned_data["config"])
        rows = [self._row(entry) for entry in entries]
        for_operator = operators_entries(entries, self.by.organisation.slug)
        # A repeat finds the drafts that are there, so a reload shows this page again.
        return repeatable(self.render(rows=rows, for_operator=for_operator, has_gaps=TO_FILL_IN in for_operator))

    def _row(self, entry: Entry) -> Row:
        if entry.local:
            return Row(entry.name, "A command, which only the operator can add. Its entry is below.")
        if entry.problem:
            return Row(entry.name, f"Left out. {entry.problem}")
        try:
            with changing(self.by):
                wanted = clean_settings({"name": entry.name, **entry.settings})
                address = shown_address(wanted["address"], self.by.organisation.pk, whole="secret_address" in wanted)
                same = managed_connectors(self.by).filter(name__iexact=wanted["name"], connection__address=address)
                if connector := same.first():
                    return Row(entry.name, "Already added, and left as it is.", connector)
                connector = create_connector(by=self.by, company_key=entry.key, **wanted)
        except (Invalid, Forbidden) as problem:
            return Row(entry.name, f"Left out. {problem.message}")
        said = "Saved as a draft, with its key as the company's." if entry.key else "Saved as a draft."
        return Row(entry.name, f"{said} {entry.note}", connector)
