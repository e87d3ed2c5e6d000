"""Patchbay behind a real PgBouncer in transaction mode."""

import psycopg
import pytest

from tests.support.processes import Site
from tests.support.services import PgBouncer
from tests.support.waiters import Held

pytestmark = pytest.mark.slow


def test_it_migrates_calls_waits_verifies_and_backs_up(tmp_path):
    with PgBouncer() as bouncer, Site(tmp_path, migrated=False) as site:
        site.environment["DATABASE_URL"] = bouncer.in_front_of(site.environment["DATABASE_URL"])
        demo = site.demo()
        alice = demo.api("alice")
        run = alice.post("/api/runs", json={"agent": "sales-assistant"}).json()
        search = {"tool": "conn.acme-crm.search_leads", "arguments": {}}
        # More often than it takes a driver to prepare a statement.
        statuses = [alice.post(f"/api/runs/{run['id']}/calls", json=search).json()["status"] for _ in range(12)]
        assert statuses == ["ok"] * 12
        write = {"tool": "conn.acme-crm.update_lead", "arguments": {"id": 1, "status": "won"}}
        call = alice.post(f"/api/runs/{run['id']}/calls", json=write).json()
        held = Held(alice, "GET", f"/api/calls/{call['id']}?wait=60")
        assert alice.get(f"/api/calls/{call['id']}?wait=0.5").json()["status"] == "waiting_approval"
        # Behind Patchbay's back, so that only the watcher can end the wait.
        with psycopg.connect(site.environment["DATABASE_URL"]) as database:
            database.execute("UPDATE broker_call SET status = 'rejected', deadline = NULL WHERE id = %s", [call["id"]])
        assert held.json()["status"] == "rejected"
        verified, backed_up = site.launch("audit", "verify"), site.launch("backup", tmp_path / "backup.gz")
        assert (verified.popen.wait(), "acme: OK" in verified.output) == (0, True), verified.output
        assert backed_up.popen.wait() == 0, backed_up.output
        assert "Traceback" not in demo.output
