"""The wizard and the tabs of a REST API, as a browser sends them."""

import json

import pytest

from tests.connectors.console.pages.connectors.browsing import Page, visit
from tests.connectors.registry.oauth.signing_in import connect
from tests.connectors.upstream.openapi.support import document, operation
from tests.fakes.models import FakeOpenAi
from tests.fakes.oauth import FakeSignIn
from tests.support.ask import ask, calling, play
from tests.support.connectors import add_connector
from tests.support.models import connect_model

NEW = "/connectors/new?kind=openapi"
SHOP = "/connectors/shop"


def shop(url, scheme=None, paths=None):
    paths = paths or {"/me": {"get": operation("me")}}
    signing_in = {"components": {"securitySchemes": {"it": scheme}}, "security": [{"it": []}]} if scheme else {}
    return document(paths, servers=[{"url": url}], **signing_in)


def upload(client, content, path=NEW, **typed):
    form = visit(client, path).form("document")["fields"] | typed
    del form["document"]
    file = {"document": ("shop.json", content if isinstance(content, bytes) else json.dumps(content).encode())}
    return Page(client.post(path, data=form, files=file, follow_redirects=True))


def filled_in(page, *names):
    return [page.form(names[0])["fields"][name][0] for name in names]


def tool_names(client):
    return {tool["name"] for tool in client.get(f"/api{SHOP}/tools?limit=500").json()["results"]}


@pytest.fixture
def ada(acme):
    return acme.session(acme.ada)


@pytest.mark.parametrize(
    ("scheme", "key", "sent"),
    [
        ({"type": "apiKey", "in": "header", "name": "X-Key"}, "key-1", "'x-key': 'key-1'"),
        ({"type": "apiKey", "in": "query", "name": "k"}, "key-1", "/v1/me?k=key-1"),
        ({"type": "apiKey", "in": "cookie", "name": "id"}, "key-1", "'cookie': 'id=key-1'"),
        ({"type": "http", "scheme": "Bearer"}, "key-1", "'authorization': 'Bearer key-1'"),
        ({"type": "http", "scheme": "basic"}, "ada:open", "'authorization': 'Basic YWRhOm9wZW4='"),
    ],
)
def test_the_document_answers_the_first_two_steps(ada, rest, scheme, key, sent):
    rest.answers["/v1/me"] = lambda seen: (200 if sent in str(seen) else 401, {})
    first = upload(ada, shop(f"{rest.url}/v1", scheme))
    assert filled_in(first, "name", "address") == ["Shop", f"{rest.url}/v1"]
    assert rest.requests == [], "Nothing is sent before the address is confirmed."
    second = first.send(ada, "address")
    assert "Filled in from the API" in second.text
    fourth = second.send(ada, "key_format").send(ada, "key", key=key)
    assert (fourth.path, tool_names(ada)) == (f"{SHOP}/setup/4", {"me"})


@pytest.mark.parametrize("flow", ["authorizationCode", "clientCredentials"])
def test_an_oauth_scheme_fills_in_the_endpoints(ada, rest, flow):
    service = FakeSignIn()
    try:
        urls = {"authorizationUrl": f"{service.url}/authorize", "tokenUrl": f"{service.url}/token"}
        scheme = {"type": "oauth2", "flows": {flow: {**urls, "scopes": {"orders:read": "", "orders:write": ""}}}}
        rest.answers["/me"] = lambda seen: (
            200 if service.grant_of(seen.headers.get("authorization", "")[7:]) else 401,
            {},
        )
        second = upload(ada, shop(rest.url, scheme)).send(ada, "address")
        shown = filled_in(second, "key_format", "token_endpoint", "scopes")
        assert shown == ["oauth", urls["tokenUrl"], "orders:read orders:write"]
        without_client = second.send(ada, "key_format", scopes="orders:read")
        assert "has no OAuth client yet" in without_client.text
        third = without_client.send(ada, "key_format", client_id="entered", client_secret="entered-secret")
        assert third.path == f"{SHOP}/setup/3"
        if flow == "authorizationCode":
            connect(ada, "company", f"/api{SHOP}")
        assert third.send(ada, "key_mode", key_mode="company").path == f"{SHOP}/setup/4"
        assert [grant.scopes for grant in service.grants] == [["orders:read"]]
    finally:
        service.server.stop()


