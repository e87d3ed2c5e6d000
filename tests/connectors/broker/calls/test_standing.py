"""Standing approvals: who gives them, what they cover, and how they end."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from datetime import timedelta
from types import SimpleNamespace

import pytest
from django.db import connection
from django.db.models import F
from django.utils import timezone

from connectors.broker import tasks
from connectors.broker.gate.reading import NOTHING, Provenance
from connectors.broker.gate.snapshot import find_run
from connectors.broker.mcp.request import cancellation_key
from connectors.broker.models import Call, Conversation, Payload, StandingApproval
from connectors.broker.runtime import mailbox
from connectors.registry.models import Connector, Tool
from people.models import Agent, FrontEndConsent, HandOff, Notice
from tests.fakes.mcp import FakeMcp, text, tool
from tests.fakes.server import wait_until
from tests.support.agents import Run, decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from tests.support.door import ERAS, LEGACY, about, door_for, words
from tests.support.standing import give, offer
from tests.support.webhooks import Sender, collect


@pytest.fixture
def alice(acme, crm):
    return acme.session(acme.alice)


@pytest.fixture
def ada(acme, crm):
    return acme.session(acme.ada)


def trigger(acme):
    return open_run(acme.token_client("agent", agent=acme.agent))


def why_it_waits(reply):
    return waiting(reply)["message"].partition("does not cover this call: ")[2]


def titles(acme, person):
    with acme.scope():
        return list(Notice.objects.filter(person=person, kind="standing_approval").values_list("title", flat=True))


def name_approvers(ada, *people):
    ada.patch("/api/agents/sales-assistant", json={"approvers": [it.email for it in people]}).raise_for_status()


def test_it_covers_its_givers_calls_up_to_the_days_count(acme, alice, fake, run):
    given = give(alice, calls_per_day=2)
    assert [run.call(name).status_code for name in ("search", "update", "update")] == [200] * 3
    assert why_it_waits(run.call("update")) == "today's calls (2) are used up."
    assert why_it_waits(open_run(acme.api(acme.ben)).call("update")) == why_it_waits(trigger(acme).call("update")) == ""

    called = acme.events("connector_called")[-1].data
    assert (called["approver"], called["approved_ahead"]) == (acme.alice.email, {given["id"]: acme.alice.email})
    ran_out = ["Alice's standing approval for Sales assistant at Acme CRM has run out for today"]
    assert [titles(acme, it) for it in (acme.alice, acme.ada, acme.ben)] == [ran_out, ran_out, []]

    again = give(alice, calls_per_day=2)
    assert (again["id"], again["used_today"]) == (given["id"], 2)
    with acme.scope():
        StandingApproval.objects.update(used_on=timezone.now().date() - timedelta(days=1))
    assert run.call("update").status_code == 200
    assert [it["used_today"] for it in alice.get("/api/standing-approvals").json()["results"]] == [1]


def test_limits_hold_each_argument_and_stay_out_of_the_record(acme, alice, run):
    given = give(alice, arguments={"lead_id": {"at_most": 5}, "note": {"is": "private words"}})
    assert (
        given["sentence"] == "Only when lead_id is at most 5, note is “private words” and there is no other argument."
    )
    assert run.call("update", {"lead_id": 5, "note": "private words"}).status_code == 200
    assert "lead_id is not within" in why_it_waits(run.call("update", {"lead_id": 6, "note": "private words"}))
    assert "note is not the value" in why_it_waits(run.call("update", {"lead_id": 1, "note": "private words "}))
    assert "leaves out lead_id" in why_it_waits(run.call("update", {"note": "private words"}))
    with acme.scope():
        stored = [*StandingApproval.objects.values(), *Call.objects.values(), *(it.data for it in acme.events())]
    assert "private words" not in str(stored)

    alice.delete(f"/api/standing-approvals/{given['id']}").raise_for_status()
    give(alice, arguments={"lead_id": "anything"})
    assert run.call("update").status_code == 200
    assert why_it_waits(run.call("update", {"note": ""})) == "it does not allow the argument note."


def test_a_condition_that_fails_on_a_call_makes_it_wait(alice, run):
    give(alice, when="10 / arguments.lead_id > 1")
    assert run.call("update", {"lead_id": 2}).status_code == 200
    assert why_it_waits(run.call("update", {"lead_id": 20})) == "the arguments do not meet its condition."
    assert "could not be checked" in why_it_waits(run.call("update", {"lead_id": 0}))
    assert "could not be checked" in why_it_waits(run.call("update"))


def test_what_is_wrong_is_refused_when_it_is_saved(acme, alice, globex):
    mistyped = offer(alice, when="true &&\n!has(arguments.lead_ld)").json()
    assert mistyped["message"] == "Line 2, column 16: There is no argument called lead_ld here. Did you mean lead_id?"
    assert (mistyped["line"], mistyped["column"]) == (2, 16)
    for wrong in (
        {"when": "arguments.lead_id <"},
        {"when": "person.admin"},
        {"arguments": {"lead_ld": {"at_most": 5}}},
        {"arguments": {"lead_id": {"at_most": "5"}}},
        {"arguments": {"lead_id": 5}},
        {"tools": ["updat"]},
        {"tools": ["erase"]},
        {"calls_per_day": 0},
        {"expires_at": (timezone.now() + timedelta(days=91)).isoformat()},
        {"expires_at": timezone.now().isoformat()},
        {"after_reading": ["nowhere"]},
    ):
        reply = offer(alice, **wrong)
        assert (reply.status_code, [name.split(".")[0] for name in reply.json()["fields"]]) == (400, list(wrong))
    assert refusal(offer(acme.api(acme.ada))) == (403, "session_required")
    assert refusal(offer(alice, covers="approver")) == (403, "not_yours_to_approve")
    assert refusal(offer(acme.session(acme.max), covers="triggers")) == (403, "not_yours_to_approve")
    assert offer(globex.session(globex.gus)).status_code == 400
    assert acme.events("standing_approval_changed") == []


def test_it_holds_only_after_reading_what_it_names(acme, alice, run):
    with FakeMcp([tool("read")], key={"company-key"}) as mail:
        add_connector(acme, mail.url, name="Mail")
        give(alice)
        run.call("read", connector="mail").raise_for_status()
        assert why_it_waits(run.call("update")) == "the conversation has read Mail (Internal), which it does not name."
        give(alice, after_reading=["acme-crm", "mail"])
        assert run.call("update").status_code == 200


def test_a_webhooks_payload_must_be_named_too(acme, ada):
    agent = acme.token_client("agent", agent=acme.agent)
    Sender(acme, ada).send().raise_for_status()
    run = Run(agent, collect(agent)["run"])
    give(ada, covers="triggers")
    assert "a webhook's payload, which it does not name" in why_it_waits(run.call("update"))
    give(ada, covers="triggers", after_webhooks=True)
    assert run.call("update").status_code == 200


def test_none_covers_a_call_once_sensitive_data_is_read(acme, alice, run):
    give(alice)
    with acme.scope():
        source = Provenance(Connector.objects.get().pk, "acme-crm", "Acme CRM", "internal", sensitive=True)
        Conversation.objects.update(read=NOTHING.plus(source).to_json())
    assert why_it_waits(run.call("update")) == "the conversation has read sensitive data."


def test_it_is_suspended_while_the_tool_differs(acme, alice, run):
    give(alice)
    with acme.scope():
        seen = Tool.objects.get(name="update").digest
        Tool.objects.filter(name="update").update(digest="another")
    assert "is not what it was given for" in why_it_waits(run.call("update"))
    assert len(alice.get("/api/standing-approvals").json()["results"][0]["suspended"]) == 1
    with acme.scope():
        Tool.objects.filter(name="update").update(digest=seen)
    assert run.call("update").status_code == 200


def test_each_fills_only_its_givers_place_and_is_judged_again_at_the_end(acme, ada, alice, fake, run):
    name_approvers(ada, acme.sam)
    sam, own = acme.session(acme.sam), give(alice)
    first, second = waiting(run.call("update")), waiting(run.call("update"))
    assert first["approval"]["approvers"] == [acme.sam.email]
    assert decide(sam, first).json()["status"] == "ok"
    assert alice.get("/api/standing-approvals").json()["results"][0]["used_today"] == 1

    alice.delete(f"/api/standing-approvals/{own['id']}").raise_for_status()
    assert decide(sam, second).json()["approvers"] == [acme.alice.email]
    assert len(fake.calls) == 1

    give(sam, covers="approver")
    assert waiting(run.call("update"))["approval"]["approvers"] == [acme.alice.email]
    waiting(open_run(acme.api(acme.sam)).call("update"))
    waiting(trigger(acme).call("update"))
    give(alice)
    assert run.call("update").status_code == 200
    assert acme.events("connector_called")[-1].data["approver"] == f"{acme.alice.email}, {acme.sam.email}"

    name_approvers(ada, acme.ben)
    name_approvers(ada, acme.sam)
    assert waiting(run.call("update"))["approval"]["approvers"] == [acme.sam.email]
    assert titles(acme, acme.sam) == ["Your standing approval for Sales assistant at Acme CRM has ended"]


def test_an_admins_covers_triggers_until_they_are_no_longer_one(acme, ada):
    ben = f"/api/people/{acme.ben.pk}"
    ada.patch(ben, json={"role": "admin"}).raise_for_status()
    give(acme.session(acme.ben), covers="triggers")
    assert trigger(acme).call("update").status_code == 200
    waiting(open_run(acme.api(acme.ben)).call("update"))
    for role in ("member", "admin"):
        ada.patch(ben, json={"role": role}).raise_for_status()
        waiting(trigger(acme).call("update"))


@pytest.mark.parametrize("covers", ["triggers", "approver"])
def test_it_ends_when_its_giver_is_offboarded(acme, ada, alice, fake, covers):
    ben = f"/api/people/{acme.ben.pk}"
    ada.patch(ben, json={"role": "admin"}).raise_for_status()
    name_approvers(ada, acme.ben)
    give(acme.session(acme.ben), covers=covers)
    give(alice)
    run = trigger(acme) if covers == "triggers" else open_run(acme.api(acme.alice))
    assert run.call("update").status_code == 200
    ada.delete(ben).raise_for_status()
    assert waiting(run.call("update"))["approval"]["approvers"] == [acme.ada.email]
    assert len(fake.calls) == 1


def test_a_hand_off_carries_what_was_read_and_no_standing_approval(acme, fake):
    with acme.scope():
        analyst = Agent.objects.create(slug="analyst", name="Analyst", open_to_anyone=True)
        HandOff.objects.create(agent=acme.agent, target=analyst)
    add_connector(acme, fake.url, agents=[acme.agent, analyst])
    add_connector(acme, fake.url, name="Mail")
    alice, client = acme.session(acme.alice), acme.api(acme.alice)
    run = open_run(client)
    give(alice)
    handed = Run(client, run.hand_off("analyst").json())
    waiting(handed.call("update"))
    give(alice, agent="analyst")
    assert handed.call("update").status_code == 200
    run.call("search", connector="mail").raise_for_status()
    assert "has read Mail" in why_it_waits(handed.call("update"))


def test_a_destructive_tool_must_be_allowed_in_an_admins_session(acme, ada, alice, run):
    path, allowed = "/api/connectors/acme-crm/tools/erase", {"approvable_ahead": True}
    assert refusal(acme.api(acme.ada).patch(path, json=allowed)) == (403, "session_required")
    ada.patch(path, json=allowed).raise_for_status()
    give(alice, tools=["erase"])
    assert run.call("erase").status_code == 200
    ada.patch(path, json={"approvable_ahead": False}).raise_for_status()
    assert why_it_waits(run.call("erase")).startswith("erase is destructive")


def test_a_front_end_needs_the_persons_consent(acme, alice):
    give(alice)
    bot = acme.token_client("vouch", agents=[acme.agent])
    run = open_run(bot, person=acme.alice.email)
    assert "have not allowed the front end" in why_it_waits(run.call("update"))
    with acme.scope():
        FrontEndConsent.objects.create(person=acme.alice, token=bot.token)
    assert run.call("update").status_code == 200


def test_the_organisation_shortens_them_or_switches_them_off(acme, ada, alice, run):
    given = give(alice)
    for days in (1, 90):
        ada.patch("/api/organisation", json={"standing_days": days}).raise_for_status()
    [shortened] = ada.get("/api/standing-approvals").json()["results"]
    assert shortened["expires_at"] < (timezone.now() + timedelta(days=2)).isoformat() < given["expires_at"]

    ada.patch("/api/organisation", json={"standing_days": 0}).raise_for_status()
    assert refusal(offer(alice)) == (403, "standing_approvals_off")
    waiting(run.call("update"))
    assert [it.data["change"] for it in acme.events("standing_approval_changed")] == ["given", "shortened", "ended"]


def test_its_giver_hears_once_before_it_ends(acme, alice, run):
    give(alice)
    tasks.review_standing_approvals(acme.organisation.pk)
    assert titles(acme, acme.alice) == []
    for days in (6, 1):
        with acme.scope():
            Notice.objects.all().delete()
            StandingApproval.objects.update(**{it: F(it) - timedelta(days=days) for it in ("given_at", "expires_at")})
        for _ in range(2):
            tasks.review_standing_approvals(acme.organisation.pk)
        assert [it.endswith("ends soon") for it in titles(acme, acme.alice)] == ([True] if days == 6 else [])
    assert why_it_waits(run.call("update")) == "it has ended."


def test_admins_see_and_withdraw_everyones_and_it_shows_in_explanations(acme, ada, alice):
    given, ben = give(alice), acme.session(acme.ben)
    path = f"/api/standing-approvals/{given['id']}"
    assert (ben.get("/api/standing-approvals").json()["results"], ben.delete(path).status_code) == ([], 404)
    assert ada.get("/api/me/standing-approvals").json()["results"] == []

    question = {"agent": "sales-assistant", "person": acme.alice.email, "tool": "conn.acme-crm.update"}
    why = ada.get("/api/why", params=question).json()
    assert (why["verdict"], [it["id"] for it in why["covered_by"]]) == ("allowed", [given["id"]])
    [holder] = ada.get("/api/connectors/acme-crm/tools/update/reach").json()["agents"]
    assert [it["person"] for it in holder["standing_approvals"]] == [acme.alice.email]

    assert ada.delete(path).status_code == 204
    assert ada.get("/api/why", params=question).json()["verdict"] == "waiting_approval"


@pytest.mark.parametrize("era", ERAS)
def test_a_client_collects_what_waited_and_each_later_write_is_new(acme, alice, fake, era):
    door = door_for(acme, acme.alice, era)
    held = about(door.call("acme-crm__update", {"lead_id": 1}))
    decide(alice, held).raise_for_status()
    give(alice, calls_per_day=2)
    assert about(door.call("acme-crm__update", {"lead_id": 1}))["id"] == held["id"]
    results = [door.call("acme-crm__update", {"lead_id": 1}) for _ in range(3)]
    assert [about(it)["status"] for it in results] == ["ok", "ok", "waiting_approval"]
    assert "are used up" in words(results[-1])
    assert len(fake.calls) == 3


def test_a_covered_write_keeps_its_result_only_for_a_repeat_that_joined_it(acme, alice, fake):
    give(alice)
    door, write = door_for(acme, acme.alice), ("acme-crm__update", {"lead_id": 1})
    door.call(*write)
    with acme.scope():
        assert not Payload.objects.exists()

    def is_joined():
        with acme.scope(), closing(connection):
            return Call.objects.filter(joined_at__isnull=False).exists()

    async def update(call):
        await asyncio.to_thread(wait_until, is_joined)
        return text("Updated")

    fake.handlers["update"] = update
    with ThreadPoolExecutor(2) as clients:
        results = list(clients.map(lambda _: door.call(*write), range(2)))
    assert [result["content"][0]["text"] for result in results] == ["Updated"] * 2
    assert len(fake.calls) == 2


def test_of_writes_that_end_together_only_the_one_given_up_on_is_still_to_collect(acme, alice, fake):
    give(alice)
    door = door_for(acme, acme.alice, LEGACY)
    together = asyncio.Barrier(4)

    def cancel_in_another_process():
        with acme.scope():
            run = find_run(Call.objects.first().run_id)
        mailbox.write(run, cancellation_key(run, SimpleNamespace(session=door.headers["Mcp-Session-Id"]), 101), True)
        connection.close()

    async def update(call):
        await together.wait()
        if call.arguments["lead_id"] == 1:
            await asyncio.to_thread(cancel_in_another_process)
        await together.wait()
        return text("Done")

    def write(number):
        return door.post("tools/call", {"name": "acme-crm__update", "arguments": {"lead_id": number}}, id=100 + number)

    fake.handlers["update"] = update
    with ThreadPoolExecutor(4) as clients:
        list(clients.map(write, range(4)))
    del fake.handlers["update"]
    for number in range(4):
        door.call("acme-crm__update", {"lead_id": number})
    assert [call.arguments["lead_id"] for call in fake.calls[4:]] == [0, 2, 3]
