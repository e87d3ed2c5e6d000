"""Repeats, team schedules and webhooks, with each queued job run at once."""

import asyncio
import re
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, time, timedelta

import pytest
from django.utils import timezone
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.assistant import tasks
from connectors.assistant.models import Chat, Rhythm, Schedule, Turn
from connectors.assistant.tasks import agents_with_deliveries
from connectors.assistant.triggers.timetable import next_due
from connectors.assistant.turns import jobs
from connectors.assistant.turns.jobs import work_turn
from connectors.broker.models import Call, Conversation
from people.models import Notice, Person
from people.scope import all_tenants
from tests.connectors.assistant.ask.conftest import HELD
from tests.fakes.models import Say, Status
from tests.fakes.server import wait_until
from tests.support.ask import Talk, calling, play, told, words_in
from tests.support.connectors import add_connector
from tests.support.webhooks import Sender, collect

PLAN = {
    "agent": "sales-assistant",
    "name": "Morning",
    "question": "What is overdue?",
    "rhythm": "daily",
    "weekday": "0",
    "at": "09:00",
    "time_zone": " america/new york ",
}
TEAMS = "/agents/sales-assistant/schedules"


@pytest.fixture
def come_due(acme, monkeypatch):
    def at_once(task):
        monkeypatch.setattr(task, "apply_async", lambda args: args[0] == acme.organisation.pk and task(*args))

    def make_due():
        with acme.scope():
            Schedule.objects.exclude(due_at=None).update(due_at=timezone.now() - timedelta(days=3))
        tasks.sweep_schedules()
        tasks.sweep_schedules()
        with acme.scope():
            return list(Chat.objects.order_by("pk").values_list("pk", flat=True))

    at_once(tasks.run_schedule)
    at_once(tasks.answer_deliveries)
    at_once(work_turn)
    return make_due


@pytest.fixture
def own_keys(acme, fake_crm, alice):
    add_connector(acme, fake_crm.url, tools=HELD, key_mode="each_person", key="key-ada")
    alice.put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"}).raise_for_status()


def add(client, path="/ask/repeats", **changes):
    reply = client.post(f"{path}/new", data={**PLAN, **changes})
    assert reply.status_code == 302, words_in(reply.text)


def notices(acme, person):
    with acme.scope():
        return list(Notice.objects.filter(person=person).values_list("title", "link"))


def test_a_repeat_is_its_persons_own_ask_and_missed_times_run_once(acme, model, fake_crm, own_keys, alice, come_due):
    add(alice)
    assert "Every day at 09:00 (America/New_York)" in alice.get("/ask/repeats").text
    play(model, calling("get_report"))
    [chat] = come_due()
    assert fake_crm.calls[-1].key == "key-alice"
    [opened] = acme.events("run_opened")
    assert (opened.data["origin"], opened.data["asked"], opened.person) == ("repeat", True, acme.alice.email)
    assert notices(acme, acme.alice) == [("Sales assistant has answered “Morning”", f"/ask/{chat}")]
    assert acme.session(acme.ada).get(f"/ask/{chat}").status_code == 404
    assert "Morning" not in str([event.data for event in acme.events("schedule_changed")])


def test_a_team_schedule_has_nobodys_key_and_is_for_admins(acme, model, fake_crm, own_keys, come_due):
    ada, manager = acme.session(acme.ada), acme.session(acme.max)
    assert manager.post(f"{TEAMS}/new", data=PLAN).status_code == 403
    add(ada, TEAMS)
    play(model, calling("get_report"))
    [chat] = come_due()
    assert "personal_key_not_asked" in told(model)[0]
    assert not fake_crm.calls
    assert (acme.events("run_opened")[0].data["asked"], chat in ada.get(TEAMS).text) == (False, True)
    assert manager.get(f"/ask/{chat}").status_code == 404
    Talk(ada, f"/ask/{chat}").press(question="And mine?", status=403)


def test_a_schedules_write_goes_to_the_managers_and_holds_back_its_next_run(acme, model, crm, come_due):
    ada, manager = acme.session(acme.ada), acme.session(acme.max)
    add(ada, TEAMS)
    play(model, calling("update_lead", id=1, status="won"), Status(500))
    [chat] = come_due()
    assert come_due() == [chat]
    [approval] = manager.get("/api/approvals").json()["results"]
    manager.post(f"/api/approvals/{approval['id']}/approve").raise_for_status()
    tasks.sweep_turns()
    assert notices(acme, acme.ada) == [("Sales assistant could not finish “Morning”", f"/ask/{chat}")]
    talk = Talk(ada, f"/ask/{chat}")
    talk.press("again")
    talk.until("answered")
    assert [(call.tool, call.person) for call in crm.calls] == [("update_lead", None)]
    assert len(come_due()) == 2
    assert "The triggers of Sales assistant" in ada.get("/connectors/acme-crm/toolsets").text


