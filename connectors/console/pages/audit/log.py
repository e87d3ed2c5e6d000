"""The Audit log, and one event from it."""

import json
from typing import Any
from urllib.parse import urlencode

from django import forms
from django.http import HttpRequest, HttpResponseBase

from audit.models import Link
from audit.queries import Selection
from audit.rows import Row
from audit.text import printable
from audit.types import EventType
from connectors.broker.calls import failures
from connectors.console.audit import retention
from connectors.console.audit.exports import download
from connectors.console.audit.filters import given_filters, select
from connectors.console.audit.programs import programs_behind
from connectors.console.pages.audit.sentences import Told, label
from connectors.console.pages.base import PageView
from connectors.console.pages.pagination import PAGE_SIZE, Page
from connectors.registry.kinds import Kind
from people.errors import Invalid, NotFound
from people.principal import Principal

_OUTCOMES = ["ok", "tool_error", "refused", "rejected", "expired", "outcome_unknown"]
_OUTCOMES += ["upstream_error", "upstream_timeout", "upstream_unreachable", "result_too_large"]
_ALWAYS_SHOWN = ("type", "person", "connector", "outcome")


def _text(hint: str) -> forms.CharField:
    return forms.CharField(required=False, widget=forms.TextInput({"placeholder": hint, "autocomplete": "off"}))


def _one_of(values: list[str], **options: Any) -> forms.CharField:
    choices = sorted(((value, "OK" if value == "ok" else label(value)) for value in values), key=lambda pair: pair[1])
    return forms.CharField(required=False, widget=forms.Select(choices=[("", "Any"), *choices]), **options)


def _told(rows: list[Row], by: Principal) -> list[Told]:
    programs = programs_behind({row["credential"] for row in rows}, by=by)
    return [Told(row, programs.get(row["credential"], "")) for row in rows]


class FilterForm(forms.Form):
    """Only draws the filters. `select` reads them, as it does for the API."""

    type = _one_of(EventType.values, label="Event")
    person = _text("Email or name")
    connector = _text("Name")
    outcome = _one_of(_OUTCOMES)
    kind = _one_of(Kind.values, label="Read or write")
    rule = _text("Name")
    actor = _text("Who did it")
    agent = _text("Name")
    tool = _text("Name on its server")
    run = _text("Its id")
    since = _text("YYYY-MM-DD HH:MM, in UTC")
    until = _text("YYYY-MM-DD HH:MM, in UTC")


class AuditLog(PageView):
    template_name = "console/audit/log.html"

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        typed = request.GET.dict()
        try:
            given = given_filters(typed)
            selection = select(given, by=self.by)
        except Invalid as problem:
            return self.render(status=400, problem=problem.message, **self._filters(typed))
        chosen = {name: value for name, value in selection.equal.items() if name in ("type", "outcome")}
        chosen["kind"] = given.get("kind", "").lower()
        page = self._page(selection, given)
        return self.render(page=page, filters=urlencode(given), **self._filters(given | chosen))

    def _filters(self, values: dict[str, str]) -> dict[str, Any]:
        form = FilterForm(initial=values)
        more = [field for field in form if field.name not in _ALWAYS_SHOWN]
        shown = [form[name] for name in _ALWAYS_SHOWN]
        return {"fields": shown, "more_fields": more, "more_open": any(field.value() for field in more)}

    def _page(self, selection: Selection, given: dict[str, str]) -> Page[Told]:
        before = printable(self.request.GET.get("before", ""), 80)
        rows = selection.newest(PAGE_SIZE + 1, before)
        older = f"?{urlencode({**given, 'before': rows[PAGE_SIZE - 1]['id']})}" if len(rows) > PAGE_SIZE else ""
        newest = f"/audit?{urlencode(given)}" if before else ""
        return Page(_told(rows[:PAGE_SIZE], self.by), newest, older, "Newest", "Older")


class Export(PageView):
    """Posted, so that a link on another site cannot put an export on someone's record."""

    http_method_names = ["post"]

    def post(self, request: HttpRequest) -> HttpResponseBase:
        return download({**request.GET.dict(), "format": request.POST.get("format", "")}, by=self.by)


class OneEvent(PageView):
    template_name = "console/audit/event.html"
    event: Row

    def load(self) -> None:
        only_of = select({}, by=self.by).only_of
        found = Selection(self.by.organisation.pk, {"id": printable(self.kwargs["id"], 80)}, only_of=only_of).newest(1)
        if not found:
            raise NotFound("There is no such event.")
        self.event = found[0]

    @property
    def call_id(self) -> str:
        return str(self.event["data"].get("call", ""))

    def get_context(self) -> dict[str, Any]:
        context: dict[str, Any] = {"event": self.event, "told": _told([self.event], self.by)[0]}
        names = ("person", "agent", "connector", "tool", "run")
        context["about"] = [(label(name), name, self.event[name]) for name in names if self.event[name]]
        if self.call_id and "reason" in self.event["data"]:
            context["sentence"] = failures.sentence_of(self.event, by=self.by)
        if self.by.reads_record:
            context["link"] = Link.objects.filter(pk=self.event["id"]).first()
            context["kept"] = retention.kept_for_auditors(self.call_id).values_list("expires_at", flat=True).first()
        return context

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        text = json.dumps(retention.view_arguments(self.call_id, by=self.by), ensure_ascii=False, indent=2)
        # Invisible characters are shown as escapes, so that the arguments cannot look other than they are.
        shown = "".join(char if char.isprintable() or char == "\n" else json.dumps(char)[1:-1] for char in text)
        return self.render(arguments=shown)
