import json
import threading

import pytest
from django.db import connection
from django.test import Client
from django.test.utils import CaptureQueriesContext

from audit import chain, checkpoints
from audit.queries import Selection
from audit.types import EventType
from tests.audit.recording import write
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.connectors import add_connector


def test_an_event_is_shown_only_to_those_who_may_list_it(acme, globex):
    (id,) = write(acme, person=acme.alice.email, tool="<b>x", before={"name": "<i>old"}, after={"name": "new"})
    for tenant, person, status in [(acme, acme.ada, 200), (acme, acme.alice, 200), (acme, acme.ben, 404)]:
        browser = tenant.session(person)
        assert browser.get(f"/audit/events/{id}").status_code == status
        assert (id in browser.get("/audit").text) == (status == 200)
    assert globex.session(globex.gus).get(f"/audit/events/{id}").status_code == 404
    page = acme.session(acme.ada).get(f"/audit/events/{id}").text
    assert ("&lt;i&gt;old" in page, "<i>old" in page, "<b>x" in page) == (True, False, False)


def test_the_log_takes_the_same_queries_however_long_it_is(acme):
    browser, counts = Client(headers={"Host": "127.0.0.1"}), []
    browser.force_login(acme.ada.user)
    browser.get("/audit")
    for count in (1, 60):
        write(acme, count, outcome="ok")
        with CaptureQueriesContext(connection) as queries:
            page = browser.get("/audit?outcome=OK").text
        counts.append(len(queries))
    assert counts[0] == counts[1] > 0
    assert (page.count("/audit/events/"), "?outcome=OK&amp;before=" in page) == (50, True)
    assert browser.get("/audit?since=soon").status_code == 400


def test_only_readers_see_the_chain_and_only_admins_change_it(acme):
    write(acme)
    chain.catch_up(acme.organisation.pk)
    auditor, member = acme.session(acme.add_person("Aud", auditor=True)), acme.session(acme.ben)
    assert [member.get(path).status_code for path in ("/audit/chain", "/audit/chain/checkpoint")] == [403, 403]
    assert checkpoints.from_lines([auditor.get("/audit/chain/checkpoint").text])[0].number == 1
    assert auditor.post("/audit/chain", data={"retention_days": 90}).status_code == 403
    assert acme.session(acme.ada).post("/audit/chain", data={"retention_days": 2}).status_code == 400
    assert chain.chain_of(acme.organisation.pk).retention_days is None


def test_an_export_is_sent_as_it_is_read_and_holds_no_connection_meanwhile(acme, monkeypatch):
    written = write(acme, 2)
    first_arrived, held, chunks = threading.Event(), [], Selection.chunks

    def gated(selection):
        for rows in chunks(selection):
            yield rows
            held.append(connection.connection is not None)
            assert first_arrived.wait(60)

    monkeypatch.setattr(Selection, "chunks", gated)
    with acme.session(acme.ada).stream("POST", "/audit/export?type=connector_called") as reply:
        lines = reply.iter_lines()
        assert json.loads(next(lines))["id"] == written[1]
        first_arrived.set()
        assert len(list(lines)) == 1
    assert held == [False]


@pytest.fixture
def write_call(acme):
    """A write that was sent while the organisation keeps arguments."""
    acme.api(acme.ada).patch("/api/organisation", json={"keep_arguments_days": 30}).raise_for_status()
    with FakeMcp([tool("update", "write")], key={"company-key"}) as fake:
        add_connector(acme, fake.url, name="Acme CRM")
        call = waiting(open_run(acme.api(acme.alice)).call("update", {"note": "Call back\u202e"}))
        assert decide(acme.session(acme.alice), call).json()["status"] == "ok"
    return call["id"]


def test_kept_arguments_are_for_auditors_sessions_and_each_viewing_is_recorded(acme, globex, write_call):
    path, auditor = f"/api/audit/calls/{write_call}/arguments", acme.add_person("Aud", auditor=True)
    page = f"/audit/events/{acme.events(EventType.CALLED)[0].pk}"
    assert refusal(acme.api(auditor).get(path)) == (403, "session_required")
    assert refusal(acme.session(acme.alice).get(path)) == (403, "auditor_required")
    assert acme.session(acme.alice).post(page).status_code == 403
    assert globex.session(globex.gus).get(path).status_code == 404
    browser = acme.session(auditor)
    unopened = browser.get(page).text
    assert ("Show the arguments" in unopened, "Call back" in unopened) == (True, False)
    assert acme.events(EventType.ARGUMENTS_VIEWED) == []

    assert browser.get(path).json() == {"arguments": {"note": "Call back\u202e"}}
    assert "Call back\\u202e" in browser.post(page).text
    viewings = [(event.actor, event.person, event.data) for event in acme.events(EventType.ARGUMENTS_VIEWED)]
    assert viewings == [(auditor.email, acme.alice.email, {"call": write_call})] * 2


def test_a_connectors_new_state_is_in_the_events_title(acme, fake_crm):
    add_connector(acme, fake_crm.url)
    acme.api(acme.ada).post("/api/connectors/acme-crm/pause")
    page = acme.session(acme.ada).get("/audit").text
    assert 0 < page.find("Connector paused") < page.find("Connector made live")
