"""Request ids, JSON logs and metrics, on the server that runs in this process."""

import json
import logging
import re
from io import StringIO

import pytest
from django.db import OperationalError

from config.logs import JsonFormatter
from config.monitoring import scrape as monitoring_scrape
from connectors.broker.calls import pipeline
from tests.fakes.mcp import FakeMcp, Status, tool
from tests.support.agents import decide, open_run, waiting
from tests.support.connectors import add_connector
from tests.support.door import door_for
from tests.support.metrics import TOKEN, scrape


@pytest.fixture
def run(acme):
    tools = [tool("search"), tool("broken"), tool("update", "write")]

    async def broken(call):
        return Status(500, "No")

    with FakeMcp(tools, handlers={"broken": broken}) as server:
        add_connector(acme, server.url)
        yield open_run(acme.api(acme.alice))


@pytest.fixture
def logged(caplog):
    """Reads the lines so far, by request id."""
    caplog.set_level(logging.INFO)
    handler = logging.StreamHandler(stream := StringIO())
    handler.setFormatter(JsonFormatter())
    logging.root.addHandler(handler)
    yield lambda id: [line for line in map(json.loads, stream.getvalue().splitlines()) if line["request_id"] == id]
    logging.root.removeHandler(handler)


def test_every_reply_has_an_id_of_its_own(acme):
    client = acme.client()
    replies = [client.get(path) for path in ("/healthz", "/metrics", "/api/me", "/mcp/a/b", "/", "/static/mark.svg")]
    replies.append(client.get("/", headers={"Host": "elsewhere.example"}))
    assert len({re.fullmatch("[0-9a-f]{32}", reply.headers["x-request-id"])[0] for reply in replies}) == len(replies)


def test_a_proxys_id_is_kept_only_if_it_is_plain(acme):
    def kept(id):
        return acme.client().get("/healthz", headers={b"X-Request-Id": id}).headers["x-request-id"].encode() == id

    assert kept(b"7f3c9a2e-1b4d-4c6f-9e8a-0d2b5f7a1c3e")
    assert not any(map(kept, [b"short", b"x" * 65, b'a "quoted" one', b"\xff" * 9, b""]))


def test_a_call_is_logged_under_its_requests_id_at_both_doors(acme, run, logged):
    door = door_for(acme, acme.alice)
    for reply, ending in (
        (run.call("search"), "ok"),
        (run.call("missing"), "tool_not_given"),
        (door.post("tools/call", {"name": "acme-crm__search", "arguments": {}}), "ok"),
    ):
        (line,) = (line for line in logged(reply.headers["x-request-id"]) if line["message"].startswith("Call "))
        _, call_id, _, said = line["message"].split()
        assert (call_id in reply.text, said) == (True, ending)


def test_a_fault_is_logged_under_its_requests_id(acme, run, logged, monkeypatch):
    def fail(*_):
        logging.getLogger("sample").warning("On a thread")
        raise RuntimeError("At /login-link/one-time and /sso/acme/callback?code=once&state=1\nsecond line")

    monkeypatch.setattr(pipeline, "cached_run", lambda _: None)
    monkeypatch.setattr(pipeline, "find_run", fail)
    monkeypatch.setattr("connectors.console.pages.navigation.sections", fail)
    for reply in (run.call("search"), acme.session(acme.ada).get("/people")):
        lines = logged(reply.headers["x-request-id"])
        assert (reply.status_code, lines[0]["message"], lines[-1]["level"]) == (500, "On a thread", "error")
        assert "/login-link/[hidden] and /sso/acme/callback?code=[hidden]&state=1\nsecond" in lines[-1]["exception"]


def test_metrics_are_off_until_they_have_a_token_and_then_take_no_other(acme, settings):
    for token in (None, TOKEN):
        assert acme.client(token).get("/metrics").status_code == 404
    settings.METRICS_TOKEN = TOKEN
    odd = acme.client(headers={b"Authorization": b"Bearer \xff"})
    for client in (acme.client(), acme.client(TOKEN[:-1]), acme.api(acme.ada), acme.session(acme.ada), odd):
        assert client.get("/metrics").status_code == 401
    assert acme.client(TOKEN).get("/metrics", headers={"Host": "web-3.internal:8000"}).status_code == 200


def test_metrics_count_calls_and_name_nobody(acme, run, settings):
    settings.METRICS_TOKEN, prometheus, ada = TOKEN, acme.client(TOKEN), acme.session(acme.ada)
    before = scrape(prometheus)
    for name in ("search", "search", "broken", "made_up"):
        run.call(name)
    door_for(acme, acme.alice).call("acme-crm__search")
    call = waiting(run.call("update"))
    decide(acme.session(acme.alice), call).raise_for_status()
    assert run.read(call, wait=30)["status"] == "ok"
    ada.get(f"/{acme.organisation.slug}")
    added = scrape(prometheus) - before
    assert {name: count for name, count in added.items() if name.startswith("patchbay_calls")} == {
        "patchbay_calls_total ok": 4,
        "patchbay_calls_total upstream_error failed": 1,
        "patchbay_calls_total tool_not_given refused": 1,
    }
    assert added["patchbay_upstream_seconds_count"] == added["patchbay_http_request_seconds_count call"] == 5
    assert [added[f"patchbay_http_requests_total {it}"] for it in ("call 200", "call 403", "mcp 200")] == [2, 1, 1]
    assert not re.search(r"acme|alice|sales|search|made_up|127\.0\.0", prometheus.get("/metrics").text, re.IGNORECASE)


def test_metrics_outlast_the_database(acme, settings, monkeypatch):
    settings.METRICS_TOKEN = TOKEN
    assert scrape(acme.client(TOKEN))["patchbay_database_up"] == 1

    def down():
        raise OperationalError

    monkeypatch.setattr(monitoring_scrape, "_query", down)
    found = scrape(acme.client(TOKEN))
    assert (found["patchbay_database_up"], found["patchbay_http_requests_in_flight"]) == (0, 1)
