from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from connectors.broker.calls.expiry import sweep
from connectors.broker.models import Call, Payload, StandingApproval
from connectors.registry.models import Connector, Tool
from people.models import Agent, Delegation, Person
from tests.fakes.mcp import text
from tests.support.agents import decide, open_run, refusal, waiting


def _lapse(acme):
    with acme.scope():
        Call.objects.update(deadline=timezone.now() - timedelta(seconds=1))


def test_a_write_waits_for_its_person_and_is_sent_as_shown(acme, fake, run):
    fake.handlers["update"] = lambda call: text("done")
    call = waiting(run.call("update", {"leadId": "4", "note": "Call back"}))
    assert call["approval"]["approvers"] == [acme.alice.email]
    assert fake.calls == []
    alice = acme.session(acme.alice)
    [card] = alice.get("/api/approvals").json()["results"]
    assert (card["agent"], card["connector"], card["tool"]) == ("sales-assistant", "acme-crm", "update")

    with ThreadPoolExecutor() as pool:
        waiter = pool.submit(run.read, call, 30)
        assert decide(alice, call).json()["status"] == "ok"
        assert waiter.result()["result"] == text("done")
    assert [sent.arguments for sent in fake.calls] == [card["arguments"]] == [{"lead_id": 4, "note": "Call back"}]
    events = [event for event in acme.events() if event.data.get("call") == call["id"]]
    types = ["approval_requested", "approval_given", "connector_call_started", "connector_called"]
    assert [event.type for event in events] == types
    assert events[-1].data["approver"] == acme.alice.email


def test_only_that_persons_session_decides(acme, globex, fake, run):
    call = waiting(run.call("update"))
    for verdict in ("approve", "reject"):
        assert refusal(decide(run.client, call, verdict)) == (403, "session_required")
        assert decide(acme.client(run.token), call, verdict).status_code == 401
        for stranger in (acme.session(acme.ben), acme.session(acme.ada), globex.session(globex.gus)):
            assert decide(stranger, call, verdict).status_code == 404
            assert stranger.get("/api/approvals").json()["results"] == []
    forged = acme.session(acme.alice)
    del forged.headers["X-CSRFToken"]
    assert decide(forged, call).status_code == 403
    assert acme.api(acme.alice, scopes=["ask"]).get("/api/approvals").json()["results"] == []
    assert fake.calls == []


def test_racing_approvals_send_once(acme, fake, run):
    call = waiting(run.call("update"))
    sessions = [acme.session(acme.alice) for _ in range(6)]
    with ThreadPoolExecutor(6) as pool:
        statuses = sorted(pool.map(lambda session: decide(session, call).status_code, sessions))
    assert statuses == [200] + [409] * 5
    assert run.read(call, 10)["status"] == "ok"
    assert len(fake.calls) == 1


def test_a_rejection_reaches_the_agent_and_keeps_the_arguments_a_day_for_the_rejecter(acme, fake, run):
    call, alice = waiting(run.call("erase")), acme.session(acme.alice)
    assert decide(alice, call, "reject", reason="Wrong lead").status_code == 200
    told = run.read(call)
    assert (told["status"], told["code"]) == ("rejected", "approval_rejected")
    assert "Wrong lead" in told["message"]
    assert refusal(decide(alice, call)) == (409, "already_decided")
    assert fake.calls == []
    with acme.scope():
        kept = Payload.objects.get()
    assert (kept.part, kept.expires_at <= timezone.now() + timedelta(days=1)) == ("rejected", True)


@pytest.mark.parametrize("noticed_by", ["reading", "approving", "sweep"])
def test_an_approval_lapses_once(acme, fake, run, noticed_by):
    call, alice = waiting(run.call("update")), acme.session(acme.alice)
    _lapse(acme)
    assert alice.get("/api/approvals").json()["results"] == []
    {"reading": lambda: run.read(call), "approving": lambda: decide(alice, call), "sweep": sweep}[noticed_by]()
    assert len(acme.events("approval_lapsed")) == 1
    assert refusal(decide(alice, call)) == (409, "approval_expired")
    assert run.read(call)["status"] == "expired"
    assert len(acme.events("approval_lapsed")) == 1
    assert fake.calls == []


@pytest.mark.parametrize(
    ("code", "change"),
    [
        ("approval_void", lambda acme: Tool.objects.update(digest="another")),
        ("approval_void", lambda acme: Connector.objects.update(acting_for=True)),
        ("approval_void", lambda acme: Connector.objects.update(extra_headers={"X-Region": "eu"})),
        (
            "approval_void",
            lambda acme: acme.api(acme.ada).patch("/api/connectors/acme-crm", json={"company_key": "key-ben"}),
        ),
        ("connector_paused", lambda acme: Connector.objects.update(state="paused")),
        ("tool_not_given", lambda acme: Connector.objects.all().delete()),
        ("hourly_limit", lambda acme: Connector.objects.update(hourly_limit=0)),
    ],
)
def test_the_gate_runs_again_on_approval(acme, fake, run, code, change):
    call = waiting(run.call("update"))
    with acme.scope():
        change(acme)
    assert decide(acme.session(acme.alice), call).json()["code"] == code
    assert (run.read(call)["status"], run.read(call)["code"]) == ("refused", code)
    assert fake.calls == []


