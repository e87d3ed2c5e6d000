"""Walks the whole URL map with one organisation's real ids, as everyone who should not get in."""

import re
from itertools import product

import pytest
from django.apps import apps
from django.conf import settings
from django.urls import resolve

from audit.types import EventType
from connectors.broker.mcp.server import METHODS as MCP_METHODS
from tests.guarantees.admin import ADMIN, admin_paths
from tests.guarantees.routes import ACCOUNTS, API, METHODS, ROUTES, Route, accounts_routes, url_map
from tests.guarantees.world import TENANT_MODELS, everything_in, furnish
from tests.support.agents import open_run
from tests.support.cast import CSRF_TOKEN, Acme
from tests.support.door import ERAS, Door, about, path_of

pytestmark = pytest.mark.timeout(900)  # Each test makes hundreds of requests.

PRIVATE = [route for route in ROUTES if not route.public]

NOT_A_TENANTS = {
    "audit.Event": "Knows its organisation by id alone, and is read only through `of`.",
    "audit.Unchained": "Holds the ids of events that wait to be chained.",
    "audit.Link": "Part of the record's chain, by organisation id.",
    "audit.Chain": "Part of the record's chain, by organisation id.",
    "audit.Checkpoint": "Part of the record's chain, by organisation id.",
    "people.Organisation": "Is the tenant.",
    "people.Revision": "One for each organisation, holding only a random value.",
    "people.User": "One user may be a person in several organisations.",
    "people.AccessLink": "Signs in a user, not a person.",
    "people.Heartbeat": "Says when a worker last ran.",
    "vault.Installation": "Proves the master key.",
    "vault.Revocation": "Outlives a deleted organisation, which it knows by id alone. Only a worker reads it.",
}


def test_the_table_and_the_url_map_agree():
    served = {route for route in url_map() if not route.startswith((ACCOUNTS, ADMIN))}
    known = {resolve("/" + re.sub(r"\{\w+\}", "any", route.pattern)).route for route in ROUTES}
    assert not served - known, "Give each of these a line in tests/guarantees/routes.py."


def test_every_model_is_a_tenants_or_explained():
    ours = [model for model in apps.get_models() if model.__module__.startswith(("audit", "people", "vault", "conn"))]
    assert {model._meta.label for model in ours if model not in TENANT_MODELS} == set(NOT_A_TENANTS)
    links = [relation.remote_field.through for model in TENANT_MODELS for relation in model._meta.many_to_many]
    assert links
    assert set(links) <= set(TENANT_MODELS)


def past_csrf(client):
    """So that what refuses it is the route."""
    client.headers["X-CSRFToken"] = CSRF_TOKEN
    client.cookies.set("csrftoken", CSRF_TOKEN, domain="127.0.0.1")
    return client


def to_sign_in(reply):
    return reply.status_code == 302 and reply.headers["location"].startswith(settings.LOGIN_URL)


def refused(reply):
    return reply.status_code in (401, 403, 404, 405) or to_sign_in(reply)


def told(reply, names):
    """What the reply gives away, beyond what the request said."""
    asked, answer = f"{reply.request.url} {reply.request.content}", f"{reply.headers} {reply.text}"
    return [name for name, value in names.items() if value in answer and value not in asked]


def line(reply):
    return f"{reply.request.method} {reply.request.url.path} → {reply.status_code} {reply.text[:150]!r}"


@pytest.mark.slow
def test_the_ids_are_real(acme, fake, names):
    """The owner finds every one. When an earlier request has removed a row, a new organisation takes over."""
    owner, faults, reached = acme.session(acme.ada), [], set()
    for method in METHODS:
        for route in [route for route in PRIVATE if method in route.methods]:
            client = acme.token_client("agent", agent=acme.agent) if route.agent_only else owner
            reply = route.send(client, method, names)
            if method != "GET" and refused(reply) and reply.status_code != 405:
                acme.close()
                acme = Acme(acme.url)
                names, owner = furnish(acme, fake.url), acme.session(acme.ada)
                reply = route.send(owner, method, names)
            if reply.status_code != 405:
                reached.add(route.pattern)
                if refused(reply) or reply.is_server_error:
                    faults.append(line(reply))
    acme.close()
    assert not faults, "\n".join(faults)
    assert reached == {route.pattern for route in PRIVATE}


