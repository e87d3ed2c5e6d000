from connectors.console.pages.connectors.setting_forms import AddressForm
from connectors.console.pages.connectors.sources.base import SourceStep


class McpForm(AddressForm):
    names = ("secret_address",)


class McpStep(SourceStep):
    kind = "mcp"
    label = "MCP server"
    form_class = McpForm
    fields_template = "console/connectors/sources/mcp.html"
