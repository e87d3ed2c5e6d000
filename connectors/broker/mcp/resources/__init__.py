"""Resources and prompts at the door. Each request is a call to one of the gate's built-in tools."""

from collections.abc import Awaitable, Callable
from functools import partial

from connectors.broker.mcp.request import McpRequest
from connectors.broker.mcp.resources import lists, requests, subscriptions
from connectors.upstream.source import Json

METHODS: dict[str, Callable[[McpRequest], Awaitable[Json]]] = {
    **{method: partial(lists.merged, method) for method in lists.LISTS},
    "resources/read": requests.read_resource,
    "resources/subscribe": subscriptions.subscribe,
    "resources/unsubscribe": subscriptions.unsubscribe,
    "prompts/get": requests.get_prompt,
    "completion/complete": requests.complete,
}


def capabilities(request: McpRequest) -> Json:
    held = {tool.id for tool in request.run.agent.materials.values()}
    resources = {"subscribe": not request.client.is_modern, "listChanged": False}
    possible = {"resources": resources, "prompts": {"listChanged": False}}
    return {**{name: it for name, it in possible.items() if name in held}, "completions": {}} if held else {}