def test_a_document_that_cannot_be_read_says_why_and_makes_nothing(ada, rest):
    broken = upload(ada, b"openapi: 3.0.0\npaths: [\n").text
    assert ("not valid YAML at line 3" in broken, "shop.json was not saved" in broken) == (True, True)
    assert "Choose a file, or enter" in visit(ada, NEW).send(ada, "document_url").text
    rest.answers["/docs"] = (200, b"<!doctype html>")
    refused = visit(ada, NEW).send(ada, "document_url", document_url=f"{rest.url}/docs")
    assert (refused.status, "This is a web page" in refused.text) == (400, True)
    assert filled_in(refused, "document_url") == [f"{rest.url}/docs"]
    assert ada.get("/api/connectors").json()["results"] == []


def test_another_persons_document_cannot_be_taken(acme, globex, ada, rest):
    confirming = upload(ada, shop(rest.url)).reply.url.raw_path.decode()
    assert rest.url in visit(ada, confirming).reply.text
    for other in (acme.session(acme.max), globex.session(globex.gus)):
        assert rest.url not in visit(other, confirming).reply.text


def test_past_500_operations_are_picked_by_tag_and_search(ada, rest):
    paths = {f"/things/{n}": {"get": operation(f"thing_{n}", tags=[f"tag{n % 100}"])} for n in range(501)}
    fourth = upload(ada, shop(rest.url, paths=paths)).send(ada, "address").send(ada, "key_format")
    assert "This API has 501 operations, and a connector holds 500" in fourth.text

    def pick(query, **button):
        return visit(ada, f"{SHOP}/operations?{query}").send(ada, "picked", **button)

    assert "That would pick 501 operations" in pick("", pick="only").text
    pick("tag=tag7", pick="only")
    pick("q=+THING_500+", pick="add")
    pick("tag=tag7&q=things/10", pick="remove")
    pick("tag=tag7&q=thing_207", picked=[])
    assert tool_names(ada) == {"thing_7", "thing_307", "thing_407", "thing_500"}

    stale = visit(ada, f"{SHOP}/operations?tag=tag7")
    pick("tag=tag7&q=thing_307", picked=[])
    stale.send(ada, "picked", picked=["thing_7", "thing_107", "thing_307", "thing_407"])
    assert tool_names(ada) == {"thing_7", "thing_107", "thing_407", "thing_500"}


def test_a_document_is_imported_again_by_an_admin_and_moves_nothing(acme, rest):
    ada, manager = acme.session(acme.ada), acme.session(acme.max)
    upload(manager, shop(rest.url)).send(manager, "address").send(manager, "key_format")
    ada.post(f"/api{SHOP}/live").raise_for_status()
    moved = shop(
        "https://elsewhere.example", paths={"/me": {"get": operation("me")}, "/you": {"get": operation("you")}}
    )
    assert "only an admin can change its document" in visit(manager, f"{SHOP}/document").text
    for tab in ("document", "operations"):
        assert manager.post(f"{SHOP}/{tab}", data={"document_url": rest.url, "pick": "only"}).status_code == 403
    history = upload(ada, moved, f"{SHOP}/document")
    assert (history.path, tool_names(ada)) == (f"{SHOP}/history", {"me", "you"})
    assert f"is at https://elsewhere.example. Calls still go to {rest.url}" in history.text
    assert "The document names another address" in visit(ada, f"{SHOP}/document").text


