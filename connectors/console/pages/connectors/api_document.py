"""A REST API's own tabs: its document, and which of its operations become tools."""

from collections import Counter
from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponseBase

from connectors.console.pages.base import FormPage
from connectors.console.pages.connectors.base import ConnectorView
from connectors.console.pages.connectors.setting_forms import LITERAL
from connectors.console.pages.connectors.sources.openapi import DocumentForm
from connectors.console.pages.pagination import paginate
from connectors.registry import documents
from connectors.registry.access import refuse
from connectors.registry.actions.connectors import change_connector
from connectors.registry.connector_settings import clean_settings
from connectors.registry.listing.actions import refresh_tools
from connectors.registry.permissions import why_not_set
from connectors.upstream.openapi.configuration import MAX_TOOLS
from people.errors import Invalid


class ApiDocumentPage(ConnectorView, FormPage):
    def load(self) -> None:
        super().load()
        self.is_rest = self.connector.connection.kind == "openapi"
        self.document = documents.document_of(self.connector)
        self.locked = why_not_set(self.standing, "operations")

    def get(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        return super().get(request, **kwargs) if self.is_rest else self.go(self.url)

    def post(self, request: HttpRequest, **kwargs: Any) -> HttpResponseBase:
        if not self.is_rest:
            return self.go(self.url)
        refuse(self.locked)
        return super().post(request, **kwargs)

    def apply(self, **settings: Any) -> bool:
        """Saves, and lists the tools again. Returns whether History has news."""
        outcome = refresh_tools(change_connector(self.connector, by=self.by, **settings), by=self.by)
        self.report(outcome)
        return bool(outcome.changes)


class ImportAgainForm(DocumentForm):
    test_operation = forms.CharField(
        label="Test operation",
        required=False,
        help_text="A GET with no arguments that tries a key, such as GET /me. Left empty, Patchbay looks for one.",
        widget=forms.TextInput(LITERAL),
    )


class DocumentTab(ApiDocumentPage):
    template_name = "console/connectors/document.html"
    form_class = ImportAgainForm

    def get_form_kwargs(self) -> dict[str, Any]:
        return {"connector": self.connector, "by": self.by}

    @property
    def elsewhere(self) -> list[str]:
        """The document's servers, when the connector's address is none of them."""
        named = [server for server in self.document.about["servers"] if "://" in server] if self.document else []
        return [] if self.connector.connection.address.rstrip("/") in named else named

    def save(self, form: ImportAgainForm) -> str:
        settings = {"test_operation": form.cleaned_data["test_operation"]}
        self._check_test_operation(form)
        if form.cleaned_data["document"]:
            settings |= {"document_id": form.read().pk, "document_url": None}
        else:
            settings["document_url"] = form.cleaned_data["document_url"]
        return f"{self.url}/{'history' if self.apply(**settings) else 'document'}"

    def _check_test_operation(self, form: ImportAgainForm) -> None:
        """Once saved, one that the document lacks would stop every listing."""
        typed = form.cleaned_data["test_operation"]
        at_hand = form.cleaned_data["document"] or (None if "document_url" in form.changed_data else self.document)
        if not (typed and at_hand):
            return
        reads = [each for each in at_hand.operations if each["method"] == "GET" and "{" not in each["path"]]
        named = clean_settings({"kind": "openapi", "test_operation": typed})["test_operation"]
        if not any(named in (each["name"], f"GET {each['path']}") for each in reads):
            raise Invalid.field("test_operation", f"The document has no GET without arguments called {named}.")


class OperationsTab(ApiDocumentPage):
    """The search is in the address, so a button acts on every match and not just on the page that is shown."""

    template_name = "console/connectors/operations.html"
    form_class = forms.Form
    fragments = ("results",)

    def load(self) -> None:
        super().load()
        self.operations = self.document.operations if self.document else []
        self.found = documents.matching(self.operations, tag=self.request.GET.get("tag", ""), words=self.query)
        self.picked = documents.picked_names(self.connector, self.operations)
        self.must_pick = len(self.picked) > MAX_TOOLS
        if self.must_pick:
            self.picked = set(self.connector.tools.filter(on=True).values_list("name", flat=True))

    def get_context(self) -> dict[str, Any]:
        tags = Counter(tag for operation in self.operations for tag in operation["tags"])
        return {"page": paginate(self.request, self.found, 100), "tags": sorted(tags.items()), "most": MAX_TOOLS}

    def save(self, form: forms.Form) -> str:
        posted, found = self.request.POST, {operation["name"] for operation in self.found}
        ticked, was = found & set(posted.getlist("picked")), set(posted.getlist("was_picked"))
        by_button = {"only": found, "add": self.picked | found, "remove": self.picked - found}
        picked = by_button.get(posted.get("pick", ""), (self.picked - (was - ticked)) | (ticked - was))
        if not 0 < len(picked) <= MAX_TOOLS:
            raise Invalid(f"That would pick {len(picked):,} operations. Pick from 1 to {MAX_TOOLS}.")
        # With all of them picked, those that the document gains later are listed too.
        self.apply(operations=None if picked >= {each["name"] for each in self.operations} else sorted(picked))
        return self.request.get_full_path()
