"""Programs that others wrote, on either side of Patchbay."""

import os
import subprocess
import sys
from datetime import timedelta
from urllib.parse import urlsplit

import pytest

from connectors.demo.fakes.crm import FakeCrm
from connectors.registry.health import checks, rules
from connectors.upstream import loop
from connectors.upstream.sources import close_all
from tests.cases.steps import ask, connect, done, outcome
from tests.fakes.destinations import Webhook
from tests.fakes.everything import server_everything
from tests.fakes.sdk import ask_directly, sdk_server
from tests.fakes.server import serve
from tests.support.destinations import add_destination, deliver
from tests.support.health import look
from tests.support.needs import ROOT

EVERYTHING_CALLS = [
    ("echo", {"message": "héllo\n世界"}),
    ("get-sum", {"a": 2, "b": 0.5}),
    ("get-tiny-image", {}),
    ("get-annotated-message", {"messageType": "error", "includeImage": True}),
    ("get-resource-links", {"count": 2}),
    ("get-structured-content", {"location": "Chicago"}),
    ("trigger-long-running-operation", {"duration": 0.1, "steps": 2}),
    ("gzip-file-as-resource", {"name": "a.gz", "data": "data:text/plain;base64,aGk=", "outputType": "resource"}),
]
SDK_CALLS = [
    ("add", {"a": 2**70, "b": 1}),
    ("picture", {}),
    ("count", {"to": 2}),
    ("route", {"region": "Zürich"}),
    ("refuse", {}),
]


def compare(acme, url, calls, era="legacy"):
    tools, results = ask_directly(url, calls, era)
    connect(acme, url)
    run = ask(acme)
    assert run.offered() == {tool["name"] for tool in tools}
    assert [outcome(acme, run, *call)["result"] for call in calls] == results
    assert len(acme.events("connector_called")) == len(calls)
    assert acme.events("approval_given")
    loop.run(close_all())


@pytest.mark.slow
@pytest.mark.parametrize("transport", ["streamableHttp", "sse"])
def test_server_everything_answers_as_it_does_directly(acme, transport):
    with server_everything(transport) as url:
        compare(acme, url, EVERYTHING_CALLS)


@pytest.mark.slow
def test_a_real_server_that_stops_and_starts_is_told_of_once_each(acme, mailoutbox, monkeypatch):
    monkeypatch.setattr(rules, "BLIP", timedelta(microseconds=1))
    monkeypatch.setattr(checks, "_FRESH_FOR", timedelta(0))
    ada = acme.session(acme.ada)
    with Webhook() as hook:
        add_destination(ada, hook, ["alerts"])
        with server_everything() as url:
            connect(acme, url)
            run = ask(acme)
            assert run.call("echo", {"message": "hi"}).status_code == 200
        ada.get("/connectors/acme-crm")
        assert look(acme, 2) == "failing"
        assert "connection refused" in ada.get("/connectors/acme-crm").text
        for _ in range(6):
            assert run.call("echo", {"message": "hi"}).status_code == 502
            look(acme)
            deliver(acme)
        with server_everything(port=urlsplit(url).port):
            assert look(acme) == "working"
            assert run.call("echo", {"message": "hi"}).status_code == 200
            loop.run(close_all())
        deliver(acme)
    assert [alert["kind"] for alert in hook.records] == ["connector_failing", "connector_back"]
    subjects = [sent.subject for sent in mailoutbox]
    assert subjects == ["Patchbay: Acme CRM is failing", "Patchbay: Acme CRM is working again"]


@pytest.mark.parametrize("era", ["legacy", "modern"])
def test_the_python_sdk_answers_as_it_does_directly(acme, era):
    with sdk_server(era) as url:
        compare(acme, url, SDK_CALLS, era)


def test_the_example_agent_waits_for_its_person(acme):
    crm, alice = FakeCrm(), acme.session(acme.alice)
    token = done(alice.post("/api/tokens", json={"name": "Example"}))["token"]
    environment = {"PATH": os.defpath, "PATCHBAY_URL": acme.url, "PATCHBAY_TOKEN": token, "PYTHONUTF8": "1"}
    command = [sys.executable, ROOT / "docs" / "examples" / "agent.py"]
    with serve(crm) as server:
        connect(acme, f"{server.url}/mcp", company_key="company-key", acting_for=True)
        with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, encoding="utf-8") as agent:
            try:
                offer, request = agent.stdout.readline(), agent.stdout.readline()
                [card] = done(alice.get("/api/approvals"))["results"]
                assert "acme-crm__update_lead" in offer
                assert f"/approvals/{card['id']}" in request
                assert not crm.calls
                done(alice.post(f"/api/approvals/{card['id']}/approve", json={}))
                assert agent.wait(60) == 0
                details, result = agent.stdout.read().splitlines()
            finally:
                agent.kill()
    assert details == "Acme CRM · update_lead · for Alice · company key + acting-for"
    assert result.startswith("ok ")
    assert [(call.tool, call.person) for call in crm.calls] == [("update_lead", "alice")]
    assert crm.leads[0]["note"] == "Call back on Monday"
