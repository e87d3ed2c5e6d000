from connectors.registry.models.connector import Connection, Connector, KeyFormat, KeyMode, State
from connectors.registry.models.document import ApiDocument
from connectors.registry.models.google_api import GoogleApi
from connectors.registry.models.history import ToolChange
from connectors.registry.models.key_wait import KeyWait
from connectors.registry.models.network import NetworkAllowance
from connectors.registry.models.status import ConnectorStatus
from connectors.registry.models.tool import Tool

__all__ = [
    "ApiDocument",
    "Connection",
    "Connector",
    "ConnectorStatus",
    "GoogleApi",
    "KeyFormat",
    "KeyMode",
    "KeyWait",
    "NetworkAllowance",
    "State",
    "Tool",
    "ToolChange",
]
