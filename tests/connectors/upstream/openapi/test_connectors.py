"""A REST API as a connector, through the management API and an agent's run."""

import base64
import json

import pytest

from connectors.registry.listing.automatic import start_listing
from connectors.registry.models import ApiDocument, Connector, ConnectorStatus
from people.models import Notice, Revision
from tests.connectors.upstream.openapi.support import TEXT, document, fields, operation, parameter
from tests.fakes.rest import DROP, FakeRest
from tests.support.agents import decide, open_run, refusal, waiting

SHOP = "/api/connectors/shop"
KEY = "marker-key-7f3a/+9c"


def shop(**top):
    one = parameter("id", "path")
    paths = {
        "/me": {"get": operation("me", tags=["account"])},
        "/orders": {"post": operation("place", body=fields(item=TEXT), tags=["orders"])},
        "/orders/search": {"post": operation("search", body=fields(words=TEXT), tags=["orders"])},
        "/orders/export": {"get": operation("export", tags=["orders"])},
        "/orders/{id}": {
            "get": operation("order", one, parameter("X-Shop-Key", "header"), tags=["orders"]),
            "put": operation("replace", one, body=fields(item=TEXT), tags=["orders"]),
            "delete": operation("cancel", one, tags=["orders"]),
        },
    }
    schemes = {"key": {"type": "apiKey", "in": "header", "name": "X-Shop-Key"}}
    return document(paths, components={"securitySchemes": schemes}, security=[{"key": []}], **top)


def create(client, address, **settings):
    given = {"name": "Shop", "kind": "openapi", "address": address, "header": "X-Shop-Key", "key_format": "raw"}
    return client.post("/api/connectors", json=given | {"company_key": KEY} | settings)


def connect(acme, address, tools, **settings):
    """Returns the admin's client and Alice's run."""
    ada = acme.api(acme.ada)
    assert (made := create(ada, address, **settings)).status_code == 201, made.text
    assert (tested := ada.post(f"{SHOP}/test").json())["ok"], tested
    ada.patch(f"{SHOP}/tools", json={"tools": dict.fromkeys(tools, True)}).raise_for_status()
    toolset = {"name": "All", "label": "internal", "tools": tools, "agents": [acme.agent.slug]}
    ada.post(f"{SHOP}/toolsets", json=toolset).raise_for_status()
    ada.post(f"{SHOP}/live").raise_for_status()
    return ada, open_run(acme.api(acme.alice))


def call(run, tool, **arguments):
    return run.call(tool, arguments, connector="shop")


def approved(acme, run, tool, **arguments):
    pending = waiting(call(run, tool, **arguments))
    decide(acme.session(acme.alice), pending).raise_for_status()
    return run.read(pending, wait=30)


def texts(reply):
    return [block["text"] for block in reply["result"]["content"]]


def tools_of(client, field):
    return {tool["name"]: tool[field] for tool in client.get(f"{SHOP}/tools").json()["results"]}


def test_operations_become_tools_behind_the_gate(acme, rest):
    ada, run = connect(acme, f"{rest.url}/v1", ["order", "place", "search"], document=shop(), acting_for=True)
    reads, writes = (
        dict.fromkeys(("me", "export", "order"), "read"),
        dict.fromkeys(("place", "search", "replace"), "write"),
    )
    assert tools_of(ada, "kind") == reads | writes | {"cancel": "destructive"}
    assert [seen.target for seen in rest.requests] == ["/v1/me"]
    with acme.scope():
        ApiDocument.objects.update(packed=b"A call has no need of the document.")

    assert call(run, "order", id="a b?").json()["result"]["structuredContent"] == {"ok": True}
    assert (rest.last.target, rest.last.headers["x-shop-key"]) == ("/v1/orders/a%20b%3F", KEY)
    assert rest.last.headers["x-acting-for"] == acme.alice.email
    assert refusal(call(run, "order", **{"id": "1", "X-Shop-Key": "mine"})) == (422, "invalid_arguments")
    for elsewhere in ("..", "export", "1/../../me"):
        assert refusal(call(run, "order", id=elsewhere)) == (422, "invalid_arguments")
    assert len(rest.requests) == 2

    assert approved(acme, run, "place", item="tea")["status"] == "ok"
    assert (rest.last.method, rest.last.target, rest.last.body) == ("POST", "/v1/orders", b'{"item":"tea"}')
    session = acme.session(acme.ada)
    assert session.patch(f"{SHOP}/tools/replace", json={"kind": "read"}).status_code == 400
    session.patch(f"{SHOP}/tools/search", json={"kind": "read"}).raise_for_status()
    assert call(run, "search", words="tea").json()["status"] == "ok"


