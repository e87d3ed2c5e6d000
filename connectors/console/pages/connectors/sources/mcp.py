import re

from django.contrib import messages
from django.utils.http import urlencode

from connectors.console.pages.connectors.setting_forms import AddressForm
from connectors.console.pages.connectors.sources.base import SourceStep
from connectors.registry.actions.documents import read_document
from people.errors import Invalid
from people.middleware import PageRequest

_DOCUMENT = re.compile(r"(\.json|\.ya?ml|/(openapi|swagger|api-?docs|schema|spec)(/v?\d+)?)/?$", re.I)


class McpForm(AddressForm):
    names = ("secret_address",)


class McpStep(SourceStep):
    kind = "mcp"
    label = "MCP server"
    subtitle = (
        "MCP, the Model Context Protocol, is a standard way for a system to offer tools to AI agents. "
        "Patchbay asks the system what it can do. Nothing is changed there."
    )
    form_class = McpForm
    fields_template = "console/connectors/sources/mcp.html"

    def detour(self, form: McpForm, request: PageRequest) -> str:
        """The address of an OpenAPI document leads on as a REST API."""
        entered = form.cleaned_data
        is_plain = not (entered["secret_address"] or "connection" in request.GET)
        if not (is_plain and _DOCUMENT.search(entered["address"].partition("?")[0])):
            return ""
        try:
            document = read_document(by=request.principal, url=entered["address"])
        except Invalid:
            return ""
        messages.info(request, "That address holds an OpenAPI document, so this carries on as a REST API.")
        return f"?{urlencode({'kind': 'openapi', 'document': document.pk, 'name': entered['name']})}"
