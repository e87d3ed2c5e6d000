"""Every operation of the API's document, on real rows, with a session and with a token.

For a longer run, raise TEST_FUZZ_EXAMPLES; for another one, change TEST_FUZZ_SEED.
"""

import copy
import json
import re
import socket
from contextlib import closing
from datetime import UTC, datetime, timedelta
from itertools import cycle

import httpx
import pytest
import requests
import schemathesis
from schemathesis.core import NOT_SET
from schemathesis.core.failures import FailureGroup
from schemathesis.specs.openapi import checks

from connectors.demo.fakes.google.app import FakeGoogle
from connectors.upstream.http import network
from tests.edges.inventing import EXAMPLES, Attempt, attempts_at
from tests.edges.situations import SITUATIONS, World
from tests.fakes.mcp import FakeMcp
from tests.fakes.models import FakeOpenAi
from tests.fakes.server import serve
from tests.guarantees.routes import API, Route
from tests.guarantees.world import sample_tools

pytestmark = [pytest.mark.slow, pytest.mark.timeout(200 * EXAMPLES)]

CHECKS = [
    checks.status_code_conformance,
    checks.content_type_conformance,
    checks.response_headers_conformance,
    checks.response_schema_conformance,
]
ROUTES = {re.sub(r"\{\w+\}", "{}", f"/{route.pattern}"): route for route in API}
COMPLETIONS = Route("v1/chat/completions", body={"messages": [{"role": "user", "content": "Hello"}]})
OBJECTS_TO_SHAPE = re.compile("This field is required|may not be null|There is no such field")


def valid_attempt(world, operation, route):
    filled = re.sub(r"\{(\w+)\}", lambda name: world.names[name[1]], json.dumps(route.body))
    body = json.loads(filled.replace("http://127.0.0.1:9/mcp", f"{world.server.url}?other"))
    if route.pattern == "api/delegations":
        body["everybody"] = True
    if route.pattern == "api/standing-approvals" and operation.body:
        body = {name: world.names[name] for name in ("agent", "connector")}
        tomorrow = (datetime.now(UTC) + timedelta(days=1)).isoformat()
        body |= {"tools": ["amend"], "covers": "me", "calls_per_day": 1, "expires_at": tomorrow}
    return Attempt(query=body) if route.in_query else Attempt(body if operation.body else NOT_SET)


def case_of(world, operation, route, attempt):
    ids = zip(*(re.findall(r"\{(\w+)\}", path) for path in (operation.path, route.pattern)), strict=True)
    path = {theirs: world.names[ours] for theirs, ours in ids} | attempt.path
    body, query, headers = _without_waiting(attempt.body), _without_waiting(attempt.query), attempt.headers
    if route.pattern.startswith("api/hooks"):
        body = repr(body)
        headers = world.signature(body)
    media_type = None if body is NOT_SET else "application/json"
    return operation.Case(path_parameters=path, query=query, headers=headers, body=body, media_type=media_type)


def _without_waiting(fields):
    wait = fields.get("wait") if isinstance(fields, dict) else None
    if isinstance(wait, int | float | str) and re.fullmatch(r"\s*\+?[\d.]{1,30}\s*", str(wait)):
        return {**fields, "wait": 0.01}
    return fields


