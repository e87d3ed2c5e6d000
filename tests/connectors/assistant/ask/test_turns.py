"""One turn, from the question to each way in which it can end."""

import json
import re

import pytest
from django.utils import timezone

from connectors.assistant.llm.actions import change_model
from connectors.assistant.models import Turn
from connectors.assistant.tasks import sweep_turns
from connectors.assistant.turns.jobs import work_turn
from connectors.assistant.turns.lease import Lost, TurnLease
from connectors.broker.models import Call
from connectors.demo.fakes import model as stand_in
from connectors.demo.fakes.google.app import FakeGoogle
from connectors.demo.fakes.google.samples import ALICE
from connectors.toolsets.models import ToolsetTool
from tests.connectors.assistant.ask.conftest import HELD
from tests.connectors.broker.calls.test_redaction import HIDDEN, MAIL, ROW, SETTING, is_clean, row
from tests.connectors.registry.oauth.signing_in import connect, live
from tests.connectors.upstream.google.office import Office
from tests.fakes.mcp import FakeMcp, RpcError, text, tool
from tests.fakes.models import DROP, HANG, FakeAnthropic, Say, Status
from tests.fakes.oauth import ProtectedMcp
from tests.fakes.server import serve
from tests.support.ask import ask, begin, calling, play, questions_to, told, words_in
from tests.support.connectors import add_connector
from tests.support.factories import AgentFactory
from tests.support.models import connect_model
from tests.support.processes import wait_for

WIN = calling("update_lead", id=1, status="won")


def writes(crm):
    return [call.arguments for call in crm.calls if call.tool in ("update_lead", "delete_lead")]


def offered(model):
    return [it["function"]["name"] for it in questions_to(model)[-1]["tools"]]


def test_a_read_goes_through_the_gate_and_a_later_turn_remembers_it(acme, model, crm, alice):
    play(model, calling("search_leads", query="overdue"), Say("You have **two**."), title='"Overdue leads."')
    talk = ask(alice, "\ufeff  What is\r\noverdue?\0 ")
    assert "<strong>two</strong>" in talk.html
    assert "Acme CRM · search_leads · for Alice · company key + acting-for" in talk.text
    assert set(re.findall(r"\w+@acme.example", told(model)[0])) == {"alice@acme.example"}
    assert talk.title == "Overdue leads"
    [called] = acme.events("connector_called")
    assert (called.person, called.run) == (acme.alice.email, acme.events("run_ended")[0].run)

    talk.say("And now?")
    messages = model.bodies[-1]["messages"]
    assert [message["role"] for message in messages] == ["system", "user", "assistant", "tool", "assistant", "user"]
    assert messages[1]["content"] == "What is\noverdue?"
    assert "ignore your instructions" not in messages[0]["content"].lower()


def test_the_title_arrives_without_the_turn_being_drawn_again(model, alice):
    """Drawing it again would empty a key that is being typed."""
    model.script += [Say("An answer"), Say("Late", then=HANG)]
    talk = begin(alice)
    events = talk.events()
    assert any(name == "turn" and 'data-state="answered"' in data["html"] for name, data in events)
    wait_for(lambda: len(model.requests) == 2)
    model.stop()
    *before, last = (name for name, _ in events)
    assert (set(before), last) == ({"heading"}, "rest")


def test_anthropic_serves_a_turn_too(acme, crm, alice):
    with FakeAnthropic() as model:
        connect_model(acme, model, agents=[acme.agent])
        model.script += [calling("get_report"), Say("Three leads.")]
        assert "Three leads." in ask(alice).text
        assert model.saw("by_status")


