"""What only a Google connector has: its Google tab, its presets, and Diagnose."""

from dataclasses import replace
from typing import Any

from django.contrib import messages
from django.http import HttpRequest, HttpResponseBase
from django.template.defaultfilters import pluralize

from connectors.console.pages.base import ActionView, PageView
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.connectors.settings import SettingsTab
from connectors.console.pages.connectors.sources.google import WorkspaceForm
from connectors.registry.access import connectors_wanting_own_key
from connectors.registry.actions.connectors import change_connector
from connectors.registry.google.diagnosis import diagnose
from connectors.registry.google.presets import apply_preset
from connectors.registry.google.workspaces import workspace_of
from connectors.registry.listing.actions import refresh_tools
from people import page_urls
from people.errors import Invalid, Problem
from people.presses import repeatable


class GoogleTab(SettingsTab):
    template_name = "console/connectors/google/settings.html"
    form_class = WorkspaceForm  # type: ignore[assignment]

    def load(self) -> None:
        super().load()
        self.by.require_admin("change what a Google connector may reach")
        if not self.connector.is_google:
            raise Invalid("Only a Google Workspace connector has this page.", code="not_google")

    def save(self, form: Any) -> str:
        asked_for = workspace_of(self.connector).scopes
        connector = change_connector(self.connector, by=self.by, **form.settings())
        outcome = refresh_tools(connector, by=self.by)
        self.report(replace(outcome, message=f"Saved the settings. {outcome.message}"))
        if workspace_of(connector).scopes - asked_for:
            advice = "This needs more scopes. Add them in Google's console. People allow them by connecting again."
            messages.info(self.request, advice)
        return f"{self.url}/google"


class ApplyPreset(ConnectorView, ActionView):
    def act(self) -> None:
        on = len(apply_preset(self.connector, self.request.POST.get("preset", ""), by=self.by))
        hint = "" if self.is_draft else " An agent gets a tool once it is in one of its toolsets."
        self.say(f"{on} tool{pluralize(on, ' is,s are')} on.{hint}")


class Diagnose(PageView):
    template_name = "console/connectors/google/diagnosis.html"

    def load(self) -> None:
        self.connector = connectors_wanting_own_key(self.by).fetch(slug=self.kwargs["slug"])

    def get_context(self) -> dict[str, Any]:
        return {"profile": page_urls.own_key(self.connector.slug)}

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        try:
            return repeatable(self.render(diagnoses=diagnose(self.connector, by=self.by)))
        except Problem as problem:
            messages.error(request, problem.message)
            return self.go(page_urls.own_key(self.connector.slug))
