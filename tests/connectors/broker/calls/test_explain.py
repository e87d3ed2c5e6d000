"""Why? and Who can reach this?, held against real calls and each other."""

import random
import re
from datetime import timedelta
from itertools import chain

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from connectors.broker.explain.who_can_reach import reach
from connectors.broker.explain.why import explain
from connectors.broker.gate.snapshot import snapshot
from connectors.broker.models import Call, Run
from connectors.registry.models import Connector, Tool
from connectors.toolsets.models import Gift, Toolset
from connectors.toolsets.rules import Exposure, Limit
from people.changes import changing
from people.models import Agent, Delegation, LanguageModel, Person
from tests.support.agents import decide, open_run, waiting
from tests.support.factories import AgentFactory
from vault.keys import store_key
from vault.models import Key
from vault.secret import Secret

REACH = "/api/connectors/acme-crm/tools/update/reach"


def why(client, person, tool="update", agent="sales-assistant"):
    params = {"agent": agent, "person": person.email if person else "", "tool": f"conn.acme-crm.{tool}"}
    return client.get("/api/why", params=params)


def give_key(acme, crm, person):
    with changing(by := acme.principal(person)):
        store_key(crm.slot, person, Secret("a-key"), by=by)


def only_for(toolset, team):
    Toolset.objects.filter(pk=toolset.pk).update(limited=True)
    toolset.teams.set([team])


CHANGES = {
    "nothing": lambda acme, crm: None,
    "paused": lambda acme, crm: Connector.objects.update(state="paused"),
    "tools off": lambda acme, crm: Tool.objects.update(on=False),
    "taken away": lambda acme, crm: Gift.objects.all().delete(),
    "another team's": lambda acme, crm: only_for(crm.toolset, acme.support),
    "unacknowledged": lambda acme, crm: Toolset.objects.update(label="personal"),
    "uncleared": lambda acme, crm: (
        Connector.objects.update(acting_for=True),
        Toolset.objects.update(label="personal"),
        LanguageModel.objects.update(clearance="internal"),
    ),
    "expired": lambda acme, crm: Delegation.objects.update(expires_at=timezone.now() - timedelta(hours=1)),
    "too risky": lambda acme, crm: Delegation.objects.update(risk_limit="low"),
    "budget": lambda acme, crm: Delegation.objects.update(daily_budget=1),
    "hourly limit": lambda acme, crm: Connector.objects.update(hourly_limit=1),
    "own keys": lambda acme, crm: Connector.objects.update(key_mode="each_person"),
    "one person's": lambda acme, crm: Delegation.objects.update(person=acme.alice),
    "named approvers": lambda acme, crm: acme.agent.approvers.set([acme.sam]),
}


@pytest.mark.parametrize("change", CHANGES)
def test_why_foretells_real_calls(acme, crm, change):
    with acme.scope():
        CHANGES[change](acme, crm)
    ada = acme.api(acme.ada)
    for person, client in ((acme.alice, acme.api(acme.alice)), (None, acme.token_client("agent", agent=acme.agent))):
        run = open_run(client)
        for tool in ("update", "search", "search", "unheard_of"):
            told, call = why(ada, person, tool).json(), run.call(tool).json()

            happened = {"ok": "allowed", "waiting_approval": "waiting_approval"}.get(call.get("status"), "refused")
            assert (told["verdict"], told["code"]) == (happened, call["code"] if happened == "refused" else None)
            assert told["fix_url"] == (call.get("fix_url") or None)
            assert list(chain(*told["approvers"])) == call.get("approval", {}).get("approvers", [])


def test_why_lists_every_failing_check_and_does_nothing(acme, crm, fake):
    with acme.scope():
        Connector.objects.update(state="paused", key_mode="each_person")
    ada, events = acme.api(acme.ada), len(acme.events())

    checks = why(ada, acme.alice).json()["checks"]

    assert {check["check"]: check["code"] for check in checks if check["result"] == "failed"} == {
        "connector": "connector_paused",
        "key": "personal_key_missing",
    }
    with acme.scope():
        assert (Run.objects.count(), Call.objects.count(), fake.calls, len(acme.events())) == (0, 0, [], events)


