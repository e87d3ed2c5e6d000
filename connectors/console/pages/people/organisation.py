from typing import Any

from django import forms

from connectors.console.pages.base import FormPage
from connectors.console.pages.people.fields import name_field
from connectors.registry.models import NetworkAllowance
from people.actions.organisations import LONGEST_KEEPING_DAYS, change_organisation
from people.models.organisation import LONGEST_STANDING_DAYS


class OrganisationForm(forms.Form):
    name = name_field()
    keep_arguments_days = forms.IntegerField(
        label="Days to keep what agents write",
        required=False,
        min_value=0,
        max_value=LONGEST_KEEPING_DAYS,
        help_text="Auditors can read the exact arguments of each write for this long. They may hold personal data. "
        "Leave it empty to keep none for auditors.",
    )
    standing_days = forms.IntegerField(
        label="Days that a standing approval may last",
        min_value=0,
        max_value=LONGEST_STANDING_DAYS,
        help_text="A lower number also shortens those already given. 0 ends them all, so that every write waits.",
    )


class OrganisationPage(FormPage):
    template_name = "console/people/organisation.html"
    form_class = OrganisationForm

    def load(self) -> None:
        self.by.require_admin("see the organisation's settings")

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {name: getattr(self.by.organisation, name) for name in OrganisationForm.base_fields}}

    def get_context(self) -> dict[str, Any]:
        return {"networks": NetworkAllowance.objects.order_by("target")}

    def save(self, form: forms.Form) -> str:
        self.say(f"Saved {change_organisation(by=self.by, **form.cleaned_data)}.")
        return "/organisation"
