"""The upstream that the conformance suite expects to find, with its tools under the names that the suite calls."""

import json

from tests.connectors.broker.mcp import conformance_materials
from tests.fakes.mcp import FakeMcp, Status, text, tool

IMAGE = {"type": "image", "data": "iVBORw0KGgo=", "mimeType": "image/png"}
AUDIO = {"type": "audio", "data": "UklGRg==", "mimeType": "audio/wav"}
RESOURCE = {"type": "resource", "resource": {"uri": "test://sample", "mimeType": "text/plain", "text": "Sample"}}

RICH_SCHEMA = {
    "$schema": "https://json-schema.org/draft/2020-12/schema",
    "type": "object",
    "$defs": {"address": {"$anchor": "addressDef", "type": "object", "properties": {"city": {"type": "string"}}}},
    "properties": {"address": {"$ref": "#/$defs/address"}, "phone": {"type": "string"}, "email": {"type": "string"}},
    "allOf": [{"anyOf": [{"required": ["phone"]}, {"required": ["email"]}]}],
    "if": {"required": ["address"]},
    "then": {"required": ["phone"]},
    "else": {"required": ["email"]},
    "additionalProperties": False,
}
WITH_DEFAULTS = {
    "name": {"type": "string", "default": "John Doe"},
    "age": {"type": "integer", "default": 30},
    "score": {"type": "number", "default": 95.5},
    "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
    "verified": {"type": "boolean", "default": True},
}
_PLAIN = ["option1", "option2", "option3"]
_TITLED = [{"const": f"value{number}", "title": f"Choice {number}"} for number in (1, 2, 3)]
WITH_CHOICES = {
    "untitledSingle": {"type": "string", "enum": _PLAIN},
    "titledSingle": {"type": "string", "oneOf": _TITLED},
    "legacyEnum": {"type": "string", "enum": ["opt1", "opt2", "opt3"], "enumNames": ["One", "Two", "Three"]},
    "untitledMulti": {"type": "array", "items": {"type": "string", "enum": _PLAIN}},
    "titledMulti": {"type": "array", "items": {"anyOf": _TITLED}},
}
STRING = {"type": "string"}
MARKED_SCHEMA = {"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}}
PROMPT = {"messages": [{"role": "user", "content": {"type": "text", "text": "Name a colour."}}], "maxTokens": 20}
SAMPLE = {"method": "sampling/createMessage", "params": PROMPT}


def form(**properties):
    params = {"message": "Please fill this in.", "requestedSchema": {"type": "object", "properties": properties}}
    return {"method": "elicitation/create", "params": params}


def asks(*rounds, ending="Done"):
    """A handler that puts each round of questions in the way of its server's era, and repeats the last answers."""

    async def handler(call):
        if call.fake.era != "modern":
            answers = {name: (await call.ask(**it)).get("result") for each in rounds for name, it in each.items()}
            return text(f"{ending} {json.dumps(answers)}")
        done = int(call.request.params.get("requestState", 0))
        if done < len(rounds):
            return {"resultType": "input_required", "inputRequests": rounds[done], "requestState": str(done + 1)}
        return text(f"{ending} {json.dumps(call.request.params['inputResponses'])}")

    return handler


async def _with_progress(call):
    for progress in (0, 50, 100):
        await call.progress(progress, total=100)
    return text("Done")


async def logs(call):
    for level in ("debug", "info", "error"):
        params = {"level": level, "logger": "db", "data": f"Sent with {call.request.key}"}
        await call.request.emit({"method": "notifications/message", "params": params})
    return text("Done")


def needs_sampling(call):
    if "sampling" in call.request.params["_meta"]["io.modelcontextprotocol/clientCapabilities"]:
        return text("Done")
    error = {"code": -32021, "message": "It needs sampling.", "data": {"requiredCapabilities": {"sampling": {}}}}
    return Status(400, {"jsonrpc": "2.0", "id": call.request.body["id"], "error": error})


HANDLERS = {
    "test_simple_text": lambda call: text("This is a simple text response for testing."),
    "test_image_content": lambda call: {"content": [IMAGE]},
    "test_audio_content": lambda call: {"content": [AUDIO]},
    "test_embedded_resource": lambda call: {"content": [RESOURCE]},
    "test_multiple_content_types": lambda call: {"content": [*text("Three kinds")["content"], IMAGE, RESOURCE]},
    "test_error_handling": lambda call: text("This always fails.", isError=True),
    "test_tool_with_progress": _with_progress,
    "test_logging_tool": logs,
    "test_tool_with_logging": logs,
    "test_sampling": asks({"colour": SAMPLE}),
    "test_input_required_result_sampling": asks({"colour": SAMPLE}),
    "test_input_required_result_capabilities": asks({"colour": SAMPLE}),
    "test_missing_capability": needs_sampling,
    "test_elicitation": asks({"user": form(username=STRING, email=STRING)}),
    "test_streaming_elicitation": asks({"user": form(name=STRING)}),
    "test_elicitation_sep1034_defaults": asks({"user": form(**WITH_DEFAULTS)}),
    "test_elicitation_sep1330_enums": asks({"user": form(**WITH_CHOICES)}),
    "test_input_required_result_elicitation": asks({"user_name": form(name=STRING)}),
    "test_input_required_result_tampered_state": asks({"user_name": form(name=STRING)}),
    "test_input_required_result_request_state": asks({"confirm": form(ok={"type": "boolean"})}, ending="state-ok"),
    "test_input_required_result_multi_round": asks({"step1": form(name=STRING)}, {"step2": form(color=STRING)}),
}


def conformance_server(era):
    tools = [*map(tool, HANDLERS), tool("json_schema_2020_12_tool", inputSchema=RICH_SCHEMA)]
    tools.append(tool("with_header_mark", inputSchema=MARKED_SCHEMA))
    server = FakeMcp(tools, era=era, reply="sse", handlers=dict(HANDLERS))
    server.methods = conformance_materials.methods(form(context=STRING))
    return server