def test_answers_reach_the_agent_in_a_form_it_can_use(acme, rest):
    ada, run = connect(acme, rest.url, ["order", "place"], document=json.dumps(shop()))
    rest.answers = {
        "/orders/missing": (404, {"error": {"message": "No such order.", "param": "id"}}),
        "/orders/barred": (403, b"<html>No</html>", {"content-type": "text/html"}),
        "/orders/none": (204, b""),
        "/orders/empty": (200, []),
        "/orders/latin": (200, "café".encode("cp1252"), {"content-type": "text/csv; charset=windows-1252"}),
        "/orders/picture": (200, b"\x89PNG", {"content-type": "image/png"}),
        "/orders/long": (200, {"text": "x" * 200_000}, {"link": '</orders?page=2>; rel="next"'}),
        "/orders/echo": (200, {"key": KEY}, {"location": f"/?key={KEY}"}),
        "/orders/moved": (301, b"", {"location": "/orders/1"}),
        "/orders/refused": (401, {"message": f"{KEY} is revoked."}),
    }
    got = {path[8:]: call(run, "order", id=path[8:]).json() for path in list(rest.answers)[:-1]}
    assert got["missing"]["status"] == got["barred"]["status"] == "tool_error"
    assert texts(got["missing"])[0].startswith("The API answered HTTP 404 Not Found. It said: No such order.\n")
    assert '"param":"id"' in texts(got["missing"])[0]
    assert texts(got["barred"]) == ["The API answered HTTP 403 Forbidden."]
    assert texts(got["none"]) == ["The API answered HTTP 204 No Content, with no content."]
    assert "Nothing was found" in texts(got["empty"])[0]
    assert texts(got["latin"]) == ["café"]
    assert base64.b64decode(got["picture"]["result"]["content"][0]["data"]) == b"\x89PNG"
    link, kept, mark = texts(got["long"])
    assert (link[:5], len(link + kept), "first 100,000" in mark) == ("Link:", 100_000, True)
    assert "structuredContent" not in got["long"]["result"]
    assert got["echo"]["result"]["structuredContent"] == {"key": "[hidden]"}
    assert got["moved"]["result"]["structuredContent"] == {"ok": True}

    for answer, said in (
        (DROP, "outcome_unknown"),
        ((502, b""), "may or may not"),
        ((307, b"", {"location": "/x"}), "HTTP 307"),
    ):
        rest.answers["/orders"], before = answer, len(rest.requests)
        assert said in str(approved(acme, run, "place", item="tea"))
        assert len(rest.requests) == before + 1

    for _ in range(4):
        assert "stays in use" in call(run, "order", id="refused").json()["message"]
    assert call(open_run(acme.api(acme.ben)), "order", id="1").json()["status"] == "ok"
    rest.answers["/me"] = (401, {})
    got["refused"] = call(run, "order", id="refused").json()
    assert "HTTP 401" in got["refused"]["message"]
    assert ada.get(SHOP).json()["state"] == "needs_attention"
    assert "marker-key" not in f"{got} {[vars(event) for event in acme.events()]}"


def test_the_key_is_tried_with_one_harmless_read(acme, rest):
    ada = acme.api(acme.ada)
    rest.answers["/me"] = lambda seen: (200, {}) if seen.headers.get("x-shop-key") == KEY else (401, {"detail": "Who?"})
    create(ada, rest.url, document=shop(), header="Authorization").raise_for_status()
    failed = ada.post(f"{SHOP}/test").json()
    assert (failed["message"], failed["suggested_header"]) == (
        "The API refused the key (HTTP 401). It said: Who?",
        "X-Shop-Key",
    )

    risky = document({"/auth.revoke": {"get": operation("revoke")}, "/ping": {"get": operation("ping")}})
    ada.patch(SHOP, json={"document": risky}).raise_for_status()
    assert "The key was not tried" in ada.post(f"{SHOP}/test").json()["message"]
    assert (rest.last.method, rest.last.target) == ("HEAD", "/")
    rest.answers["/ping"] = (403, {})
    ada.patch(SHOP, json={"test_operation": "get /ping"}).raise_for_status()
    assert "refused the key (HTTP 403)" in ada.post(f"{SHOP}/test").json()["message"]


