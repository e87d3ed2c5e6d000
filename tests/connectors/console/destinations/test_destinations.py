"""Setting destinations up, and what is kept from whom."""

import logging
import re

import pytest

from connectors.console.destinations.models import Destination
from connectors.console.destinations.targets import clean_address, clean_key, slack_api
from tests.connectors.console.operators.commands import patchbay
from tests.connectors.console.pages.connectors.browsing import visit
from tests.fakes import network
from tests.fakes.destinations import Collector, Slack, Splunk, Webhook, checked_chain
from tests.guarantees.markers import Places, new_marker
from tests.support.agents import refusal
from tests.support.destinations import add_destination, deliver, end_waits
from vault.secret import Secret

NEW = {"name": "Logs", "kind": "otlp", "address": "https://logs.example", "sends": ["events"]}


def test_a_change_takes_an_admins_session_and_bad_input_is_named(acme, ada):
    token = acme.api(acme.ada)
    assert refusal(token.post("/api/destinations", json=NEW)) == (403, "session_required")
    path = "/api/destinations/" + ada.post("/api/destinations", json=NEW).json()["id"]
    for reply in (token.patch(path, json={"name": "B"}), token.delete(path), token.post(f"{path}/test")):
        assert refusal(reply) == (403, "session_required")
    for field, changes in [
        ("name", {"name": " LOGS "}),
        ("address", {"address": ""}),
        ("address", {"address": "https://10.0.0.5/logs"}),
        ("address", {"address": "http://logs.example"}),
        ("address", {"kind": "splunk", "key": "k", "address": "logs.example/services/collector/raw"}),
        ("address", {"kind": "slack", "key": "xoxb-1", "address": "", "sends": ["alerts"]}),
        ("key", {"key": "one\ntwo"}),
        ("key", {"key": "Host: other.example"}),
        ("key", {"kind": "splunk"}),
        ("key", {"kind": "webhook", "key": "short"}),
        ("key", {"kind": "teams", "key": "k", "sends": ["alerts"]}),
        ("sends", {"sends": []}),
        ("sends", {"kind": "slack"}),
    ]:
        reply = ada.post("/api/destinations", json={**NEW, "name": "Other", **changes})
        assert (reply.status_code, list(reply.json()["fields"])) == (400, [field]), changes
    assert [found["name"] for found in token.get("/api/destinations").json()["results"]] == ["Logs"]
    assert ada.delete(path).status_code == 204
    assert [event.data["change"] for event in acme.events("destination_changed")] == ["created", "deleted"]


def test_addresses_and_keys_are_read_as_they_are_pasted(acme):
    with acme.scope():
        for kind, pasted, clean in [
            ("splunk", " Splunk.example:8088/\n", "https://splunk.example:8088/services/collector/event"),
            ("splunk", "https://s.example/services/collector/", "https://s.example/services/collector/event"),
            ("otlp", "\ufeffhttps://otel.example/otlp", "https://otel.example/otlp/v1/logs"),
            ("otlp", "https://otel.example/intake/logs?a=%2F", "https://otel.example/intake/logs?a=%2F"),
        ]:
            assert clean_address(kind, Secret(pasted), acme.organisation).reveal() == clean
    for kind, pasted in [("splunk", "Authorization: Splunk k-1\r\n"), ("slack", " bearer k-1"), ("otlp", "k-1\xa0")]:
        assert clean_key(kind, Secret(pasted)).reveal() == "k-1"
    assert slack_api(Secret("https://hooks.slack.com/services/T/B/x")) == "https://slack.com/api"
    assert slack_api(Secret("https://hooks.slack.com.example/services/x")) == "https://hooks.slack.com.example/api"


def test_a_key_does_not_follow_a_changed_address(acme, ada):
    with Collector("first-key") as first, Collector() as second, Splunk("token") as splunk:
        add_destination(ada, first)
        add_destination(ada, splunk, ["alerts"])
        assert ada.patch(first.api, json={"name": "Renamed", "address": first.url}).json()["has_key"]
        deliver(acme)
        assert not ada.patch(first.api, json={"address": second.url}).json()["has_key"]
        assert "again" in ada.patch(splunk.api, json={"address": second.url}).json()["fields"]["key"][0]
        deliver(acme)
    assert [("authorization" in headers) for headers in second.requests] == [False]
    assert checked_chain(first.records + second.records)[-1]["after"]["replaced"] == ["address", "key"]