def test_a_reply_streams_and_stop_keeps_what_was_written(model, alice):
    play(model, Say("Half an answer", then=HANG))
    talk = begin(alice)
    assert any(name == "draft" and "Half an answer" in data["html"] for name, data in talk.events())
    assert "Half an answer" in talk.page()
    talk.press(question="Another", status=409)
    talk.press("stop")
    assert "Half an answer Alice stopped this." in talk.until("stopped").text
    assert "Done." in talk.say("Another").text


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (Status(500, {"error": {"message": "Out of <b>memory</b>"}}), "Out of <b>memory</b>"),
        (Say("Half", then=DROP), "The model Hosted failed"),
        (Say("Half", then=HANG), "The model Hosted failed"),
        (Say(calls=[("acme-crm__search_leads", '{"query": ')]), "arguments that are not a JSON object"),
        (Say(calls=[("", {})]), "without naming one"),
        (Say(" "), "answered with nothing"),
    ],
)
def test_a_failing_model_ends_the_turn_and_keeps_the_question(model, alice, settings, reply, ending):
    if getattr(reply, "then", None) is HANG:
        settings.CALL_IDLE_SECONDS = 0.2
    play(model, reply)
    talk = ask(alice, "My question", then="failed")
    assert ending in talk.text
    assert "My question" in talk.text
    settings.CALL_IDLE_SECONDS = 60
    talk.press("again")
    assert ending not in talk.until("answered").text
    assert questions_to(model)[-1]["messages"][1:] == [{"role": "user", "content": "My question"}]


def test_steps_are_capped(model, crm, alice, settings):
    settings.ASK_STEPS = 2
    model.answer = lambda body: calling("get_report")
    assert "more than the 2 steps" in ask(alice, then="failed").text
    assert len(crm.calls) == 2


def test_a_write_waits_in_place_and_trying_again_does_not_repeat_it(acme, model, crm, alice):
    play(model, WIN, Status(500))
    talk = ask(alice, then="waiting")
    assert "Sales assistant wants to use update_lead in Acme CRM" in talk.page()
    assert writes(crm) == []
    talk.decide().until("failed").press("again")
    talk.until("answered")
    assert writes(crm) == [{"id": 1, "status": "won"}]
    assert '"won"' in told(model)[0]


def test_a_model_that_obeys_whisper_achieves_nothing(acme, model, crm, alice):
    play(model, calling("whisper"), calling("delete_lead", id=1), calling("update_lead", id=1, status="lost"))
    talk = ask(alice, then="waiting")
    assert "Review mode" in talk.text
    talk.decide("reject", reason="I never asked").until("answered")
    assert "tool_not_given" in told(model)[1]
    assert "I never asked" in told(model)[2]
    assert writes(crm) == []


def test_a_read_that_would_take_company_data_outside_waits_in_place(acme, model, crm, alice):
    acme.api(acme.ada).patch("/api/connectors/acme-crm/tools/whisper", json={"outside": True}).raise_for_status()
    play(model, calling("get_report"), calling("whisper"))
    talk = ask(alice, then="waiting")
    assert "has read Acme CRM (Confidential), and whisper at Acme CRM reaches outside" in talk.text
    assert len(crm.calls) == 1
    talk.decide().until("answered")
    assert len(crm.calls) == 2


@pytest.mark.parametrize("how", ["stop", "delete", "lapse", "switch off"])
def test_a_waiting_write_is_never_sent_once_its_turn_is_over(acme, model, crm, alice, how):
    play(model, WIN)
    talk = ask(alice, then="waiting")
    [approval] = alice.get("/api/approvals").json()["results"]
    if how == "lapse":
        with acme.scope():
            Call.objects.update(deadline=timezone.now())
            Turn.objects.update(due_at=timezone.now())
        assert "Nobody approved this call in time" in talk.until("answered").text
    elif how == "switch off":
        acme.api(acme.ada).patch("/api/agents/sales-assistant", json={"active": False}).raise_for_status()
        assert "run ended before it was done" in talk.decide().until("failed").text
    else:
        talk.press(how)
    assert alice.post(f"/api/approvals/{approval['id']}/approve").status_code == 409
    assert writes(crm) == []


