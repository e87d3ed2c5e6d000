"""The resources and prompts that the conformance suite expects to find."""

from tests.fakes.mcp import RpcError

PNG = "iVBORw0KGgo="
RESOURCES = {
    "test://static-text": {"mimeType": "text/plain", "text": "Sample"},
    "test://watched-resource": {"mimeType": "text/plain", "text": "Sample"},
    "test://static-binary": {"mimeType": "image/png", "blob": PNG},
}
TEMPLATE = "test://template/{id}/data"
PROMPTS = {
    "test_simple_prompt": lambda arguments: {"type": "text", "text": "Sample"},
    "test_prompt_with_arguments": lambda arguments: {"type": "text", "text": " ".join(arguments.values())},
    "test_prompt_with_image": lambda arguments: {"type": "image", "data": PNG, "mimeType": "image/png"},
    "test_prompt_with_embedded_resource": lambda arguments: {
        "type": "resource",
        "resource": {"uri": arguments["resourceUri"], "mimeType": "text/plain", "text": "Sample"},
    },
}


def _read(call):
    uri = call.arguments["uri"]
    contents = {**RESOURCES, TEMPLATE.format(id=123): {"mimeType": "text/plain", "text": "Number 123"}}
    if uri not in contents:
        raise RpcError(-32602, "No such resource")
    return {"contents": [{"uri": uri, **contents[uri]}]}


def methods(question):
    """For `FakeMcp.methods`. One prompt puts `question` before it answers."""

    def get(call):
        name = call.arguments["name"]
        if name == "test_input_required_result_prompt" and "inputResponses" not in call.arguments:
            return {"resultType": "input_required", "inputRequests": {"user_context": question}}
        content = PROMPTS.get(name, PROMPTS["test_simple_prompt"])(call.arguments["arguments"])
        return {"messages": [{"role": "user", "content": content}]}

    return {
        "resources/list": lambda call: {"resources": [{"uri": uri, "name": uri} for uri in RESOURCES]},
        "resources/templates/list": lambda call: {"resourceTemplates": [{"uriTemplate": TEMPLATE, "name": "data"}]},
        "resources/read": _read,
        "prompts/list": lambda call: {"prompts": [{"name": name, "description": "A sample."} for name in PROMPTS]},
        "prompts/get": get,
        "completion/complete": lambda call: {"completion": {"values": ["sample"]}},
    }
