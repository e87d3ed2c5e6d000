"""One real installation with two web processes, JSON logs and a collector."""

import json
import os
import signal
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.core.exceptions import ImproperlyConfigured
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest

from config import environment
from tests.support.agents import open_run
from tests.support.metrics import TOKEN, scrape
from tests.support.processes import Site, wait_for

TRACE = "0af7651916cd43dd8448eb211c80319c"


@pytest.fixture
def collector():
    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            sent = ExportTraceServiceRequest.FromString(self.rfile.read(int(self.headers["Content-Length"])))
            if self.path == "/v1/traces":
                server.spans += [span for it in sent.resource_spans for part in it.scope_spans for span in part.spans]
            self.send_response(200)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.spans, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield server
        server.shutdown()


@pytest.mark.slow
def test_two_web_processes_are_watched_as_one(tmp_path, collector):
    watched = {"METRICS_TOKEN": TOKEN, "LOG_FORMAT": " JSON", "ACCESS_LOG": "1", "TRACES_URL": collector.url}
    with Site(tmp_path, NO_PROXY="127.0.0.1", **{f"PATCHBAY_{name}": it for name, it in watched.items()}) as site:
        demo = site.demo("--workers", 2, PATCHBAY_LOG_LEVEL="info", OTEL_BSP_SCHEDULE_DELAY="50")
        first, second = demo.children("web")
        for paused in (first, second):  # So that each in turn must take the connection.
            os.kill(paused, signal.SIGSTOP)
            demo.client().get("/scim/v2/Users", params={"code": "one-time"})
            os.kill(paused, signal.SIGCONT)
        wait_for(lambda: scrape(demo.client(TOKEN))["patchbay_http_requests_total scim 401"] == 2, "both counts")
        lines = [json.loads(line) for line in demo.output.splitlines() if "/scim/" in line]
        assert {line["process"] for line in lines} == {first, second}
        assert {(line["path"], line["status"]) for line in lines} == {("/scim/v2/Users?code=[hidden]", 401)}

        run = open_run(demo.api("alice"))
        run.client.headers["traceparent"] = f"00-{TRACE}-b7ad6b7169203331-01"
        reply = run.call("search_leads", {"query": "private words"}).raise_for_status()
        wait_for(lambda: sum(span.trace_id.hex() == TRACE for span in collector.spans) == 2, "the spans")
        call, request = (span for span in collector.spans if span.trace_id.hex() == TRACE)
        assert (request.name, call.name, call.parent_span_id) == ("POST call", "upstream call", request.span_id)
        assert (reply.headers["x-request-id"] in str(request), reply.json()["id"] in str(call)) == (True, True)
        assert not [word for word in ("acme", "alice", "search_leads", "private") if word in str(collector.spans)]

        held = run.call("update_lead", {"id": 1, "note": "Sample"})
        assert held.status_code == 202, held.text
        demo.wait_for_output(f'mail_approvers.* succeeded.*"request_id": "{held.headers["x-request-id"]}"')

        admin, seen = demo.session("ada"), len(collector.spans)
        hook = {"agent": "sales-assistant", "name": "Leads", "instructions": "Show the report.", "run_here": True}
        hook = admin.post("/api/webhooks", json=hook).raise_for_status().json()
        admin.post(f"/api/webhooks/{hook['id']}/test").raise_for_status()
        wait_for(lambda: "upstream call" in [span.name for span in collector.spans[seen:]], "the worker's span")
        assert scrape(demo.client(TOKEN))["patchbay_upstream_seconds_count"] == 2

        os.kill(first, signal.SIGKILL)
        demo.wait_for_output("Starting another")
        assert scrape(demo.client(TOKEN))["patchbay_http_requests_total scim 401"] == 2
        assert list(site.data_dir.glob("metrics-*"))
        demo.stop(signal.SIGKILL)
        wait_for(lambda: not list(site.data_dir.glob("metrics-*")), "the counters to be removed")


@pytest.mark.parametrize(
    ("read", "name", "value"),
    [
        (environment.log_format, "PATCHBAY_LOG_FORMAT", "xml"),
        (environment.metrics_token, "PATCHBAY_METRICS_TOKEN", "1"),
        (environment.traces_url, "PATCHBAY_TRACES_URL", "collector:4318"),
        (environment.traces_url, "PATCHBAY_TRACES_URL", "http://collector:port"),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, read, name, value):
    monkeypatch.setenv(name, value)
    with pytest.raises(ImproperlyConfigured, match=name):
        read()
