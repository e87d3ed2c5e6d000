"""What the buttons at the top of a connector's page do."""

from typing import Any

from django import forms

from connectors.console.pages.base import ActionView, FormPage
from connectors.console.pages.connectors.base import ConnectorView, ReviewView
from connectors.registry.actions import states
from connectors.registry.actions.connectors import delete_connector
from connectors.registry.listing.actions import refresh_tools, run_test
from connectors.registry.validators import clean_name
from people.errors import Invalid


class ConnectorButton(ConnectorView, ActionView):
    pass


class RunTest(ConnectorButton):
    def act(self) -> None:
        self.report(run_test(self.connector, by=self.by))


class RefreshTools(ConnectorButton):
    def act(self) -> None:
        self.report(refresh_tools(self.connector, by=self.by))


class PauseConnector(ConnectorButton):
    def act(self) -> None:
        states.pause_connector(self.connector, by=self.by)
        self.say(f"Paused {self.connector}.")


class Resume(ConnectorButton):
    def act(self) -> None:
        states.resume_connector(self.connector, by=self.by)
        self.say(f"Resumed {self.connector}.")


class MakeLive(ReviewView, ActionView):
    saves_under_lock = True

    def act(self) -> str:
        if self.is_draft and self.by.is_admin:
            self.require_as_shown()
        states.make_live(self.connector, by=self.by, understood=self.understood)
        self.say(f"{self.connector} is live. Try a call to see it work.")
        return self.url


class SendForReview(ConnectorButton):
    def act(self) -> str:
        states.send_for_review(self.connector, by=self.by)
        self.say("Sent for review.")
        return self.url


class DeleteForm(forms.Form):
    name = forms.CharField(label="Type its name to confirm", widget=forms.TextInput({"autocomplete": "off"}))


class DeleteConnector(ConnectorView, FormPage):
    template_name = "console/connectors/delete.html"
    form_class = DeleteForm

    def get_context(self) -> dict[str, Any]:
        return {"toolsets": self.connector.toolsets.count()}

    def save(self, form: DeleteForm) -> str:
        if clean_name(form.cleaned_data["name"]).casefold() != self.connector.name.casefold():
            raise Invalid.field("name", f"That is not its name. Type {self.connector}.")
        delete_connector(self.connector, by=self.by)
        self.say(f"Deleted {self.connector}.")
        return "/connectors"
