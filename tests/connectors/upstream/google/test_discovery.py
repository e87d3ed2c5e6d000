import json
from dataclasses import replace

import pytest

from connectors.demo.fakes.google.app import InjectedFault
from connectors.demo.fakes.google.exchange import as_json
from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME
from connectors.registry.tools.definitions import read_listing
from connectors.upstream import loop
from connectors.upstream.google.classify import judge
from connectors.upstream.google.discovery.documents import fetch_api, read_api
from connectors.upstream.google.discovery.table import Api
from connectors.upstream.google.discovery.tools import method_tool
from connectors.upstream.google.errors import GoogleError
from connectors.upstream.google.scopes import SERVICES, scopes
from connectors.upstream.google.workspace import Workspace
from tests.connectors.upstream.google import contract
from tests.connectors.upstream.google.desk import EVERYTHING, real_apis

CALL = "call_google_method"


@pytest.fixture
def hatch(desk):
    desk.configure(escape_hatch=True, apis=real_apis())
    return desk


def test_all_201_methods_become_valid_tools(desk):
    desk.fake.documents = contract.documents()
    fetched = [loop.run(fetch_api(desk.endpoint, name, service.version)) for name, service in SERVICES.items()]
    stored = tuple(Api.from_json(json.loads(json.dumps(api.to_json()))) for api in fetched)
    assert set(stored) == set(real_apis())
    desk.workspace = Workspace(services=frozenset(), added=frozenset(SERVICES), apis=stored)
    every = [method_tool(method).definition for method in desk.workspace.methods.values()]
    kept, left_out = read_listing(every, in_use=set())
    assert (len(kept), left_out) == (201, [])
    desk.configure(writable=frozenset(SERVICES))
    assert len([tool for tool in desk.ask("list_tools").tools if tool in every]) == 155  # Those within its scopes.
    kinds = {tool.name: tool.kind for tool in kept}
    real = [method for document in contract.documents().values() for method in contract.methods(document)]
    assert set(kinds) == {method["id"] for method in real}
    for method in real:
        assert kinds[method["id"]] == {"GET": "read", "DELETE": "destructive"}.get(
            method["httpMethod"], kinds[method["id"]]
        )
    assert kinds["calendar.freebusy.query"] == "read"
    assert kinds["drive.files.watch"] == kinds["drive.files.copy"] == "write"
    assert kinds["gmail.users.messages.batchDelete"] == kinds["calendar.calendars.clear"] == "destructive"


def test_every_method_within_the_scopes_sends_the_request_that_its_document_describes(hatch):
    hatch.fake.faults.append(InjectedFault(as_json({}), times=999))
    refused = []
    for method in hatch.workspace.methods.values():
        arguments = {
            name: _sample(it["schema"]) for name, it in method.parameters.items() if name not in ("fields", "alt")
        }
        result = hatch.reply(CALL, method=method.id, arguments=arguments).result
        if result["isError"]:
            assert result["structuredContent"]["error"]["type"] == "not_offered"
            refused.append(method.id)
        else:
            assert contract.check(hatch.fake.requests[-1]) == method.id
    assert refused == [it.id for it in hatch.workspace.methods.values() if EVERYTHING.scopes.isdisjoint(it.scopes)]
    assert "gmail.users.messages.delete" in refused
    assert len(refused) == 46


def _sample(schema):
    if schema["type"] == "array":
        return [_sample(schema["items"])] * 2
    usual = {"string": "2027-01-01T00:00:00+01:00", "integer": schema.get("minimum", 1), "boolean": False}
    return schema.get("enum", [usual[schema["type"]]])[-1]


def test_a_method_is_found_described_and_called(hatch):
    hatch.connect("home", ALICE_HOME)
    assert hatch.call("find_google_methods", query="List revisions")["methods"][0]["method"] == "drive.revisions.list"
    assert hatch.call("describe_google_method", method="drive.revisions.list")["arguments"]["required"] == ["fileId"]
    merged = hatch.call(CALL, method="gmail.users.getProfile", account="*")
    assert [it["result"]["emailAddress"] for it in merged["results"]] == [ALICE, ALICE_HOME]
    media = {"fileId": "prices", "alt": "media", "supportsAllDrives": True}
    assert hatch.call(CALL, method="drive.files.get", arguments=media, account="work")["text"].startswith("item,")
    big = hatch.call("describe_google_method", method="sheets.spreadsheets.batchUpdate")
    assert len(json.dumps(big)) < 25_000
    name = big["moreSchemas"][-1]
    assert name in hatch.call("describe_google_method", method=big["method"], schema=name)["arguments"]["$defs"]


