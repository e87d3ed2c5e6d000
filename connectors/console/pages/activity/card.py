"""One approval: what is asked, the decision, and afterwards the outcome."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

from django import forms
from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.shortcuts import render
from django.utils import timezone

from connectors.broker.approvals import actions, queue, standing
from connectors.broker.models import Status
from connectors.console.pages.activity.arguments import drawn_arguments
from connectors.console.pages.activity.words import KEYS, outcome_of
from connectors.console.pages.base import PageView
from people import page_urls
from people.errors import Conflict, NotFound, Problem
from people.models import Person

_STANDING = [(1, "1 hour"), (8, "8 hours"), (24, "1 day"), (7 * 24, "7 days"), (30 * 24, "30 days")]


class ApproveForm(forms.Form):
    standing_hours = forms.TypedChoiceField(
        label="Standing approval",
        choices=[("", "None: ask me every time"), *((hours, f"For {words}") for hours, words in _STANDING)],
        coerce=int,
        required=False,
        help_text="Lets this agent use this tool for you with any arguments, except in review mode.",
    )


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
        state = queue.state_of(approval)
        is_open = state == Status.WAITING
        mine = is_open and any(self.person in seat for seat in card.waits_for)
        part = self.request.GET.get("part", "")[:6]
        part_number = max(int(part), 1) if part.isdecimal() else 1
        return {
            "approval": approval,
            "about": approval.call.about,
            "run": approval.run,
            "origin": approval.run.get_origin_display().lower(),
            "key": KEYS[approval.call.about["key_kind"]],
            "is_open": is_open,
            "mine": mine,
            "others": [seat for seat in card.waits_for if self.person not in seat] if is_open else [],
            "approved_by": Person.objects.filter(pk__in=approval.approved_by),
            "may_stand": mine
            and approval.call.about["kind"] == "write"
            and "rules" not in approval.call.about
            and len(card.waits_for) == 1
            and "mcp" not in approval.call.about["actor"],
            "outcome": None if is_open else outcome_of(approval, state),
            "state": state,
            "arguments": None if card.arguments is None else drawn_arguments(card.arguments, part_number),
            "next": next((other for other in queue.waiting_for(self.by) if other != approval), None),
            "approve_form": ApproveForm(),
            "reject_form": RejectForm(),
        }

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if request.POST.get("verdict") == "approve":
            return self.submit(ApproveForm(request.POST), self._approve, name="approve_form")
        if request.POST.get("verdict") == "reject":
            return self.submit(RejectForm(request.POST), self._reject, name="reject_form")
        return self.render(status=400)

    def _approve(self, form: ApproveForm) -> str:
        hours = form.cleaned_data["standing_hours"]
        with self._unless_too_late():
            actions.approve(
                self.approval.pk,
                by=self.by,
                ahead=standing.Terms(timezone.now() + timedelta(hours=hours)) if hours else None,
            )
        return page_urls.approval(self.approval.pk)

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
