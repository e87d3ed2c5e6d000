"""The pages that give, show and withdraw standing approvals."""

import re

from connectors.registry.models import Tool
from tests.connectors.console.pages.connectors.browsing import visit
from tests.support.agents import open_run, waiting
from tests.support.standing import give

NEW = "/agents/sales-assistant/standing-approvals/new"


def card_of(call):
    return f"/approvals/{call['approval']['id']}"


def test_a_card_starts_at_the_values_that_it_showed(acme, fake, run):
    alice, shown = acme.session(acme.alice), {"lead_id": 7, "note": "<b>Call</b>"}
    card = visit(alice, card_of(waiting(run.call("update", shown))) + "?ahead=//elsewhere.example")
    assert card.send(alice, "calls_per_day", value_0="9").status == 400
    assert fake.calls == []

    done = card.send(alice, "calls_per_day")
    assert "Only when lead_id is 7, note is “<b>Call</b>” and there is no other argument." in done.text
    assert "<b>Call" not in done.reply.text
    assert "The call was made" in done.text
    assert run.call("update", shown).status_code == 200
    other = waiting(run.call("update", shown | {"lead_id": 6}))
    assert "lead_id is not the value that it allows" in alice.get(card_of(other)).text


def test_a_card_gives_nothing_once_its_tool_has_changed(acme, run):
    alice = acme.session(acme.alice)
    card = visit(alice, card_of(waiting(run.call("update"))))
    with acme.scope():
        Tool.objects.update(digest="changed")
    assert "nothing was approved ahead" in card.send(alice, "calls_per_day").text
    assert alice.get("/api/standing-approvals").json()["results"] == []


def test_a_card_offers_it_only_to_whoever_can_give_it(acme, run):
    job = waiting(open_run(acme.token_client("agent", agent=acme.agent)).call("update"))
    cards = ((acme.ada, job), (acme.max, job), (acme.alice, waiting(run.call("erase"))))
    assert ["like this ahead" in acme.session(who).get(card_of(it)).text for who, it in cards] == [True, False, False]


def test_one_is_given_from_the_agents_page(acme, crm):
    ada, job = acme.session(acme.ada), open_run(acme.token_client("agent", agent=acme.agent))
    sent_back = ada.get(f"{NEW}?covers=triggers", follow_redirects=True).text
    assert "Tick one or more tools" in sent_back
    assert 'value="triggers" checked' in sent_back
    page = visit(ada, f"{NEW}?covers=triggers&tools=conn.acme-crm.update")
    assert "This would be ignored" in page.send(ada, "calls_per_day", value_0="5").text
    assert "Line 1, column 11" in page.send(ada, "calls_per_day", when="arguments.lead < 5").text

    done = page.send(ada, "calls_per_day", limit_0="at_most", value_0=" 5 ", limit_1="is", value_1="12")
    assert "lead_id is at most 5, note is “12”" in done.text
    assert job.call("update", {"lead_id": 5, "note": "12"}).status_code == 200
    waiting(job.call("update", {"lead_id": 6, "note": "12"}))


def test_its_use_and_calls_are_shown_and_it_is_withdrawn(acme, run):
    alice, ben = acme.session(acme.alice), acme.session(acme.ben)
    path = f"/standing-approvals/{give(alice)['id']}"
    run.call("update").raise_for_status()
    [event] = acme.events("connector_called")
    page = acme.session(acme.ada).get(path).text
    assert all(it in page for it in ("In force", "1 of 100 used", f"/audit/events/{event.pk}"))
    assert ben.get(path).status_code == 404

    with acme.scope():
        Tool.objects.update(digest="changed")
    page = alice.get("/profile/approvals").text
    assert "Suspended" in page
    withdraw = re.search(r"/profile/approvals/\w+/withdraw", page)[0]
    assert ben.post(withdraw).status_code == 404
    assert "Nothing is approved ahead" in alice.post(withdraw, follow_redirects=True).text


def test_no_token_reads_the_values_that_a_sensitive_tool_was_approved_for(acme, crm):
    ada = acme.session(acme.ada)
    give(ada, arguments={"lead_id": {"at_most": 86420}, "note": {"is": "a diagnosis"}})

    def shown(client):
        replies = [client.get(path).text for path in ("/api/standing-approvals", "/api/me/standing-approvals")]
        return {value in reply for reply in replies for value in ("a diagnosis", "at most 86420")}

    assert shown(acme.api(acme.ada)) == {True}
    ada.patch("/api/connectors/acme-crm/tools/update", json={"sensitive": True}).raise_for_status()
    assert (shown(acme.api(acme.ada)), shown(ada)) == ({False}, {True})


def test_giving_it_again_after_a_change_covers_only_what_was_seen_last(acme, run):
    alice = acme.session(acme.alice)
    first = give(alice, calls_per_day=1)
    with acme.scope():
        seen = Tool.objects.get(name="update").digest
        Tool.objects.filter(name="update").update(digest="changed")
    assert give(alice)["id"] == first["id"]
    assert run.call("update").status_code == 200
    with acme.scope():
        Tool.objects.filter(name="update").update(digest=seen)
    waiting(run.call("update"))


def test_the_queue_says_when_a_front_end_asked(acme, crm):
    bot = acme.token_client("vouch", agents=[acme.agent])
    waiting(open_run(bot, person=acme.alice.email).call("update"))
    assert f"Asked by the front end <bdi>{bot.token.name}</bdi>" in acme.session(acme.alice).get("/approvals").text
