"""The queue of approvals."""

from collections import Counter
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.template.defaultfilters import pluralize

from audit.text import printable
from connectors.broker.approvals import actions, queue
from connectors.broker.models import Approval, Status
from connectors.console.pages.activity.arguments import side_by_side
from connectors.console.pages.activity.card import RejectForm
from connectors.console.pages.activity.words import outcome_of
from connectors.console.pages.base import PageView
from connectors.console.pages.pagination import paginate

_ANSWERED_SHOWN = 20
_TOO_LATE = {"label": "No longer waiting, so left alone", "tone": "warning"}


class Queue(PageView):
    template_name = "console/approvals/queue.html"
    fragments = ("queue",)

    def get_context(self) -> dict[str, Any]:
        answered = queue.answered_for(self.person, _ANSWERED_SHOWN)
        still_open = set(queue.waiting().filter(pk__in=[it.pk for it in answered]).values_list("pk", flat=True))
        outcomes = []
        for approval in answered:
            lapsed = approval.call.status == Status.WAITING and approval.pk not in still_open
            outcomes.append((approval, outcome_of(approval, Status.EXPIRED if lapsed else approval.call.status)))
        waiting = queue.waiting_for(self.by)
        page = paginate(self.request, waiting, actions.MOST_AT_ONCE)
        arguments = {card.approval.pk: card.arguments for card in queue.cards(page.rows)}
        return {
            "page": page,
            "groups": [_group(approvals, arguments) for approvals in queue.grouped(page.rows)],
            "waiting_ids": [it.pk for it in waiting],
            "answered": outcomes,
        }

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        """Decides the calls that were ticked, by their ids, and so none that came after the page was drawn."""
        ids, verdict, rejection = request.POST.getlist("ids"), request.POST.get("verdict"), RejectForm(request.POST)
        if verdict not in ("approve", "reject") or not 0 < len(ids) <= actions.MOST_AT_ONCE:
            messages.warning(request, "Tick the calls that you want to decide. Nothing was decided.")
        elif not rejection.is_valid():
            messages.warning(request, "A reason can have at most 400 characters. Nothing was decided.")
        else:
            ids, reason = [printable(it, 40) for it in ids], rejection.cleaned_data["reason"]
            self._tell(actions.decide_many(ids, approving=verdict == "approve", by=self.by, reason=reason))
        return self.go("/approvals")

    def _tell(self, decided: list[actions.Decided]) -> None:
        outcomes = [outcome_of(it.approval, it.approval.call.status) if it.approval else _TOO_LATE for it in decided]
        counts = Counter(outcome["label"] for outcome in outcomes)
        words = " ".join(f"{label}: {count} call{pluralize(count)}." for label, count in counts.items())
        went_well = all(outcome["tone"] in ("success", "neutral", "info") for outcome in outcomes)
        messages.add_message(self.request, messages.SUCCESS if went_well else messages.WARNING, words)


def _group(approvals: list[Approval], arguments: dict[str, Any]) -> dict[str, Any]:
    names, rows = side_by_side([arguments[it.pk] for it in approvals])
    return {
        "first": approvals[0],
        "names": names,
        "rows": list(zip(approvals, rows, strict=True)),
        "tickable": sum(row is not None for row in rows),
    }