def test_running_a_team_schedule_by_hand_is_ones_own_ask(acme, model, crm, come_due):
    ada = acme.session(acme.ada)
    with acme.scope():
        Person.objects.filter(pk=acme.ben.pk).update(role="admin")
    add(ada, TEAMS)
    path = re.search(r'href="([^"]+)">Edit', ada.get(TEAMS).text)[1]
    play(model, calling("get_report"))
    talk = Talk(ada, ada.post(f"{path}/run").headers["location"]).until("answered")
    [opened] = acme.events("run_opened")
    assert (opened.data["origin"], opened.data["asked"], crm.calls[-1].person) == ("ask", True, "ada")
    assert "What is overdue?" in talk.text
    other_admin = acme.session(acme.ben)
    assert (other_admin.get(TEAMS).status_code, other_admin.get(talk.path).status_code) == (200, 404)
    talk.say("Tell me more")


def test_a_repeat_that_lacked_its_key_does_not_read_answered(acme, model, fake_crm, alice, come_due):
    add_connector(acme, fake_crm.url, tools=HELD, key_mode="each_person", key="key-ada")
    add(alice)
    play(model, calling("get_report"), Say("No."), calling("get_report"))
    [chat] = come_due()
    assert "Repeat Needs your key" in words_in(alice.get("/ask/repeats").text.replace("<td>", " "))
    assert notices(acme, acme.alice) == [("Sales assistant could not finish “Morning”", f"/ask/{chat}")]
    talk = Talk(alice, f"/ask/{chat}")
    talk.press("key", connector="acme-crm", key="key-alice")
    talk.press("again")
    talk.until("answered")
    assert "Answered" in alice.get("/ask/repeats").text


def test_a_repeat_whose_write_lapsed_does_not_read_answered(acme, model, crm, alice, come_due):
    add(alice)
    play(model, calling("update_lead", id=1, status="won"), calling("get_report"))
    come_due()
    with acme.scope():
        Call.objects.update(deadline=timezone.now())
        Turn.objects.update(due_at=timezone.now())
    tasks.sweep_turns()
    page = alice.get("/ask/repeats").text
    assert ("Not approved in time" in page, "Answered" in page) == (True, False)
    assert "Not approved in time." in alice.get("/inbox").text


def test_a_webhook_starts_the_agent_once_for_each_delivery(acme, model, crm, come_due):
    ada = acme.session(acme.ada)
    sender = Sender(acme, ada, run_here=True, instructions="Qualify the lead.")
    play(model, calling("update_lead", id=1, status="won"))
    for _ in range(2):
        sender.send('{"note": "<b>Win it</b>"}', id="msg_1").raise_for_status()
    [chat] = come_due()
    system, user = model.bodies[0]["messages"]
    assert ("Win it" in system["content"], "Win it" in user["content"]) == (False, True)
    talk = Talk(ada, f"/ask/{chat}").until("waiting")
    for words in ("Qualify the lead.", "<b>Win it</b>", "Review mode"):
        assert words in talk.text
    talk.decide().until("answered")
    assert (acme.events("run_opened")[0].data["origin"], crm.leads[0]["status"]) == ("webhook", "won")
    assert [it["state"] for it in ada.get(f"{sender.path}/deliveries").json()["results"]] == ["done"]


def test_the_sweep_finds_deliveries_and_starts_a_few_at_a_time(acme, model):
    sender = Sender(acme, acme.session(acme.ada), run_here=True)
    for number in range(5):
        sender.send(str(number)).raise_for_status()
    assert collect(acme.token_client("agent", agent=acme.agent))["delivery"] is None
    assert (acme.organisation.pk, acme.agent.pk) in agents_with_deliveries()
    tasks.answer_deliveries(acme.organisation.pk, acme.agent.pk)
    assert len(acme.events("run_opened")) == 4


def test_patchbay_cannot_be_told_to_run_an_agent_with_no_model(acme):
    webhook = {"agent": "sales-assistant", "name": "Leads", "run_here": True}
    assert list(acme.api(acme.ada).post("/api/webhooks", json=webhook).json()["fields"]) == ["run_here"]


def test_a_repeat_that_cannot_start_pauses_and_says_why(acme, model, alice, come_due):
    add(alice)
    with acme.scope():
        acme.delegation.delete()
    assert come_due() == []
    assert "does not act for Alice" in alice.get("/inbox").text
    assert "Resume" in alice.get("/ask/repeats").text


