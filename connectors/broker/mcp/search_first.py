"""Three fixed tools that find, describe and call the rest, so that a long list stays out of the model's context."""

import json
from collections import Counter
from typing import NamedTuple

from connectors.broker.arguments.checker import ArgumentChecker, CheckedArguments
from connectors.broker.gate.facts import ToolFacts
from connectors.broker.mcp import read_tool
from connectors.broker.mcp.definitions import definition_of, hints_for
from connectors.broker.mcp.request import McpRequest
from connectors.broker.mcp.results import tool_error
from connectors.broker.mcp.tool_call import ToolCallHandler
from connectors.broker.results.uncut import READ_TOOL
from connectors.broker.search.rank import best_first
from connectors.registry.kinds import Kind
from connectors.registry.schemas.tree import shorten
from connectors.upstream.source import Json
from people.api.json import dump
from people.fair import in_thread
from people.models import Discovery

FIND, DESCRIBE, CALL = "find_tools", "describe_tool", "call_tool"
MOST_LISTED = 50
_SYSTEMS_NAMED = 25
_DEFAULT_LIMIT = 8
_SUMMARY_LENGTH = 300
_NAME = {"type": "string", "description": "The tool's name, as find_tools gave it."}


def applies(discovery: str, offered: int) -> bool:
    return discovery == Discovery.SEARCH or (discovery == Discovery.AUTOMATIC and offered > MOST_LISTED)


def definitions(tools: list[ToolFacts]) -> list[Json]:
    systems = [name for name, _ in Counter(tool.connector.name for tool in tools).most_common()]
    named = ", ".join(systems[:_SYSTEMS_NAMED]) + (" and more" if len(systems) > _SYSTEMS_NAMED else "")
    strongest = max((Kind(tool.kind) for tool in tools), key=lambda kind: kind.rank, default=Kind.READ)
    return [
        {
            "name": name,
            "title": fixed.title,
            "description": fixed.description.format(systems=named or "none yet"),
            "inputSchema": fixed.schema,
            "annotations": hints_for(strongest if name == CALL else Kind.READ),
        }
        for name, fixed in FIXED.items()
    ]


def check(name: str, arguments: Json) -> CheckedArguments:
    return _CHECKERS[name].check(arguments)


def look_up(name: str, arguments: Json, offered: list[ToolFacts]) -> Json:
    """The result of either tool that only reads the offer. It may compute for a while: call it off the loop."""
    return (_find if name == FIND else _describe)(offered, arguments)


async def call(request: McpRequest, name: str, arguments: Json) -> Json:
    checked = check(name, arguments)
    if checked.problem:
        await request.admission.confirm()
        return tool_error(checked.problem)
    arguments = checked.arguments
    if name == CALL and arguments["name"].strip() == READ_TOOL:
        return await read_tool.call(request, arguments.get("arguments", {}))
    if name == CALL:
        return await ToolCallHandler(request, arguments["name"].strip(), arguments.get("arguments", {})).result()
    return await in_thread(look_up, name, arguments, (await request.offer()).tools)


def _find(offered: list[ToolFacts], arguments: Json) -> Json:
    summaries = [
        {
            "name": tool.model_name,
            "system": tool.connector.name,
            "kind": tool.kind,
            "description": shorten(json.loads(tool.served)["description"], _SUMMARY_LENGTH),
        }
        for tool in best_first(offered, arguments["query"])[: int(arguments.get("limit", _DEFAULT_LIMIT))]
    ]
    return _structured({"tools": summaries}, "" if summaries else "No tool was found. Try other words.")


def _describe(offered: list[ToolFacts], arguments: Json) -> Json:
    name = arguments["name"].strip()
    tool = next((it for it in offered if name in (it.model_name, it.offered_name, *it.servers_names)), None)
    if tool is None:
        return tool_error("No tool by that name is on offer. Look for one with find_tools.")
    return _structured(definition_of(tool))


def _structured(value: Json, words: str = "") -> Json:
    return {"content": [{"type": "text", "text": words or dump(value).decode()}], "structuredContent": value}


class _Fixed(NamedTuple):
    title: str
    description: str
    properties: Json
    """The first is required."""

    @property
    def schema(self) -> Json:
        return {"type": "object", "properties": self.properties, "required": list(self.properties)[:1]}


FIXED = {
    FIND: _Fixed(
        "Find tools",
        "Start here. Finds the tools for a job, best first. It searches tools, not records. Systems: {systems}.",
        {
            "query": {"type": "string", "minLength": 1, "maxLength": 1000, "description": "The job, or a tool's name."},
            "limit": {"type": "integer", "minimum": 1, "maximum": 25, "default": _DEFAULT_LIMIT},
        },
    ),
    DESCRIBE: _Fixed(
        "Describe a tool",
        "Gives one tool's whole description and the schema of its arguments. Read it before calling the tool.",
        {"name": _NAME},
    ),
    CALL: _Fixed(
        "Call a tool",
        "Calls one tool and gives its result. A tool that writes waits for a person's approval.",
        {
            "name": _NAME,
            "arguments": {"type": "object", "additionalProperties": True, "description": "As describe_tool says."},
        },
    ),
}
_CHECKERS = {name: ArgumentChecker(fixed.schema) for name, fixed in FIXED.items()}
