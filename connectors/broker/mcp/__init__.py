"""Each agent as an MCP server. A request goes through `transport`, `admission` and `server`; a call, `tool_call`."""
