from typing import Any

from allauth.mfa.utils import is_mfa_enabled
from django import forms
from django.db.models import Exists, OuterRef

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.pagination import paginate
from people import access
from people.actions import consents, people
from people.actions.accounts import is_proved
from people.models import FrontEndConsent, Token, TokenKind


class OwnNameForm(forms.Form):
    name = forms.CharField(
        label="Your name",
        max_length=120,
        required=False,
        widget=forms.TextInput({"autocomplete": "name"}),
        help_text="Colleagues see it on approvals and in lists.",
    )


class Profile(FormPage):
    template_name = "console/people/profile.html"
    form_class = OwnNameForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {"name": self.person.name}}

    def get_context(self) -> dict[str, Any]:
        user = self.person.user
        return {
            "person": self.person,
            "teams": self.person.teams.order_by("name"),
            "manages": [] if self.by.is_admin else access.managed_teams(self.by).order_by("name"),
            "has_mfa": is_mfa_enabled(user),
            "proved": user is not None and is_proved(user),
        }

    def save(self, form: forms.Form) -> str:
        people.change_person(self.person, by=self.by, **form.cleaned_data)
        self.say("Saved your name.")
        return "/profile"


class FrontEnds(PageView):
    template_name = "console/people/front_ends.html"

    def get_context(self) -> dict[str, Any]:
        consent = FrontEndConsent.objects.filter(person=self.person, token=OuterRef("pk"))
        front_ends = access.front_ends().annotate(allowed=Exists(consent))
        return {"page": paginate(self.request, front_ends.order_by("name", "pk"))}


class AllowFrontEnd(ActionView):
    def act(self) -> None:
        token = Token.objects.fetch(pk=self.kwargs["id"], kind=TokenKind.VOUCH)
        consents.allow_front_end(token, by=self.by)
        self.say(f"{token} may now use your own keys.")


class WithdrawFrontEnd(ActionView):
    def act(self) -> None:
        token = Token.objects.fetch(pk=self.kwargs["id"], kind=TokenKind.VOUCH)
        consents.disallow_front_end(token, by=self.by)
        self.say(f"{token} can no longer use your own keys.")
