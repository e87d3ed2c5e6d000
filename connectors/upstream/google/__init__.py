"""Google Workspace as a source of tools."""
