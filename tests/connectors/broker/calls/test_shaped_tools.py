"""An admin's names, descriptions and fixed arguments, from the API to the server."""

import json
from random import Random

import pytest

from connectors.broker.arguments.checker import ArgumentChecker
from connectors.broker.arguments.fixed import FixedArguments
from connectors.registry.tools.fixed import why_unfit, without
from connectors.upstream.openapi.paths import Paths
from connectors.upstream.openapi.request_body import ArgumentError
from connectors.upstream.openapi.requests import build_request
from tests.fakes.mcp import FakeMcp, tool
from tests.support.agents import decide, open_run, refusal, waiting
from tests.support.door import door_for

TOOLS = "/api/connectors/acme-crm/tools"
TEXT = {"type": "string"}


def schema(**properties):
    properties = {"repo_id": TEXT, "query": TEXT, "$top": {"type": "integer"}, "to": {"type": "array"}, **properties}
    properties = {name: it for name, it in properties.items() if it}
    return {"type": "object", "properties": properties, "required": ["repo_id"][: "repo_id" in properties]}


@pytest.fixture
def fake():
    tools = [tool("search", inputSchema=schema(), title="Search"), tool("update", "write", inputSchema=schema())]
    with FakeMcp(tools, key="company-key") as server:
        yield server


@pytest.fixture
def admin(acme, crm):
    return acme.api(acme.ada)


def shape(admin, name="search", **fields):
    reply = admin.patch(f"{TOOLS}/{name}", json=fields)
    assert reply.status_code == 200, reply.text
    return reply.json()


def relist(admin, fake, **search):
    fake.tools[0] = tool("search", **search)
    assert admin.post("/api/connectors/acme-crm/refresh", json={}).json()["ok"]
    return admin.get(f"{TOOLS}/search").json()


def test_agents_see_the_admins_words_and_the_record_keeps_the_servers(acme, admin, run, fake):
    shape(admin, alias=" find_wombats ", own_description="Finds marsupials.\r\n", fixed_arguments={"repo_id": "ours"})
    assert relist(admin, fake, inputSchema=schema(), title="Search", description="New words")["state"] == "ok"
    door = door_for(acme, acme.alice)
    listed = door.tools()["acme-crm__find_wombats"]
    assert (listed["description"], listed.get("title")) == ("Finds marsupials.", None)
    assert "repo_id" not in json.dumps(listed)
    assert run.offered() == {"find_wombats", "update"}
    assert run.tools(q="marsupials", format="openai")[0]["function"]["name"] == "acme-crm__find_wombats"
    assert door.call("describe_tool", {"name": "acme-crm__search"})["structuredContent"] == listed

    first, repeat = (run.call(name, key="a").json() for name in ("search", "find_wombats"))
    assert first["id"] == repeat["id"]
    door.call("acme-crm__find_wombats")
    door.call("call_tool", {"name": "acme-crm__search", "arguments": '{"repo_id": "theirs"}'})
    assert [(call.name, call.arguments) for call in fake.calls] == [("search", {"repo_id": "ours"})] * 3
    assert {event.tool for event in acme.events("connector_call_started")} == {"search"}
    why = {"agent": "sales-assistant", "person": acme.alice.email, "tool": "acme-crm__find_wombats"}
    assert admin.get("/api/why", params=why).json()["verdict"] == "allowed"
    [line] = [it for it in admin.get("/api/connectors/acme-crm/history").json()["results"] if it["code"] == "shaped"]
    assert [part["field"] for part in line["diff"]] == ["alias", "own_description", "fixed_arguments"]

    assert shape(admin, alias="", own_description="", fixed_arguments={})["description"] == "New words"
    assert refusal(run.call("find_wombats")) == (403, "tool_not_given")


