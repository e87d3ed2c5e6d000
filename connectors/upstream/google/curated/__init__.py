"""The curated tools of the five built-in services. They need no Discovery document."""

from connectors.upstream.google.curated import calendar, docs, drive, gmail, sheets
from connectors.upstream.google.tool import GoogleTool

CURATED: dict[str, GoogleTool] = {
    tool.name: tool for service in (drive, gmail, calendar, sheets, docs) for tool in service.shelf.tools
}
