from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from connectors.broker.calls import failures
from connectors.broker.calls.expiry import sweep
from connectors.broker.models import Failure
from connectors.registry.models import Connector
from people.principal import Principal
from tests.fakes.mcp import DROP, RpcError, Status, text
from tests.support.agents import open_run
from tests.support.connectors import add_connector
from tests.support.factories import ModelFactory

SAID = "Lead <b>Initech</b> is locked"
SHOWN = "Lead &lt;b&gt;Initech&lt;/b&gt; is locked"
PAGE = "/connectors/acme-crm"


def rpc_error(call):
    raise RpcError(-32000, SAID)


def kept(acme):
    with acme.scope():
        return list(Failure.objects.all())


def test_each_failure_has_its_reason_and_status_and_no_sentence_on_record(acme, fake, crm, run):
    cases = [
        (lambda call: text(SAID, isError=True), "tool_error", None),
        (rpc_error, "rpc_error", None),
        (lambda call: Status(500, {"message": SAID}), "server_error", 500),
        (lambda call: Status(500, SAID), "server_error", 500),
        (lambda call: Status(403, {"error": SAID}), "forbidden", 403),
        (lambda call: Status(429), "rate_limited", 429),
        (lambda call: Status(200, "<html>"), "bad_reply", None),
        (lambda call: DROP, "unreachable", None),
    ]
    for fake.handlers["search"], _, _ in cases:
        run.call("search")
    fake.handlers.clear()
    run.call("search")

    events = acme.api(acme.ada).get("/api/audit/events", params={"type": "connector_called"})
    succeeded, *failed = events.json()["results"]
    assert [(it["reason"], it["upstream_status"]) for it in reversed(failed)] == [case[1:] for case in cases]
    assert "reason" not in succeeded
    assert "Initech" not in events.text
    assert not any(b"Initech" in bytes(it.sealed) for it in kept(acme))
    page = acme.session(acme.ada).get(PAGE).text
    assert page.index("2 calls of") < page.index("1 call of")
    assert page.count(SHOWN) == 4


@pytest.mark.parametrize(
    ("settings", "admins_read"),
    [({}, True), ({"key_mode": "each_person"}, False), ({"acting_for": True}, False), ({"label": "personal"}, False)],
)
def test_who_reads_the_servers_sentence(acme, fake, settings, admins_read):
    if "label" in settings:
        with acme.scope():
            acme.agent.model = ModelFactory(clearance="restricted")
            acme.agent.save()
    crm = add_connector(acme, fake.url, **settings)
    with acme.scope():
        Connector.objects.update(created_by=acme.max)
    if "key_mode" in settings:
        acme.session(acme.alice).put("/api/me/connector-keys/acme-crm", json={"key": "key-alice"}).raise_for_status()
    fake.handlers["search"] = lambda call: text(SAID, isError=True)
    open_run(acme.api(acme.alice)).call("search").raise_for_status()
    [event] = acme.events("connector_called")

    for person, reads in ((acme.alice, True), (acme.ada, admins_read), (acme.max, False), (acme.ben, False)):
        browser = acme.session(person)
        page = browser.get(PAGE).text
        assert ("The tool reported an error" in page) == (person != acme.ben)
        assert (SHOWN in page, SHOWN in browser.get(f"/audit/events/{event.pk}").text) == (reads, reads), person
    with acme.scope():
        for by in (Principal.of_token(acme.api(acme.ada).token), Principal.of_operator(acme.organisation, "op", "cli")):
            assert [it.sentence for it in failures.grouped(crm, by=by, everyones=True)[0].latest] == [None]
        Connector.objects.update(sensitive=True)
    assert SHOWN not in acme.session(acme.ada).get(PAGE).text


def test_a_sentence_is_masked_cut_and_gone_after_a_week(acme, fake, crm, run, monkeypatch):
    fake.handlers["search"] = lambda call: text("company-key\n" + "x" * 900, isError=True)
    for _ in range(3):
        run.call("search")
    acme.events()
    monkeypatch.setattr(failures, "MOST_GROUPED", 2)
    with acme.scope(), CaptureQueriesContext(connection) as queries:
        [group] = failures.grouped(crm, by=acme.principal(acme.alice), everyones=False)
    assert (group.count, group.latest[0].sentence) == (2, "[hidden] " + "x" * 390 + "…")
    assert not any("audit_event" in query["sql"] for query in queries)

    sweep()
    assert len(kept(acme)) == 3
    monkeypatch.setattr(failures, "KEPT_FOR", timedelta(0))
    assert "xxx" not in acme.session(acme.alice).get(PAGE).text
    sweep()
    assert kept(acme) == []


def test_a_sentence_is_redacted_and_leaves_with_its_person(acme, fake):
    add_connector(acme, fake.url, redact={"kinds": ["emails"]})
    fake.handlers["search"] = lambda call: Status(500, {"message": "No lead has lee@initech.example."})
    open_run(acme.api(acme.alice)).call("search")
    page = acme.session(acme.ada).get(PAGE).text
    assert ("No lead has" in page, "lee@initech" in page) == (True, False)
    acme.session(acme.ada).delete(f"/api/people/{acme.alice.pk}").raise_for_status()
    assert kept(acme) == []
