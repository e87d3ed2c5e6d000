"""An organisation's rules at the MCP door."""

from tests.connectors.broker.mcp.resources.servers import GET, READ, error
from tests.connectors.broker.policy.conftest import add_rule
from tests.support.agents import decide
from tests.support.door import about


def test_rules_apply_to_resources_and_prompts(acme, fake, given):
    ada = acme.api(acme.ada)
    add_rule(ada, "No prompts", 'tool == "prompts/get"')
    add_rule(ada, "Files wait", 'tool == "resources/read" && arguments.uri.contains("plan")', "approve")
    assert error(given, *GET)["data"]["code"] == "policy_denied"
    assert given.result("resources/list")["resources"]
    held = error(given, *READ)["data"]
    assert not fake.seen("resources/read")
    assert decide(acme.session(acme.alice), held).is_success
    assert given.result(*READ)["contents"][0]["text"] == "The plan"

    add_rule(ada, "Nothing private", 'tool == "resources/read" && arguments.uri.contains("private")')
    assert given.result("resources/list")["resources"] == []

    add_rule(ada, "All waits", "true", "approve")
    assert "“All waits” denies" in error(given, "resources/list")["message"]
    assert not acme.session(acme.alice).get("/api/approvals").json()["results"]


def test_one_approval_of_a_held_read_serves_once(acme, door, fake):
    add_rule(acme.api(acme.ada), "Reads wait", "size(arguments) == 0", "approve")
    first = about(door.call("acme-crm__search"))
    assert about(door.call("acme-crm__search"))["id"] == first["id"]
    decide(acme.session(acme.alice), first)
    assert about(door.call("acme-crm__search"))["status"] == "ok"
    assert about(door.call("acme-crm__search"))["status"] == "waiting_approval"
    assert len(fake.calls) == 1