def test_the_hatch_stays_within_the_settings_the_kind_and_the_schema(hatch):
    def refusal(method, **rest):
        return hatch.error(CALL, method=method, **rest)["type"]

    deletion = {"arguments": {"fileId": "plan"}}
    assert refusal("drive.files.delete", **deletion, read_only=True) == "not_offered"
    assert refusal("drive.files.delete", **deletion, account="*") == "invalid"
    assert refusal("drive.files.get", arguments={"fileId": "plan", "access_token": "other"}) == "invalid"
    assert refusal("drive.files.get", arguments={"fileId": ".."}) == "invalid"
    hatch.configure(services=frozenset({"drive"}), writable=frozenset())
    assert refusal("gmail.users.getProfile") == "not_found"
    assert refusal("drive.files.watch", **deletion) == "not_offered"
    assert {it["kind"] for it in hatch.call("find_google_methods", query="delete files")["methods"]} == {"read"}
    assert hatch.error("drive.about.get")["type"] == "not_offered"
    hatch.configure(escape_hatch=False)
    assert refusal("drive.about.get") == "not_offered"
    assert not hatch.fake.requests


@pytest.mark.parametrize(
    ("method", "arguments", "kind"),
    [
        ("drive.files.get", {"fileId": "a"}, "read"),
        ("drive.files.update", {"fileId": "a", "body": {"name": "b"}}, "write"),
        ("drive.files.update", {"fileId": "a", "body": {"trashed": True}}, "destructive"),
        ("drive.permissions.create", {"fileId": "a", "transferOwnership": True}, "destructive"),
        ("gmail.users.messages.batchModify", {"body": {"addLabelIds": ["TRASH"]}}, "destructive"),
        ("sheets.spreadsheets.batchUpdate", {"spreadsheetId": "a", "body": {"requests": [{"addSheet": {}}]}}, "write"),
        ("docs.documents.batchUpdate", {"documentId": "a", "body": {"requests": [{"deleteTab": {}}]}}, "destructive"),
    ],
)
def test_the_gate_learns_the_kind_and_scopes_from_the_arguments(method, arguments, kind):
    workspace = replace(EVERYTHING, escape_hatch=True, apis=real_apis())
    judged = judge(workspace, CALL, {"method": method, "arguments": arguments})
    assert (judged.kind, judged.tool.scopes) == (kind, set(workspace.methods[method].scopes))


def test_an_api_is_added_from_the_demos_document(desk):
    apis = tuple(loop.run(fetch_api(desk.endpoint, name, it["version"])) for name, it in desk.fake.documents.items())
    desk.workspace = Workspace(frozenset(), added=frozenset({"tasks"}), apis=apis)
    assert desk.workspace.scopes == scopes("tasks.readonly")
    desk.configure(writable=frozenset({"tasks"}))
    desk.connect("work", ALICE, desk.workspace.scopes)
    desk.call("tasks.tasks.insert", tasklist="@default", body={"title": "Call Ben"})
    assert desk.call("tasks.tasks.list", tasklist="@default")["result"]["items"][-1]["title"] == "Call Ben"
    for name, complaint in (("nothing", "no Discovery document"), ("evil.example/x", "Name the API")):
        with pytest.raises(GoogleError, match=complaint):
            loop.run(fetch_api(desk.endpoint, name, "v1"))


def test_an_apis_own_scopes_are_asked_for_rather_than_all_of_drive():
    bundles = {api.name: api.bundle for api in real_apis()}
    assert [bundles[name] for name in ("sheets", "docs")] == [SERVICES[name].bundle for name in ("sheets", "docs")]


def test_reserved_expansion_and_parameters_that_share_a_name_with_ours(desk):
    document = desk.fake.documents["tasks"]
    parameters = {"name": {"type": "string", "location": "path"}, "account": {"type": "string", "location": "query"}}
    document["methods"]["tasks.list"] |= {"path": "{+name}/tasks", "parameters": parameters}
    desk.configure(added=frozenset({"tasks"}), apis=(read_api(document),))
    desk.connect("work", ALICE, desk.workspace.scopes)
    assert desk.call("tasks.tasks.list", name="lists/1", account_="theirs", account="work")["result"]["items"]
    assert desk.fake.requests[-1].queries == {"account": ["theirs"]}
    assert desk.error("tasks.tasks.list", name="lists/../1")["type"] == "invalid"


@pytest.mark.parametrize(
    "change", [{"rootUrl": "https://evil.example/"}, {"methods": {}}, {"methods": [1]}, {"schemas": {}}, {"name": 7}]
)
def test_a_document_that_is_broken_or_points_elsewhere_is_refused(fake, change):
    with pytest.raises(GoogleError):
        read_api(fake.documents["tasks"] | change)
