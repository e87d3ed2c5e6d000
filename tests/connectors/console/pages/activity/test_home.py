import re

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from connectors.registry.actions.connectors import create_connector
from connectors.registry.models import Connector, Tool
from people.models import Notice
from people.notices import notify
from tests.support.agents import decide, open_run, waiting


def home(tenant, person):
    return tenant.session(person).get("/").text


def test_first_steps_show_until_a_call_is_made(acme, run):
    assert "5 of 6 done" in home(acme, acme.ada)
    assert "First steps" not in home(acme, acme.alice)
    run.call("search")
    assert "First steps" not in home(acme, acme.ada)


def test_a_draft_that_never_connected_is_not_a_step_done(acme):
    with acme.scope():
        create_connector(by=acme.principal(acme.ada), name="Typo", address="https://crm.example/mpc")
    assert "3 of 6 done" in home(acme, acme.ada)


def test_the_step_to_try_a_call_leads_to_a_page_that_offers_one(acme, crm):
    for person, offer in ((acme.ada, "Make the call"), (acme.max, "/calls")):
        [link] = re.findall(r'href="([^"]+)">Try a call<', home(acme, person))
        assert offer in acme.session(person).get(link).text


def test_why_opens_on_an_agent_that_has_tools_and_says_when_one_has_none(acme, crm):
    assert acme.api(acme.ada).post("/api/agents", json={"name": "A newcomer"}).status_code == 201
    alice = acme.session(acme.alice)
    assert '<option value="sales-assistant" selected>' in alice.get("/why").text
    bare = alice.get("/why", params={"agent": "a-newcomer"}).text
    assert "No tools for you yet" in bare
    assert ">Explain<" not in bare


def test_connectors_need_only_those_who_manage_them(acme, crm):
    with acme.scope():
        Connector.objects.update(state="needs_attention")
        Tool.objects.filter(name="update").update(state="paused")
        Tool.objects.exclude(name="update").update(state="new")
        create_connector(by=acme.principal(acme.max), name="Billing", address="https://billing.example/mcp")
    lines = ["Acme CRM needs attention", "has 1 paused tool<", "has 2 new tools", "Billing is a draft"]

    def seen_by(person):
        page = home(acme, person)
        return [line for line in lines if line in page]

    assert (seen_by(acme.ada), seen_by(acme.max), seen_by(acme.alice)) == (lines, lines[-1:], [])


def test_a_person_is_asked_for_the_keys_that_their_agents_need(acme, crm):
    assert "Add your key" not in home(acme, acme.alice)
    with acme.scope():
        Connector.objects.update(key_mode="each_person")
    assert "/profile/connections#key-acme-crm" in home(acme, acme.alice)
    acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"})
    assert "Add your key" not in home(acme, acme.alice)


def test_recent_calls_are_ones_own_unless_one_reads_the_record(acme, run):
    run.call("search")
    seen = ["<strong>search</strong>" in home(acme, person) for person in (acme.alice, acme.ada, acme.ben, acme.max)]
    assert seen == [True, True, False, False]


def test_opening_a_notice_marks_it_read(acme):
    with acme.scope():
        notify([acme.alice], "key_needed", "First", link="/profile/connections")
        notify([acme.alice], "review", "Second")
        first = Notice.objects.get(title="First")
    alice, read = acme.session(acme.alice), f"/inbox/{first.pk}/read"

    assert acme.session(acme.ben).post(read).status_code == 404
    assert alice.post(read, data={"open": "1"}).headers["Location"] == "/profile/connections"
    unread = alice.get("/inbox?show=unread").text
    assert ("First" in unread, "Second" in unread) == (False, True)
    alice.post("/inbox/read")
    assert "You have read everything" in alice.get("/inbox?show=unread").text


@pytest.mark.parametrize("path", ["/", "/approvals", "/approvals/waiting", "/inbox"])
def test_more_rows_take_no_more_queries(acme, crm, path):
    browser, run, ada = Client(), open_run(acme.api(acme.ada)), acme.session(acme.ada)
    browser.force_login(acme.ada.user)

    def queries_with_more(rows):
        for row in rows:
            decide(ada, waiting(run.call("update")))
            waiting(run.call("update"))
            with acme.scope():
                create_connector(by=acme.principal(acme.ada), name=f"Draft {row}", address=f"https://{row}.example/mcp")
                notify([acme.ada], "review", row)
        browser.get(path, HTTP_HOST="127.0.0.1")
        with CaptureQueriesContext(connection) as made:
            assert browser.get(path, HTTP_HOST="127.0.0.1").status_code == 200
        return len(made)

    assert queries_with_more("a") == queries_with_more("bc")
