"""Asking for access, and the page that a request's notice opens."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from audit.text import printable
from connectors.broker.access_requests import actions
from connectors.broker.access_requests.remedies import Remedy, lack_of
from connectors.console.pages.base import FormPage
from connectors.console.pages.fields import RadioCards
from connectors.console.pages.people.agent_forms import LimitsForm
from people import page_urls
from people.errors import Conflict, Forbidden
from people.models import Agent

DECLINE = "decline"


def _words(label: str, **options: Any) -> forms.CharField:
    return forms.CharField(label=label, max_length=actions.LONGEST_WORDS, widget=forms.Textarea({"rows": 3}), **options)


class RequestForm(forms.Form):
    creates = True
    reason = _words("What do you need it for?", help_text="It goes to those who can give it, and into the audit log.")


class NewRequest(FormPage):
    template_name = "console/access/new.html"
    form_class = RequestForm

    def load(self) -> None:
        # Any agent, since opening a run tells a member as much.
        self.agent = Agent.objects.fetch(slug=printable(self.request.GET.get("agent", ""), 200).strip().lower())
        self.tool = actions.canonical_name(self.request.GET.get("tool", ""))
        self.refusal, _, self.other = lack_of(self.person, self.agent, self.tool)
        self.earlier = actions.open_requests().filter(person=self.person, agent=self.agent, tool=self.tool).first()
        self.manages = self.by.manages(self.agent.team_id)

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"initial": {"reason": self.earlier.reason if self.earlier else ""}}

    def save(self, form: RequestForm) -> str:
        made = actions.ask(self.agent, self.tool, form.cleaned_data["reason"], by=self.by)
        return page_urls.access_request(made.pk)


class AnswerForm(LimitsForm):
    creates = True
    answer = forms.ChoiceField(error_messages={"invalid_choice": "That change no longer fits. Choose again."})
    note = _words("A word for them", required=False)

    field_order = ["answer"]

    def __init__(self, *, remedies: list[Remedy], **options: Any) -> None:
        terms = dict(remedies[0].terms) if remedies else {}
        if terms.get("expires_at"):
            terms["expires_at"] = terms["expires_at"].date()
        super().__init__(initial={"answer": remedies[0].key if remedies else DECLINE, **terms}, **options)
        for name in LimitsForm.base_fields.keys() - terms.keys():
            del self.fields[name]
        field = self.fields["answer"]
        field.widget = RadioCards({**{it.key: it.effect for it in remedies}, DECLINE: "Nothing changes."})
        field.choices = [*((it.key, it.title) for it in remedies), (DECLINE, "Decline")]  # type: ignore[attr-defined]


class OneRequest(FormPage):
    template_name = "console/access/request.html"
    form_class = AnswerForm
    saves_under_lock = True

    def load(self) -> None:
        self.asked = actions.visible_request(self.kwargs["id"], by=self.by)
        self.refusal, self.remedies = None, []
        if self.asked.is_open:
            lack = actions.lack_for(self.asked)
            self.refusal = lack.refusal
            self.remedies = list({it.key: it for it in actions.choices(self.asked, lack, by=self.by)}.values())
        self.may_answer = self.refusal is not None and (bool(self.remedies) or self.by.is_admin)

    def facts_to_approve(self) -> dict[str, str]:
        return {it.title: it.effect for it in self.remedies}

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"remedies": self.remedies}

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if self.refusal is None:
            state = "was answered" if self.asked.answered_at else "was met in another way"
            raise Conflict(f"This request {state} meanwhile, so nothing was done.", code="already_answered")
        if not self.may_answer:
            raise Forbidden("Only someone who can give this access can answer.", code="admin_required")
        return super().post(request, **kwargs)

    def save(self, form: AnswerForm) -> str:
        key, note, person = form.cleaned_data["answer"], form.cleaned_data["note"], self.asked.person
        if key == DECLINE:
            actions.decline(self.asked, note, by=self.by)
            self.say(f"Declined, and told {person}.")
        else:
            self.require_as_shown([it.title for it in self.remedies if it.key == key])
            # An untouched date must not move an expiry that was set to the minute.
            terms = {name: form.cleaned_data[name] for name in form.changed_data if name in LimitsForm.base_fields}
            now = actions.grant(self.asked, key, note, by=self.by, understood=self.understood, **terms)
            self.say(f"Saved. {person} needs one more change." if now.is_open else f"Gave access, and told {person}.")
        return page_urls.access_request(self.asked.pk)
