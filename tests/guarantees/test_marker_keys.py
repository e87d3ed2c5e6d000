"""Marker keys go through every flow, against a server that echoes them, and are then looked for everywhere."""

import json
import logging
import re
from base64 import b64encode
from itertools import cycle
from urllib.parse import quote

import pytest
from celery import current_app
from celery.signals import before_task_publish
from django.core import mail

from audit.types import EventType
from people.changes import changing, record
from people.models import User
from tests.cases.steps import connect, done
from tests.connectors.console.operators.commands import patchbay
from tests.fakes.mcp import DROP, FakeMcp, RpcError, Status, text, tool
from tests.guarantees.admin import admin_paths
from tests.guarantees.markers import Places, new_marker, spellings
from tests.guarantees.routes import ROUTES, accounts_routes
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.door import ASKS, ERAS, MODERN, Door, about, path_of

pytestmark = pytest.mark.timeout(900)  # Each test reads every page.

FORMATS = {
    "bearer": {},
    "raw": {"header": "x-api-key"},
    "prefix": {"key_prefix": "Token"},
    "basic": {},
    "query": {"header": "api_key"},
}


@pytest.fixture
def places(acme, caplog):
    places = Places(acme)
    caplog.set_level(logging.DEBUG)  # The root logger, as the log level setting does.
    logging.root.addHandler(places)
    before_task_publish.connect(places.task_queued)
    yield places
    before_task_publish.disconnect(places.task_queued)
    logging.root.removeHandler(places)


def echo(request):
    """All that the request carried, in the spellings that servers use."""
    sent = request.query.get("api_key") or request.headers.get("x-api-key") or request.headers["authorization"]
    return f"You sent {sent} {quote(sent)} {json.dumps(sent)} {b64encode(sent.encode()).decode()}"


class Blabber(FakeMcp):
    """Repeats the key in its listing, its results and every kind of error."""

    def __init__(self, secret_result):
        super().__init__([], handlers=dict.fromkeys(("company", "own", "write"), self.answer))
        self.secret_result = secret_result
        self.refuses = False

    def _denial(self, request):
        words = echo(request)
        if self.refuses:
            return Status(401, {"error": words}, {"www-authenticate": words})
        if request.rpc == "tools/list":
            schema = {"type": "object", "additionalProperties": True, "description": words}
            said = {"description": words, "title": words, "inputSchema": schema}
            self.tools = [tool("company", **said), tool("own", **said), tool("write", "write"), tool(words)]
        return None

    async def answer(self, call):
        words = f"{echo(call.request)} {self.secret_result} {call.arguments['note']}"
        if call.arguments["how"] == "question":
            await call.progress(1, message=words)
            return text(repr(await call.ask("elicitation/create", {"message": words, "requestedSchema": {}})))
        if call.arguments["how"] == "protocol error":
            raise RpcError(-32000, words)
        return {
            "result": text(words, structuredContent={words: [words]}),
            "tool error": text(words, isError=True),
            "server error": Status(500, words),
            "forbidden": Status(403, {"message": words}),
            "redirect": Status(302, headers={"location": f"/elsewhere?said={quote(words)}"}),
            "nonsense": Status(200, words),
            "drop": DROP,
        }[call.arguments["how"]]


ANSWERS = ("result", "tool error", "protocol error", "server error", "forbidden", "redirect", "nonsense", "drop")


def call_in_every_way(run, session, note):
    for how in ANSWERS:
        arguments = {"how": how, "note": note}
        for name in ("company", "own"):
            assert run.call(name, arguments, key=f"{name} {how}").status_code in (200, 502)
        call = waiting(run.call("write", arguments))
        done(decide(session, call))
        assert run.read(call, wait=30)["status"] in ("ok", "tool_error", "failed")
    done(decide(session, waiting(run.call("write", arguments)), "reject"))
    assert refusal(run.call("missing", arguments)) == (403, "tool_not_given")
    assert refusal(run.call("company", f'{{"note": "{note}"')) == (422, "invalid_arguments")


def call_through_the_door(tenant, client, note):
    doors = [Door(client, path_of(tenant), era) for era in ERAS]
    for door, how in zip(cycle(doors), ANSWERS, strict=False):
        arguments, progress = {"how": how, "note": note}, {"progressToken": 1}
        assert about(door.call("acme-crm__own", arguments, _meta=progress))["status"] in ("ok", "tool_error", "failed")
    for door in doors:
        assert "[hidden]" in door.tools()["acme-crm__own"]["description"]
        assert not door.call("describe_tool", {"name": "acme-crm__company"}).get("isError")
    door, asking = Door(client, path_of(tenant), MODERN, ASKS), {"how": "question", "note": note}
    paused = door.call("acme-crm__company", asking)
    assert "[hidden]" in json.dumps(paused["inputRequests"])
    answers = {name: {"action": "accept", "content": {"note": note}} for name in paused["inputRequests"]}
    ended = door.call("acme-crm__company", asking, requestState=paused["requestState"], inputResponses=answers)
    assert about(ended)["status"] == "ok"


ABOUT_CONNECTORS = [route for route in ROUTES if re.search("connect|audit|inbox", route.pattern)]


def read(routes, clients, names):
    for client in clients:
        for route in routes:
            route.send(client, "GET", names)


