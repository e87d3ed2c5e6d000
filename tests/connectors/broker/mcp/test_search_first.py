from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide
from tests.support.connectors import add_connector
from tests.support.door import about, door_for, with_sdk, words

FIXED = ["find_tools", "describe_tool", "call_tool"]


def set_discovery(acme, value):
    return acme.api(acme.max).patch("/api/agents/sales-assistant", json={"discovery": value})


def test_what_is_listed_follows_the_setting(acme):
    with FakeMcp([tool(f"tool{number}") for number in range(51)]) as fake:
        connector = add_connector(acme, fake.url)
    door = door_for(acme, acme.alice)
    for discovery, count, listed in [("automatic", 51, 3), ("all", 51, 51), ("automatic", 50, 50), (" Search", 1, 3)]:
        with acme.scope():
            connector.tools.filter(name__in=[f"tool{number}" for number in range(count, 51)]).update(on=False)
        assert set_discovery(acme, discovery).json()["discovery"] == discovery.strip().lower()
        assert len(door.tools()) == listed


def test_the_setting_is_on_the_agents_page(acme):
    assert set_discovery(acme, "some").status_code == 400
    ada, form = acme.session(acme.ada), {"name": "Sales assistant", "active": "on", "discovery": "all"}
    assert ada.post("/agents/sales-assistant/settings?part=general", data=form).status_code == 302
    assert "List them all" in ada.get("/agents/sales-assistant").text
    assert acme.events("agent_changed")[-1].data["after"]["discovery"] == "all"


def test_a_client_finds_describes_and_calls(acme, door, fake):
    set_discovery(acme, "search")

    async def work(client):
        assert [tool.name for tool in (await client.list_tools()).tools] == FIXED
        best = (await client.call_tool("find_tools", {"query": "update"})).structured_content["tools"][0]
        described = (await client.call_tool("describe_tool", {"name": best["name"]})).structured_content
        return best, described

    best, described = with_sdk(door, work)
    assert (best["name"], best["kind"], best["system"]) == ("acme-crm__update", "write", "Acme CRM")
    assert "lead_id" in described["inputSchema"]["properties"]
    call = {"name": best["name"], "arguments": '{"lead_id": 4}'}
    decide(acme.session(acme.alice), about(door.call("call_tool", call)))
    assert words(door.call("call_tool", call)).startswith('{"lead_id": 4}\n')
    assert len(fake.calls) == 1
    assert "query" in words(door.call("find_tools"))


def test_only_the_runs_offer_can_be_found_described_or_called(acme, crm, fake):
    acme.api(acme.ada).patch(f"/api/toolsets/{crm.toolset.pk}", json={"teams": [acme.sales.pk]}).raise_for_status()
    alice, sam = door_for(acme, acme.alice), door_for(acme, acme.sam)
    found = [door.call("find_tools", {"query": "search"})["structuredContent"]["tools"] for door in (alice, sam)]
    assert [bool(tools) for tools in found] == [True, False]
    assert sam.call("describe_tool", {"name": "acme-crm__search"}) == sam.call("describe_tool", {"name": "nothing"})
    assert about(sam.call("call_tool", {"name": "acme-crm__search"}))["code"] == "toolset_not_for_person"
    assert not fake.calls
