from typing import Any

from django import forms
from django.http import HttpResponse

from connectors.console.pages.base import ActionView, FormPage, PageView
from connectors.console.pages.pagination import paginate
from connectors.console.pages.people.people import AccessForm
from people import access, mail
from people.actions import invitations
from people.errors import Invalid
from people.models import Invitation

_SENT = "console/people/invited.html"


class InviteForm(AccessForm):
    emails = forms.CharField(
        label="Email addresses",
        widget=forms.Textarea({"rows": 4, "spellcheck": "false", "autocapitalize": "none"}),
        help_text="One or many. Paste them from a spreadsheet or from the To line of a message.",
    )

    field_order = ["emails"]


class Invite(FormPage):
    form_class = InviteForm
    title, submit_label, cancel_url = "Invite people", "Send invitations", "/people"
    purpose = "Each person gets an email, and you get a link that you can pass on yourself."

    def load(self) -> None:
        self.by.require_admin("invite people")
        if not mail.can_send():
            self.purpose = "This Patchbay has no mail server, so you get a link for each person to pass on yourself."
            self.submit_label = "Make links"

    def save(self, form: forms.Form) -> HttpResponse:
        terms = dict(form.cleaned_data)
        try:
            invited = invitations.invite(terms.pop("emails"), by=self.by, **terms)
        except Invalid as problem:
            if "roles" in problem.fields:
                raise
            raise Invalid.field("emails", problem.message) from problem
        self.template_name = _SENT
        return self.render(**_outcome(invited.sent), already_members=invited.already_members)


def _outcome(sent: list[invitations.Sent]) -> dict[str, Any]:
    return {
        "sent": sent,
        "all_links": "\n".join(f"{one.invitation.email} {one.link}" for one in sent),
    }


class InvitationList(PageView):
    template_name = "console/people/invitations.html"
    fragments = ("results",)

    def load(self) -> None:
        self.by.require_admin("see invitations")

    def get_context(self) -> dict[str, Any]:
        found = access.visible_invitations(self.by).filter(email__icontains=self.query)
        return {"page": paginate(self.request, found.order_by("email"))}


class RenewInvitation(ActionView):
    template_name = _SENT

    def act(self) -> HttpResponse:
        sent = invitations.renew_invitation(Invitation.objects.fetch(pk=self.kwargs["id"]), by=self.by)
        return self.render(**_outcome([sent]))


class RevokeInvitation(ActionView):
    def act(self) -> None:
        invitation = Invitation.objects.fetch(pk=self.kwargs["id"])
        invitations.revoke_invitation(invitation, by=self.by)
        self.say(f"Revoked the invitation for {invitation}.")
