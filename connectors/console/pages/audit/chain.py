"""The chain's state, its checkpoints and retention."""

from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase, QueryDict
from django.utils.http import content_disposition_header

from audit import checkpoints
from connectors.console.audit import retention
from connectors.console.pages.base import PageView
from people.errors import NotFound


class RetentionForm(forms.Form):
    retention_days = forms.IntegerField(
        label="Days to keep events",
        required=False,
        min_value=retention.SHORTEST_RETENTION_DAYS,
        max_value=retention.LONGEST_RETENTION_DAYS,
        help_text=f"At least {retention.SHORTEST_RETENTION_DAYS}. Leave it empty to keep them for ever.",
    )


class ChainPage(PageView):
    template_name = "console/audit/chain.html"

    def load(self) -> None:
        self.state = retention.chain_state(by=self.by)

    def get_context(self) -> dict[str, Any]:
        return {"state": self.state, "form": self._form()}

    def _form(self, data: QueryDict | None = None) -> RetentionForm:
        return RetentionForm(data, initial={"retention_days": self.state.chain.retention_days})

    def post(self, request: HttpRequest) -> HttpResponseBase:
        self.by.require_admin("change how long the audit log is kept")
        return self.submit(self._form(request.POST), self._save)

    def _save(self, form: RetentionForm) -> str:
        days = form.cleaned_data["retention_days"]
        retention.change_retention(days, by=self.by)
        self.say(f"Events are now kept for {f'{days:,} days' if days else 'ever'}.")
        return "/audit/chain"


class CheckpointFile(PageView):
    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        checkpoint = retention.chain_state(by=self.by).checkpoint
        if checkpoint is None:
            raise NotFound("There is no signed chain to take a checkpoint of.")
        name = f"{self.by.organisation.slug}-checkpoint-{checkpoint.number}.jsonl"
        headers = {"Content-Disposition": content_disposition_header(True, name)}
        return HttpResponse(
            f"{checkpoints.to_line(checkpoint)}\n", content_type="application/x-ndjson", headers=headers
        )