@pytest.mark.parametrize(
    "paths", [{"/orders": {"post": operation("place")}}, {"/me": {"get": operation("me", security=[])}}]
)
def test_a_key_that_no_read_can_prove_is_not_called_tested(acme, rest, paths):
    manager, scheme = acme.session(acme.max), {"type": "http", "scheme": "bearer"}
    third = upload(manager, shop(rest.url, scheme, paths)).send(manager, "address").send(manager, "key_format")
    assert "The key was not tried" in third.send(manager, "key", key_mode="both", key="mistyped-1").text
    assert "Key not tested" in visit(manager, SHOP).text
    assert "no way to test it" in visit(manager, "/profile/connections").send(manager, "key", key="own-key-1").text
    assert manager.patch(f"/api{SHOP}", json={"company_key": "corrected-1"}).is_success


def test_asks_key_card_says_that_a_key_could_not_be_tested(acme, rest):
    paths, scheme = {"/orders": {"post": operation("place")}}, {"type": "http", "scheme": "bearer"}
    rest.answers["/openapi.json"] = (200, shop(rest.url, scheme, paths))
    document_url = f"{rest.url}/openapi.json"
    add_connector(acme, rest.url, name="Shop", kind="openapi", document_url=document_url, key_mode="each_person")
    with FakeOpenAi() as model:
        connect_model(acme, model, agents=[acme.agent])
        play(model, calling("place", "shop"))
        talk = ask(acme.session(acme.alice))
        assert "no way to test it" in talk.press("key", connector="shop", key="own-key-1").text


def test_a_chosen_file_survives_a_mistyped_test_operation(acme, ada, rest):
    upload(ada, shop(rest.url)).send(ada, "address").send(ada, "key_format")
    grown = shop(rest.url, paths={f"/{name}": {"get": operation(name)} for name in ("me", "you")})
    refused = upload(ada, grown, f"{SHOP}/document", test_operation="GET /mee")
    again = refused.send(ada, "test_operation", test_operation="yuo")
    assert (refused.status, again.status, tool_names(ada)) == (400, 400, {"me"})
    assert "Use shop.json" in again.text

    kept = {"document-kept": filled_in(again, "document-kept")}
    assert "no longer kept" in Page(acme.session(acme.max).post(NEW, data=kept)).text
    again.send(ada, "test_operation", test_operation=" get /you ")
    assert tool_names(ada) == {"me", "you"}


def test_an_unticked_operation_is_not_blamed_on_the_server(ada, rest):
    paths = {f"/{name}": {"get": operation(name)} for name in ("me", "you")}
    upload(ada, shop(rest.url, paths=paths)).send(ada, "address").send(ada, "key_format").send(ada, "on", on=["you"])
    visit(ada, f"{SHOP}/operations").send(ada, "picked", picked=["me"])
    for tab in ("tools", "history"):
        text = visit(ada, f"{SHOP}/{tab}").text
        assert ("you is no longer picked under Operations" in text, "server no longer" in text) == (True, False)


def test_an_upload_under_a_name_in_use_is_kept(ada, rest):
    upload(ada, shop(rest.url)).send(ada, "address").send(ada, "key_format")
    ada.post(f"/api{SHOP}/live").raise_for_status()
    refused = upload(ada, shop(rest.url, paths={"/you": {"get": operation("you")}})).send(ada, "address")
    assert (refused.status, tool_names(ada)) == (400, {"me"})
    assert "you" in refused.send(ada, "address", name="Second").send(ada, "key_format").text.split()


def test_choosing_oauth_where_there_is_none_keeps_the_key(ada, rest):
    second = upload(ada, shop(rest.url, {"type": "http", "scheme": "bearer"})).send(ada, "address")
    second.send(ada, "key_format").send(ada, "key", key="company-key")
    assert "Nothing was saved" in visit(ada, f"{SHOP}/setup/2").send(ada, "key_format", key_format="oauth").text
    stored = ada.get(f"/api{SHOP}").json()
    assert (stored["key_format"], stored["has_company_key"]) == ("bearer", True)