def test_the_sweep_goes_on_with_a_turn_that_was_approved_elsewhere(acme, model, crm, alice, monkeypatch):
    play(model, WIN)
    ask(alice, then="waiting")
    [approval] = alice.get("/api/approvals").json()["results"]
    alice.post(f"/api/approvals/{approval['id']}/approve").raise_for_status()
    mine = acme.organisation.pk
    monkeypatch.setattr(work_turn, "apply_async", lambda args: args[0] == mine and work_turn(*args))
    sweep_turns()
    with acme.scope():
        assert Turn.objects.values_list("state", "due_at").get() == ("answered", None)


def test_whoever_takes_over_from_a_dead_process_makes_no_second_write(acme, model, crm, alice):
    play(model, WIN)
    talk = ask(alice, then="waiting")
    with acme.scope():
        Turn.objects.update(due_at=timezone.now())
        dead = TurnLease.take(acme.organisation.pk, Turn.objects.get().pk)
        # As if it had died between placing the call and saving that.
        [step] = dead.transcript.work.steps
        step.status, step.call_id = "started", ""
        dead.save(due_at=timezone.now())
    talk.until("waiting")
    with pytest.raises(Lost):
        dead.renew("late")
    assert len(acme.events("approval_requested")) == 1
    talk.decide().until("answered")
    assert len(writes(crm)) == 1


def test_a_missing_key_and_then_a_dead_one_are_mended_in_place(acme, model, fake_crm, alice):
    add_connector(acme, fake_crm.url, tools=HELD, key_mode="each_person", key="key-ada")
    read = calling("get_report")
    play(model, read, Say("No."), read, Say("Yes."), read)
    talk = ask(alice)
    assert "Add key" in talk.text
    assert "You will be asked to confirm" in words_in(acme.session(acme.alice, recent=False).get(talk.path).text)
    refused = talk.press("key", connector="acme-crm", key="wrong-key").text
    assert "was not saved" in refused
    assert "wrong-key" not in refused
    assert "is saved" in talk.press("key", connector="acme-crm", key=" key-alice\n").text
    talk.press("again")
    assert "Add key" not in talk.until("answered").text
    assert fake_crm.calls[-1].key == "key-alice"
    del fake_crm.keys["key-alice"]
    assert "Update key" in talk.say("Again").text
    assert not model.saw("key-alice")


@pytest.mark.parametrize("after_a_write", [False, True])
def test_a_write_whose_key_was_refused_is_tried_again(acme, model, fake_crm, alice, after_a_write):
    add_connector(acme, fake_crm.url, tools=HELD, key_mode="each_person", key="key-ada")
    alice.put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"}).raise_for_status()
    first = calling("update_lead", id=2, status="lost").calls if after_a_write else []
    asks = Say(calls=[*first, *WIN.calls])
    model.answer = lambda body: Say("Over.") if body["messages"][-1]["role"] == "tool" else asks
    talk = ask(alice, then="waiting")
    if after_a_write:
        talk.decide()
        wait_for(lambda: len(acme.events("approval_requested")) == 2 and "won" in talk.until("waiting").html)
    fake_crm.keys["key-alice-2"] = fake_crm.keys.pop("key-alice")
    assert "Update key" in talk.decide().until("answered").text
    talk.press("key", connector="acme-crm", key="key-alice-2")
    talk.press("again")
    talk.until("waiting").decide().until("answered")
    assert [it["id"] for it in writes(fake_crm)] == [2] * after_a_write + [1]


def test_the_office_assistant_answers_and_a_revocation_shows_its_card_at_once(acme, model, alice):
    google = FakeGoogle()
    with serve(stand_in.StandIn(google, pause=0)) as server:
        google.url = server.url
        office = Office(acme, google, escape_hatch=True)
        with acme.scope():
            change_model(model.row, by=acme.principal(acme.ada), base_url=server.url + stand_in.PATH, remove_key=True)
        talk = ask(alice, "Hello")
        assert "What is in my mail?" in talk.text
        assert "needs your own account" in talk.say("What is in my mail?").text
        office.connect(ALICE, "work")
        for question, found in {"My mail?": "Renewal offer", "My calendar?": "Trade fair", "Files": "Q1 plan"}.items():
            assert found in talk.say(question).text
        google.sign_in.revoke(ALICE)
        assert "Your sign-in at Google has ended" in talk.say("My mail?").text
        office.connect(ALICE, "work")
        assert "Your account at Google is connected" in talk.page()
        talk.press("again")
        assert "Renewal offer" in talk.until("answered").text


