"""A page that follows a turn, and the turn itself, cost nothing while they wait."""

from connectors.assistant.models import Turn
from connectors.console.pages.ask import live
from tests.fakes.models import HANG, Say
from tests.fakes.server import wait_until
from tests.support.ask import ask, begin, calling, play
from tests.support.waiters import Held, asleep, queries_of, stopping


def page_on(acme, talk):
    with acme.scope():
        turn_id = Turn.objects.get().pk
    page = Held(talk.client, "GET", f"{talk.path}/live")
    wait_until(lambda: asleep(turn_id))
    return page, turn_id


def test_a_silent_model_costs_no_queries_and_a_stop_still_reaches_it(acme, model, alice, settings):
    settings.ASK_LEASE_SECONDS = 600
    play(model, Say("Half", then=HANG))
    talk = begin(alice)
    assert any("Half" in data.get("html", "") for _, data in talk.events())
    page, _ = page_on(acme, talk)
    with acme.scope():
        holder = Turn.objects.get().holder
    with queries_of(acme) as queries:
        wait_until(lambda: asleep(holder) and not queries.over(rounds=7))
    talk.press("stop")
    assert "stopped this" in page.reply()[1]
    wait_until(lambda: not asleep(holder))


def test_a_page_sleeps_until_the_approval_is_given_elsewhere(acme, crm, model, alice):
    play(model, calling("update_lead", id=1, status="won"), Say("It is won."))
    page, _ = page_on(acme, ask(alice, then="waiting"))
    with queries_of(acme) as queries:
        wait_until(lambda: not queries.over(rounds=3))
    [approval] = alice.get("/api/approvals").json()["results"]
    alice.post(f"/api/approvals/{approval['id']}/approve")
    assert "It is won." in page.reply()[1]


def test_a_process_that_stops_sends_its_pages_elsewhere(acme, crm, model, alice):
    play(model, calling("update_lead", id=1, status="won"))
    page, _ = page_on(acme, ask(alice, then="waiting"))
    with stopping():
        assert page.reply()[1].endswith('{"again_in":1000}\n\n')


def test_late_news_waits_for_the_session_to_be_checked_again(acme, model, alice, monkeypatch):
    monkeypatch.setattr(live, "_TRUSTED_SECONDS", 0)
    play(model, Say("", then=HANG))
    talk = begin(alice)
    wait_until(lambda: model.requests)
    page, _ = page_on(acme, talk)
    talk.press("stop")
    said = page.reply()[1]
    assert ("stopped this" in said, said.endswith('{"again_in":0}\n\n')) == (False, True)