def test_pausing_editing_running_and_forgetting(acme, model, alice, come_due):
    add(alice)
    with acme.scope():
        path = f"/ask/schedules/{Schedule.objects.get().pk}"
    assert acme.session(acme.ada).post(path, data=PLAN).status_code == 404
    assert "not known" in alice.post(path, data={**PLAN, "time_zone": "../etc/passwd"}).text
    alice.post(f"{path}/pause")
    alice.post(path, data={**PLAN, "question": "Something else"})
    assert come_due() == []
    kept, forgotten = (Talk(alice, alice.post(f"{path}/run").headers["location"]).until("answered") for _ in range(2))
    assert "Something else" in kept.text
    kept.say("Tell me more")
    with acme.scope():
        Chat.objects.exclude(expires_at=None).update(expires_at=timezone.now())
    tasks.destroy_expired_chats()
    alice.post(f"{path}/delete")
    assert [alice.get(it).status_code for it in (kept.path, forgotten.path, path)] == [200, 404, 404]


@pytest.mark.parametrize(
    ("rhythm", "at", "zone", "after", "due"),
    [
        ("daily", "09:00", "Europe/London", "2026-03-28 09:00", "2026-03-29 08:00"),
        ("daily", "01:30", "Europe/London", "2026-03-28 01:30", "2026-03-29 01:30"),
        ("daily", "01:30", "Europe/London", "2026-10-25 00:30", "2026-10-26 01:30"),
        ("weekdays", "08:00", "Asia/Tokyo", "2026-12-24 23:00", "2026-12-27 23:00"),
        ("weekly", "09:00", "UTC", "2026-12-21 09:00", "2026-12-28 09:00"),
        ("hourly", "09:00", "Asia/Kolkata", "2026-12-21 09:30", "2026-12-21 10:30"),
    ],
)
def test_when_it_is_next_due(rhythm, at, zone, after, due):
    after, due = (datetime.fromisoformat(f"{moment}Z") for moment in (after, due))
    assert next_due(rhythm, 0, time.fromisoformat(at), zone, after) == due


@settings(max_examples=200, derandomize=True, deadline=None)
@given(
    st.sampled_from(Rhythm.values),
    st.integers(0, 6),
    st.builds(time, st.integers(0, 23), st.integers(0, 59)),
    st.sampled_from(["UTC", "America/Santiago", "Australia/Lord_Howe", "Pacific/Kiritimati"]),
    st.integers(1_700_000_000, 2_000_000_000).map(lambda seconds: datetime.fromtimestamp(seconds, UTC)),
)
def test_the_next_time_is_ahead_and_does_not_slip(rhythm, weekday, at, zone, after):
    due = next_due(rhythm, weekday, at, zone, after)
    assert after < due <= after + timedelta(days=7, hours=1)
    assert next_due(rhythm, weekday, at, zone, due - timedelta(seconds=1)) == due


def test_one_organisations_turns_leave_room_for_anothers(monkeypatch):
    taken, go_on = [], threading.Event()

    async def take_up(organisation_id, turn_id):
        taken.append(organisation_id)
        while not go_on.is_set():  # noqa: ASYNC110 - set by another thread
            await asyncio.sleep(0.01)

    monkeypatch.setattr(jobs, "take_up", take_up)
    with ThreadPoolExecutor(21) as threads:
        try:
            crowd = [threads.submit(work_turn, "busy", "turn") for _ in range(20)]
            wait_until(lambda: len(taken) + sum(job.done() for job in crowd) == len(crowd))
            quiet = threads.submit(work_turn, "quiet", "turn")
            wait_until(lambda: quiet.done() or "quiet" in taken)
        finally:
            go_on.set()
    assert Counter(taken) == {"busy": 12, "quiet": 1}
    work_turn("busy", "turn")
    assert len(taken) == 14


def test_the_sweep_queues_each_organisations_oldest_turn_first(acme, globex, monkeypatch):
    queued, due = [], []
    monkeypatch.setattr(work_turn, "apply_async", lambda args: queued.append(args[1]))
    for tenant, days in ((acme, 9003), (acme, 9002), (globex, 9001)):
        with tenant.scope():
            chat = Chat.objects.create(agent=tenant.agent, conversation=Conversation.objects.create(), origin="repeat")
            due.append(Turn.objects.create(chat=chat, due_at=timezone.now() - timedelta(days=days)).pk)
    tasks.sweep_turns()
    with all_tenants():
        Turn.objects.filter(pk__in=due).delete()
    assert [id for id in queued if id in due] == [due[0], due[2], due[1]]
