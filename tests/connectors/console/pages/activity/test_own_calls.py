"""What a person can learn about the calls made in their name."""

import csv
import html
import re

from people.models import AgentApprover, Token
from tests.connectors.broker.calls.conftest import crm, fake, run
from tests.connectors.broker.policy.conftest import add_rule
from tests.support.agents import decide, waiting
from tests.support.ask import words_in
from tests.support.cast import let_outcomes_land

__all__ = ["crm", "fake", "run"]

RULE = 'Zoë\'s "big" leads'


def refuse_by_rule(acme, run):
    add_rule(acme.api(acme.ada), RULE, 'tool == "update" && arguments.lead_id > 10')
    assert run.call("update", {"lead_id": 11}).json()["code"] == "policy_denied"


def test_why_beside_a_refused_call_names_the_rule(acme, run):
    refuse_by_rule(acme, run)
    alice = acme.session(acme.alice)
    link = html.unescape(re.search(r'class="pb-why" href="([^"]+)', alice.get("/").text)[1])
    page = words_in(alice.get(link).text)
    assert f"The rule “{RULE}” denied it" in page
    assert "passes every check" not in page
    assert "That call was refused" not in acme.session(acme.ben).get(link).text


def test_the_record_shows_and_filters_by_rule_and_kind(acme, run):
    run.call("search")
    waiting(run.call("erase"))
    refuse_by_rule(acme, run)
    ada = acme.api(acme.ada)

    def tools(**filters):
        return {event["tool"] for event in ada.get("/api/audit/events", params=filters).json()["results"]}

    assert [tools(kind=kind) for kind in (" Read", "write", "destructive")] == [
        {"search"},
        {"update", "erase"},
        {"erase"},
    ]
    assert [tools(rule=RULE.upper()), tools(rule="big"), tools(rule=RULE, kind="read")] == [{"update"}, set(), set()]
    assert ada.get("/api/audit/events?kind=wrte").status_code == 400
    exported = ada.get("/api/audit/export", params={"format": "csv", "rule": RULE}).content.decode("utf-8-sig")
    [row] = csv.DictReader(exported.splitlines())
    assert (row["kind"], "big" in row["rules"]) == ("write", True)
    listed = words_in(acme.session(acme.alice).get("/audit", params={"rule": RULE}).text)
    assert ("Call refused Write" in listed, f"Rule: {RULE}" in listed) == (True, True)


def test_the_program_is_named_even_behind_a_runs_own_token(acme, run):
    with acme.scope():
        Token.objects.filter(pk=run.client.token.pk).update(name="Nightly <report>")
    run.with_own_token(acme).call("search").raise_for_status()
    let_outcomes_land()
    alice = acme.session(acme.alice)
    for path in ("/", "/audit?type=connector_called", f"/audit/events/{acme.events('connector_called')[0].pk}"):
        assert "<bdi>Nightly &lt;report&gt;</bdi>" in alice.get(path).text


def test_my_agents_lists_the_tools_and_which_wait(acme, crm):
    page = words_in(acme.session(acme.alice).get("/my-agents").text)
    assert "update Write Waits for approval" in page
    assert ("search Read" in page, "search Read Waits" in page) == (True, False)


def test_only_whoever_rejected_a_call_still_sees_its_arguments(acme, run):
    with acme.scope():
        AgentApprover.objects.create(agent=acme.agent, person=acme.ben)
    call = waiting(run.call("update", {"note": "a rash note"}))
    alice, ben, card = acme.session(acme.alice), acme.session(acme.ben), f"/approvals/{call['approval']['id']}"
    assert "a rash note" in alice.get(card).text
    decide(ben, call, "reject").raise_for_status()
    assert ["a rash note" in browser.get(card).raise_for_status().text for browser in (ben, alice)] == [True, False]
