"""MCP's tasks extension."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

from connectors.broker.mcp import server
from connectors.toolsets.models import Gift
from tests.connectors.broker.mcp.conformance_server import STRING, asks, form
from tests.connectors.broker.mcp.node import run_program
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, waiting
from tests.support.door import ASKS, LEGACY, MODERN, TAKES_TASKS, about, door_for, words

UPDATE = {"name": "acme-crm__update", "arguments": {"lead_id": 1}}


@pytest.fixture
def door(acme, crm):
    return door_for(acme, acme.alice, MODERN, TAKES_TASKS)


def get(door, task):
    return door.result("tasks/get", {"taskId": task["taskId"]})


def fault(door, method, **params):
    return door.post(method, params).json()["error"]["code"]


def test_a_write_is_a_task_that_any_of_the_persons_clients_can_read(acme, door, fake):
    assert door.result("server/discover")["capabilities"]["extensions"] == TAKES_TASKS["extensions"]
    assert door.call("acme-crm__search")["resultType"] == "complete"
    task = door.call(**UPDATE)
    assert (task["resultType"], task["status"], door.call(**UPDATE)["taskId"]) == ("task", "working", task["taskId"])
    assert about(task)["approval"]["url"] in get(door, task)["statusMessage"]
    decide(acme.session(acme.alice), about(task))
    for reader in (door, door_for(acme, acme.alice, MODERN, TAKES_TASKS)):
        done = get(reader, task)
        assert (done["resultType"], done["status"], words(done["result"])) == (
            "complete",
            "completed",
            '{"lead_id": 1}',
        )
    assert (door.call(**UPDATE)["taskId"] != task["taskId"], len(fake.calls)) == (True, 2)
    with acme.scope():
        Gift.objects.all().delete()
    held_back = get(door, task)["result"]
    assert (about(held_back)["status"], about(held_back)["code"]) == ("ok", "tool_not_given")
    assert "lead_id" not in json.dumps(held_back)


def test_a_rejection_completes_a_task_and_cancelling_withdraws_its_approval(acme, door, fake):
    alice, task = acme.session(acme.alice), door.call(**UPDATE)
    decide(alice, about(task), "reject", reason="Wrong lead.")
    door.result("tasks/cancel", {"taskId": task["taskId"]})
    rejected = get(door, task)
    assert (rejected["status"], rejected["result"]["isError"]) == ("completed", True)
    assert "Wrong lead." in words(rejected["result"])
    task = door.call(**UPDATE)
    door.result("tasks/cancel", {"taskId": task["taskId"]})
    assert door.call(**UPDATE)["taskId"] != task["taskId"]
    assert (get(door, task)["status"], decide(alice, about(task)).status_code, fake.calls) == ("cancelled", 409, [])


@pytest.mark.parametrize("method", ["tasks/get", "tasks/update", "tasks/cancel"])
def test_a_task_is_nobody_elses(acme, globex, door, method):
    task = door.call(**UPDATE)
    named = {"taskId": task["taskId"], "inputResponses": {}}
    strangers = [door_for(acme, acme.ben, MODERN, TAKES_TASKS), door_for(globex, globex.gus, MODERN, TAKES_TASKS)]
    assert [fault(it, method, **named) for it in strangers] == [-32602, -32602]
    over_rest = waiting(open_run(door.http).call("update"))["id"]
    assert {fault(door, method, **{**named, "taskId": it}) for it in (over_rest, "no-such", 7, None)} == {-32602}
    assert fault(door_for(acme, acme.alice), method, **named) == -32021
    assert fault(door_for(acme, acme.alice, LEGACY), method, **named) == -32601
    assert get(door, task)["status"] == "working"


def test_a_task_asks_for_the_approval_once_and_then_puts_its_servers_questions(acme, crm, fake):
    fake.reply, fake.handlers["update"] = "sse", asks({"who": form(name=STRING)})
    door = door_for(acme, acme.alice, MODERN, {**TAKES_TASKS, **ASKS})
    task = door.call(**UPDATE)

    def answer(key, **fields):
        door.result("tasks/update", {"taskId": task["taskId"], "inputResponses": {key: {"action": "accept", **fields}}})

    assert get(door, task)["inputRequests"]["approval"]["params"]["url"] == about(task)["approval"]["url"]
    answer("approval")
    assert (get(door, task)["status"], fake.calls) == ("working", [])
    with ThreadPoolExecutor(1) as thread:
        thread.submit(decide, acme.session(acme.alice), about(task))
        [(key, question)] = wait_until(lambda: get(door, task).get("inputRequests")).items()
        assert question["params"]["message"].startswith("Acme CRM asks")
        answer("never asked", content={"name": "Other"})
        answer(key, content={"name": "Sample"})
        assert "Sample" in words(wait_until(lambda: get(door, task).get("result")))
    assert len(fake.calls) == 1


@pytest.mark.slow
def test_the_inspector_finishes_a_write_with_the_official_tasks_client(acme, door, fake, tmp_path, monkeypatch):
    alice, polls = acme.session(acme.alice), []

    async def counted(visit, get=server.METHODS["tasks/get"]):
        polls.append(visit.params["taskId"])
        return await get(visit)

    monkeypatch.setitem(server.METHODS, "tasks/get", counted)
    with ThreadPoolExecutor(1) as thread:
        inspector = thread.submit(
            run_program,
            "mcp-inspector",
            *("--cli", acme.url + door.path + door.query, "--transport", "http", "--protocol-era", "modern"),
            *("--header", f"Authorization: {door.http.headers['Authorization']}"),
            *("--method", "tools/call", "--tool-name", "acme-crm__update", "--tool-arg", "lead_id=1"),
            folder=tmp_path,
        )
        wait_until(lambda: polls or inspector.done(), seconds=200)
        [approval] = alice.get("/api/approvals").json()["results"]
        decide(alice, {"approval": approval})
    assert inspector.result().returncode == 0, inspector.result().stderr
    assert (words(json.loads(inspector.result().stdout)), len(fake.calls)) == ('{"lead_id": 1}', 1)
