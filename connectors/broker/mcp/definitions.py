"""A tool's definition as MCP spells it."""

import json

from connectors.broker.gate.facts import ToolFacts
from connectors.registry.kinds import Kind
from connectors.registry.schemas.header_marks import MARK
from connectors.upstream.source import Json

_LONGEST_MARK = 100


def hints_for(kind: str) -> Json:
    return {"readOnlyHint": kind == Kind.READ, "destructiveHint": kind == Kind.DESTRUCTIVE}


def definition_of(tool: ToolFacts, *, with_header_marks: bool = False) -> Json:
    served, schema = json.loads(tool.served), json.loads(tool.portable_schema)
    if with_header_marks and has_header_marks(tool):
        _restore_marks(schema, tool)
    definition = {
        "name": tool.model_name,
        "description": served["description"],
        "inputSchema": schema,
        "annotations": {**served.get("annotations", {}), **hints_for(tool.kind)},
    }
    if served.get("title"):
        definition["title"] = served["title"]
    if promises_structure(tool):
        definition["outputSchema"] = _as_object(served["output_schema"])
    return definition


def promises_structure(tool: ToolFacts) -> bool:
    """Once a tool lists an output schema, clients raise at any result that is no error and does not fit it.

    So none is listed where a call may well be cut or redacted, still wait for approval, or be done with nothing to say.
    """
    if tool.kind != Kind.READ or tool.outside or tool.connector.text_cap or tool.connector.redactor:
        return False
    return bool(json.loads(tool.served).get("output_schema"))


def has_header_marks(tool: ToolFacts) -> bool:
    """A mark has the newest revision's client repeat an argument in a header, for proxies to route by."""
    return MARK in tool.definition


def _restore_marks(served: Json, tool: ToolFacts) -> None:
    """The served schema has none. They go back only where capping has left the property as a mark needs it."""
    # The SDK takes a second to load, and only a web process, which has it already, comes here.
    from mcp.shared.inbound import x_mcp_header_map

    for path, header in x_mcp_header_map(tool.input_schema).items():
        node = served
        for name in (*map(tool.alias_of, path[:1]), *path[1:]):
            child = node.get("properties", {}).get(name)
            node = child if isinstance(child, dict) else {}
        if node.get("type") in ("string", "integer", "boolean") and len(header) <= _LONGEST_MARK:
            node[MARK] = header


def _as_object(schema: Json) -> Json:
    """Clients refuse a whole list for one schema whose type is not plainly `object`, or whose property is a boolean."""
    if isinstance(properties := schema.get("properties"), dict):
        for name, allowed in properties.items():
            if isinstance(allowed, bool):
                properties[name] = {} if allowed else {"not": {}}
    if not isinstance(schema.get("required", []), list):
        del schema["required"]
    return {**schema, "type": "object"}
