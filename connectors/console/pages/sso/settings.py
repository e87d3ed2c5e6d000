from typing import Any

from django import forms

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.fields import SecretField, SwitchField
from connectors.console.pages.people.fields import OneOf
from connectors.console.sso import actions
from connectors.console.sso.models import GroupTeam, Identity, Provider, redirect_uri, sign_in_address
from people.models import Person, Team
from vault.secret import Secret

PAGE = "/organisation/sso"


class WordsField(forms.CharField):
    def prepare_value(self, value: Any) -> Any:
        return ", ".join(value) if isinstance(value, list) else value

    def clean(self, value: Any) -> list[str]:
        return [super().clean(value)]


class ProviderForm(forms.Form):
    issuer = forms.CharField(
        max_length=500,
        help_text="Such as https://example.okta.com, https://accounts.google.com or "
        "https://login.microsoftonline.com/TENANT-ID/v2.0.",
    )
    client_id = forms.CharField(label="Client ID", max_length=255, widget=forms.TextInput({"autocomplete": "off"}))
    client_secret = SecretField(max_length=2000, help_text="It is sealed, and never shown again.")
    creates_members = SwitchField(
        label="Let people join by signing in",
        help_text="They join as members. Otherwise each needs an invitation, or to be provisioned.",
    )
    domains = WordsField(label="Email domains", required=False, help_text="Only these can join by signing in.")
    groups_claim = forms.CharField(max_length=200, initial="groups", help_text="The claim that lists the groups.")
    extra_scopes = WordsField(
        required=False, help_text="Beyond openid, email and profile. Okta needs groups to send them."
    )

    def __init__(self, provider: Provider | None, **options: Any) -> None:
        super().__init__(initial=vars(provider) if provider else None, **options)
        if provider:
            self.fields["client_secret"].required = False
            self.fields["client_secret"].help_text = "Leave it empty to keep the one that is stored."
            self.fields["issuer"].help_text += (
                " With a new issuer or client, people who have no password here can lose their own keys, tokens and"
                " conversations."
            )

    def clean_client_secret(self) -> Secret:
        return Secret(self.cleaned_data["client_secret"])


class GroupForm(forms.Form):
    group = forms.CharField(max_length=255, help_text="As the provider sends it: its name, or for Entra its object ID.")
    team = OneOf(Team.objects.order_by("name"))


class SsoPage(PageView):
    template_name = "console/sso/overview.html"

    def load(self) -> None:
        self.by.require_admin("see how single sign-on is set up")

    def get_context(self) -> dict[str, Any]:
        provider, people = Provider.objects.first(), Person.objects.filter(offboarded_at=None)
        return {
            "provider": provider,
            "groups": GroupTeam.objects.including("team").order_by("group", "pk"),
            "address": sign_in_address(self.by.organisation),
            "tested": actions.has_worked_for(self.by),
            "people": people.count(),
            "connected": provider and Identity.objects.filter(person__in=people, issuer=provider.issuer).count(),
        }


class EditProvider(FormPage):
    template_name = "console/sso/provider.html"
    form_class = ProviderForm
    needs_recent_sign_in = True

    def load(self) -> None:
        self.by.require_admin("set up single sign-on")

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"provider": Provider.objects.first()}

    def get_context(self) -> dict[str, Any]:
        return {"redirect_uri": redirect_uri(self.by.organisation)}

    def save(self, form: forms.Form) -> str:
        actions.save_provider(by=self.by, **form.cleaned_data)
        self.say("Saved single sign-on.")
        return PAGE


class RemoveProvider(ActionView):
    def act(self) -> str:
        actions.remove_provider(by=self.by)
        self.say("Removed single sign-on.")
        return PAGE


class Require(ActionView):
    def act(self) -> str:
        required = self.request.POST.get("required") == "yes"
        actions.set_required(required, by=self.by)
        self.say("Single sign-on is now required." if required else "Passwords work again.")
        return PAGE


class MapGroup(FormPage):
    form_class = GroupForm
    title = "Map a group to a team"
    purpose = "At each sign-in, people with the group join the team, and people without it leave the team."
    submit_label = "Map the group"
    cancel_url = PAGE

    def load(self) -> None:
        self.by.require_admin("map a group to a team")

    def save(self, form: forms.Form) -> str:
        mapping = actions.map_group(by=self.by, **form.cleaned_data)
        self.say(f"{mapping.team} now follows the group {mapping.group}.")
        return PAGE


class UnmapGroup(ActionView):
    def act(self) -> str:
        mapping = GroupTeam.objects.fetch(pk=self.kwargs["id"])
        actions.unmap_group(mapping, by=self.by)
        self.say(f"{mapping.team} no longer follows the group {mapping.group}.")
        return PAGE
