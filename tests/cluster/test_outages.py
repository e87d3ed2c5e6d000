"""Two web processes, a worker and beat, on a PostgreSQL and a Redis that fail."""

import signal

import psycopg
import pytest

from tests.cluster.load import Load
from tests.cluster.stage import Cluster
from tests.support.agents import decide, refusal, waiting
from tests.support.processes import PATIENCE, wait_for
from tests.support.services import Postgres, Redis, Relay

COMMITS = ["lost", "made", "late"]
IDLE_LIMITS = """
from django.core.management.sql import emit_post_migrate_signal, emit_pre_migrate_signal
from django.db import connection

for emit in (lambda *_: None, emit_pre_migrate_signal, emit_post_migrate_signal):
    emit(0, False, "default")
    with connection.cursor() as cursor:
        print(*cursor.execute("SHOW idle_in_transaction_session_timeout").fetchone())
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Postgres() as postgres, Relay(postgres.port) as relay, Redis() as redis:
        postgres.copy_schema()
        environment = {
            "DATABASE_URL": f"postgres://postgres@127.0.0.1:{relay.port}/postgres",
            "REDIS_URL": redis.url,
            "PATCHBAY_DATABASE_TIMEOUT_SECONDS": "3",
        }
        with Cluster(tmp_path_factory.mktemp("outages"), **environment) as started:
            started.postgres, started.relay, started.redis = postgres, relay, redis
            started.one, started.two = started.start_pair()
            started.jobs = [started.launch(role) for role in ("worker", "beat")]
            for process in started.jobs:
                process.ready()
            yield started


@pytest.mark.parametrize("mode", ["fast", "immediate"])
def test_postgresql_restarts_under_load(cluster, scene, mode):
    with Load(scene) as load:
        cluster.postgres.stop(mode)
        try:
            load.wait_until_unavailable()
        finally:
            cluster.postgres.start()
        load.wait_until_served()
    load.check()


def test_redis_stops_under_load_and_no_call_notices(cluster, scene):
    with Load(scene) as load:
        cluster.redis.stop()
        try:
            load.wait_until_served()
        finally:
            cluster.redis.start()
        load.wait_until_served()
    load.check()
    assert set(scene.outcomes()) == {"ok"}
    assert not any(reply.is_server_error for reply in load.replies)


def test_a_database_that_hangs_gives_503_to_everyone_who_waits(cluster, scene):
    run, alice = scene.run(cluster.one), scene.session(cluster.one)
    call = waiting(run.call("update"))
    assert run.call("search").status_code == 200
    requests = [lambda: run.call("search"), lambda: decide(alice, call)] * 2
    requests += [lambda: run.client.get(f"/api/calls/{call['id']}")] * 26
    cluster.relay.flowing.clear()
    try:
        replies = scene.race(lambda request: request(), requests)
    finally:
        cluster.relay.flowing.set()
    assert set(map(refusal, replies)) == {(503, "unavailable")}
    assert len(scene.fake.calls) == 1
    wait_for(lambda: run.call("search").status_code == 200, "service to return")
    assert decide(alice, call).json()["status"] == "ok"


def test_a_migration_may_pause_for_longer_than_any_other_transaction(cluster):
    status, output = cluster.run("shell", "--no-imports", "-c", IDLE_LIMITS)
    assert (status, output.split()) == (0, ["9s", "0", "9s"])


def test_a_frozen_process_does_not_keep_its_organisations_lock(cluster, scene):
    run = scene.run(cluster.two)
    assert scene.moved(run, cluster.one).call("search").status_code == 200
    with psycopg.connect(host="127.0.0.1", port=cluster.postgres.port, user="postgres") as holder:
        holder.execute("SELECT 1 FROM people_revision WHERE organisation_id = %s FOR UPDATE", [scene.ids.organisation])
        scene.threads.submit(scene.moved(run, cluster.one).call, "search")
        wait_for(lambda: holder.execute("SELECT 1 FROM pg_locks WHERE NOT granted").fetchone())
        cluster.one.popen.send_signal(signal.SIGSTOP)
    try:
        wait_for(lambda: run.call("search").status_code == 200, "the lock to be freed")
    finally:
        cluster.one.popen.send_signal(signal.SIGCONT)


@pytest.mark.parametrize("how", COMMITS)
def test_a_connection_lost_at_commit_neither_loses_nor_doubles_a_call(cluster, scene, how):
    run, alice = scene.run(cluster.one), scene.session(cluster.one)

    def cut(after, request):
        cluster.relay.cut_commit(after=after, how=how)
        reply = request()
        assert cluster.relay.has_cut.wait(PATIENCE)  # A read's outcome is committed just after its reply.
        return reply

    for _ in range(9):
        run.call("search", connector="metered")
    assert cut(b"connector_call_started", lambda: run.call("search", connector="metered")).status_code == 200
    assert cut(b"connector_call_started", lambda: run.call("search", key="intent")).status_code == 200
    assert cut(b"connector_called", lambda: run.call("search")).status_code == 200
    assert cut(b'INSERT INTO "broker_payload"', lambda: run.call("search", key="result")).status_code == 200
    call = waiting(cut(b"approval_requested", lambda: run.call("update")))
    approval = cut(b"connector_call_started", lambda: decide(alice, call))
    if how == "lost":
        assert refusal(approval) == (503, "unavailable")
        approval = decide(alice, call)
    assert approval.json()["status"] == "ok"
    assert scene.outcomes() == ["ok"] * 14
    assert len(scene.fake.calls) == 14


def test_worker_and_beat_return_by_themselves_and_end_what_a_kill_left_open(cluster, scene):
    scene.hold_upstream()
    scene.threads.submit(scene.run(cluster.one).call, "search")
    wait_for(lambda: scene.fake.calls)
    cluster.redis.stop()
    cluster.postgres.stop("immediate")
    scene.kill(cluster.one)
    cluster.postgres.start()
    cluster.redis.start()
    # Nobody reads the call, so only the sweep can end it.
    assert scene.outcomes() == ["outcome_unknown"]
    assert [process.popen.poll() for process in cluster.jobs] == [None, None]
