"""The built-in tool that reads on in a cut result."""

from connectors.broker.calls import reading_on
from connectors.broker.gate.facts import RunFacts, ToolFacts
from connectors.broker.mcp.definitions import hints_for
from connectors.broker.mcp.request import McpRequest
from connectors.broker.mcp.results import tool_error, with_call
from connectors.broker.results.uncut import READ_TOOL
from connectors.registry.kinds import Kind
from connectors.upstream.source import Json
from people.errors import Problem


def definitions(run: RunFacts, tools: list[ToolFacts]) -> list[Json]:
    if not reading_on.is_offered(run, tools):
        return []
    words = {"name": READ_TOOL, "title": reading_on.TITLE, "description": reading_on.DESCRIPTION}
    return [{**words, "inputSchema": reading_on.SCHEMA, "annotations": hints_for(Kind.READ)}]


async def call(request: McpRequest, arguments: Json) -> Json:
    await request.admission.confirm()
    try:
        report = (await reading_on.call_read_tool(request.run, request.admission.access, arguments)).report
    except Problem as problem:
        return tool_error(f"{problem.message} ({problem.code})")
    return with_call(report.result or {}, report)
