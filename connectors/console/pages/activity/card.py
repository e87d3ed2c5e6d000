"""One approval: what is asked, the decision, and afterwards the outcome."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone
from django.utils.http import url_has_allowed_host_and_scheme

from connectors.assistant.chats.access import readable_chats
from connectors.broker.approvals import actions, queue, standing
from connectors.broker.calls import payloads
from connectors.broker.models import Status
from connectors.console.pages.activity.arguments import drawn_arguments
from connectors.console.pages.activity.standing_form import MOST_ARGUMENTS, StandingForm
from connectors.console.pages.activity.words import KEYS, given_in_words, outcome_of
from connectors.console.pages.base import PageView
from people import page_urls
from people.errors import Conflict, NotFound, Problem
from people.models import Person
from vault.sealing import load_keyring


class RejectForm(forms.Form):
    reason = forms.CharField(
        label="Reason for rejecting", max_length=400, required=False, help_text="The agent is told this."
    )


class ApprovalPage(PageView):
    template_name = "console/approvals/card.html"

    def load(self) -> None:
        self.approval, _ = queue.approval_for(self.person, self.kwargs["approval_id"])

    def refuse(self, problem: Problem) -> HttpResponseBase:
        if isinstance(problem, NotFound):
            return render(self.request, "console/approvals/not_yours.html", {"by": self.by}, status=404)
        return super().refuse(problem)

    def get_context(self) -> dict[str, Any]:
        approval = self.approval
        [card] = queue.cards([approval])
        arguments = card.arguments
        if approval.call.status == Status.REJECTED:
            arguments = payloads.rejected_by(self.person.pk, load_keyring(), approval.call_id)
        state = queue.state_of(approval)
        is_open = state == Status.WAITING
        mine = is_open and any(self.person in seat for seat in card.waits_for)
        part = self.request.GET.get("part", "")[:6]
        part_number = max(int(part), 1) if part.isdecimal() else 1
        return {
            "approval": approval,
            "about": approval.call.about,
            "run": approval.run,
            "chat": readable_chats(self.by).filter(conversation=approval.run.conversation_id).first(),
            "origin": approval.run.get_origin_display().lower(),
            "key": KEYS[approval.call.about["key_kind"]],
            "is_open": is_open,
            "mine": mine,
            "others": [seat for seat in card.waits_for if self.person not in seat] if is_open else [],
            "approved_by": Person.objects.filter(pk__in=approval.approved_by),
            "form": self._standing_form(card) if mine else None,
            "ahead": "ahead" in self.request.GET,
            "outcome": None if is_open else outcome_of(approval, state),
            "state": state,
            "arguments": None if arguments is None else drawn_arguments(arguments, part_number),
            "next": next((other for other in queue.waiting_for(self.by) if other != approval), None),
            "approve_form": forms.Form(),
            "reject_form": RejectForm(),
        }

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.POST.get("verdict") == "approve":
            return self.submit(forms.Form(request.POST), self._approve, name="approve_form")
        if request.POST.get("verdict") == "ahead":
            if form := self._standing_form(queue.cards([self.approval])[0], request.POST):
                return self.submit(form, self._approve_ahead)
            messages.warning(request, "This call can no longer be approved ahead, so nothing was decided.")
            return self.go(page_urls.approval(self.approval.pk))
        if request.POST.get("verdict") == "reject":
            return self.submit(RejectForm(request.POST), self._reject, name="reject_form")
        return self.render(status=400)

    def _standing_form(self, card: queue.Card, data: Any = None) -> StandingForm | None:
        offer = standing.offer_on(self.approval, self.person)
        if offer is None or card.arguments is None or len(card.arguments) > MOST_ARGUMENTS:
            return None
        run, tool = offer
        return StandingForm(
            data,
            agent=run.agent,
            tools=[tool],
            days=run.tenant.standing_days,
            shown=card.arguments,
            read=self.approval.reading,
            for_triggers=not run.asked,
        )

    def _approve(self, form: forms.Form) -> str:
        with self._unless_too_late():
            actions.approve(self.approval.pk, by=self.by)
        return page_urls.approval(self.approval.pk)

    def _approve_ahead(self, form: StandingForm) -> str:
        since = timezone.now()
        with self._unless_too_late():
            actions.approve(self.approval.pk, by=self.by, ahead=form.terms)
            if given := standing.in_force().filter(person=self.person, given_at__gte=since).first():
                self.say(given_in_words(given))
            else:
                messages.warning(self.request, "This call was refused, so nothing was approved ahead.")
        back = self.request.GET.get("ahead", "")
        is_ours = back.startswith("/") and url_has_allowed_host_and_scheme(back, None)
        return back if is_ours else page_urls.approval(self.approval.pk)

    def _reject(self, form: RejectForm) -> str:
        with self._unless_too_late():
            actions.reject(self.approval.pk, by=self.by, reason=form.cleaned_data["reason"])
        return page_urls.approval(self.approval.pk)

    @contextmanager
    def _unless_too_late(self) -> Iterator[None]:
        try:
            yield
        except Conflict as conflict:
            messages.warning(self.request, conflict.message)