def test_no_address_or_key_is_shown_logged_or_exported(acme, ada, caplog, outbox, later, tmp_path):
    markers = {name: new_marker() for name in ("host", "path", "key")}
    places = Places(acme)
    caplog.set_level(logging.DEBUG)
    places.watch(ada)
    with Splunk(markers["key"]) as splunk:
        splunk.answers = [(500, " ".join(markers.values()))] * 9
        made = [
            add_destination(ada, splunk, address=f"{splunk.url}/{markers['path']}"),
            add_destination(ada, splunk, name="Lost", address=f"https://{markers['host']}.example/{markers['path']}"),
        ]
        for _ in range(3):
            deliver(acme)
            later(minutes=2)
        for each in made:
            assert not ada.post(f"/api/destinations/{each['id']}/test").json()["ok"]
            assert "not getting through" in ada.get(f"/destinations/{each['id']}").text
            ada.get(f"/destinations/{each['id']}/settings")
    ada.get("/api/destinations")
    assert outbox
    places.logs += [caplog.text, patchbay("export", acme.organisation.slug)[1]]
    assert "organisation:" in places.logs[-1]
    assert places.holding(markers) == {}


def test_a_name_that_leads_to_a_private_address_is_never_dialled(acme, ada, monkeypatch):
    monkeypatch.setitem(network.names, "inside.example", ["10.9.8.7"])
    path = "/api/destinations/" + ada.post("/api/destinations", json={**NEW, "address": "inside.example"}).json()["id"]
    deliver(acme)
    assert "connects only to public ones" in ada.get(path).json()["feeds"][0]["error"]
    assert ("10.9.8.7", 443) not in network.dialled


@pytest.mark.parametrize(
    ("answer", "words"),
    [
        ((307, "", {"location": "/elsewhere"}), "follows no redirect"),
        ((200, "<!DOCTYPE html><title>Sign in</title>"), "a web page"),
        ((400, {"text": "Data channel is missing", "code": 10}), "indexer acknowledgement"),
    ],
)
def test_send_a_test_says_what_is_wrong(acme, ada, answer, words):
    with Splunk("token") as splunk:
        add_destination(ada, splunk)
        splunk.answers = [answer]
        assert words in ada.post(f"{splunk.api}/test").json()["message"]
        assert ada.post(f"{splunk.api}/test").json() == {"ok": True, "message": "It took the test."}
    assert [event.outcome for event in acme.events("destination_tested")] == ["failed", "ok"]


def test_the_pages_add_test_and_change_one(acme, ada):
    with Webhook() as hook, Slack("xoxb-1", {acme.ada.email: "U1"}) as slack:
        shown = visit(ada, "/destinations/new?kind=webhook").send(ada, "name", name="SIEM", address=hook.url)
        hook.key = re.search(r"whsec_[\w+/]{32}", shown.text)[0]
        deliver(acme)
        assert checked_chain(hook.records)[-1]["type"] == "destination_changed"
        assert "Up to date" in visit(ada, "/destinations").text

        typed = {"name": "Chat", "address": slack.url, "key": "xoxb-1"}
        page = visit(ada, "/destinations/new?kind=slack").send(ada, "name", **typed)
        assert "You have a direct message" in ada.post(f"{page.path}/test", follow_redirects=True).text
        assert (len(slack.records), slack.direct[0]["channel"]) == (1, "U1")
        assert "Direct messages" in page.text
        assert "Direct messages" not in visit(ada, f"{page.path}/settings").send(ada, "name", remove_key="on").text


def test_after_a_restore_without_keys_it_asks_for_its_address_and_then_goes_on(acme, ada, hook):
    add_destination(ada, hook)
    deliver(acme)
    with acme.scope():
        Destination.objects.update(sealed_address=b"", sealed_key=b"")
    ada.post("/api/teams", json={"name": "New"})
    deliver(acme)
    end_waits(acme.organisation.pk)
    report = patchbay("doctor", "--organisation", acme.organisation.slug, "--wait", "0")[1]
    assert f"fault   Destination {acme.organisation.slug}/Webhook: Its address is no longer kept" in report
    assert list(ada.patch(hook.api, json={"name": "B"}).json()["fields"]) == ["address"]
    hook.key = ada.patch(hook.api, json={"address": hook.url}).json()["key"]
    deliver(acme)
    assert len(checked_chain(hook.records)) == len(hook.records) == len(acme.events())
