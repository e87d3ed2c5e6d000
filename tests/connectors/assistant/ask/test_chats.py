"""Conversations are private, sealed and deletable."""

import logging

import pytest

from connectors.assistant.models import Chat, Schedule, Turn
from tests.connectors.assistant.ask.test_triggers import PLAN
from tests.fakes.models import HANG, Say, Status
from tests.guarantees.markers import Places, new_marker
from tests.support.ask import ask, begin, calling, play, words_in


def test_nobody_else_can_read_or_touch_one(acme, model, alice):
    talk = ask(alice, "A private matter")
    for other in (acme.session(acme.ada), acme.session(acme.max)):
        for ending in ("", "/live", "/rename"):
            assert other.get(talk.path + ending).status_code == 404
        for ending in ("", "/stop", "/again", "/decide", "/key", "/rename", "/delete"):
            assert other.post(talk.path + ending, data={"question": "Hi", "title": "Mine"}).status_code == 404
        assert talk.id not in other.get("/ask").text + other.get("/ask/history").text
    assert talk.id in alice.get("/ask/history").text


def test_nothing_that_was_said_is_stored_or_logged_in_the_clear(acme, model, crm, alice, caplog):
    markers = {name: new_marker() for name in ("question", "argument", "result", "answer", "title", "error", "draft")}
    markers["repeat"], crm.leads[0]["note"] = new_marker(), markers["result"]
    places = Places(acme)
    caplog.set_level(logging.DEBUG)
    logging.getLogger().addHandler(places)
    try:
        searches = calling("search_leads"), calling("search_leads", query=markers["argument"])
        failure = Status(400, {"error": {"message": markers["error"]}})
        play(
            model, *searches, Say(markers["answer"]), failure, Say(markers["draft"], then=HANG), title=markers["title"]
        )
        talk = ask(alice, markers["question"]).say("Next", then="failed")
        talk.press(question="Last")
        assert any(markers["draft"] in str(data) for _, data in talk.events())
        alice.post("/ask/repeats/new", data={**PLAN, "question": markers["repeat"]})
    finally:
        logging.getLogger().removeHandler(places)
    page = talk.page()
    assert [name for name, marker in markers.items() if marker not in page] == ["repeat"]
    assert places.holding(markers) == {}
    talk.press("stop")


def test_renaming_and_deleting(acme, model, alice):
    talk = ask(alice)
    assert alice.post(f"{talk.path}/rename", data={"title": "x" * 81}).status_code == 400
    alice.post(f"{talk.path}/rename", data={"title": "  <b>Mine</b> "})
    assert talk.say("More").title == "<b>Mine</b>"
    assert "<b>Mine" not in alice.get(talk.path).text
    alice.post(f"{talk.path}/delete")
    assert alice.get(talk.path).status_code == 404
    assert [event.data["change"] for event in acme.events("conversation_changed")] == ["renamed", "deleted"]
    with acme.scope():
        assert not Turn.objects.exists()


def test_offboarding_destroys_conversations_and_repeats(acme, model, alice):
    ask(alice)
    assert alice.post("/ask/repeats/new", data=PLAN).status_code == 302
    acme.session(acme.ada).delete(f"/api/people/{acme.alice.pk}").raise_for_status()
    with acme.scope():
        assert (Chat.objects.count(), Turn.objects.count(), Schedule.objects.count()) == (0, 0, 0)


@pytest.mark.parametrize(
    ("fields", "cause"),
    [
        ({"question": " \r\n\0"}, "Type a question first."),
        ({"question": "x" * 20_001}, "at most 20,000 characters"),
        ({"agent": "\0nobody"}, "Choose an agent"),
    ],
)
def test_a_question_that_cannot_be_asked_starts_nothing(acme, model, alice, fields, cause):
    reply = alice.post("/ask", data={"agent": "sales-assistant", "question": "Hi", **fields})
    assert (reply.status_code, cause in words_in(reply.text)) == (400, True)
    assert acme.events("run_opened") == []


def test_an_agent_with_no_connected_model_says_who_can_help(acme, alice):
    assert "An admin can connect a model" in alice.get("/ask").text
    assert alice.post("/ask", data={"agent": "sales-assistant", "question": "Hi"}).status_code == 409


def test_a_conversation_stays_readable_once_its_agent_no_longer_acts_for_the_person(acme, model, alice):
    talk = begin(alice, "Before").until("answered")
    with acme.scope():
        acme.delegation.delete()
    assert "does not act for Alice" in talk.press(question="After", status=403).text
    assert "Before" in talk.page()