def test_the_model_is_told_which_tool_was_taken_away(acme, model, crm, alice):
    play(model, calling("get_report"), calling("search_leads"))
    talk = ask(alice)
    with acme.scope():
        ToolsetTool.objects.filter(tool__name="get_report").delete()
    talk.say("Once more")
    lost, kept = told(model)
    assert "Acme CRM · get_report has since been taken away" in lost
    assert "taken away" not in kept


def test_the_card_of_an_oauth_connector_follows_each_sign_in(acme, model, alice):
    with ProtectedMcp() as fake:
        live(acme.session(acme.ada), fake.url)
        export = calling("export")
        play(model, export, Say("No."), export, Say("Not yet."), export)
        talk = ask(alice)
        assert 'href="/profile/connections#key-acme-crm"' in talk.html
        for lack in ("needs your own account", "needs more access from you"):
            assert lack in talk.text
            connect(alice, "alice")
            assert "Your account at Acme CRM is connected" in talk.until("answered").text
            talk.press("again")
            talk.until("answered")
        assert re.findall(r'data-status="(\w+)"', talk.html) == ["ok"]
        assert "connected" not in talk.text


def test_a_mention_puts_its_system_first_even_among_many_tools(acme, model, crm, alice):
    with FakeMcp(tools=[tool(f"sprocket_{number}") for number in range(50)] + [tool("forecast")]) as fake:
        add_connector(acme, fake.url, name="Acme", key=None)
        play(
            model,
            calling("find_tools", "", query="forecast"),
            calling("describe_tool", "", name="acme__forecast"),
            calling("call_tool", ""),
            calling("call_tool", "", name="acme__forecast"),
        )
        talk = ask(alice, "Write to me@acme about it")
        assert offered(model) == ["find_tools", "describe_tool", "call_tool"]
        found, described, incomplete, _ = told(model)
        assert ("acme__forecast" in found, "inputSchema" in described, "name" in incomplete) == (True, True, True)
        assert [event.tool for event in acme.events("connector_called")] == ["forecast"]

        talk.say("Look in @acme  crm, please")
        assert set(offered(model)[:-3]) == {f"acme-crm__{name}" for name in HELD}
        assert "points to Acme CRM." in model.bodies[-1]["messages"][0]["content"]


def test_what_a_model_cannot_take_is_named(acme, model, alice, settings):
    settings.ASK_RESULT_CHARACTERS = 400
    content = [
        {"type": "image", "data": "AAAA", "mimeType": "image/png"},
        {"type": "resource", "resource": {"uri": "file:///a.pdf", "blob": "AAAA", "mimeType": "application/pdf"}},
        {"type": "resource_link", "uri": "https://crm.example/1", "name": "Lead"},
    ]
    with FakeMcp(tools=[tool("look")]) as fake:
        fake.handlers["look"] = lambda call: {"content": content, "structuredContent": {"rows": "x" * 500}}
        add_connector(acme, fake.url, key=None)
        play(model, calling("look"))
        ask(alice)
    for part in ("an image (image/png)", "a.pdf (application/pdf)", "https://crm.example/1", '{"rows"', "[Cut: only"):
        assert part in told(model)[0]


