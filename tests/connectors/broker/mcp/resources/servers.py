"""Servers with resources and prompts, and the giving of them."""

from connectors.toolsets.actions import change_toolset
from tests.fakes.mcp import RpcError
from tests.support.connectors import add_connector
from tests.support.door import messages_in

URI = "notes://private-plan"
READ = ("resources/read", {"uri": f"patchbay:acme-crm:{URI}"})
GET = ("prompts/get", {"name": "acme-crm__greet", "arguments": {"who": "private-name"}})
COMPLETE = (
    "completion/complete",
    {"ref": {"type": "ref/prompt", "name": "acme-crm__greet"}, "argument": {"name": "who", "value": "private"}},
)
LISTS = {"resources/list": "resources", "resources/templates/list": "resourceTemplates", "prompts/list": "prompts"}


def stock(fake, words="The plan"):
    def read(call):
        if call.arguments["uri"] != URI:
            raise RpcError(-32002, "No such note")
        return {"contents": [{"uri": URI, "text": words}]}

    fake.methods = {
        "resources/list": lambda call: {"resources": [{"uri": URI, "name": "plan"}]},
        "resources/templates/list": lambda call: {"resourceTemplates": [{"uriTemplate": "notes://{id}", "name": "n"}]},
        "resources/read": read,
        "prompts/list": lambda call: {"prompts": [{"name": "greet", "arguments": [{"name": "who"}]}]},
        "prompts/get": lambda call: {"messages": [{"role": "user", "content": {"type": "text", "text": words}}]},
        "completion/complete": lambda call: {"completion": {"values": [words]}},
    }
    return fake


def give(tenant, connector):
    with tenant.scope():
        by = tenant.principal(tenant.ada)
        change_toolset(connector.toolset, by=by, resources=True, prompts=True, understood=True)
    return connector


def add_giving(tenant, url, **settings):
    return give(tenant, add_connector(tenant, url, **settings))


def error(door, method, params=None):
    answer = messages_in(door.post(method, params))[-1]
    assert "error" in answer, answer
    return answer["error"]


def text_of(door, uri):
    return door.result("resources/read", {"uri": uri})["contents"][0]["text"]
