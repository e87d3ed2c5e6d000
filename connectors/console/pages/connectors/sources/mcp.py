from connectors.console.pages.connectors.setting_forms import AddressForm
from connectors.console.pages.connectors.sources.base import SourceStep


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
