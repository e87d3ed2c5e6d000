"""A server's log messages, and arguments that travel in headers too."""

from tests.connectors.broker.mcp.conformance_server import MARKED_SCHEMA, logs
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.door import LEGACY, MODERN, about, door_for, messages_in, with_sdk, words

LEVEL = "io.modelcontextprotocol/logLevel"


def heard(door, **meta):
    *logged, answer = messages_in(door.post("tools/call", {"name": "acme-crm__read", "_meta": meta}))
    assert words(answer["result"]) == "Done"
    return [message["params"] for message in logged]


def test_a_client_hears_the_levels_that_it_asked_for_with_the_key_masked(acme):
    error = {"level": "error", "logger": "Acme CRM: db", "data": "Sent with [hidden]"}
    with FakeMcp([tool("read")], era="modern", handlers={"read": logs}) as fake:
        add_connector(acme, fake.url)
        newest, older, other = (door_for(acme, acme.alice, era) for era in (MODERN, LEGACY, LEGACY))
        assert heard(newest) == heard(older) == []
        assert heard(newest, **{LEVEL: "warning"}) == [error]
        assert fake.calls[-1].request.params["_meta"][LEVEL] == "warning"
        for level, count in (("debug", 3), ("info", 2), ("emergency", 0)):
            assert older.result("logging/setLevel", {"level": level}) == {}
            assert (len(heard(older)), heard(other)) == (count, [])
        assert older.post("logging/setLevel", {"level": "loud"}).json()["error"]["code"] == -32602


def test_a_marked_argument_must_match_its_header(acme):
    with FakeMcp([tool("read", inputSchema=MARKED_SCHEMA)], era="modern") as fake:
        crm = add_connector(acme, fake.url)
        acme.api(acme.ada).patch(f"/api/toolsets/{crm.toolset.pk}", json={"teams": [acme.sales.pk]}).raise_for_status()
        door, arguments = door_for(acme, acme.alice), {"region": "Zürich"}

        async def work(client):
            await client.list_tools()
            return await client.call_tool("acme-crm__read", arguments)

        assert not with_sdk(door, work).is_error
        for sent in ({}, {"Mcp-Param-Region": "Bern"}):
            door.headers.update(sent)
            reply = door.post("tools/call", {"name": "acme-crm__read", "arguments": arguments})
            assert (reply.status_code, reply.json()["error"]["code"]) == (400, -32020)
        assert about(door_for(acme, acme.sam).call("acme-crm__read", arguments))["code"] == "toolset_not_for_person"
        assert len(fake.calls) == 1
        assert about(door_for(acme, acme.alice, LEGACY).call("acme-crm__read", arguments))["status"] == "ok"