def test_why_knows_a_standing_approval(acme, run):
    decide(acme.session(acme.alice), waiting(run.call("update")), standing_hours=1)
    told = why(acme.api(acme.alice), acme.alice).json()
    assert (told["verdict"], told["standing_approval"]) == ("allowed", True)


def test_who_may_ask_why(acme, globex, crm):
    with acme.scope():
        hidden = AgentFactory(name="Support bot", team=acme.support)
        Delegation.objects.create(agent=hidden, team=acme.support)

    def status(who, about, agent="sales-assistant"):
        return why(acme.api(who), about, agent=agent).status_code

    assert [status(acme.ada, acme.ben), status(acme.max, acme.ben), status(acme.max, None)] == [200] * 3
    assert [status(acme.alice, acme.alice), status(acme.alice, acme.ben), status(acme.alice, None)] == [200, 403, 403]
    assert [status(who, who, "support-bot") for who in (acme.ada, acme.sam, acme.max, acme.ben)] == [200, 200, 404, 404]
    assert why(globex.api(globex.gus), globex.gus).status_code == 404
    assert why(acme.api(acme.ada), globex.gus).status_code == 400
    assert why(acme.api(acme.ada, scopes=["ask"]), acme.ada).status_code == 403


def test_a_member_learns_nothing_of_tools_that_are_not_theirs(acme, crm):
    alice = acme.session(acme.alice)
    with acme.scope():
        crm.toolset.tools.remove(Tool.objects.get(name="erase"))
    unheld, unknown = (why(alice, acme.alice, tool).text.replace(tool, "") for tool in ("erase", "unheard_of"))
    assert unheld == unknown
    assert re.findall(r'value="conn.acme-crm.(\w+)', alice.get("/why").text) == ["search", "update"]
    offered_to_ada = re.findall(r'value="conn.acme-crm.(\w+)', acme.session(acme.ada).get("/why").text)
    assert offered_to_ada == ["search", "update", "erase"]

    with acme.scope():
        only_for(crm.toolset, acme.support)
        Connector.objects.update(key_mode="each_person")
    told = why(alice, acme.alice).json()
    assert [check["code"] for check in told["checks"] if check["code"]] == ["toolset_not_for_person"]
    assert told["key_kind"] is None
    assert "conn.acme-crm" not in alice.get("/why").text


def test_people_are_suggested_only_to_those_who_see_the_directory(acme):
    def suggested(person):
        reply = acme.session(person).get("/why?person=BEN", headers={"HX-Request": "true", "HX-Target": "people"})
        assert reply.status_code == 200
        return acme.ben.email in reply.text

    assert (suggested(acme.max), suggested(acme.alice)) == (True, False)


@pytest.mark.parametrize("query", ["", "agent=x", "agent=a%00&tool=b", "agent=sales-assistant&tool=%00&person=%00"])
def test_a_bad_question_is_refused(acme, query):
    ada = acme.session(acme.ada)
    assert ada.get(f"/api/why?{query}").status_code == 400
    assert ada.get(f"/why?{query}").status_code in (200, 400, 404)


def test_reach_is_paged_and_says_who_needs_a_key(acme, crm):
    with acme.scope():
        Delegation.objects.update(team=acme.sales)
        Connector.objects.update(key_mode="each_person")
        give_key(acme, crm, acme.ben)
    ada = acme.api(acme.ada)

    first = ada.get(REACH, params={"limit": 2}).json()
    second = ada.get(first["next"]).json()

    assert first["agents"] == [
        {
            "agent": "sales-assistant",
            "toolsets": ["All"],
            "people": 3,
            "code": None,
            "rules": [],
            "standing_approvals": [],
            "triggers": False,
        }
    ]
    found = {row["name"]: row["through"][0]["needs_key"] for row in first["results"] + second["results"]}
    assert (found, second["next"]) == ({"Alice": True, "Ben": False, "Max": True}, None)


