from typing import Any

from django import forms
from django.http import HttpResponse

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.people.fields import LastDayField, name_field
from connectors.console.sso.models import Provider
from people.scim import tokens
from people.scim.models import ScimToken, base_url

PAGE = "/organisation/scim"


class ScimTokenForm(forms.Form):
    name = name_field("The directory that will use it, such as Okta. The audit log names it for each change.")
    expires_at = LastDayField()


class ScimPage(PageView):
    template_name = "console/sso/provisioning.html"

    def load(self) -> None:
        self.by.require_admin("see how provisioning is set up")

    def get_context(self) -> dict[str, Any]:
        return {"tokens": ScimToken.objects.order_by("pk"), "address": base_url(), "has_sso": Provider.objects.exists()}


class NewScimTokenPage(FormPage):
    template_name = "console/sso/scim_token.html"
    form_class = ScimTokenForm
    needs_recent_sign_in = True
    title = "Make a SCIM token"
    purpose = "It can add, change and offboard people and teams, and nothing else."
    submit_label = "Make the token"
    cancel_url = PAGE

    def load(self) -> None:
        self.by.require_admin("make a SCIM token")

    def save(self, form: forms.Form) -> HttpResponse:
        return self.render(new=tokens.create_token(by=self.by, **form.cleaned_data), address=base_url())


class RevokeScimToken(ActionView):
    def act(self) -> str:
        token = ScimToken.objects.fetch(pk=self.kwargs["id"])
        tokens.revoke_token(token, by=self.by)
        self.say(f"Revoked {token}.")
        return PAGE
