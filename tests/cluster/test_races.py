from collections import Counter

import pytest

from tests.fakes.mcp import Status
from tests.fakes.models import FakeOpenAi
from tests.support.agents import decide, refusal, waiting
from tests.support.models import chat, failure
from tests.support.processes import wait_for
from tests.support.standing import give


@pytest.fixture
def runs(cluster, scene):
    """Twelve of Alice's runs in each process."""
    return [scene.run(web) for web in (cluster.one, cluster.two)] * 12


def test_the_hourly_limit_is_exact_and_outlives_the_processes(cluster, scene, runs):
    replies = scene.race(lambda run: run.call("search", connector="metered"), runs)
    assert Counter(map(refusal, replies)) == {(200, None): 10, (403, "hourly_limit"): 14}
    scene.kill(cluster.one)
    cluster.replace_the_dead()
    assert refusal(scene.run(cluster.one).call("search", connector="metered")) == (403, "hourly_limit")
    assert len(scene.fake.calls) == 10


def test_the_daily_budget_is_exact(scene, runs):
    scene.change("PATCH", f"delegations/{scene.ids.delegation}", daily_budget=7)
    replies = scene.race(lambda run: run.call("search"), runs)
    assert Counter(map(refusal, replies)) == {(200, None): 7, (403, "budget_spent"): 17}
    assert len(scene.fake.calls) == 7


def test_no_token_is_lost_between_processes_and_both_stop_at_the_budget(scene, runs):
    with FakeOpenAi() as model:
        scene.change("PATCH", f"models/{scene.ids.model}", base_url=model.url)
        scene.change("PATCH", "agents/sales-assistant", routed=True, daily_tokens=8 * model.USAGE["total_tokens"])
        assert {reply.status_code for reply in scene.race(lambda run: chat(run, stream=True), runs[:8])} == {200}
        assert [failure(chat(run)) for run in runs[:2]] == [(403, "budget_spent")] * 2
        assert len(model.requests) == 8


def test_approvals_cannot_overspend_the_budget(cluster, scene, runs):
    scene.change("PATCH", f"delegations/{scene.ids.delegation}", daily_budget=3)
    sessions = [scene.session(web) for web in (cluster.one, cluster.two)] * 4
    cards = [(session, waiting(runs[0].call("update"))) for session in sessions]
    replies = scene.race(lambda card: decide(*card), cards)
    assert Counter(reply.json()["status"] for reply in replies) == {"ok": 3, "refused": 5}
    assert len(scene.fake.calls) == 3


def test_one_idempotency_key_sends_a_read_once(scene, runs):
    replies = scene.race(lambda run: run.call("search", {"for": "leads"}, key="once"), runs)
    assert {reply.status_code for reply in replies} == {200}
    assert len({(reply.json()["id"], str(reply.json()["result"])) for reply in replies}) == 1
    assert scene.outcomes() == ["ok"]
    assert len(scene.fake.calls) == 1


def test_one_idempotency_key_and_racing_approvers_send_a_write_once(cluster, scene, runs):
    calls = scene.race(lambda run: waiting(run.call("update", key="once")), runs)
    assert len({call["approval"]["id"] for call in calls}) == 1
    sessions = [scene.session(web) for web in (cluster.one, cluster.two)] * 5
    replies = scene.race(lambda session: decide(session, calls[0]), sessions)
    assert Counter(reply.status_code for reply in replies) == {200: 1, 409: 9}
    assert scene.outcomes() == ["ok"]
    assert len(scene.fake.calls) == 1


def test_of_an_approval_and_a_rejection_only_one_counts(cluster, scene, runs):
    verdicts = [(scene.session(cluster.one), "approve"), (scene.session(cluster.two), "reject")]
    approved = 0
    for call in [waiting(runs[0].call("update")) for _ in range(5)]:
        replies = scene.race(lambda verdict, call=call: decide(verdict[0], call, verdict[1]), verdicts)
        told = (*(reply.status_code for reply in replies), runs[0].read(call, 30)["status"])
        assert told in [(200, 409, "ok"), (409, 200, "rejected")]
        approved += told[-1] == "ok"
    assert len(scene.fake.calls) == approved


def test_without_redis_a_wait_ends_when_another_process_finishes_the_call(cluster, scene, runs):
    scene.hold_upstream()
    call = waiting(runs[1].call("update"))
    waiter = scene.threads.submit(runs[1].read, call, 60)
    scene.threads.submit(decide, scene.session(cluster.one), call)
    wait_for(lambda: scene.fake.calls)
    assert not waiter.done()
    scene.release()
    assert waiter.result(30)["status"] == "ok"


def test_the_last_call_of_a_standing_approval_is_sent_once(cluster, scene, runs):
    give(scene.session(cluster.one), calls_per_day=2)
    assert runs[0].call("update").status_code == 200
    replies = scene.race(lambda run: run.call("update"), runs)
    assert Counter(reply.status_code for reply in replies) == {200: 1, 202: 23}
    assert len(scene.fake.calls) == 2


def test_a_wait_that_one_process_met_is_obeyed_by_the_other(cluster, scene):
    run = scene.run(cluster.one)
    elsewhere = scene.moved(run, cluster.two)
    assert elsewhere.call("search").status_code == 200
    scene.fake.fail("tools/call", Status(429, headers={"retry-after": "900"}))
    assert run.call("search").json()["retry_after"] == 900
    assert {elsewhere.call("search").status_code for _ in range(20)} == {429}
    assert len(scene.fake.seen("tools/call")) == 2