def test_what_does_not_fit_or_clashes_is_refused_when_saved(acme, admin, fake):
    shape(admin, "update", alias="change")
    before = admin.get(f"{TOOLS}/search").json()
    for field, value, words in [
        *(("alias", name, "already a name") for name in ("update", "Change")),
        *(("alias", name, "letters") for name in ("two words", "a/b", "x" * 129)),
        ("own_description", "x" * 4001, "4,000"),
        ("fixed_arguments", {"repoId": "a"}, "Did you mean repo_id?"),
        *(("fixed_arguments", it, "does not fit") for it in ({"repo_id": 7}, {"$top": "$person.email"})),
        ("fixed_arguments", {"repo_id": "$person.name"}, "whole text"),
        ("fixed_arguments", {"repo_id": "a\0"}, "cannot be stored"),
        ("fixed_arguments", {"repo_id": "x" * 5000}, "at most"),
    ]:
        reply = admin.patch(f"{TOOLS}/search", json={field: value})
        assert reply.status_code == 400
        assert words in reply.json()["fields"][field][0]
    assert admin.get(f"{TOOLS}/search").json() == before

    fake.tools.append(tool("change"))
    admin.post("/api/connectors/acme-crm/refresh", json={})
    assert refusal(admin.patch(f"{TOOLS}/change", json={"on": True})) == (400, "name_taken")
    assert refusal(admin.patch(TOOLS, json={"tools": {"change": True}})) == (400, "name_taken")


def test_rules_and_cards_see_the_fixed_value_and_changing_it_voids_an_approval(acme, admin, run, fake):
    alice, before = acme.session(acme.alice), waiting(run.call("update", {"repo_id": "ours"}))
    shape(admin, "update", fixed_arguments={"repo_id": "ours", "to": [" $Person.Email"]})
    admin.post("/api/rules", json={"name": "Ours", "when": 'arguments.repo_id == "theirs"', "effect": "deny"})
    sent, changed = (waiting(run.call("update", {"repo_id": "theirs", "query": it})) for it in "ab")
    card = alice.get(f"/approvals/{sent['approval']['id']}").text
    assert (card.count("Fixed by an admin"), "theirs" in card) == (2, False)
    shape(admin, "update", alias="change", own_description="Other words")
    decide(alice, sent)
    shape(admin, "update", fixed_arguments={"repo_id": "ours"})
    for call in (before, changed):
        decide(alice, call)
        assert run.read(call)["code"] == "approval_void"
    assert [call.arguments for call in fake.calls] == [{"repo_id": "ours", "to": [acme.alice.email], "query": "a"}]
    assert "An admin has fixed repo_id" in run.read(sent)["result"]["content"][-1]["text"]
    shape(admin, "update", fixed_arguments={"repo_id": "theirs"})
    assert refusal(run.call("update", {"repo_id": "ours"})) == (403, "policy_denied")


def test_a_run_with_no_person_is_refused_where_the_email_is_fixed(acme, admin, run, fake):
    shape(admin, fixed_arguments={"repo_id": "$person.email"})
    trigger = open_run(acme.token_client("agent", agent=acme.agent), origin="schedule")
    assert trigger.offered() == {"update"}
    assert refusal(trigger.call("search", {"repo_id": acme.ben.email})) == (403, "person_required")
    for each in (run, open_run(acme.api(acme.ben))):
        each.call("search", {"repo_id": acme.ada.email})
    assert [call.arguments["repo_id"] for call in fake.calls] == [acme.alice.email, acme.ben.email]


def test_drift_that_drops_or_retypes_a_fixed_argument_pauses_the_tool(admin, run, fake):
    shape(admin, fixed_arguments={"repo_id": "ours"})
    for repo_id in ({"type": ["string", "array"]}, {"type": "integer"}, {**TEXT, "enum": ["theirs"]}):
        assert relist(admin, fake, inputSchema=schema(repo_id=repo_id))["state"] == "paused"
        assert relist(admin, fake, inputSchema=schema(query=None))["state"] == "ok"
    assert relist(admin, fake, inputSchema=schema(repo_id=None, project=TEXT))["state"] == "paused"
    assert refusal(run.call("search")) == (403, "tool_changed")
    assert refusal(admin.post(f"{TOOLS}/search/confirm", json={})) == (409, "fixed_argument_unfit")
    shape(admin, fixed_arguments={"project": "ours"})
    assert "project" not in admin.post(f"{TOOLS}/search/confirm", json={}).json()["input_schema"]["properties"]
    run.call("search", {"project": "theirs"})
    assert [call.arguments for call in fake.calls] == [{"project": "ours"}]

    fake.tools[0] = tool("other")
    admin.post("/api/connectors/acme-crm/refresh", json={})
    returned = relist(admin, fake, inputSchema=schema())
    assert (returned["state"], returned["on"]) == ("paused", False)


