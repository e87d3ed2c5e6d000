"""A plain read's outcome is written after its answer, and nobody can tell."""

import pytest

from connectors.broker.calls import outcome_queue
from connectors.broker.models import Call
from connectors.broker.store import group_commit
from tests.support.cast import let_outcomes_land


@pytest.fixture(autouse=True)
def long_linger(monkeypatch):
    monkeypatch.setattr(group_commit, "_LINGER_SECONDS", 0.3)
    yield
    let_outcomes_land()


def stored_status(acme, call):
    with acme.scope():
        return Call.objects.get(pk=call["id"]).status


def test_an_outcome_shares_the_next_commit(acme, run, monkeypatch):
    monkeypatch.setattr(group_commit, "_LINGER_SECONDS", 60)
    first = run.call("search").json()
    assert (first["status"], stored_status(acme, first)) == ("ok", "running")
    kept = run.call("search", key="k1").json()
    assert stored_status(acme, first) == stored_status(acme, kept) == "ok"


@pytest.mark.parametrize("process", ["same", "other"])
def test_whoever_looks_at_once_sees_it_finished(acme, run, monkeypatch, process):
    async def knows_of_none():
        pass

    ada = acme.api(acme.ada)
    with monkeypatch.context() as patch:
        patch.setattr(outcome_queue, "MOMENT_SECONDS", 0 if process == "same" else 10)
        if process == "other":
            patch.setattr(outcome_queue, "flush_outcomes", knows_of_none)

        assert run.read(run.call("search").json())["status"] == "ok"
        call = run.call("search").json()
        newest = ada.get("/api/audit/events?type=connector_called").json()["results"][0]
        assert (newest["call"], newest["outcome"]) == (call["id"], "ok")
        run.call("search")
        assert ada.get("/api/audit/export?type=connector_called").text.count("\n") == 3
        run.call("search")
        assert [call["status"] for call in run.client.get(f"/api/runs/{run.id}/calls").json()["results"]] == ["ok"] * 4
