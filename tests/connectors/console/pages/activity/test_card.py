from django.utils.html import escape

from people.models import Agent
from tests.support.agents import waiting


def card_of(call):
    return f"/approvals/{call['approval']['id']}"


def test_a_write_is_approved_on_its_card(acme, run, fake):
    call = waiting(run.call("update", {"lead_id": 7, "note": "Call back"}))
    alice = acme.session(acme.alice)

    page = alice.get(card_of(call)).text
    for words in ("Acme CRM", "update", "Write", "Medium risk", "Call back", "The company&#x27;s key", "Nobody else"):
        assert words in page
    assert alice.post(card_of(call), data={"verdict": "approve"}).status_code == 302

    assert run.read(call)["status"] == "ok"
    assert "The call was made" in alice.get(card_of(call)).text
    assert acme.session(acme.ben).get(card_of(call)).status_code == 404


def test_the_result_is_never_on_the_card(acme, run):
    call, alice = waiting(run.call("update")), acme.session(acme.alice)
    alice.post(card_of(call), data={"verdict": "approve"})
    result = run.read(call)["result"]["content"][0]["text"]
    assert escape(result) not in alice.get(card_of(call)).text


def test_rejecting_tells_the_agent_why_and_is_final(acme, run, fake):
    call, alice = waiting(run.call("update")), acme.session(acme.alice)

    assert alice.post(card_of(call), data={"verdict": "reject", "reason": "x" * 401}).status_code == 400
    assert alice.post(card_of(call), data={}).status_code == 400
    alice.post(card_of(call), data={"verdict": "reject", "reason": " Wrong lead "})
    late = alice.post(card_of(call), data={"verdict": "approve"}, follow_redirects=True)

    assert "already been decided" in late.text
    assert run.read(call)["message"].endswith("They said: Wrong lead")
    assert fake.calls == []


def test_only_an_approver_opens_or_decides_it(acme, globex, run, fake):
    call = waiting(run.call("update", {"note": "private words"}))
    for stranger in (acme.session(acme.ada), acme.session(acme.ben), globex.session(globex.gus)):
        page = stranger.get(card_of(call))
        assert (page.status_code, "No approval for you" in page.text, "private words" in page.text) == (
            404,
            True,
            False,
        )
        assert stranger.post(card_of(call), data={"verdict": "approve"}).status_code == 404
        news = stranger.get("/approvals/waiting", params={"watching": call["approval"]["id"]}).json()
        assert (news["waiting"], news["state"]) == ([], None)
        assert card_of(call) not in stranger.get("/approvals").text
    acme.api(acme.alice).post(card_of(call), data={"verdict": "approve"})
    assert (run.read(call)["status"], fake.calls) == ("waiting_approval", [])


def test_a_second_approver_is_named_and_awaited(acme, run):
    with acme.scope():
        acme.agent.approvers.set([acme.sam])
    call, alice = waiting(run.call("update")), acme.session(acme.alice)
    page = alice.get(card_of(call)).text
    assert "<bdi>Sam</bdi>" in page

    after = alice.post(card_of(call), data={"verdict": "approve"}, follow_redirects=True).text

    assert "Another approval is still needed" in after
    assert "Waiting for another approver" in alice.get("/approvals").text
    assert len(acme.session(acme.sam).get("/approvals/waiting").json()["waiting"]) == 1


def test_one_whose_run_has_ended_no_longer_waits(acme, run):
    call, alice = waiting(run.call("update")), acme.session(acme.alice)
    with acme.scope():
        Agent.objects.update(active=False)
    assert alice.get("/approvals/waiting").json()["waiting"] == []
    assert "Lapsed" in alice.get("/approvals").text
    assert 'value="approve"' not in alice.get(card_of(call)).text


def test_markup_stays_text_and_hidden_characters_show(acme, run):
    call = waiting(run.call("update", {"note": "<b>pay</b>\u202e"}))
    page = acme.session(acme.alice).get(card_of(call)).text
    assert '&lt;b&gt;pay&lt;/b&gt;<mark title="right-to-left override">⟦U+202E⟧</mark>' in page
    assert "\u202e" not in page


def test_huge_arguments_come_in_announced_pages(acme, run):
    call, alice = waiting(run.call("update", {"note": "a" * 100_000 + "the end"})), acme.session(acme.alice)
    assert "page 1 of 2" in alice.get(card_of(call), params={"part": "nonsense"}).text
    assert "the end" in alice.get(card_of(call), params={"part": 99}).text