@pytest.mark.parametrize("status", [302, 400, 403, 404, 429, 500])
def test_a_read_that_does_not_succeed_fails_the_test_and_the_good_key_stays(acme, rest, status):
    rest.answers["/me"] = lambda seen: (200 if seen.headers["x-shop-key"] == KEY else status, {})
    _, run = connect(acme, rest.url, ["me"], document=shop())
    tested = acme.session(acme.ada).post(f"{SHOP}/test", json={"key": "mistyped-key-1"}).json()
    assert (tested["ok"], f"GET /me answered HTTP {status}" in tested["message"]) == (False, True), tested
    assert call(run, "me").json()["status"] == "ok"
    assert rest.last.headers["x-shop-key"] == KEY


@pytest.mark.parametrize("answer", [(404, {}), (200, b"\n<!DOCTYPE html>Sign in", {"content-type": "text/html"})])
def test_a_wrong_address_cannot_go_live(acme, rest, answer):
    ada, rest.answers["/v9/me"] = acme.api(acme.ada), answer
    create(ada, f"{rest.url}/v9", document=shop()).raise_for_status()
    assert not ada.post(f"{SHOP}/test").json()["ok"]
    assert ada.post(f"{SHOP}/live").is_client_error
    assert ada.get(SHOP).json()["state"] == "draft"


def test_importing_again_is_drift(acme, rest):
    ada, run = connect(acme, rest.url, ["order", "export", "me"], document=shop())
    again = shop()
    paths = again["paths"] = dict(reversed(again["paths"].items()))
    paths["/orders/{id}"]["get"]["parameters"].append(parameter("expand"))
    paths["/salaries"], paths["/refunds"] = paths.pop("/orders/export"), {"get": operation("refunds")}
    del paths["/orders/search"]
    ada.patch(SHOP, json={"document": again}).raise_for_status()
    changes = {change["tool"]: change["code"] for change in ada.post(f"{SHOP}/refresh").json()["changes"]}
    assert changes == {"order": "changed", "export": "held", "refunds": "new", "search": "gone"}
    assert refusal(call(run, "export")) == (403, "tool_changed")
    assert call(run, "order", id="1", expand="lines").status_code == 200
    assert rest.last.target == "/orders/1?expand=lines"
    with acme.scope():
        assert ApiDocument.objects.count() == 1


def list_daily(acme):
    with acme.scope():
        ConnectorStatus.objects.update(due_at="2000-01-01T00:00Z")
        return start_listing(Connector.objects.get().pk).result(60)


def test_a_documents_address_is_listed_daily_and_a_new_host_is_only_reported(acme, rest):
    with FakeRest() as other:
        other.answers["/spec"] = (200, shop(servers=[{"url": rest.url}]))
        ada, run = connect(acme, rest.url, ["order"], document_url=f"{other.url}/spec")
        revision = Revision.current(acme.organisation.pk)
        assert list_daily(acme).changes == []
        assert Revision.current(acme.organisation.pk) == revision

        moved = shop(servers=[{"url": f"{other.url}/v2"}])
        moved["paths"]["/orders/latest"] = {"get": operation("latest")}
        other.answers["/spec"] = (200, moved)
        assert [change.tool for change in list_daily(acme).changes] == ["latest"]
        assert call(run, "order", id="7").json()["status"] == "ok"
        assert refusal(call(run, "order", id="latest")) == (422, "invalid_arguments")
        assert (rest.last.target, ada.get(SHOP).json()["address"]) == ("/orders/7", rest.url)
        assert f"is at {other.url}/v2. Calls still go to {rest.url}." in ada.get(f"{SHOP}/history").text
        with acme.scope():
            assert Notice.objects.filter(person=acme.ada, title__contains="names a new address").count() == 1

        other.answers["/spec"] = (401, {})
        assert "HTTP 401" in list_daily(acme).message
        assert (ada.get(SHOP).json()["state"], tools_of(ada, "state")["order"]) == ("live", "ok")
        assert {(seen.target, "x-shop-key" in seen.headers) for seen in other.requests} == {("/spec", False)}


def test_a_document_behind_the_apis_own_key_is_fetched_with_it(acme, rest):
    rest.answers["/spec"] = lambda seen: (200, shop()) if seen.headers.get("x-shop-key") == KEY else (401, {})
    ada, _ = connect(acme, rest.url, ["order"], document_url=f"{rest.url}/spec")
    assert len(tools_of(ada, "kind")) == 7


def test_operations_are_picked_by_name_path_or_tag(acme, rest):
    ada = acme.api(acme.ada)
    create(ada, rest.url, document=shop(), operations=["tag:account", " delete /orders/{id}", "place", "gone"])
    assert [entry["name"] for entry in ada.post(f"{SHOP}/test").json()["left_out"]] == ["gone"]
    assert set(tools_of(ada, "kind")) == {"me", "cancel", "place"}
    found = ada.get(f"{SHOP}/operations", params={"tag": "orders", "q": "post"}).json()["results"]
    assert {each["name"]: each["picked"] for each in found} == {"place": True, "search": False}
    ada.patch(SHOP, json={"operations": ["search"]}).raise_for_status()
    assert (ada.post(f"{SHOP}/test").json()["changes"], tools_of(ada, "state")) == ([], {"search": "ok"})


