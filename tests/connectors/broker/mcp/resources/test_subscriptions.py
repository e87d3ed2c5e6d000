import asyncio

import pytest

from connectors.broker.mcp.resources.subscriptions import MOST_PER_SESSION
from connectors.registry.models import Connector
from tests.connectors.broker.mcp.resources.servers import READ, error, give, stock
from tests.fakes.server import wait_until
from tests.support.door import LEGACY, door_for, messages_in, with_sdk
from tests.support.waiters import Held, asleep, stopping

WATCHED = READ[1]


@pytest.fixture
def older(acme, given, settings):
    settings.MCP_WAIT_SECONDS, settings.MCP_WATCH_SECONDS = 0.1, 0.05
    return door_for(acme, acme.alice, LEGACY)


def told(door):
    """What one stream says before it ends."""
    reply = door.http.get(door.path, headers=door.headers)
    assert reply.status_code == 200
    return [(message["method"], message["params"]) for message in messages_in(reply)]


def test_a_change_is_told_once_to_the_subscriber_while_the_gate_allows_the_read(acme, fake, older):
    other, stranger = door_for(acme, acme.alice, LEGACY), door_for(acme, acme.ben, LEGACY)
    stranger.headers = older.headers
    assert older.result("resources/subscribe", WATCHED) == older.result("resources/subscribe", WATCHED) == {}
    assert told(older) == []
    stock(fake, "A new plan")
    assert told(other) == told(stranger) == []
    assert told(older) == [("notifications/resources/updated", WATCHED)]
    assert told(older) == []

    stock(fake, "A third plan")
    reads = len(fake.seen("resources/read"))
    assert reads == len(acme.events("connector_call_started"))
    with acme.scope():
        Connector.objects.update(state="paused")
    assert told(older) == []
    assert error(other, "resources/subscribe", WATCHED)["data"]["code"] == "connector_paused"
    with acme.scope():
        Connector.objects.update(state="live")
    assert older.result("resources/unsubscribe", WATCHED) == {}
    assert told(older) == []
    assert len(fake.seen("resources/read")) == reads


def test_a_process_that_stops_closes_the_stream(older, settings):
    settings.MCP_WAIT_SECONDS = settings.MCP_WATCH_SECONDS = 600
    held = Held(older.http, "GET", older.path, headers=older.headers)
    wait_until(lambda: asleep(older.headers["Mcp-Session-Id"]))
    with stopping():
        assert held.reply()[0] == 200


@pytest.mark.filterwarnings("ignore:resources/subscribe")
def test_the_official_client_hears_of_a_change(fake, older):
    heard = asyncio.Queue()

    async def work(client):
        await client.subscribe_resource(WATCHED["uri"])
        stock(fake, "A new plan")
        return await asyncio.wait_for(heard.get(), 30)

    assert with_sdk(older, work, message_handler=heard.put).params.uri == WATCHED["uri"]


def test_there_is_a_stream_only_with_resources_and_a_limit_to_subscriptions(acme, crm, fake, settings):
    door = door_for(acme, acme.alice, LEGACY)
    assert door.http.get(door.path, headers=door.headers).status_code == 405
    give(acme, crm)
    fake.methods["resources/read"] = lambda call: {"contents": []}
    for number in range(MOST_PER_SESSION):
        door.result("resources/subscribe", {"uri": f"notes://{number}"})
    assert "Unsubscribe from one" in error(door, "resources/subscribe", WATCHED)["message"]
    settings.MCP_WAIT_SECONDS = 0.05
    assert (told(door), len(fake.seen("resources/read"))) == ([], MOST_PER_SESSION)
    del door.headers["Mcp-Session-Id"]
    assert "Mcp-Session-Id" in error(door, "resources/subscribe", WATCHED)["message"]
