"""The first step for a REST API: its document is read, and then its address is confirmed."""

from typing import Any

from django import forms
from django.db.models import QuerySet
from django.utils.http import urlencode

from audit.text import printable
from connectors.console.pages.connectors.setting_forms import AddressForm, SettingsForm, address_input, setting_field
from connectors.console.pages.connectors.sources.base import SourceStep
from connectors.registry.actions.documents import read_document
from connectors.registry.documents import document_of
from connectors.registry.hidden import real_address
from connectors.registry.models import ApiDocument, Connector
from people.errors import Invalid, TooLarge
from people.middleware import PageRequest
from people.principal import Principal


class DocumentForm(SettingsForm):
    document = forms.FileField(
        label="Document",
        required=False,
        help_text="An OpenAPI 2.0 to 3.2 file, in JSON or YAML.",
        widget=forms.FileInput({"accept": ".json,.yaml,.yml,.txt"}),
    )
    document_url = setting_field("document_url", widget=address_input("https://api.example.com/openapi.json"))

    def __init__(self, *args: Any, by: Principal, **options: Any) -> None:
        super().__init__(*args, **options)
        self.by = by

    def clean_document(self) -> ApiDocument | None:
        """A page cannot put a file back into its field, so it is read at once, and a refused form offers it again."""
        kept, _, name = self.data.get("document-kept", "").partition(" ")
        if file := self.cleaned_data["document"]:
            try:
                document, name = read_document(by=self.by, content=file.read()), file.name
            except (Invalid, TooLarge) as problem:
                raise forms.ValidationError(f"{file.name} was not saved. {problem.message}") from None
        elif not kept:
            return None
        elif waiting := _given_by(self.by).filter(connector=None, pk=printable(kept, 40)).first():
            document = waiting
        else:
            raise forms.ValidationError("The file that you chose is no longer kept. Choose it again.")
        vars(self["document"]).update(kept=f"{document.pk} {name}", kept_name=name)
        return document

    def read(self) -> ApiDocument:
        """A file counts before an address, which the form may only be showing from last time."""
        file: ApiDocument | None = self.cleaned_data.get("document")
        url = self.cleaned_data.get("document_url")
        if not (file or url):
            raise Invalid.field("document", "Choose a file, or enter the document's address.")
        return file or read_document(by=self.by, url=url or "")


def _given_by(by: Principal) -> QuerySet[ApiDocument]:
    return ApiDocument.objects.filter(given_by=by.person).defer("packed", "request_lines")


class ApiAddressForm(AddressForm):
    names = ("secret_address",)
    address = setting_field(
        "address",
        help_text="Every call, and the key, goes here and nowhere else. Check that it is right.",
        widget=address_input("https://api.example.com/v1", list="servers"),
    )


class OpenApiStep(SourceStep):
    kind = "openapi"
    label = "REST API"
    form_class = DocumentForm
    fields_template = "console/connectors/sources/openapi_document.html"
    subtitle = "Patchbay makes tools from the API's OpenAPI document, sometimes called its Swagger file."
    submit_label = "Read the document"

    def at(self, request: PageRequest, connector: Connector | None) -> SourceStep:
        if connector:
            return ConfirmingStep(document_of(connector), is_new=False)
        read = _given_by(request.principal).filter(pk=request.GET.get("document", "")).first()
        return ConfirmingStep(read, is_new=True) if read else self

    def form_options(self, by: Principal) -> dict[str, Any]:
        return {"by": by}

    def detour(self, form: DocumentForm, request: PageRequest) -> str:
        return f"?{urlencode({**request.GET.dict(), 'document': form.read().pk})}"

    def sign_in(self, connector: Connector) -> dict[str, Any]:
        document = document_of(connector)
        ways = document.about["sign_ins"] if document else []
        # The endpoints are there for whoever prefers OAuth to the first way, too.
        clients = [{"oauth_client": way["oauth_client"]} for way in ways if "oauth_client" in way]
        return {**next(iter(clients), {}), **next(iter(ways), {})}


class ConfirmingStep(SourceStep):
    kind, label = OpenApiStep.kind, OpenApiStep.label
    form_class = ApiAddressForm
    fields_template = "console/connectors/sources/openapi_address.html"
    subtitle = "Confirm where the API is. The test makes one harmless read there."

    def __init__(self, document: ApiDocument | None, *, is_new: bool) -> None:
        self.document, self.is_new = document, is_new
        servers = document.about["servers"] if document else []
        self.servers = [server for server in servers if "://" in server]
        self.base_path = next((server for server in servers if server.startswith("/") and server != "/"), "")

    def initial(self) -> dict[str, Any]:
        return {"name": self.document.about["title"], "address": next(iter(self.servers), "")} if self.document else {}

    def settings(self, form: ApiAddressForm) -> dict[str, Any]:
        if not (self.document and self.is_new):
            return dict(form.cleaned_data)
        url = real_address(self.document, self.document.url)
        return {**form.cleaned_data, "document_id": self.document.pk, "document_url": url}
