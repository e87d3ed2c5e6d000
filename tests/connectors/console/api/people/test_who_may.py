"""Every kind of caller against every route."""

import pytest

from connectors.console.api.people.urls import urlpatterns
from people import notices
from people.actions import invitations
from people.models import Grant, Notice
from tests.support.factories import ModelFactory, TeamFactory, make_token

ADMINS = {"admin", "manage-token"}
MANAGERS = ADMINS | {"manager"}
READERS = MANAGERS | {"other manager", "auditor"}
INSIDERS = READERS | {"member"}
CALLERS = sorted(INSIDERS | {"outsider", "ask-token", "nobody"})
AGENT = "sales-assistant"

# Deletions come last, and the rows that they need first.
ROUTES = [
    ("GET", "agents", None, INSIDERS),
    ("POST", "agents", {"name": "New", "team": "Sales"}, MANAGERS),
    ("GET", "agents/{agent}", None, INSIDERS),
    ("PATCH", "agents/{agent}", {"instructions": "Be brief."}, MANAGERS),
    ("POST", "agents/{agent}/copy", {}, MANAGERS),
    ("GET", "delegations", None, READERS),
    ("POST", "delegations", {"agent": AGENT, "team": "Sales"}, MANAGERS),
    ("GET", "delegations/{delegation}", None, MANAGERS | {"auditor"}),
    ("PATCH", "delegations/{delegation}", {"daily_budget": 5}, MANAGERS),
    ("GET", "grants", None, READERS),
    ("POST", "grants", {"person": "{email}", "team": "Sales"}, {"admin"}),
    ("GET", "grants/{grant}", None, MANAGERS | {"auditor"}),
    ("PATCH", "grants/{grant}", {"expires_at": "2999-01-01"}, {"admin"}),
    ("GET", "inbox", None, INSIDERS),
    ("POST", "inbox/read", None, INSIDERS),
    ("POST", "inbox/{notice}/read", None, {"member"}),
    ("GET", "invitations", None, ADMINS),
    ("POST", "invitations", {"emails": ["one@sample.example"]}, {"admin"}),
    ("POST", "invitations/{invitation}/renew", None, {"admin"}),
    ("GET", "me", None, INSIDERS | {"ask-token"}),
    ("PATCH", "me", {"name": "Me"}, INSIDERS),
    ("GET", "me/front-ends", None, INSIDERS),
    ("PUT", "me/front-ends/{front_end}", None, INSIDERS - {"manage-token"}),
    ("DELETE", "me/front-ends/{front_end}", None, INSIDERS),
    ("GET", "models", None, READERS),
    ("POST", "models", {"name": "New"}, ADMINS),
    ("GET", "models/{model}", None, READERS),
    ("PATCH", "models/{model}", {"local": True}, ADMINS),
    ("PATCH", "models/{model}", {"base_url": "http://127.0.0.1:9/v1", "model": "sample"}, ADMINS),
    ("POST", "models/{model}/test", None, ADMINS),
    ("GET", "organisation", None, INSIDERS),
    ("PATCH", "organisation", {"keep_arguments_days": 30}, ADMINS),
    ("GET", "people", None, READERS),
    ("POST", "people", {"email": "two@sample.example"}, {"admin"}),
    ("GET", "people/{person}", None, READERS),
    ("PATCH", "people/{person}", {"teams": ["Support"]}, ADMINS),
    ("PATCH", "people/{person}", {"auditor": True}, {"admin"}),
    ("PATCH", "people/{person}", {"role": "admin"}, {"admin"}),
    ("GET", "teams", None, READERS),
    ("POST", "teams", {"name": "New"}, ADMINS),
    ("GET", "teams/{team}", None, READERS),
    ("PATCH", "teams/{team}", {"name": "Renamed"}, ADMINS),
    ("GET", "tokens", None, INSIDERS),
    ("POST", "tokens", {"name": "Mine"}, INSIDERS - {"manage-token"}),
    ("POST", "tokens", {"person": "{email}"}, set()),
    ("POST", "tokens", {"agent": AGENT}, {"admin"}),
    ("POST", "tokens", {"kind": "vouch", "agents": [AGENT]}, {"admin"}),
    ("GET", "tokens/{token}", None, ADMINS | {"member", "auditor"}),
    ("PATCH", "tokens/{token}", {"name": "Renamed"}, ADMINS | {"member"}),
    ("DELETE", "tokens/{token}", None, ADMINS | {"member"}),
    ("DELETE", "tokens/{agent_token}", None, MANAGERS),
    ("DELETE", "tokens/{front_end}", None, ADMINS),
    ("DELETE", "delegations/{delegation}", None, MANAGERS),
    ("DELETE", "agents/{agent}", None, MANAGERS),
    ("DELETE", "grants/{grant}", None, ADMINS),
    ("DELETE", "invitations/{invitation}", None, ADMINS),
    ("DELETE", "models/{model}", None, ADMINS),
    ("DELETE", "people/{person}", None, ADMINS),
    ("DELETE", "teams/{team}", None, ADMINS),
]


