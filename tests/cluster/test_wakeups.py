"""Wake-ups through Redis."""

import pytest

from tests.fakes.models import HANG, FakeOpenAi, Say
from tests.fakes.server import wait_until
from tests.support.agents import decide, waiting
from tests.support.ask import Talk, ask, calling, play
from tests.support.processes import wait_for
from tests.support.services import Redis

# No such call exists, so polling never finds it: only a message can end these waits.
LISTENER = """
import asyncio
from connectors.broker.runtime import wakeups

async def listen():
    with wakeups.Watch("nothing") as watch:
        while True:
            await watch.woken
            watch.reset()
            print("woken", flush=True)

asyncio.run(listen())
"""


@pytest.fixture(scope="module")
def redis():
    with Redis() as server:
        yield server


@pytest.fixture(scope="module")
def pair(cluster, redis):
    webs = cluster.start_pair(REDIS_URL=redis.url)
    yield webs
    for web in webs:
        web.stop()


@pytest.fixture(scope="module")
def channel(cluster):
    return f"{cluster.backstage('redis_prefix')}:ended-calls"


def test_each_way_of_ending_is_published_and_a_plain_read_is_not(scene, pair, redis, channel):
    run, alice, heard = scene.run(pair[0]), scene.session(pair[1]), []

    def expect(call, status):
        def published():
            if message := subscription.get_message(timeout=0.1):
                heard.extend(message["data"].split())
            return heard

        assert wait_until(published) == [call["id"]]
        assert scene.api(pair[0]).get(f"/api/calls/{call['id']}").json()["status"] == status
        heard.clear()

    with redis.client.pubsub() as subscription:
        subscription.subscribe(channel)
        assert subscription.get_message(timeout=30)["type"] == "subscribe"
        assert run.call("search").status_code == 200
        expect(run.call("search", key="repeatable").json(), "ok")
        approved, rejected, refused, abandoned = (waiting(run.call("update")) for _ in range(4))
        decide(alice, approved)
        expect(approved, "ok")
        decide(alice, rejected, "reject")
        expect(rejected, "rejected")
        scene.change("POST", "connectors/acme-crm/pause")
        decide(alice, refused)
        expect(refused, "refused")
        scene.change("POST", "connectors/acme-crm/resume")
        run.client.delete(run.path)
        expect(abandoned, "expired")
        run = scene.run(pair[0])
        lapsed = waiting(run.call("update"))
        scene.cluster.backstage("make_overdue", lapsed["id"])
        run.read(lapsed)
        expect(lapsed, "expired")


def test_a_turn_on_ask_is_published_without_its_words_and_followed_from_another_process(scene, pair, redis, channel):
    with FakeOpenAi() as model, redis.client.pubsub(ignore_subscribe_messages=True) as subscription:
        row = scene.change("POST", "models", name="Hosted", base_url=model.url, clearance="restricted")
        scene.change("PATCH", "agents/sales-assistant", model=row["id"])
        play(model, calling("update", id=1), Say("Half an answer", then=HANG))
        subscription.subscribe(channel)
        talk = ask(scene.session(pair[0]), then="waiting").decide()
        elsewhere = Talk(scene.session(pair[1]), talk.path)
        wait_for(lambda: any("Half an answer" in data.get("html", "") for _, data in elsewhere.events()))
        elsewhere.press("stop")
        talk.until("stopped")
        heard = {it for _ in range(20) if (said := subscription.get_message()) for it in said["data"].split()}
    assert any(f'id="turn-{it}"' in talk.html for it in heard)
    assert {len(it) for it in heard} == {len(talk.id)}


def test_the_subscription_wakes_waiters_and_returns_by_itself(cluster, redis, channel):
    listener = cluster.launch("shell", "--no-imports", "-c", LISTENER, REDIS_URL=redis.url)

    def wakes():
        before = listener.output.count("woken")
        wait_for(lambda: redis.client.publish(channel, "nothing") and listener.output.count("woken") > before)

    wakes()
    redis.freeze()
    try:
        listener.wait_for_output("Redis is not answering")
    finally:
        redis.thaw()
    wakes()
    redis.stop()
    redis.start()
    wakes()
    listener.stop()


@pytest.mark.parametrize(("fail", "mend"), [(Redis.stop, Redis.start), (Redis.freeze, Redis.thaw)])
def test_calls_and_waits_go_on_without_redis(scene, pair, redis, fail, mend):
    run, alice = scene.run(pair[0]), scene.session(pair[1])
    fail(redis)
    try:
        for verdict, status in (("approve", "ok"), ("reject", "rejected")):
            call = waiting(run.call("update"))
            waiter = scene.threads.submit(run.read, call, 60)
            assert decide(alice, call, verdict).json()["status"] == status
            assert waiter.result(30)["status"] == status
        # If each waited for Redis to time out, these would outlast the test.
        assert {run.call("search", key=str(number)).status_code for number in range(70)} == {200}
    finally:
        mend(redis)