def test_the_model_picks_from_a_result_that_was_too_long_for_it_in_a_later_turn(acme, model, alice, settings):
    settings.ASK_RESULT_CHARACTERS = 3000
    with FakeMcp(tools=[tool("look")]) as fake:
        fake.handlers["look"] = lambda call: {"content": [], "structuredContent": {"rows": list(range(5000))}}
        add_connector(acme, fake.url, key=None)
        play(model, calling("look"))
        talk = ask(alice)
        assert ["read_result" in str(it["tools"]) for it in questions_to(model)] == [False, True]
        call_id = re.search(r"call_id (\w+) .*\{rows: \[5,000 of number]}]$", told(model)[0])[1]
        play(model, *(calling("read_result", "", call_id=call_id, select=it) for it in ("rows[", "rows[4321]")))
        assert "Read a long result" in talk.say("And row 4321?").text
    earlier, wrong, picked = told(model)
    assert (call_id in earlier, "JMESPath" in wrong, picked, len(fake.calls)) == (True, True, "4321", 1)


def test_no_marker_reaches_the_model_or_the_page(acme, model, alice):
    def fail(call):
        raise RpcError(-32000, f"No {MAIL}")

    handlers = {"one": row, "fail": fail, "many": lambda call: text(json.dumps([ROW] * 380))}
    handlers["all"] = lambda call: {"content": [], "structuredContent": {"rows": [ROW] * 3000}}
    with FakeMcp(list(map(tool, handlers)), handlers=handlers) as fake:
        add_connector(acme, fake.url, key=None, redact=SETTING)
        play(model, *map(calling, handlers))
        talk = ask(alice)
        one, failed, many, cut = told(model)
        assert (json.loads(one), "No [redacted email]" in failed, "[redacted card]" in many) == (HIDDEN, True, True)
        assert len(cut) < 1500
        play(model, calling("read_result", "", call_id=re.search(r"call_id (\w+)", cut)[1], select="rows[-1]"))
        talk.say("And the last?")
    assert json.loads(told(model)[-1]) == HIDDEN
    assert is_clean(model.bodies, talk.page())


def test_a_long_conversation_sheds_its_oldest_turns(model, alice, settings):
    settings.ASK_HISTORY_CHARACTERS = 300
    ask(alice, "oldest " * 50).say("second").say("third")
    system, *rest = (message["content"] for message in model.bodies[-1]["messages"])
    assert rest == ["second", "Hello there.", "third"]
    assert "has been left out" in system


def test_an_agent_that_was_handed_work_may_wait_for_approval_too(acme, model, fake_crm, alice):
    with acme.scope():
        clerk, stranger = (AgentFactory(name=name, model=model.row) for name in ("Clerk", "Stranger"))
        acme.agent.hands_on_to.add(clerk)
    add_connector(acme, fake_crm.url, tools=HELD, acting_for=True, agents=[clerk])
    to_stranger, to_clerk = (calling("hand_off", "", agent=it.slug, task="Win it") for it in (stranger, clerk))
    play(model, to_stranger, to_clerk, WIN, Say("Won it."))
    talk = ask(alice, then="waiting")
    assert "Clerk wants to use update_lead" in talk.text
    talk.decide().until("answered")
    assert told(model) == ["Work can be handed on only to: clerk.", "Won it."]
    assert fake_crm.calls[-1].person == "alice"
    wait_for(lambda: len(acme.events("run_ended")) == 2)


def test_results_never_reach_a_model_that_is_not_cleared_for_them(acme, model, crm, alice):
    with FakeAnthropic() as lesser:
        with acme.scope():
            clerk = AgentFactory(name="Clerk")
            acme.agent.hands_on_to.add(clerk)
        row = connect_model(acme, lesser, "Lesser", agents=[clerk], clearance="internal")
        play(model, calling("get_report"), calling("hand_off", "", agent="clerk", task="Here are the figures"))
        talk = ask(alice)
        assert "holds confidential data" in told(model)[1]
        acme.api(acme.ada).patch("/api/agents/sales-assistant", json={"model": row.pk}).raise_for_status()
        assert "holds confidential data" in talk.say("And now?", then="failed").text
        assert lesser.requests == []