@pytest.mark.parametrize("others", [True, False])
def test_no_spelling_reaches_the_server_beside_a_fixed_argument(others):
    random, values = Random(18), {"repo_id": "ours", "$top": 5}
    checker, fixed = ArgumentChecker({**schema(), "additionalProperties": others}), FixedArguments(values)
    spellings = [
        *("repo_id", "repoId", "repo-id", "repo.id", " repo id ", "repo_id[]", "repo_id[0]", "repo_id.name"),
        *("repo_id\0x", "repo_\u200bid", "\uff52epo_id", "repo_\u0131d", "repo_\u0130d", "$top", "top", "_top"),
    ]
    for _ in range(500):
        names = [random.choice([str, str.upper, str.title])(it) for it in random.sample(spellings, 3)]
        sent = {name: random.choice(["theirs", None, ["theirs"], {"repo_id": "theirs"}, '"x"', 9]) for name in names}
        mended = random.choice([{}, {"to": '["a"]'}])
        checked = fixed.check(checker, {**sent, **mended}, "")
        assert (checked.problem, checked.arguments) == ("", values | {name: ["a"] for name in mended})


def test_mending_never_changes_a_fixed_value():
    ways = [
        {"properties": {"by": {"const": by}, "id": {"type": type}}, "required": ["by", "id"]}
        for by, type in (("name", "string"), ("number", "integer"))
    ]
    checker, fixed = ArgumentChecker({"oneOf": ways}), FixedArguments({"id": "7"})
    assert checker.check({"by": "number", "id": "7"}).arguments["id"] == 7
    assert fixed.check(checker, {"by": "number"}, "").problem
    assert fixed.check(checker, {"by": "name"}, "").arguments == {"by": "name", "id": "7"}
    assert [bool(why_unfit({"oneOf": ways}, "id", it)) for it in ("7", 7, [7])] == [False, False, True]


def test_a_fixed_argument_leaves_a_schema_whatever_its_form():
    for whole in (
        {"properties": {"repo_id": TEXT, "base": {"$ref": "#/properties/repo_id"}}, "not": {"required": ["repo_id"]}},
        {"$ref": "#/definitions/all", "definitions": {"all": schema(base=TEXT)}},
        {"oneOf": [schema(base=TEXT), schema(base=TEXT, repo_id={"type": "integer"})]},
    ):
        checker = ArgumentChecker(without(whole, ["repo_id"]))
        assert "repo_id" not in checker.shape.names
        assert (bool(checker.check({"base": "a"}).problem), bool(checker.check({"base": []}).problem)) == (False, True)


@pytest.mark.parametrize("place", ["query", "form"])
def test_an_exploded_object_cannot_name_a_fixed_parameter(place):
    exploded = {"style": "form", "explode": True}
    parameters = {"repo": {"in": "query", "name": "repo_id", **exploded}}
    route = {"method": "POST", "path": "/issues", "accept": "*/*", "parameters": parameters, "fixed": ["repo"]}
    if place == "query":
        parameters["filter"] = {"in": "query", "name": "filter", **exploded}
    else:
        route["body"] = {"encoding": "form", "media_type": "", "argument": "filter"}

    def request(**chosen):
        return build_request(route, {"repo": "ours", "filter": chosen}, "", Paths([]), frozenset())

    assert request(state="open").target.startswith("/issues?repo_id=ours")
    for name in ("repo_id", "Repo.Id", "repo_id[]"):
        with pytest.raises(ArgumentError, match="which an admin has fixed"):
            request(**{name: "theirs"})