def test_who_may_see_reach(acme, globex, crm):
    with acme.scope():
        Gift.objects.create(toolset=crm.toolset, agent=AgentFactory(name="Support bot", team=acme.support))
        crm.toolset.tools.remove(Tool.objects.get(name="erase"))

    def agents(person):
        return [row["agent"] for row in acme.api(person).get(REACH).json()["agents"]]

    assert (agents(acme.ada), agents(acme.max)) == (["sales-assistant", "support-bot"], ["sales-assistant"])
    for path in (REACH, "/connectors/acme-crm/reach?tool=update"):
        assert acme.session(acme.max).get(path).status_code == 200
        assert acme.session(acme.max).get(path.replace("update", "erase")).status_code == 404
        assert acme.session(acme.alice).get(path).status_code == 403
        assert globex.session(globex.gus).get(path).status_code == 404


@pytest.mark.slow
def test_reach_agrees_with_why_for_everyone(acme, crm):
    chance, by, outcomes = random.Random(3), acme.principal(acme.ada), set()
    with acme.scope():
        tool, people, teams = Tool.objects.get(name="search"), list(Person.objects.all()), [acme.sales, acme.support]
        Person.objects.filter(pk__in=[acme.ben.pk, acme.sam.pk]).update(roles=["Lead"])
        for person in (acme.alice, acme.sam):
            give_key(acme, crm, person)
        Key.objects.filter(person=acme.sam).update(works=False)
        Gift.objects.create(toolset=crm.toolset, agent=AgentFactory(name="Other", open_to_anyone=False))
        agents, subjects = list(Agent.objects.all()), [{"person": p} for p in people] + [{"team": t} for t in teams]

        for _ in range(30):
            Connector.objects.update(key_mode=chance.choice(["company", "company", "each_person"]))
            Toolset.objects.update(label="personal", limited=chance.random() < 0.4, roles=chance.choice([[], ["lead"]]))
            crm.toolset.teams.set(chance.sample(teams, chance.randint(0, 1)))
            Delegation.objects.all().delete()
            for agent in agents:
                for subject in chance.sample([*subjects, {}], chance.randint(0, 3)):
                    Delegation.objects.create(agent=agent, risk_limit="low", **subject)
                limit = chance.choice([None, None, Limit(frozenset([acme.support.pk]), frozenset(["lead"]))])
                audience = frozenset(row.pk for row in chance.sample(people + teams, 3))
                acknowledged = Exposure("personal", frozenset([tool.pk]), limit, audience)
                Gift.objects.filter(agent=agent).update(acknowledged=acknowledged.to_json())

            holders, reachers = reach(tool, by=by)
            listed = {(row.email, way.agent.slug): way.needs_key for row in reachers for way in row.ways}
            listed |= {("", holder.agent.slug): False for holder in holders if holder.trigger_refusal is None}
            for agent in agents:
                for email in ["", *(person.email for person in people)]:
                    findings = explain(agent.slug, email, "conn.acme-crm.search", by=by).findings
                    refusals = [finding.refusal for finding in findings if finding.refusal]
                    expected = bool(refusals) if all(refusal.asker_can_fix for refusal in refusals) else None
                    assert listed.get((email, agent.slug)) == expected
                    outcomes.add(expected)
    assert outcomes == {True, False, None}


def test_reach_takes_a_fixed_number_of_queries(acme, crm):
    by = acme.principal(acme.ada)

    def queries():
        with acme.scope():
            snapshot()
        with acme.scope(), CaptureQueriesContext(connection) as made:
            holders, people = reach(Tool.objects.get(name="update"), by=by)
        return len(made), len(holders), len(people)

    before, _, _ = queries()
    for number in range(4):
        person = acme.add_person(f"Extra{number}", teams=[acme.sales])
        with acme.scope():
            gift = Gift.objects.create(toolset=crm.toolset, agent=AgentFactory())
            Delegation.objects.create(agent=gift.agent, person=person)
    assert queries() == (before, 5, 9)
