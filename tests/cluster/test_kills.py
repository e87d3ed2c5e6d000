from contextlib import closing
from http.client import HTTPConnection

from tests.cluster.load import Load
from tests.fakes.mcp import HANG
from tests.support.agents import decide, refusal, waiting
from tests.support.processes import PATIENCE, wait_for


def test_a_kill_never_sends_an_approved_write_again(cluster, scene):
    """Three writes: one not yet approved, one approved but not yet sent, and one that the upstream has."""
    run, alice = scene.run(cluster.one), scene.session(cluster.one)
    names = ("undecided", "unsent", "sent")
    undecided, unsent, sent = (waiting(run.call("update", {"write": name}, key=name)) for name in names)
    scene.hold_upstream()
    scene.threads.submit(decide, alice, sent)
    wait_for(lambda: scene.fake.calls)
    scene.fake.fail("tools/call", HANG)
    scene.threads.submit(decide, alice, unsent)
    wait_for(lambda: len(scene.fake.seen("tools/call")) == 2)

    scene.kill(cluster.one)
    scene.release()

    run, alice = scene.moved(run, cluster.two), scene.session(cluster.two)
    for name, call in (("unsent", unsent), ("sent", sent)):
        assert refusal(decide(alice, call)) == (409, "already_decided")
        assert refusal(run.call("update", {"write": name}, key=name)) == (502, "outcome_unknown")
    assert decide(alice, undecided).json()["status"] == "ok"
    assert [call.arguments["write"] for call in scene.fake.calls] == ["sent", "undecided"]
    assert scene.outcomes() == ["ok", "outcome_unknown", "outcome_unknown"]


def test_a_stop_lets_calls_and_approved_writes_finish(cluster, scene):
    run, alice = scene.run(cluster.one), scene.session(cluster.one)
    write = waiting(run.call("update"))
    scene.hold_upstream()
    read = scene.threads.submit(run.call, "search")
    # The approver leaves, so no request keeps the process alive for the write.
    with closing(HTTPConnection(alice.base_url.host, alice.base_url.port)) as approver:
        headers = {**alice.headers, "Content-Type": "application/json"}
        approver.request("POST", f"/api/approvals/{write['approval']['id']}/approve", "{}", headers)
        wait_for(lambda: len(scene.fake.calls) == 2)

    cluster.one.popen.terminate()
    # Longer than a lease: a stopping process still renews its own.
    assert scene.moved(run, cluster.two).read(write, 5)["status"] == "waiting_approval"
    assert cluster.one.popen.poll() is None
    scene.release()

    assert read.result().json()["status"] == "ok"
    assert cluster.one.popen.wait(PATIENCE) == 0
    assert scene.outcomes() == ["ok", "ok"]


def test_a_kill_under_load_loses_no_record(cluster, scene):
    with Load(scene) as load:
        scene.kill(cluster.one)
        load.wait_until_served()
    load.check()
