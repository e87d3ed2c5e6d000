"""Every check of the gate through the front door. Facts are cached by a first call, then changed behind its back."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.utils import timezone

from connectors.broker.models import Call, Run
from connectors.registry.models import Connector, Tool
from connectors.toolsets.models import Gift, Toolset, ToolsetTool
from people.models import Agent, Delegation, LanguageModel, Membership, Person, Token, User
from tests.fakes.mcp import Status, text
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.connectors import add_connector
from vault.models import Key

PAST = timezone.now() - timedelta(minutes=1)


def _uncleared(acme):
    Toolset.objects.update(label="confidential")
    Connector.objects.update(acting_for=True)
    LanguageModel.objects.update(clearance="internal")


def _too_risky(acme):
    Tool.objects.update(risk="medium")
    Delegation.objects.update(risk_limit="low")


def _left_the_team(acme):
    Delegation.objects.update(team=acme.sales)
    Membership.objects.filter(person=acme.alice).delete()


CHANGES = [
    ("run_ended", lambda acme: Run.objects.update(ended_at=PAST)),
    ("run_ended", lambda acme: Agent.objects.update(active=False)),
    ("run_ended", lambda acme: Person.objects.filter(pk=acme.alice.pk).update(offboarded_at=PAST)),
    ("run_ended", lambda acme: User.objects.filter(pk=acme.alice.user_id).update(is_active=False)),
    ("run_ended", lambda acme: Token.objects.update(revoked_at=PAST)),
    ("run_ended", lambda acme: Token.objects.update(expires_at=PAST)),
    ("tool_not_given", lambda acme: Gift.objects.all().delete()),
    ("tool_not_given", lambda acme: ToolsetTool.objects.all().delete()),
    ("tool_not_given", lambda acme: Connector.objects.all().delete()),
    ("connector_not_live", lambda acme: Connector.objects.update(state="draft")),
    ("connector_paused", lambda acme: Connector.objects.update(state="paused")),
    ("needs_attention", lambda acme: Connector.objects.update(state="needs_attention")),
    ("needs_attention", lambda acme: Key.objects.update(works=False)),
    ("tool_off", lambda acme: Tool.objects.update(on=False)),
    ("tool_changed", lambda acme: Tool.objects.update(state="paused")),
    ("tool_gone", lambda acme: Tool.objects.update(state="gone")),
    ("not_acting_for_asker", lambda acme: Delegation.objects.update(person=acme.ben)),
    ("not_acting_for_asker", lambda acme: Delegation.objects.all().delete()),
    ("not_acting_for_asker", _left_the_team),
    ("toolset_not_for_person", lambda acme: Toolset.objects.update(limited=True, roles=["Finance"])),
    ("shared_key_warning", lambda acme: Toolset.objects.update(label="personal")),
    ("model_not_cleared", _uncleared),
    ("delegation_expired", lambda acme: Delegation.objects.update(expires_at=PAST)),
    ("risk_too_high", _too_risky),
    ("budget_spent", lambda acme: Delegation.objects.update(daily_budget=1)),
    ("personal_key_missing", lambda acme: Connector.objects.update(key_mode="each_person")),
    ("hourly_limit", lambda acme: Connector.objects.update(hourly_limit=1)),
]


@pytest.mark.parametrize(("code", "change"), CHANGES)
def test_a_change_holds_from_the_next_call(acme, fake, run, code, change):
    run = run.with_own_token(acme)
    assert run.call("search").status_code == 200
    seen = len(fake.requests)
    with acme.scope():
        change(acme)

    reply = run.call("search")

    assert refusal(reply) == (403, code)
    assert len(fake.requests) == seen
    body = reply.json()
    assert body["details"].endswith(body["message"])
    assert code == "run_ended" or body["fix_url"].startswith(acme.url)
    assert [event.data["code"] for event in acme.events("connector_call_refused")] == [code]
    assert len(acme.events("connector_call_started")) == 1
    if code == "run_ended":
        assert refusal(run.client.get(f"{run.path}/tools")) == (403, code)
    else:
        assert ("search" in run.offered()) == (code == "personal_key_missing")


def test_an_unknown_tool_looks_like_one_that_is_not_given(acme, fake, run):
    with acme.scope():
        ToolsetTool.objects.filter(tool__name="update").delete()
    held_back, unknown = run.call("update").json(), run.call("no\x00such\nthing").json()
    assert (held_back["code"], held_back["message"]) == (unknown["code"], unknown["message"])
    assert acme.events("connector_call_refused")[-1].tool == "conn.acme-crm.no\ufffdsuch\ufffdthing"


def test_a_destructive_tool_needs_its_connectors_switch(acme, run):
    with acme.scope():
        Connector.objects.update(allow_destructive=False)
    assert refusal(run.call("erase")) == (403, "tool_off")


def test_bad_arguments_name_the_field_and_are_not_stored(acme, fake, run):
    reply = run.call("update", {"lead_idd": 4})
    assert refusal(reply) == (422, "invalid_arguments")
    assert "lead_id" in reply.json()["fields"]["lead_idd"][0]
    assert fake.calls == []
    assert "lead_idd" not in str(run.read(reply.json()))


def test_a_personal_key_serves_its_owner_and_nobody_else(acme, fake):
    add_connector(acme, fake.url, name="Acme CRM", key_mode="each_person")
    assert acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"}).is_success
    with acme.scope():
        Delegation.objects.create(agent=acme.agent, person=acme.alice)
    alice, ben = open_run(acme.api(acme.alice)), open_run(acme.api(acme.ben))

    assert alice.call("search").json()["details"] == "Acme CRM · search · for Alice · own key"
    assert [call.request.key for call in fake.calls] == ["key-alice"]
    missing = ben.call("search")
    assert refusal(missing) == (403, "personal_key_missing")
    assert missing.json()["fix_url"].endswith("#key-acme-crm")

    with acme.scope():
        acme.delegation.delete()
    trigger = open_run(acme.token_client("agent", agent=acme.agent))
    assert refusal(trigger.call("search")) == (403, "personal_key_not_asked")
    assert trigger.offered() == set()
    assert len(fake.calls) == 1


def test_a_401_marks_only_that_persons_key(acme, fake):
    add_connector(acme, fake.url, name="Acme CRM", key_mode="each_person")
    runs = {}
    for person, key in ((acme.alice, "key-alice"), (acme.ben, "key-ben")):
        acme.session(person).put("/api/me/connector-keys/acme-crm", json={"key": key})
        runs[key] = open_run(acme.api(person))
    fake.key.remove("key-alice")

    assert refusal(runs["key-alice"].call("search")) == (502, "upstream_error")
    seen = len(fake.requests)
    assert refusal(runs["key-alice"].call("search")) == (403, "personal_key_rejected")
    assert len(fake.requests) == seen
    assert runs["key-ben"].call("search").status_code == 200


def test_a_401_on_the_companys_key_needs_attention(acme, fake, run):
    fake.key = "another-key"
    assert refusal(run.call("search")) == (502, "upstream_error")
    assert refusal(run.call("search")) == (403, "needs_attention")


def test_a_401_for_one_tool_fails_that_call_until_three_come_in_a_row(acme, fake, run):
    fake.handlers["search"] = lambda call: Status(401, "Missing scope.") if call.arguments else text("Found.")
    bens = open_run(acme.api(acme.ben))
    for _ in range(2):
        failed = run.call("search", {"in": "boards"}).json()
        assert ("stays in use" in failed["message"], failed.get("fix_url") or "") == (True, "")
    assert bens.call("search", key="kept").status_code == 200
    assert [run.call("search", {"in": "boards"}).status_code for _ in range(3)] == [502] * 3
    assert refusal(bens.call("search")) == (403, "needs_attention")


def test_both_mode_uses_the_persons_key_only_for_marked_tools(acme, fake):
    add_connector(acme, fake.url, name="Acme CRM", key_mode="both", acting_for=True)
    acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"})
    run = open_run(acme.api(acme.alice))
    run.call("search")
    with acme.scope():
        Tool.objects.update(needs_own_key=True)
    run.call("search")
    sent = [(call.request.key, call.headers.get("x-acting-for")) for call in fake.calls]
    assert sent == [("company-key", acme.alice.email), ("key-alice", None)]


def test_one_toolset_that_admits_the_run_is_enough(acme, crm, run):
    with acme.scope():
        Toolset.objects.update(limited=True, roles=["Finance"])
        second = Toolset.objects.create(connector=crm, name="Second", label="internal", limited=True, roles=["CLOSER"])
        second.tools.set(Tool.objects.filter(name="search"))
        second.agents.add(acme.agent)
        Person.objects.filter(pk=acme.alice.pk).update(roles=["closer"])
    assert run.offered() == {"search"}
    assert run.call("search").status_code == 200


def test_an_acknowledgement_serves_only_as_far_as_it_reaches(acme, fake):
    with acme.scope():
        Delegation.objects.update(team=acme.sales)
    add_connector(acme, fake.url, name="Acme CRM", label="personal", tools=["search"])
    with acme.scope():
        Delegation.objects.update(team=None)
    codes = {p.name: open_run(acme.api(p)).call("search").json().get("code") for p in (acme.alice, acme.sam, acme.ada)}
    assert codes == {"Alice": None, "Sam": "shared_key_warning", "Ada": None}


@pytest.mark.parametrize(
    ("limit", "code"),
    [
        (lambda: Connector.objects.update(hourly_limit=7), "hourly_limit"),
        (lambda: Delegation.objects.update(daily_budget=7), "budget_spent"),
    ],
)
def test_a_limit_is_exact_under_a_race(acme, fake, run, limit, code):
    with acme.scope():
        limit()
    with ThreadPoolExecutor(20) as pool:
        outcomes = [refusal(reply) for reply in pool.map(lambda _: run.call("search"), range(30))]
    assert sorted(outcomes, key=str) == [(200, None)] * 7 + [(403, code)] * 23
    assert len(fake.calls) == 7


def test_the_hour_slides_and_is_each_persons_own(acme, run):
    with acme.scope():
        Connector.objects.update(hourly_limit=1)
    assert [run.call("search").status_code for _ in range(2)] == [200, 403]
    assert open_run(acme.api(acme.ben)).call("search").status_code == 200
    assert open_run(acme.token_client("agent", agent=acme.agent)).call("search").status_code == 200
    assert open_run(acme.token_client("agent", agent=acme.agent)).call("search").status_code == 403
    with acme.scope():
        Call.objects.exclude(sent_at=None).update(sent_at=timezone.now() - timedelta(minutes=61))
    assert run.call("search").status_code == 200


def test_a_run_is_told_which_tool_it_lost(acme, fake, run):
    assert run.call("search").status_code == 200
    call = waiting(run.call("update"))
    with acme.scope():
        Gift.objects.all().delete()
    assert "no longer holds search at acme-crm" in run.call("search").json()["message"]
    decide(acme.session(acme.alice), call)
    assert "no longer holds update at acme-crm" in run.read(call)["message"]
    assert run.call("erase").json()["message"] == run.call("never_was").json()["message"]