def arrange(acme):
    with acme.scope():
        Grant.objects.create(person=acme.sam, team=acme.support)
        notices.notify([acme.alice], "sample", "A notice")
        rows = {
            "delegation": acme.delegation,
            "grant": Grant.objects.get(person=acme.max),
            "notice": Notice.objects.get(),
            "invitation": invitations.invite("new@sample.example", by=acme.principal(acme.ada)).sent[0].invitation,
            "front_end": make_token("vouch", agents=[acme.agent])[0],
            "token": make_token("person", person=acme.alice)[0],
            "agent_token": make_token("agent", agent=acme.agent)[0],
            "model": ModelFactory(),
            "person": acme.ben,
            "team": TeamFactory(),
        }
    return {"agent": AGENT, "email": acme.ben.email, **{name: row.pk for name, row in rows.items()}}


@pytest.mark.parametrize("caller", CALLERS)
def test_who_may_do_what(acme, globex, caller):
    names = arrange(acme)
    client = {
        "admin": lambda: acme.session(acme.ada),
        "manager": lambda: acme.session(acme.max),
        "other manager": lambda: acme.session(acme.sam),
        "member": lambda: acme.session(acme.alice),
        "auditor": lambda: acme.session(acme.add_person("Audrey", auditor=True)),
        "outsider": lambda: globex.session(globex.gus),
        "ask-token": lambda: acme.api(acme.ada, scopes=["ask"]),
        "manage-token": lambda: acme.api(acme.ada),
        "nobody": acme.client,
    }[caller]()
    for method, route, body, allowed in ROUTES:
        body = body and {name: names["email"] if value == "{email}" else value for name, value in body.items()}
        recorded = len(acme.events())
        reply = client.request(method, "/api/" + route.format(**names), json=body)
        if caller == "outsider":
            expected = {404} if "{" in route else {200, 201, 204, 400}
            assert method != "GET" or not any(value in reply.text for value in names.values()), route
        elif caller in allowed:
            expected = {200, 201, 204}
        else:
            expected = {401} if caller == "nobody" else {403, 404} if method == "GET" or "inbox" in route else {403}
        assert reply.status_code in expected, (method, route, reply.text)
        assert caller in allowed or len(acme.events()) == recorded, (method, route)


def test_the_table_has_every_route():
    def shape(route):
        return tuple("*" if part[0] in "{<" else part for part in route.split("/"))

    served = {
        (method, shape(str(route.pattern)))
        for route in urlpatterns
        for method in ("GET", "POST", "PUT", "PATCH", "DELETE")
        if hasattr(route.callback.cls, method.lower())
    }
    assert served == {(method, shape(route)) for method, route, _, _ in ROUTES}