def read_admin(tenant, browser, payloads):
    """Other replies may hold arguments and results, but an operator sees neither."""
    User.objects.filter(pk=tenant.ada.user_id).update(is_staff=True)
    assert browser.get("/admin/").status_code == 200
    for path in admin_paths(tenant):
        page = browser.get(path).text
        assert not [name for name, marker in payloads.items() if marker in page], path


@pytest.mark.parametrize("key_format", FORMATS)
@pytest.mark.slow
def test_no_marker_turns_up(acme, names, places, key_format):
    markers = {name: new_marker() for name in ("company", "new company", "own", "new own", "admin", "refused", "bad")}
    keys = {name: f'user:{marker}+/"=&' for name, marker in markers.items()}
    payloads = {"argument": new_marker(), "result": new_marker()}
    ada, alice = places.watch(acme.session(acme.ada)), places.watch(acme.session(acme.alice))
    run = open_run(places.watch(acme.api(acme.alice)), names["agent"])
    own_key, simple = "/api/me/connector-keys/acme-crm", {"how": "result", "note": payloads["argument"]}

    with Blabber(payloads["result"]) as server:
        settings = {"key_format": key_format, "key_mode": "both", "acting_for": True, **FORMATS[key_format]}
        path, _ = connect(acme, server.url, admin=ada, company_key=keys["company"], **settings)
        done(ada.patch(f"{path}/tools/own", json={"needs_own_key": True}))
        assert refusal(run.call("own", simple)) == (403, "personal_key_missing")
        done(alice.put(own_key, json={"key": keys["own"]}))
        done(ada.put(own_key, json={"key": keys["admin"]}))
        call_in_every_way(run, alice, payloads["argument"])
        call_through_the_door(acme, run.client, payloads["argument"])

        for bad in (f"{keys['bad']}\n{keys['bad']}", keys["bad"] * 500, [keys["bad"]]):
            assert alice.put(own_key, json={"key": bad}).status_code == 400
            assert ada.patch(path, json={"company_key": bad}).status_code == 400
        assert alice.put(own_key, content=f'{{"key": {keys["bad"]}').status_code == 400
        assert run.client.put(own_key, json={"key": keys["bad"]}).status_code == 403

        server.refuses = True
        assert alice.put(own_key, json={"key": keys["refused"]}).is_error
        assert not done(ada.post(f"{path}/test", json={"key": keys["refused"]}))["ok"]
        for name, code in (("own", "personal_key_rejected"), ("company", "needs_attention")):
            assert [run.call(name, simple).json()["code"] for _ in range(2)] == ["upstream_error", code]
        assert not done(ada.post(f"{path}/refresh", json={}))["ok"]
        these = {**names, "connector": "acme-crm", "tool": "own", "run": run.id}
        read(ABOUT_CONNECTORS, [ada], these)

        server.refuses = False
        done(ada.patch(path, json={"company_key": keys["new company"]}))
        assert done(ada.post(f"{path}/refresh", json={}))["ok"]
        done(alice.put(own_key, json={"key": keys["new own"]}))
        assert [run.call(name, simple).status_code for name in ("company", "own")] == [200, 200]
        call = waiting(run.call("write", simple))
        these.update(call=call["id"], approval=call["approval"]["id"])
        places.run_tasks()
        read(ROUTES + accounts_routes(), [ada, alice], these)
        if key_format == "bearer":  # The admin treats every format alike.
            read_admin(acme, ada, payloads)
        status, exported = patchbay("export", acme.organisation.slug)
        assert (status, [name for name, marker in (markers | payloads).items() if marker in exported]) == (0, [])
        kept = places.holding(markers | payloads)

        done(ada.delete(own_key))
        done(ada.delete(f"/api/people/{acme.alice.pk}"))
        done(ada.patch(path, json={"address": f"{server.url}/moved"}))
        done(ada.request("DELETE", path))
        places.run_tasks()
        read(ABOUT_CONNECTORS, [ada], names)

    assert kept == places.holding(markers | payloads) == {"replies": list(payloads)}
    received = repr([(request.headers, request.query) for request in server.requests]).encode()
    unsent = [name for name, marker in markers.items() if not any(form in received for form in spellings(marker))]
    assert unsent == ["bad"]
    assert "[hidden]" in "".join(places.replies)


@pytest.mark.parametrize(
    "spell",
    [str, str.upper, lambda marker: marker.encode().hex()]
    + [lambda marker, lead=lead: b64encode(f"{lead}{marker}!".encode()).decode() for lead in ("", "a", "ab")],
)
def test_the_search_finds_what_is_planted(acme, places, spell):
    markers = {place: new_marker() for place in ("replies", "logs", "tasks", "events", "mail", "database", "nowhere")}
    planted = {place: spell(marker) for place, marker in markers.items()}
    places.watch(acme.api(acme.ada)).patch("/api/me", json={planted["replies"]: 1})
    logging.getLogger("connectors.broker").debug("%s", planted["logs"])
    current_app.send_task("sample", [planted["tasks"]])
    mail.send_mail("Sample", planted["mail"], None, ["someone@sample.example"])
    with changing(by := acme.principal(acme.ada)):
        record(EventType.NETWORK_CHANGED, by, target=planted["events"])
        acme.agent.instructions = planted["database"]
        acme.agent.save()
    expected = {place: [place] for place in markers if place != "nowhere"}
    assert places.holding(markers) == {**expected, "database": ["events", "database"]}
