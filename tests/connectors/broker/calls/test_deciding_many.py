"""Approving or rejecting many waiting calls at once."""

from connectors.registry.models import Tool
from tests.support.agents import decide, open_run, refusal, waiting


def ids_of(*calls):
    return [call["approval"]["id"] for call in calls]


def test_each_call_is_judged_sent_and_recorded_by_itself(acme, fake, run):
    alice = acme.session(acme.alice)
    one, two, taken, unticked = (waiting(run.call("update", {"lead_id": number})) for number in range(4))
    drifted, bens = waiting(run.call("erase")), waiting(open_run(acme.api(acme.ben)).call("update"))
    decide(alice, taken, "reject")
    with acme.scope():
        Tool.objects.filter(name="erase").update(digest="another")

    ids = [*ids_of(taken, one, drifted, bens, two, one), "unknown"]
    results = alice.post("/api/approvals/decide", json={"ids": ids, "decision": "approve"}).json()["results"]

    assert [(it["decided"], it["status"], it["code"]) for it in results] == [
        (False, None, "already_decided"),
        (True, "ok", ""),
        (True, "refused", "approval_void"),
        (False, None, "not_found"),
        (True, "ok", ""),
        (False, None, "not_found"),
    ]
    assert sorted(call.arguments["lead_id"] for call in fake.calls) == [0, 1]
    assert [event.data["approver"] for event in acme.events("connector_called")] == [acme.alice.email] * 2
    assert run.read(unticked)["status"] == "waiting_approval"


def test_only_a_session_of_the_same_organisation_decides(acme, globex, run):
    call = waiting(run.call("update"))
    body = {"ids": ids_of(call), "decision": "reject", "reason": "Not today."}
    assert refusal(run.client.post("/api/approvals/decide", json=body)) == (403, "session_required")
    [outcome] = globex.session(globex.gus).post("/api/approvals/decide", json=body).json()["results"]
    assert outcome["code"] == "not_found"

    acme.session(acme.alice).post("/api/approvals/decide", json=body).raise_for_status()
    assert run.read(call)["message"].endswith("They said: Not today.")


def test_the_queue_lets_only_calls_that_it_shows_whole_be_ticked(acme, fake, run):
    alice = acme.session(acme.alice)
    short, long = (waiting(run.call("update", {"note": note})) for note in ("<b>pay\u202e", "x" * 5000))
    page = alice.get("/approvals").text
    assert [f'value="{it}"' in page for it in ids_of(short, long)] == [True, False]
    assert "&lt;b&gt;pay" in page
    assert "⟦U+202E⟧" in page

    ticked = {"ids": ids_of(short), "verdict": "approve"}
    assert "Approved and done: 1 call." in alice.post("/approvals", data=ticked, follow_redirects=True).text
    assert "left alone: 1 call." in alice.post("/approvals", data=ticked, follow_redirects=True).text
    assert len(fake.calls) == 1
