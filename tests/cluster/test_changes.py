"""A change made through one process holds at the very next call in another, which had the old facts in its cache."""

import pytest
from django.apps import apps

from connectors.demo.fakes.google.app import FakeGoogle
from tests.connectors.upstream.openapi.support import document, operation, parameter
from tests.fakes.mcp import FakeMcp
from tests.fakes.rest import FakeRest
from tests.fakes.server import serve
from tests.support.agents import decide, open_run, refusal, waiting

CRM = "connectors/acme-crm"
COVERED = set()
EXPLAINED = {
    "Team": "The gate knows a team only through Membership, ToolsetTeam and Delegation.",
    "Grant": "It says who manages agents, and is read from the database each time.",
    "HandOff": "It is read from the database at each hand-off.",
    "TokenAgent": "It is read from the database when a run opens.",
    "DataKey": "An organisation has one, which nothing changes.",
    "NetworkAllowance": "Only the operator's command changes it, and it is about addresses that no test may dial.",
}


def covers(*models):
    COVERED.update(models)
    return lambda test: test


def _own_keys(scene):
    scene.change("PATCH", CRM, key_mode="each_person")
    scene.change("PUT", "me/connector-keys/acme-crm", "alice", key="key-alice")


def _toolset(scene, **fields):
    scene.change("PATCH", f"toolsets/{scene.ids.toolset}", understood=True, **fields)


def _delegation(scene, **fields):
    scene.change("PATCH", f"delegations/{scene.ids.delegation}", **fields)


# By model: the refusal, what comes before the first call, and the change.
CHANGES = {
    "Agent": ("run_ended", None, lambda it: it.change("PATCH", "agents/sales-assistant", active=False)),
    "Connector": ("connector_paused", None, lambda it: it.change("POST", f"{CRM}/pause")),
    "Delegation": ("budget_spent", None, lambda it: _delegation(it, daily_budget=1)),
    "Gift": ("tool_not_given", None, lambda it: _toolset(it, agents=[])),
    "Key": ("personal_key_missing", _own_keys, lambda it: it.change("DELETE", "me/connector-keys/acme-crm", "alice")),
    "LanguageModel": (
        "model_not_cleared",
        lambda it: _toolset(it, label="confidential"),
        lambda it: it.change("PATCH", f"models/{it.ids.model}", clearance="internal"),
    ),
    "Membership": (
        "toolset_not_for_person",
        lambda it: _toolset(it, teams=[it.ids.sales]),
        lambda it: it.change("PATCH", f"teams/{it.ids.sales}", people=[it.ids.max]),
    ),
    "Person": ("run_ended", None, lambda it: it.change("DELETE", f"people/{it.ids.alice}")),
    "Rule": ("policy_denied", None, lambda it: it.change("POST", "rules", name="No", when="true", effect="deny")),
    "Tool": ("tool_off", None, lambda it: it.change("PATCH", f"{CRM}/tools/search", on=False)),
    "Toolset": ("toolset_not_for_person", None, lambda it: _toolset(it, roles=["Finance"])),
    "ToolsetTeam": (
        "toolset_not_for_person",
        lambda it: _toolset(it, teams=[it.ids.sales]),
        lambda it: _toolset(it, teams=[it.ids.support]),
    ),
    "ToolsetTool": ("tool_not_given", None, lambda it: _toolset(it, tools=["update"])),
}


def test_every_model_that_the_gate_reads_is_covered_or_explained():
    read = {model.__name__ for model in apps.get_models() if getattr(model, "read_by_gate", False)}
    assert read == COVERED | EXPLAINED.keys()


@covers(*CHANGES)
@pytest.mark.parametrize("model", CHANGES)
def test_the_next_call_is_refused(cluster, scene, model):
    code, prepare, change = CHANGES[model]
    if prepare:
        prepare(scene)
    run = scene.run(cluster.two)
    run.client.headers["Authorization"] = f"Bearer {run.token}"
    assert run.call("search").status_code == 200
    change(scene)
    assert refusal(run.call("search")) == (403, code)
    assert len(scene.fake.calls) == 1


def test_an_ended_run_makes_no_more_calls(cluster, scene):
    run = scene.run(cluster.two)
    assert run.call("search").status_code == 200
    assert scene.api(cluster.one).delete(run.path).status_code == 204
    assert refusal(run.call("search")) == (403, "run_ended")