def test_a_manager_imports_only_while_it_is_a_draft(acme, rest):
    manager = acme.api(acme.max)
    assert create(acme.api(acme.alice), rest.url, document=shop()).status_code == 403
    create(manager, rest.url, document=shop()).raise_for_status()
    manager.patch(SHOP, json={"document": shop()}).raise_for_status()
    assert manager.post(f"{SHOP}/test").json()["ok"]
    acme.api(acme.ada).post(f"{SHOP}/live").raise_for_status()
    for change in ({"document": shop()}, {"document_url": rest.url}, {"operations": ["me"]}):
        assert refusal(manager.patch(SHOP, json=change)) == (403, "admin_required")


def test_what_cannot_be_imported_is_refused_with_the_cause(acme, rest):
    ada = acme.api(acme.ada)
    for settings, cause in [
        ({}, "Give the API's OpenAPI document"),
        ({"document": "openapi: 3.0.0\npaths: [\n"}, "line 3"),
        ({"document": 7}, "JSON or YAML text"),
        ({"document": shop(), "document_url": rest.url}, "not both"),
        ({"document": shop(), "kind": "mcp"}, "kind openapi"),
        ({"document_url": rest.url, "kind": "mcp"}, "kind openapi"),
        ({"document_url": "file:///spec.yaml"}, "https://"),
    ]:
        reply = create(ada, rest.url, **settings)
        assert (reply.status_code, cause in reply.text) == (400, True), reply.text
    assert ada.get("/api/connectors").json()["results"] == rest.requests == []


@pytest.mark.parametrize(("padded", "size", "status"), [("document", 9, 201), ("document", 11, 413), ("name", 9, 413)])
def test_only_a_document_may_be_larger_than_other_bodies(acme, rest, settings, padded, size, status):
    settings.MAX_BODY_BYTES, settings.MAX_DOCUMENT_BYTES = 4000, 10_000
    ada, text = acme.api(acme.ada), json.dumps(shop()).ljust(size * 1000)
    assert create(ada, rest.url, **{padded: text}).status_code == status
    assert ada.post("/api/teams", json={"document": text}).status_code == 413


def test_patchbay_imports_its_own_schema_and_calls_itself(acme):
    token = acme.api(acme.ada).headers["Authorization"]
    settings = {"header": "Authorization", "key_format": "bearer", "company_key": token}
    tools = ["get_connector", "teams_create"]
    ada, run = connect(acme, acme.url, tools, document_url=f"{acme.url}/api/schema", **settings)
    assert len(tools_of(ada, "kind")) == len(ada.get(f"{SHOP}/operations").json()["results"]) > 80
    assert call(run, "get_connector", slug="shop").json()["result"]["structuredContent"]["kind"] == "openapi"
    assert approved(acme, run, "teams_create", name="Made by itself")["status"] == "ok"
    assert "Made by itself" in ada.get("/api/teams").text


def test_a_test_read_that_needs_no_key_does_not_vouch_for_one(acme, rest):
    described = shop()
    described["paths"]["/me"]["get"]["security"] = []
    del described["paths"]["/orders/export"]
    ada, run = connect(acme, rest.url, ["order"], document=described)
    rest.answers["/orders/1"] = (401, {})
    assert ["stays in use" in call(run, "order", id="1").text for _ in range(3)] == [True, True, False]
    assert (rest.last.target, ada.get(SHOP).json()["state"]) == ("/me", "needs_attention")


def test_a_large_document_large_arguments_and_a_large_answer_pass(acme, rest):
    long = "é" + "e" * 40_000
    given = shop(tags=[{"name": "orders", "description": long}])
    _, run = connect(acme, rest.url, ["search", "replace"], document=given)
    rest.answers["/orders/search"] = (200, {"echo": KEY, "text": long})
    assert refusal(call(run, "replace", id="..", item=long)) == (422, "invalid_arguments")
    found = approved(acme, run, "search", words=long)
    assert found["result"]["structuredContent"] == {"echo": "[hidden]", "text": long}
    acme.session(acme.ada).patch(f"{SHOP}/tools/search", json={"kind": "read"}).raise_for_status()
    assert call(run, "search", words=f"{long}!").json()["result"] == found["result"]
    assert json.loads(rest.last.body) == {"words": f"{long}!"}