@pytest.mark.slow
def test_the_admin_is_for_operators_only(acme, names):
    signed_in, token = acme.session(acme.ada), past_csrf(acme.api(acme.ada))
    before, paths = everything_in(acme), list(admin_paths(acme, rows_each=1))
    served = {route.replace("^", "") for route in url_map() if route.startswith(ADMIN)}
    assert {resolve(path).route for path in paths} == served
    action = {"action": "offboard", "_selected_action": names["person"], "confirmed": "1"}
    for path in set(paths) - {"/admin/login/"}:  # That one only leads to the index.
        assert signed_in.get(path).status_code == signed_in.post(path, data=action).status_code == 403, path
        assert to_sign_in(token.get(path)), path
    assert everything_in(acme) == before


@pytest.mark.slow
def test_an_outsider_finds_nothing(acme, globex, names):
    before, faults = everything_in(acme), []
    browser, token = globex.session(globex.gus), globex.api(globex.gus)
    browser.params = token.params = {"org": names["organisation"]}
    for client, routes in ((browser, PRIVATE), (token, [route for route in API if not route.public])):
        for route in routes:
            for method in route.methods:
                reply = route.send(client, method, names)
                # Only a token is turned away before the row is looked for.
                missing = (404, 405) if client is browser else (403, 404, 405)
                found = "{" in route.pattern and reply.status_code not in missing
                if found or reply.is_server_error or told(reply, names):
                    faults.append(line(reply))
        assert client.get("/api/me").status_code == 200
    assert not faults, "\n".join(faults)
    assert everything_in(acme) == before


@pytest.mark.slow
def test_a_member_gets_only_what_is_open_to_members(acme, names):
    before, faults, member = everything_in(acme), [], acme.session(acme.sam)
    for route in PRIVATE:
        for method in METHODS:
            if method not in route.members:
                if not refused(reply := route.send(member, method, names)) or to_sign_in(reply):
                    faults.append(line(reply))
            elif method == "GET":
                reply = route.send(member, method, names)
                others = {"approval", "call", "invitation", "notice", "run", "standing", "token"}
                if refused(reply) or reply.is_error or others.intersection(told(reply, names)):
                    faults.append(line(reply))
    assert not faults, "\n".join(faults)
    after = everything_in(acme)
    exported = after["audit.Event"].pop()
    assert (exported["type"], exported["actor"]) == (EventType.EXPORTED, acme.sam.email)
    assert after == before


@pytest.mark.parametrize("kind", ["ask", "agent", "front end", "run"])
@pytest.mark.slow
def test_a_narrow_token_gets_only_what_is_open_to_agents(acme, names, kind):
    client = {
        "ask": lambda: acme.api(acme.ada, scopes=["ask"]),
        "agent": lambda: acme.token_client("agent", agent=acme.agent),
        "front end": lambda: acme.token_client("vouch", agents=[acme.agent]),
        "run": lambda: open_run(acme.api(acme.ada), names["agent"]).with_own_token(acme).client,
    }[kind]()
    before, faults = everything_in(acme), []
    for route in PRIVATE:
        for method in route.methods if kind == "ask" or route in API else ["GET"]:
            if method not in route.tokens or kind == "run":
                reply = route.send(past_csrf(client), method, names)
                if not refused(reply) or told(reply, names):
                    faults.append(line(reply))
            elif method == "GET":
                reply = route.send(client, method, names)
                if reply.is_server_error or {"approval", "call", "run"}.intersection(told(reply, names)):
                    faults.append(line(reply))
    assert not faults, "\n".join(faults)
    assert everything_in(acme) == before


@pytest.mark.slow
def test_nobody_is_asked_to_sign_in(acme, names):
    before, faults, nobody = everything_in(acme), [], past_csrf(acme.client())
    for route in ROUTES + accounts_routes():
        for method in METHODS:
            reply = route.send(nobody, method, names)
            let_in = not route.public and reply.status_code != 401 and not to_sign_in(reply)
            if let_in or reply.is_server_error or told(reply, names):
                faults.append(line(reply))
    assert not faults, "\n".join(faults)
    assert everything_in(acme) == before