class Walk:
    def __init__(self, url, *servers):
        self.url, self.servers, self.world = url, servers, World(url, *servers)
        self.faults, self.sent = {}, 0
        self.http = requests.Session()
        self.http.trust_env = False

    def close(self):
        self.http.close()
        self.world.acme.close()

    def renew(self):
        self.world.acme.close()
        self.world = World(self.url, *self.servers)

    def send(self, operation, route, attempt, credential):
        case, self.sent = case_of(self.world, operation, route, attempt), self.sent + 1
        self.http.cookies.clear()
        reply = case.call(self.url, self.http, headers=dict(credential), allow_redirects=False, timeout=60)
        if fault := fault_in(case, reply, attempt):
            said = f"{reply.request.url[:200]} {str(reply.request.body)[:300]} → {reply.text[:300]}"
            self.faults.setdefault(f"{operation.label}: {fault}", said)
        self.last = reply.text
        return reply.status_code

    def through(self, operation, document):
        """Whether any request succeeded."""
        shape = re.sub(r"\{\w+\}", "{}", operation.path)
        route = COMPLETIONS if shape == f"/{COMPLETIONS.pattern}" else ROUTES.get(shape) or Route(shape[1:])
        way_in = "run" if route is COMPLETIONS else "agent" if route.agent_only else "admin"

        def send_valid():
            valid = valid_attempt(self.world, operation, route)
            return [self.send(operation, route, valid, each) for each in getattr(self.world, way_in)]

        statuses, names = send_valid(), self.world.names
        if min(statuses) >= 400:  # It needs more, or an earlier request has spoiled what it needs.
            self.renew()
            names = dict(self.world.names)
            SITUATIONS.get(f"{operation.method.upper()} {route.pattern}", lambda world: None)(self.world)
            statuses = send_valid()
        attempts = attempts_at(operation, valid_attempt(self.world, operation, route), document)
        for attempt, credential in zip(attempts, cycle(getattr(self.world, way_in))):
            statuses.append(self.send(operation, route, attempt, credential))
        self.world.names = names
        return min(statuses) < 300


def loaded(document):
    """With every object closed, so that a field that the document leaves out is a fault too."""
    document = copy.deepcopy(document)
    for name, schema in document["components"]["schemas"].items():
        if "properties" in schema and not name.endswith("Request"):
            schema.setdefault("additionalProperties", False)
    config = schemathesis.Config.from_dict({"generation": {"with-security-parameters": False}})
    return schemathesis.openapi.from_dict(document, config=config)


def fault_in(case, reply, attempt):
    if reply.status_code in (500, 503):
        return f"status {reply.status_code}"
    if reply.status_code == 400 and attempt.fits and OBJECTS_TO_SHAPE.search(reply.text):
        return "it demands what the document does not"
    try:
        case.validate_response(reply, checks=CHECKS)
    except FailureGroup as group:
        return " ".join(f"{group.exceptions[0].title} {group.exceptions[0].message}".split())[:300]
    return ""


@pytest.fixture
def walk(patchbay, monkeypatch):
    """Neither Patchbay nor a library reaches anything but this test's own servers, whatever address is made up."""
    google = FakeGoogle()
    with FakeMcp(sample_tools()) as server, FakeOpenAi() as model, serve(google) as served:
        google.url = served.url
        ours = {("127.0.0.1", httpx.URL(url).port) for url in (patchbay, server.url, model.url, google.url)}
        dial, look_up = network.dial, socket.getaddrinfo

        async def dial_ours(ip, port):
            if (ip, port) not in ours:
                raise ConnectionRefusedError
            return await dial(ip, port)

        def look_up_loopback(host, *rest, **options):
            assert host == "127.0.0.1", f"Something tried to reach {host}."
            return look_up(host, *rest, **options)

        monkeypatch.setattr(network, "dial", dial_ours)
        monkeypatch.setattr(socket, "getaddrinfo", look_up_loopback)
        with closing(Walk(patchbay, server, model, google)) as walk:
            yield walk


@pytest.fixture(scope="module")
def document(patchbay):
    text = httpx.get(f"{patchbay}/api/schema", trust_env=False, timeout=60).text
    assert not re.search(r'"\$ref":"[^#]|externalValue', text), "A validator would fetch this."
    return json.loads(text)


def test_no_request_gives_a_500_or_an_answer_that_the_document_does_not_describe(walk, document):
    operations = [each.ok() for each in loaded(document).get_all_operations()]
    assert len(operations) == sum(map(len, document["paths"].values()))
    operations.sort(key=lambda each: ["GET", "PUT", "POST", "PATCH", "DELETE"].index(each.method.upper()))
    never = {operation.label for operation in operations if not walk.through(operation, document)}
    print(f"{walk.sent:,} requests to {len(operations)} operations")
    assert not walk.faults, "\n".join(f"{fault}\n    {said}" for fault, said in walk.faults.items())
    assert not never, "Give each of these what it needs, in situations.py."


def test_a_reply_that_differs_from_the_document_is_noticed(walk, document):
    stricter = copy.deepcopy(document)
    stricter["components"]["schemas"]["Agent"]["required"].append("colour")
    walk.through(loaded(stricter)["/api/agents/{slug}"]["GET"], stricter)
    [fault] = walk.faults
    assert "colour" in fault
