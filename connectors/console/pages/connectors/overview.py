"""A connector's own page: how it stands, its review, and a call to try."""

import time
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse, HttpResponseBase
from django_htmx.http import HttpResponseStopPolling

from connectors.broker.calls import failures
from connectors.console.pages.connectors.agent_forms import acts_for, with_audience
from connectors.console.pages.connectors.base import ConnectorView, ReviewView
from connectors.console.pages.connectors.try_call import CallChoices, answer_to, read_answer
from connectors.console.pages.fields import SecretField
from connectors.registry.access import connectors_wanting_own_key, refuse, visible_connectors
from connectors.registry.actions.states import return_draft
from connectors.registry.health.checks import request_check_if_stale
from connectors.registry.listing.actions import run_test
from connectors.registry.overview import own_keys
from connectors.registry.permissions import why_not_manage
from connectors.toolsets.shared_key import agents_with_triggers
from connectors.toolsets.warnings import warnings_for, with_contents
from people import page_urls
from people.errors import Invalid
from people.models import Agent
from people.presses import repeatable
from vault.secret import Secret

_WATCHED_SECONDS = 600
"""So that a forgotten tab does not keep a server checked."""


class ReturnForm(forms.Form):
    note = forms.CharField(label="What should change?", widget=forms.Textarea({"rows": 3}))


class WatchForm(forms.Form):
    """What an open page polls with."""

    health = forms.CharField()
    until = forms.IntegerField()


class OwnTestForm(forms.Form):
    key = SecretField(label="Your own key", help_text="If it works, it is saved as yours.")


class ConnectorPage(ReviewView):
    template_name = "console/connectors/overview.html"
    fragments = ("try",)

    def load(self) -> None:
        self.connector = visible_connectors().fetch(slug=self.kwargs["slug"])
        if not self.standing.manages:
            self.template_name = "console/connectors/summary.html"
        self.trial = None
        if self.standing.manages and not self.is_draft:
            self.trial = CallChoices(self.connector, self.request.POST or self.request.GET)

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        watch, until = WatchForm(request.GET), int(time.time()) + _WATCHED_SECONDS
        is_poll = self.is_htmx and watch.is_valid()
        if is_poll and (until := watch.cleaned_data["until"]) < time.time():
            return HttpResponseStopPolling(headers={"HX-Reswap": "none"})
        if self.standing.manages:
            request_check_if_stale(self.connector)
        if is_poll and watch.cleaned_data["health"] == self.connector.status.health:
            return HttpResponse(status=204)
        return self.render(watched_until=until)

    def get_context(self) -> dict[str, Any]:
        context: dict[str, Any] = {}
        if connectors_wanting_own_key(self.by).filter(pk=self.connector.pk).exists():
            context["own_key_url"] = page_urls.own_key(self.connector.slug)
            context["own_key"] = own_keys(self.person).get(self.connector.pk)
        if not self.is_draft:
            groups = failures.grouped(self.connector, by=self.by, everyones=self.standing.manages)
            is_cut = sum(group.count for group in groups) == failures.MOST_GROUPED
            cover = f"The latest {failures.MOST_GROUPED:,}" if is_cut else "Those of the last seven days"
            context |= {"failures": groups, "failures_cover": f"{cover}, by reason."}
        if self.trial:
            context["form"] = self.trial.form()
        elif self.standing.manages:
            context |= {"return_form": ReturnForm(), "test_form": OwnTestForm(), "set_up": self._set_up()}
        return context

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        refuse(why_not_manage(self.standing))
        if "note" in request.POST:
            return self.submit(ReturnForm(request.POST), self._return, name="return_form")
        if "key" in request.POST:
            return self.submit(OwnTestForm(request.POST), self._test, name="test_form")
        if self.trial is None or self.trial.tool is None:
            raise Invalid("There is no call to try yet: the connector must be live, and an agent must hold a tool.")
        return self.submit(self.trial.form(request.POST), self._call)

    def _call(self, form: Any) -> HttpResponseBase:
        assert self.trial is not None  # noqa: S101
        # The form's own attempt makes a repeat read the first call's answer.
        return repeatable(self.render(form=form, answer=answer_to(self.trial, form.arguments(), self.request)))

    def _return(self, form: ReturnForm) -> str:
        return_draft(self.connector, form.cleaned_data["note"], by=self.by)
        self.say("Returned it with your note.")
        return self.url

    def _test(self, form: OwnTestForm) -> str:
        outcome = run_test(self.connector, by=self.by, key=Secret(form.cleaned_data["key"]))
        if not outcome.ok:
            raise Invalid.field("key", outcome.message)
        self.report(outcome)
        return self.url

    def _set_up(self) -> list[dict[str, Any]]:
        toolsets, triggered = with_contents(self.connector.toolsets.order_by("pk")), agents_with_triggers()
        holders = with_audience(Agent.objects.filter(toolsets__connector=self.connector).distinct())
        audiences = {agent.pk: acts_for(agent) for agent in holders}
        return [
            {
                "toolset": toolset,
                "agents": [(agent, audiences.get(agent.pk)) for agent in toolset.agents.all()],
                "warnings": warnings_for(toolset, triggered),
            }
            for toolset in toolsets
        ]


class CallOutcome(ConnectorView):
    """Polled while a tried call waits for approval."""

    template_name = "console/connectors/_answer.html"

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        answer = read_answer(self.kwargs["id"], self.by)
        response = self.render(answer=answer)
        if answer.waits:
            response["HX-Reswap"] = "none"
        return response