def test_the_mcp_door_opens_to_nobody_else(acme, globex, names):
    """It is served ahead of the URL map, so its methods are walked here."""
    outsider, tool = globex.api(globex.gus), f"{names['connector']}__lookup"
    run_token = open_run(acme.api(acme.ada), names["agent"]).with_own_token(acme).client
    refused_clients = [outsider, run_token, past_csrf(acme.client()), acme.session(acme.ada)]
    before = everything_in(acme)
    for era, method in product(ERAS, [*MCP_METHODS, "initialize", "server/discover", "ping"]):
        for client in refused_clients:
            reply = Door(client, path_of(acme), era).post(method, {"name": tool})
            assert (reply.status_code, told(reply, names)) == (401, []), line(reply)
        at_home = Door(outsider, path_of(globex), era).post(method, {"name": tool})
        assert (at_home.is_server_error, told(at_home, names)) == (False, []), line(at_home)
    assert about(Door(outsider, path_of(globex)).call(tool))["code"] == "tool_not_given"
    assert everything_in(acme) == before
    assert about(Door(acme.api(acme.ada), path_of(acme)).call(tool))["status"] == "ok"


PERSON, TEAM, AGENT = ("person", "email"), ("team", "team_name"), ("agent",)
REFERENCES = [
    ("POST", "runs", {}, "agent", AGENT),
    ("POST", "runs/{run}/handoff", {}, "agent", AGENT),
    ("POST", "agents", {"name": "New"}, "team", TEAM),
    ("PATCH", "agents/{agent}", {}, "model", ("model",)),
    ("PATCH", "agents/{agent}", {}, "hands_on_to[]", AGENT),
    ("PATCH", "agents/{agent}", {}, "approvers[]", PERSON),
    ("POST", "connectors", {"name": "New"}, "connection", ("connection",)),
    ("POST", "connectors/{connector}/toolsets", {"name": "New"}, "agents[]", AGENT),
    ("PATCH", "toolsets/{toolset}", {}, "teams[]", TEAM),
    ("POST", "delegations", {}, "agent", AGENT),
    ("PATCH", "delegations/{delegation}", {}, "person", PERSON),
    ("PATCH", "delegations/{delegation}", {}, "team", TEAM),
    ("POST", "grants", {"team": "{team}"}, "person", PERSON),
    ("POST", "grants", {"person": "{person}"}, "team", TEAM),
    ("POST", "invitations", {"emails": ["one@sample.example"]}, "teams[]", TEAM),
    ("PATCH", "people/{person}", {}, "teams[]", TEAM),
    ("PATCH", "teams/{team}", {}, "people[]", PERSON),
    ("PATCH", "teams/{team}", {}, "leads[]", PERSON),
    ("POST", "tokens", {}, "agent", AGENT),
    ("POST", "tokens", {}, "person", PERSON),
    ("POST", "tokens", {"kind": "vouch"}, "agents[]", AGENT),
    ("POST", "webhooks", {"name": "New"}, "agent", AGENT),
]


def test_another_organisations_names_in_a_body_are_as_good_as_missing(acme, fake, names):
    other = Acme(acme.url)
    theirs, admin = furnish(other, fake.url), acme.session(acme.ada)
    before = everything_in(acme), everything_in(other)

    def answer(method, route, body, field, value):
        body = {**body, field.removesuffix("[]"): [value] if field.endswith("[]") else value}
        reply = Route(f"api/{route}", body=body).send(admin, method, names)
        assert reply.status_code in (400, 404), line(reply)
        assert "no such field" not in reply.text, line(reply)
        return reply.status_code, reply.text.replace(value, "…")

    for *request, spellings in REFERENCES:
        for spelling in spellings:
            assert answer(*request, theirs[spelling]) == answer(*request, "made-up")
    assert (everything_in(acme), everything_in(other)) == before

    run = open_run(admin, names["agent"])
    assert run.call("lookup", connector=theirs["connector"]).json()["code"] == "tool_not_given"
    front_end = acme.token_client("vouch", agents=[acme.agent])
    assert front_end.post("/api/runs", json={"agent": names["agent"], "person": theirs["email"]}).status_code == 400
    other.close()