@covers("Token", "FrontEndConsent")
def test_a_front_end_loses_its_consent_and_then_its_token(cluster, scene):
    _own_keys(scene)
    token = scene.change("POST", "tokens", name="Chat", kind="vouch", agents=["sales-assistant"])
    scene.change("PUT", f"me/front-ends/{token['id']}", "alice")
    email = scene.change("GET", f"people/{scene.ids.alice}")["email"]
    run = open_run(scene.client(cluster.two, {"Authorization": f"Bearer {token['token']}"}), person=email)
    assert run.call("search").status_code == 200
    scene.change("DELETE", f"me/front-ends/{token['id']}", "alice")
    assert refusal(run.call("search")) == (403, "personal_key_not_asked")
    scene.change("DELETE", f"tokens/{token['id']}")
    assert run.call("search").status_code in (401, 403)
    run.client.headers["Authorization"] = f"Bearer {run.token}"
    assert refusal(run.call("search")) == (403, "run_ended")
    assert len(scene.fake.calls) == 1


@covers("Connection")
def test_no_call_goes_to_an_address_that_was_replaced(cluster, scene):
    run = scene.run(cluster.two)
    assert run.call("search").status_code == 200
    with FakeMcp(scene.fake.tools) as elsewhere:
        scene.change("PATCH", CRM, address=elsewhere.url, understood=True)
        assert run.call("search").status_code == 403
        assert (len(scene.fake.calls), elsewhere.calls) == (1, [])


@covers("ApiDocument")
def test_an_operation_that_a_document_gains_cannot_be_reached_through_another(cluster, scene):
    paths = {"/orders/{id}": {"get": operation("order", parameter("id", "path"))}}
    with FakeRest() as rest:
        rest.answers["/spec"] = lambda _: (200, document(paths))
        api = {"kind": "openapi", "address": rest.url, "document_url": f"{rest.url}/spec", "key_format": "none"}
        scene.change("POST", "connectors", name="Shop", **api)
        scene.change("POST", "connectors/shop/test")
        scene.change("PATCH", "connectors/shop/tools/order", on=True)
        given = {"tools": ["order"], "agents": ["sales-assistant"], "understood": True}
        scene.change("POST", "connectors/shop/toolsets", name="Orders", label="internal", **given)
        scene.change("POST", "connectors/shop/live", understood=True)
        run = scene.run(cluster.two)
        assert run.call("order", {"id": "export"}, connector="shop").json()["status"] == "ok"
        paths["/orders/export"] = {"get": operation("export")}
        scene.change("POST", "connectors/shop/refresh")
        assert run.call("order", {"id": "export"}, connector="shop").json()["code"] == "invalid_arguments"


@covers("GoogleApi")
def test_a_method_that_googles_document_loses_is_gone_from_the_escape_hatch(cluster, scene):
    fake, about = FakeGoogle(), {"method": "drive.about.get"}
    with serve(fake) as server:
        hatch = {"kind": "google", "address": server.url, "services": ["drive"], "escape_hatch": True}
        scene.change("POST", "connectors", name="Google", **hatch)
        scene.change("POST", "connectors/google/test")
        tools = scene.change("POST", "connectors/google/preset", preset="read_only")["on"]
        scene.change("POST", "connectors/google/toolsets", name="Office", tools=tools, agents=["sales-assistant"])
        scene.change("POST", "connectors/google/live")
        run = scene.run(cluster.two)
        assert refusal(run.call("call_google_method", about, connector="google")) == (403, "personal_key_missing")
        del fake.documents["drive"]["methods"]["about.get"]
        scene.change("POST", "connectors/google/refresh")
        assert refusal(run.call("call_google_method", about, connector="google")) == (422, "invalid_arguments")


@covers("StandingApproval", "AgentApprover")
@pytest.mark.parametrize("ended_by", ["withdrawal", "a named approver"])
def test_a_standing_approval_stops_covering(cluster, scene, ended_by):
    first, second, third = (scene.run(cluster.two) for _ in range(3))
    decide(scene.session(cluster.one), waiting(first.call("update")), standing_hours=1)
    assert third.offered()
    assert second.call("update").status_code == 200
    if ended_by == "withdrawal":
        [standing] = scene.change("GET", "me/standing-approvals", "alice")["results"]
        scene.change("DELETE", f"me/standing-approvals/{standing['id']}", "alice")
    else:
        scene.change("PATCH", "agents/sales-assistant", approvers=[scene.ids.max])
    waiting(third.call("update"))
    assert len(scene.fake.calls) == 2
