"""Sets all of a Google connector's tool switches at once."""

from connectors.registry.access import managed_connector
from connectors.registry.actions.tools import switch_tools
from connectors.registry.google.workspaces import workspace_of
from connectors.registry.kinds import Kind, ToolState
from connectors.registry.models import Connector
from connectors.upstream.google.classify import Preset, preset_tools
from people.changes import changing
from people.errors import Conflict, Invalid
from people.principal import Principal


def apply_preset(connector: Connector, name: str, *, by: Principal) -> list[str]:
    """The tools that are now on. Destructive ones stay off unless the connector allows them."""
    with changing(by):
        connector = managed_connector(by, pk=connector.pk)
        if not connector.is_google:
            raise Invalid("Only a Google Workspace connector has presets.", code="not_google")
        wanted = preset_tools(workspace_of(connector), _preset(name))
        switches = {
            tool: tool in wanted
            and state != ToolState.GONE
            and (kind != Kind.DESTRUCTIVE or connector.allow_destructive)
            for tool, kind, state in connector.tools.order_by("name").values_list("name", "kind", "state")
        }
        if not switches:
            raise Conflict("Test the connector first, so that its tools are listed.", code="not_tested")
        switch_tools(connector, switches, by=by)
        return [tool for tool, on in switches.items() if on]


def _preset(name: str) -> Preset:
    try:
        return Preset("_".join(name.lower().replace("-", " ").split()))
    except ValueError:
        raise Invalid.field("preset", f"The preset is one of: {', '.join(Preset)}.") from None
