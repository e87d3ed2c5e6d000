"""The poll behind the badge and the toast."""

from people.models import AgentApprover
from tests.fakes.server import wait_until
from tests.support.agents import decide, open_run, waiting
from tests.support.waiters import Held, asleep, queries_of

POLL = "/approvals/waiting"


def held_poll(acme, person, tab, **query):
    held = Held(tab, "GET", POLL, params={**query, "shown": tab.get(POLL, params=query).json()["mark"]})
    wait_until(lambda: asleep(f"{acme.organisation.pk} {person.pk}"))
    return held


def listed(tab):
    return [it["id"] for it in tab.get(POLL).json()["waiting"]]


def test_a_tab_is_held_until_there_is_news_for_its_person(acme, crm):
    alice, run, other = acme.session(acme.alice), open_run(acme.api(acme.alice)), open_run(acme.api(acme.ben))
    held = held_poll(acme, acme.alice, alice)
    waiting(other.call("update"))
    with queries_of(acme) as queries:
        queries.over(rounds=3)
    assert asleep(f"{acme.organisation.pk} {acme.alice.pk}")
    call = waiting(run.call("update"))
    assert (held.json(), listed(alice)) == ({}, [call["approval"]["id"]])
    held = held_poll(acme, acme.alice, alice, watching=call["approval"]["id"])
    decide(alice, call, "reject")
    assert (held.json(), listed(alice)) == ({}, [])


def test_what_is_remembered_follows_each_approval_and_each_approver(acme, crm):
    alice, ben = acme.session(acme.alice), acme.session(acme.ben)
    call = waiting(open_run(acme.api(acme.alice)).call("update"))
    card = [call["approval"]["id"]]
    assert (listed(alice), listed(ben)) == (card, [])
    with acme.scope():
        AgentApprover.objects.create(agent=acme.agent, person=acme.ben)
    assert (listed(alice), listed(ben)) == (card, card)
    decide(alice, call)
    assert (listed(alice), listed(ben)) == ([], card)


def test_a_poll_reads_no_approval_that_it_has_read_before(acme, crm):
    alice, run = acme.session(acme.alice), open_run(acme.api(acme.alice))

    def cost():
        listed(alice)
        with queries_of(acme) as queries:
            listed(alice)
        return queries.by_the_tenant

    with_none = cost()
    for _ in range(3):
        waiting(run.call("update"))
    assert [sql for sql in cost() if "broker_approval" in sql and '"about"' in sql] == []
    assert len(cost()) == len(with_none)
