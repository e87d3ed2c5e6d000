"""Noise from large bodies, sent one after another."""

import json
import time

import uvloop

from connectors.registry.redaction.redactor import KINDS
from tests.benchmarks.load import Caller
from tests.benchmarks.neighbours.heavy_upstream import rows
from tests.benchmarks.neighbours.stage import connect
from tests.connectors.upstream.openapi.published import STRIPE, content_of

SECONDS, DOCUMENT_BYTES = 5, 31_000_000


async def _repeat(target, arguments, expected):
    caller, body = await Caller.connect(target), json.dumps(target.body(0, arguments)).encode()
    until = time.perf_counter() + SECONDS
    while time.perf_counter() < until:
        status, reply = await caller.send(caller.line, body)
        assert status == 200, reply[:300]
        assert expected in reply, reply[:300]
    caller.transport.close()
    return reply


def large_calls(stage):
    connect(stage.ada, "Heavy", f"{stage.heavy}/few", ["give", "take"], ["sales-assistant"])
    give, take, given = stage.target("heavy.give"), stage.target("heavy.take"), rows(3.5)
    with stage.noise("Structured results of 8 MB"):
        uvloop.run(_repeat(give, {"text": "all"}, b"179999"))
    with stage.noise("Arguments of 3.5 MB"):
        uvloop.run(_repeat(take, given, b"said 35000"))


def redacted_results(stage):
    redact = {"kinds": list(KINDS), "fields": ["city"]}
    connect(stage.ada, "Redacted", f"{stage.heavy}/few", ["give"], ["sales-assistant"], redact=redact, text_cap=100_000)
    give = stage.target("redacted.give")
    with stage.noise("Redacted results of 8 MB, cut and kept"):
        call_id = json.loads(uvloop.run(_repeat(give, {"text": "all"}, b'"fields":80000')))["id"]
    with stage.noise("Selections from one of them"):
        agent, until = stage.demo.client(), time.perf_counter() + SECONDS
        while time.perf_counter() < until:
            asked = {"select": "rows[?id==`179999`].city | [0]"}
            picked = agent.get(f"/api/calls/{call_id}/result", params=asked, headers=give.headers).json()
            assert picked["result"]["content"][0]["text"] == '"[redacted]"', picked


def _large_document():
    """Stripe's, with more and more copies of its schemas."""
    whole = json.loads(content_of(STRIPE))
    schemas = whole["components"]["schemas"]
    size, originals, number = len(json.dumps(whole)), list(schemas.items()), 0
    while size < DOCUMENT_BYTES:
        name, schema = originals[number % len(originals)]
        schemas[f"{name}_{number}"] = schema
        size, number = size + len(json.dumps({f"{name}_{number}": schema})), number + 1
    return whole


def large_import(stage):
    given = {"name": "Large", "kind": "openapi", "address": stage.heavy, "key_format": "none"}
    body = json.dumps(given | {"document": _large_document()}).encode()
    with stage.noise("An OpenAPI import of 31 MB"):
        made = stage.ada.post("/api/connectors", content=body, headers={"Content-Type": "application/json"})
        tested = stage.ada.post(f"/api/connectors/{made.raise_for_status().json()['slug']}/test").json()
    assert "found 416 tools" in tested["message"], tested