@pytest.mark.parametrize(
    ("path", "change"),
    [("", {"key_mode": "each_person"}), ("/tools/update", {"needs_own_key": True}), ("", {"acting_for": True})],
)
def test_no_call_waits_under_the_name_of_a_key_that_it_would_not_use(acme, fake, run, path, change):
    call, ada, alice = waiting(run.call("update")), acme.api(acme.ada), acme.session(acme.alice)
    ada.patch("/api/connectors/acme-crm", json={"key_mode": "both"}).raise_for_status()
    sweep()
    assert run.read(call)["status"] == "waiting_approval"
    ada.patch(f"/api/connectors/acme-crm{path}", json=change).raise_for_status()
    if "acting_for" in change:
        sweep()
    assert alice.get("/api/approvals").json()["results"] == []
    assert (run.read(call)["status"], run.read(call)["code"]) == ("refused", "approval_void")
    assert [event.data["code"] for event in acme.events("connector_call_refused")] == ["approval_void"]
    assert refusal(decide(alice, call)) == (409, "approval_void")


def test_a_named_approver_is_needed_as_well(acme, fake, run):
    with acme.scope():
        acme.agent.approvers.set([acme.max, acme.sam])
    call = waiting(run.call("update"))
    assert call["approval"]["approvers"] == [acme.alice.email, acme.max.email, acme.sam.email]
    for approver in (acme.max, acme.sam):
        assert decide(acme.session(approver), call).json()["approvers"] == [acme.alice.email]
    assert fake.calls == []
    assert decide(acme.session(acme.alice), call).json()["status"] == "ok"


def test_an_approver_who_asks_needs_another_approver_where_there_is_one(acme, fake, run):
    with acme.scope():
        acme.agent.approvers.set([acme.alice, acme.max])
    assert decide(acme.session(acme.alice), waiting(run.call("update"))).json()["approvers"] == [acme.max.email]
    assert fake.calls == []
    with acme.scope():
        acme.agent.approvers.set([acme.alice])
    assert decide(acme.session(acme.alice), waiting(run.call("update"))).json()["status"] == "ok"


def test_admins_stand_in_for_approvers_who_have_left(acme, run):
    with acme.scope():
        acme.agent.approvers.set([acme.max])
        Person.objects.filter(pk=acme.max.pk).update(offboarded_at=timezone.now())
    assert waiting(run.call("update"))["approval"]["approvers"] == [acme.alice.email, acme.ada.email]


def test_who_approves_a_triggers_write(acme, crm):
    def approvers():
        run = open_run(acme.token_client("agent", agent=acme.agent))
        return waiting(run.call("update"))["approval"]["approvers"]

    assert approvers() == [acme.max.email, acme.ada.email]
    with acme.scope():
        Delegation.objects.update(person=acme.ben)
        assert approvers() == [acme.ben.email]
        acme.agent.approvers.set([acme.sam])
        assert approvers() == [acme.sam.email]


def test_an_agent_can_make_reads_wait_too(acme, run):
    with acme.scope():
        Agent.objects.update(approve_from_risk="low")
    waiting(run.call("search"))


def test_a_standing_approval_covers_one_write_outside_review_mode(acme, fake, run):
    alice = acme.session(acme.alice)
    assert decide(alice, waiting(run.call("update")), standing_hours=1).status_code == 200

    fresh = open_run(run.client)
    assert fresh.call("update").status_code == 200
    assert acme.events("connector_called")[-1].data["standing_approval"] is True
    waiting(fresh.call("update"))
    waiting(open_run(acme.api(acme.ben)).call("update"))
    waiting(open_run(acme.token_client("agent", agent=acme.agent)).call("update"))

    [standing] = alice.get("/api/me/standing-approvals").json()["results"]
    assert acme.session(acme.ben).delete(f"/api/me/standing-approvals/{standing['id']}").status_code == 404
    assert alice.delete(f"/api/me/standing-approvals/{standing['id']}").status_code == 204
    waiting(open_run(run.client).call("update"))


@pytest.mark.parametrize(
    "change",
    [
        lambda acme: StandingApproval.objects.update(expires_at=timezone.now()),
        lambda acme: Tool.objects.update(digest="another"),
        lambda acme: Tool.objects.update(kind="destructive"),
        lambda acme: acme.agent.approvers.set([acme.max]),
    ],
)
def test_a_standing_approval_stops_covering(acme, run, change):
    decide(acme.session(acme.alice), waiting(run.call("update")), standing_hours=1)
    with acme.scope():
        change(acme)
    waiting(open_run(run.client).call("update"))


def test_no_standing_approval_for_a_destructive_tool(acme, fake, run):
    call = waiting(run.call("erase"))
    assert decide(acme.session(acme.alice), call, standing_hours=1).status_code == 400
    assert run.read(call)["status"] == "waiting_approval"
    assert fake.calls == []


def test_offboarding_ends_runs_and_approvals_and_destroys_what_was_kept(acme, fake, run):
    run.call("search", key="kept")
    waiting(run.call("update"))
    assert acme.session(acme.ada).delete(f"/api/people/{acme.alice.pk}").is_success
    assert refusal(run.with_own_token(acme).call("search")) == (403, "run_ended")
    assert [event.data["code"] for event in acme.events("approval_lapsed")] == ["run_ended"]
    with acme.scope():
        assert not Payload.objects.exists()
