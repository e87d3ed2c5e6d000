"""One MCP client, served in turns by two processes."""

import asyncio
from urllib.parse import urlsplit

import pytest
from mcp.types import ElicitResult

from tests.connectors.broker.mcp.conformance_server import STRING, asks, form
from tests.connectors.broker.mcp.proxy import Proxy
from tests.fakes.mcp import HANG
from tests.support.agents import decide, waiting
from tests.support.door import ERAS, MODERN, TAKES_TASKS, Door, about, with_sdk, words
from tests.support.processes import PATIENCE, wait_for
from tests.support.waiters import Held

UPDATE = {"name": "acme-crm__update", "arguments": {"lead_id": 1}}


@pytest.fixture(params=ERAS)
def door(request, cluster, scene):
    proxy, http = Proxy([cluster.one.url, cluster.two.url]), scene.api(cluster.one)
    slug = http.get("/api/me").json()["organisation"]["slug"]
    with proxy.running() as http.base_url:
        yield Door(http, f"/mcp/{slug}/sales-assistant", request.param)
    assert all(proxy.served.values())


def test_a_write_approved_after_the_client_gave_up_and_called_again_is_sent_once(cluster, scene, door):
    alice, links = scene.session(cluster.two), []

    async def accept(context, question):
        links.append(urlsplit(question.url).path)
        return ElicitResult(action="accept")

    async def work(client):
        first = asyncio.create_task(client.call_tool(**UPDATE))
        await asyncio.to_thread(wait_for, lambda: links)
        first.cancel()
        again = asyncio.create_task(client.call_tool(**UPDATE))
        await asyncio.to_thread(wait_for, lambda: len(links) == 2)
        [approval] = alice.get("/api/approvals").json()["results"]
        await asyncio.to_thread(decide, alice, {"approval": approval})
        return await again

    assert with_sdk(door, work, elicitation_callback=accept).content[0].text == '{"lead_id": 1}'
    assert (len(set(links)), len(scene.fake.calls), scene.outcomes()) == (1, 1, ["ok"])


def test_the_same_write_from_many_at_once_is_one_call(cluster, scene, door):
    door.query = "?wait=1"  # Nobody decides while these are held.
    calls = scene.race(lambda _: about(door.call(**UPDATE)), range(8))
    assert len({call["id"] for call in calls}) == 1
    decide(scene.session(cluster.one), calls[0])
    door.query = "?wait=60"
    assert about(door.call(**UPDATE))["status"] == "ok"
    door.query = "?wait=1"
    assert about(door.call(**UPDATE))["status"] == "waiting_approval"
    assert len(scene.fake.calls) == 1


def test_an_answer_and_a_cancellation_find_the_process_that_holds_the_call(scene, door):
    async def answer(context, question):
        return ElicitResult(action="accept", content={"name": "Sample"})

    async def work(client):
        scene.fake.handlers["search"] = asks({"who": form(name=STRING)})
        assert "Sample" in (await client.call_tool("acme-crm__search")).content[0].text
        scene.fake.handlers["search"] = lambda call: HANG
        calling = asyncio.create_task(client.call_tool("acme-crm__search"))
        await asyncio.to_thread(wait_for, lambda: len(scene.fake.calls) == 2)
        calling.cancel()
        return await asyncio.to_thread(scene.outcomes)

    assert with_sdk(door, work, elicitation_callback=answer) == ["cancelled", "ok"]


def door_at(scene, web, capabilities=None):
    http = scene.api(web)
    return Door(
        http, f"/mcp/{http.get('/api/me').json()['organisation']['slug']}/sales-assistant", MODERN, capabilities
    )


def test_a_task_is_served_by_any_process(cluster, scene):
    one, two = (door_at(scene, web, TAKES_TASKS) for web in (cluster.one, cluster.two))
    task = one.call(**UPDATE)
    assert two.result("tasks/get", {"taskId": task["taskId"]})["status"] == "working"
    decide(scene.session(cluster.one), about(task))
    result = wait_for(lambda: two.result("tasks/get", {"taskId": task["taskId"]}).get("result"))
    assert (words(result), len(scene.fake.calls)) == ('{"lead_id": 1}', 1)


def test_a_process_that_stops_answers_its_held_requests_and_another_carries_on(cluster, scene):
    stopping, staying = door_at(scene, cluster.one), door_at(scene, cluster.two)
    stopping.query = staying.query = "?wait=600"
    alice, run = scene.session(cluster.two), scene.run(cluster.one)
    over_mcp = scene.threads.submit(stopping.call, **UPDATE)
    over_rest = scene.threads.submit(run.client.post, f"{run.path}/calls?wait=60", json={"tool": "acme-crm__update"})
    wait_for(lambda: len(alice.get("/api/approvals").json()["results"]) == 2)
    call, here = waiting(scene.run(cluster.two, "ben").call("update")), scene.session(cluster.one, "ben")
    mark = here.get("/approvals/waiting").json()["mark"]
    idle = [
        Held(here, "GET", f"/approvals/waiting?shown={mark}"),
        Held(here, "GET", f"/api/calls/{call['id']}?wait=60"),
    ]
    assert here.get("/api/me").is_success  # So those have been taken in.
    cluster.one.popen.terminate()
    assert [held.reply()[0] for held in idle] == [200, 200]
    first = about(over_mcp.result())
    assert (first["status"], waiting(over_rest.result())["status"]) == ("waiting_approval", "waiting_approval")
    assert cluster.one.popen.wait(PATIENCE) == 0
    again = scene.threads.submit(staying.call, **UPDATE)
    decide(alice, first)
    assert (about(again.result())["id"], about(again.result())["status"], len(scene.fake.calls)) == (
        first["id"],
        "ok",
        1,
    )
