"""Marker keys go through every flow, against a server that echoes them, and are then looked for everywhere."""

import json
import logging
import re
from base64 import b64encode
from contextlib import ExitStack
from functools import partial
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


def call_in_every_way(call, run, session, note):
    for how in ANSWERS:
        arguments = {"how": how, "note": note}
        for name in ("company", "own"):
            assert call(name, arguments, key=f"{run.id} {name} {how}").status_code in (200, 502)
        write = waiting(call("write", arguments))
        done(decide(session, write))
        assert run.read(write, wait=30)["status"] in ("ok", "tool_error", "failed")
    done(decide(session, waiting(call("write", arguments)), "reject"))
    assert refusal(call("missing", arguments)) == (403, "tool_not_given")
    assert refusal(call("company", f'{{"note": "{note}"')) == (422, "invalid_arguments")


def call_through_the_door(tenant, client, slug, note):
    doors = [Door(client, path_of(tenant), era) for era in ERAS]
    for door, how in zip(cycle(doors), ANSWERS, strict=False):
        arguments, progress = {"how": how, "note": note}, {"progressToken": 1}
        assert about(door.call(f"{slug}__own", arguments, _meta=progress))["status"] in ("ok", "tool_error", "failed")
    for door in doors:
        assert "[hidden]" in door.tools()[f"{slug}__own"]["description"]
        assert not door.call("describe_tool", {"name": f"{slug}__company"}).get("isError")
    door, asking = Door(client, path_of(tenant), MODERN, ASKS), {"how": "question", "note": note}
    paused = door.call(f"{slug}__company", asking)
    assert "[hidden]" in json.dumps(paused["inputRequests"])
    answers = {name: {"action": "accept", "content": {"note": note}} for name in paused["inputRequests"]}
    ended = door.call(f"{slug}__company", asking, requestState=paused["requestState"], inputResponses=answers)
    assert about(ended)["status"] == "ok"


ABOUT_CONNECTORS = [route for route in ROUTES if re.search("connect|audit|inbox", route.pattern)]
_CALLS = re.compile("connect|audit|inbox|run|call|approval|tool|^ ")
ABOUT_CALLS = [route for route in ROUTES if _CALLS.search(f"{route.pattern} {route.body}")]
KEYS = ("company", "new company", "own", "new own", "admin", "refused", "bad")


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


class Keyed:
    """A connector with one format of key, on a server of its own."""

    def __init__(self, acme, places, server, key_format, names):
        self.acme, self.server, self.key_format, self.slug = acme, server, key_format, f"keyed-{key_format}"
        self.markers = {name: new_marker() for name in KEYS}
        self.keys = {name: f'user:{marker}+/"=&' for name, marker in self.markers.items()}
        self.run = open_run(places.watch(acme.api(acme.alice)), names["agent"])
        self.call = partial(self.run.call, connector=self.slug)
        self.path, self.own_key = f"/api/connectors/{self.slug}", f"/api/me/connector-keys/{self.slug}"
        self.names = {**names, "connector": self.slug, "tool": "own", "run": self.run.id}

    def use(self, ada, alice, note):
        """Ends with working keys, and a write that waits."""
        keys, server, call, path, own_key = self.keys, self.server, self.call, self.path, self.own_key
        simple = {"how": "result", "note": note}
        settings = {"key_format": self.key_format, "key_mode": "both", "acting_for": True, **FORMATS[self.key_format]}
        connect(self.acme, server.url, self.slug, admin=ada, company_key=keys["company"], **settings)
        done(ada.patch(f"{path}/tools/own", json={"needs_own_key": True}))
        assert refusal(call("own", simple)) == (403, "personal_key_missing")
        done(alice.put(own_key, json={"key": keys["own"]}))
        done(ada.put(own_key, json={"key": keys["admin"]}))
        call_in_every_way(call, self.run, alice, note)
        call_through_the_door(self.acme, self.run.client, self.slug, note)

        for bad in (f"{keys['bad']}\n{keys['bad']}", keys["bad"] * 500, [keys["bad"]]):
            assert alice.put(own_key, json={"key": bad}).status_code == 400
            assert ada.patch(path, json={"company_key": bad}).status_code == 400
        assert alice.put(own_key, content=f'{{"key": {keys["bad"]}').status_code == 400
        assert self.run.client.put(own_key, json={"key": keys["bad"]}).status_code == 403

        server.refuses = True
        assert alice.put(own_key, json={"key": keys["refused"]}).is_error
        assert not done(ada.post(f"{path}/test", json={"key": keys["refused"]}))["ok"]
        for name, code in (("own", "personal_key_rejected"), ("company", "needs_attention")):
            assert [call(name, simple).json()["code"] for _ in range(2)] == ["upstream_error", code]
        assert not done(ada.post(f"{path}/refresh", json={}))["ok"]
        read(ABOUT_CONNECTORS, [ada], self.names)

        server.refuses = False
        done(ada.patch(path, json={"company_key": keys["new company"]}))
        assert done(ada.post(f"{path}/refresh", json={}))["ok"]
        done(alice.put(own_key, json={"key": keys["new own"]}))
        assert [call(name, simple).status_code for name in ("company", "own")] == [200, 200]
        write = waiting(call("write", simple))
        self.names.update(call=write["id"], approval=write["approval"]["id"])

    def unsent(self):
        received = repr([(request.headers, request.query) for request in self.server.requests]).encode()
        return [name for name, marker in self.markers.items() if not any(it in received for it in spellings(marker))]


@pytest.mark.slow
def test_no_marker_turns_up(acme, names, places):
    payloads = {"argument": new_marker(), "result": new_marker()}
    ada, alice = places.watch(acme.session(acme.ada)), places.watch(acme.session(acme.alice))
    everywhere = ROUTES + accounts_routes()

    with ExitStack() as servers:
        keyed = [Keyed(acme, places, servers.enter_context(Blabber(payloads["result"])), it, names) for it in FORMATS]
        markers = {f"{each.slug} {name}": marker for each in keyed for name, marker in each.markers.items()} | payloads
        for each in keyed:
            each.use(ada, alice, payloads["argument"])
            places.run_tasks()
            # The pages that are about no one connector or call are read once, with all the connectors there.
            read(everywhere if each is keyed[-1] else ABOUT_CALLS, [ada, alice], each.names)
            if each is keyed[0]:  # The admin treats every format alike.
                read_admin(acme, ada, payloads)
        status, exported = patchbay("export", acme.organisation.slug)
        assert (status, [name for name, marker in markers.items() if marker in exported]) == (0, [])
        kept = places.holding(markers)

        done(ada.delete(f"/api/people/{acme.alice.pk}"))
        for each in keyed:
            done(ada.delete(each.own_key))
            done(ada.patch(each.path, json={"address": f"{each.server.url}/moved"}))
            done(ada.request("DELETE", each.path))
        places.run_tasks()
        read(ABOUT_CONNECTORS, [ada], names)

    assert kept == places.holding(markers) == {"replies": list(payloads)}
    assert [each.unsent() for each in keyed] == [["bad"]] * len(FORMATS)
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
