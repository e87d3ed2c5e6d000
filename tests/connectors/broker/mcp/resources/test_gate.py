import json

from connectors.registry.models import Connector
from connectors.toolsets.models import Toolset
from people.models import Agent, Delegation, LanguageModel
from tests.connectors.broker.mcp.resources.servers import COMPLETE, GET, LISTS, READ, error, stock, text_of
from tests.support.agents import decide, open_run, refusal
from tests.support.door import LEGACY, about


def test_they_are_off_by_default(acme, fake, door):
    stock(fake)
    seen = len(fake.requests)
    introduction = door.initialize() if door.version == LEGACY else door.result("server/discover")
    assert set(introduction["capabilities"]) - {"extensions"} == {"tools", "logging"}
    assert {error(door, method)["code"] for method in LISTS} == {error(door, *COMPLETE)["code"]} == {-32601}
    assert {error(door, *request)["data"]["code"] for request in (READ, GET)} == {"tool_not_given"}
    assert len(fake.requests) == seen


def test_each_switch_gives_only_its_own(acme, crm, fake, given):
    assert acme.api(acme.ada).patch(f"/api/toolsets/{crm.toolset.pk}", json={"resources": False}).json()["prompts"]
    capabilities = given.result("server/discover")["capabilities"]
    assert set(capabilities) == {"tools", "logging", "extensions", "prompts", "completions"}
    assert given.result(*GET)["messages"]
    assert error(given, *READ)["data"]["code"] == "tool_not_given"
    assert not fake.seen("resources/read")


REFUSALS = [
    ("connector_paused", {Connector: {"state": "paused"}}),
    ("toolset_not_for_person", {Toolset: {"limited": True, "roles": ["Finance"]}}),
    ("shared_key_warning", {Toolset: {"label": "personal"}}),
    (
        "model_not_cleared",
        {Toolset: {"label": "confidential"}, Connector: {"acting_for": True}, LanguageModel: {"clearance": "internal"}},
    ),
    ("delegation_expired", {Delegation: {"expires_at": "2020-01-01T00:00Z"}}),
    ("budget_spent", {Delegation: {"daily_budget": 1}}),
    ("hourly_limit", {Connector: {"hourly_limit": 1}}),
    ("personal_key_missing", {Connector: {"key_mode": "each_person"}}),
    ("personal_key_missing", {Connector: {"key_mode": "both"}}),
]


def _set(acme, changes):
    """Returns the changes that undo these."""
    with acme.scope():
        before = {model: model.objects.values(*fields).get() for model, fields in changes.items()}
        for model, fields in changes.items():
            model.objects.update(**fields)
    return before


def test_a_refusal_sends_nothing(acme, fake, given):
    for code, changes in REFUSALS:
        given.result(*READ)
        seen, recorded = len(fake.requests), len(acme.events("connector_call_refused"))
        before = _set(acme, changes)

        assert [error(given, *request)["data"]["code"] for request in (READ, GET, COMPLETE)] == [code] * 3
        assert [event.data["code"] for event in acme.events("connector_call_refused")[recorded:]] == [code] * 3
        for method, field in LISTS.items():
            if code == "personal_key_missing":
                assert "Add your own key for Acme CRM" in error(given, method)["message"]
            else:
                assert given.result(method)[field] == [], code
        assert len(fake.requests) == seen, code
        _set(acme, before)


def test_the_built_in_tools_are_not_tools(acme, fake, given):
    run = open_run(acme.api(acme.alice))
    assert not any("resources" in name or "prompts" in name for name in [*given.tools(), *run.offered()])
    assert refusal(run.call("resources/read", READ[1])) == (403, "tool_not_given")
    assert about(given.call("conn.acme-crm.resources/read", READ[1]))["code"] == "tool_not_given"
    assert not fake.seen("resources/read")


def test_the_record_has_both_events_and_no_uri_or_argument(acme, given):
    assert about(given.result(*READ))["review_mode"]
    for request in (GET, COMPLETE, ("resources/list",)):
        given.result(*request)
    error(given, "resources/read", {"uri": "patchbay:private-slug:notes://private-plan"})
    for type in ("connector_call_started", "connector_called"):
        tools = sorted(event.tool for event in acme.events(type) if event.connector == "acme-crm")
        assert tools == ["prompts/complete", "prompts/get", "resources/list", "resources/read"]
    assert [event.tool for event in acme.events("connector_call_refused")] == ["resources/read"]
    assert "private-" not in json.dumps([vars(event) for event in acme.events()], default=str)


def test_a_read_waits_where_every_call_needs_approval(acme, fake, given):
    with acme.scope():
        Agent.objects.update(approve_from_risk="low")
    assert "needs approval" in error(given, "resources/list")["message"]
    assert given.result(*COMPLETE)["completion"]["values"] == []
    held = error(given, *READ)["data"]
    assert not fake.seen("resources/read")
    assert acme.session(acme.alice).get(held["approval"]["url"]).status_code == 200
    assert decide(acme.session(acme.alice), held).is_success
    assert given.result(*READ)["contents"][0]["text"] == "The plan"
    assert len(fake.seen("resources/read")) == 1


def test_the_key_is_masked_and_text_is_capped(acme, fake, given):
    stock(fake, "Sent with company-key, and more")
    with acme.scope():
        Connector.objects.update(text_cap=18)
    cut = "Sent with [hidden]\n[Cut: only the first 18 of 28 characters are shown. For an hour"
    prompt = given.result(*GET)
    assert text_of(given, READ[1]["uri"]).startswith(cut)
    assert prompt["messages"][0]["content"]["text"].startswith(cut)
    assert "read_result" in given.tools()
    rest = given.call("read_result", {"call_id": prompt["_meta"]["patchbay/cut"]["call_id"], "offset": 10})
    assert rest["content"] == [{"type": "text", "text": "[hidden], and more"}]
