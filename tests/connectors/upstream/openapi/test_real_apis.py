"""What real documents and APIs do that a tidy one does not. Each case is a small document of our own."""

import base64
import json
from dataclasses import replace

import httpx
import pytest

from connectors.broker.arguments.checker import ArgumentChecker
from connectors.registry.models import Tool
from connectors.upstream.mask import Mask
from connectors.upstream.openapi.request_body import ArgumentError
from connectors.upstream.openapi.results import ApiAnswer, read_result
from tests.connectors.console.pages.connectors.browsing import visit
from tests.connectors.upstream.openapi.judges import as_received
from tests.connectors.upstream.openapi.support import TEXT, Api, document, fields, operation, parameter, ref
from tests.connectors.upstream.openapi.test_connectors import KEY, SHOP, approved, call, connect, shop, texts
from tests.connectors.upstream.openapi.test_pages import upload
from tests.connectors.upstream.openapi.test_requests import FILE, one
from tests.fakes.rest import FakeRest
from tests.support.agents import refusal

BYTES, PNG = {"type": "string", "format": "byte"}, b"\x89PNG\r\n\x1a\n\0"
FORGE = Api(
    document(
        {
            "/{repo}/contents/{filepath}": {"get": operation("file")},
            "/{repo}/branches/{name}": {"get": operation("branch")},
            "/{repo}/branches/{name}/protection": {"get": operation("protection")},
        }
    )
)


def sent(api, name="it", /, **arguments):
    checked = ArgumentChecker(api.tools[name].input_schema).check(arguments)
    assert not checked.problem
    return api.request(name, checked.arguments)


def test_a_files_path_or_a_branch_may_hold_slashes():
    assert sent(FORGE, "file", repo="r", filepath="src/main.go").target == "/r/contents/src%2Fmain.go"
    assert sent(FORGE, "branch", repo="r", name="fix/a/b").target == "/r/branches/fix%2Fa%2Fb"
    assert sent(FORGE, "protection", repo="r", name="fix/a").target == "/r/branches/fix%2Fa/protection"


@pytest.mark.parametrize(
    "arguments",
    [{"repo": "r/x"}]
    + [{"name": it} for it in ("a/protection", "a/b/Protection/", "a/../b", "a/%2e%2e", "a%2Fb", "a\\b", "/")],
)
def test_a_slash_reaches_no_other_operation(arguments):
    with pytest.raises(ArgumentError):
        FORGE.request("branch", {"repo": "r", "name": "main"} | arguments)


def test_a_slash_does_not_run_into_another_operations_path_argument():
    paths = ("/tags/{tag}", "/tags/{tag}/files/{path}", "/tags/all/{path}", "/users/{profile}", "/issues/{issueKey}")
    api = Api(document({path: {"get": operation(f"get{at}")} for at, path in enumerate(paths)}))
    assert sent(api, "get0", tag="a/b/c/d").target == "/tags/a%2Fb%2Fc%2Fd"
    assert sent(api, "get1", tag="a/b", path="files/c/d").target == "/tags/a%2Fb/files/files%2Fc%2Fd"
    for tag in ("a/files/b/c", "all/b/c/d"):
        with pytest.raises(ArgumentError, match="another operation"):
            api.request("get0", {"tag": tag})
    for name, argument in (("get3", "profile"), ("get4", "issueKey")):
        with pytest.raises(ArgumentError, match="cannot hold a slash"):
            api.request(name, {argument: "a/b"})


def test_a_port_may_be_a_number_or_a_name():
    api = one(method="post", body=fields(port={**TEXT, "format": "int-or-string"}))
    assert [sent(api, port=it).body for it in (8080, "http")] == [b'{"port":8080}', b'{"port":"http"}']


def test_an_operation_that_is_a_reference_is_resolved_or_left_out():
    paths = {"/a": {"get": {"$ref": "#/x-list"}, "post": {"$ref": "create.yml"}}}
    whole = document(paths, **{"x-list": operation("list", parameter("q"))})
    api = Api(whole)
    assert (list(api.tools), sent(api, "list", q="1").target) == (["list"], "/a?q=1")
    assert "create.yml, outside the document" in api.left_out["post_a"]
    assert list(Api(whole, picked=["get_a"]).arguments("get_a")) == ["q"]


def test_a_patch_goes_as_the_kind_that_it_is():
    kinds = [f"application/{it}-patch+json" for it in ("json", "merge", "strategic-merge")]
    api = one(method="patch", requestBody={"content": {it: {"schema": {"type": "object"}} for it in kinds}})
    patches = [{"op": "add", "path": "/a", "value": 1}], {"spec": {"paused": None}}
    assert [dict(sent(api, body=it).headers)[b"Content-Type"].decode() for it in patches] == kinds[:2]
    assert sent(api, body=patches[1]).body == b'{"spec":{"paused":null}}'


def test_a_body_of_bytes_arrives_as_bytes():
    api = one(method="put", body=BYTES, media_type="application/octet-stream")
    assert sent(api, body={"base64": "AP8="}).body == b"\0\xff"


@pytest.mark.parametrize(
    "body",
    [
        {"type": "array", "items": FILE},
        {"type": "array", "items": fields(bytes=BYTES, name=TEXT)},
        fields(file={"type": "array", "items": BYTES}),
        fields(file={"type": "array", "items": {}}),
    ],
)
def test_a_list_of_files_arrives_as_files(body):
    api = one(method="post", body=body, media_type="multipart/form-data")
    received = as_received(sent(api, file=[{"base64": "AP8="}, "b"]))
    assert [file.read() for file in received.files.getlist("file")] == [b"\0\xff", b"b"]
    received.close()


def test_names_in_other_scripts_can_be_told_apart():
    api = one(parameter("姓名"), parameter("城市", description="Where."), parameter("имя"))
    said = {schema["description"]: name for name, schema in api.arguments("it").items()}
    assert list(said) == ["姓名", "城市: Where.", "имя"]
    assert sent(api, **{said["имя"]: "a"}).target == "/it?%D0%B8%D0%BC%D1%8F=a"


def test_a_header_is_suggested_before_a_query_or_what_is_deprecated():
    key = {"type": "apiKey", "in": "header"}
    schemes = {
        "query": {**key, "in": "query", "name": "access_token"},
        "old": {**key, "name": "X-Api-Key", "description": "Deprecated."},
        "basic": {"type": "basic"},
        "sudo": {**key, "name": "Sudo"},
        "header": {**key, "name": "Authorization", "description": 'Must be prepended with "token" and a space.'},
    }
    top = {"securityDefinitions": schemes, "security": [{name: []} for name in schemes]}
    ways = Api({"swagger": "2.0", "paths": {"/a": {"get": {}}}, **top}).outline.about["sign_ins"]
    assert ways[0] == {"key_format": "prefix", "header": "Authorization", "key_prefix": "token"}


def test_a_get_that_opens_a_shell_or_a_tunnel_is_no_read():
    paths = {f"/pods/{it}": {"get": operation(it)} for it in ("exec", "attach", "portforward")}
    paths["/pods/log"] = {"get": operation("log", responses={"101": {}, "200": {}})}
    paths["/a"] = {"get": operation("proxy", **{"x-kubernetes-action": "connect"})}
    paths["/b"] = {"get": operation("socket", responses={"101": {}})}
    assert [name for name, tool in Api(document(paths)).tools.items() if tool.kind == "read"] == ["log"]


def test_what_is_new_in_3_2_works_or_is_left_out():
    shared = {"content": {"application/json": {"$ref": "#/components/mediaTypes/It"}}}
    entry = {
        "post": operation("it", requestBody=shared),
        "get": operation("whole", parameter("q", "querystring")),
        "query": operation("find"),
        "additionalOperations": {"COPY": operation("copy")},
    }
    api = Api(document({"/a": entry}, openapi="3.2.0", components={"mediaTypes": {"It": {"schema": fields(a=TEXT)}}}))
    assert (sent(api, a="b").body, set(api.left_out)) == (b'{"a":"b"}', {"whole", "QUERY /a", "COPY /a"})


def content(body, media_type=""):
    answer = ApiAnswer(httpx.Response(200, headers={"content-type": media_type}), body, Mask([]))
    return read_result(answer, method="GET", read_only=True, text_cap=1000, max_depth=64)["content"]


@pytest.mark.parametrize(
    ("text", "charset", "media_type"),
    [
        ("café", "utf-8", ""),
        ("имя", "utf-16", "text/csv"),
        ("5 €", "cp1252", "text/plain; charset=ISO-8859-1"),
        ('<?xml version="1.0" encoding="Shift_JIS"?><a>名</a>', "shift_jis", "application/xml"),
    ],
)
def test_text_is_read_as_it_says_it_was_written(text, charset, media_type):
    assert content(text.encode(charset), media_type) == [{"type": "text", "text": text}]


def test_bytes_stay_bytes_and_nothing_is_garbled_in_silence():
    assert content(PNG) == [{"type": "image", "data": base64.b64encode(PNG).decode(), "mimeType": "image/png"}]
    assert base64.b64decode(content(b"\0\1")[0]["resource"]["blob"]) == b"\0\1"
    warning, text, exact = content(b"caf\xe9", "text/csv")
    assert ("not valid utf-8" in warning["text"], text["text"]) == (True, "caf\ufffd")
    assert base64.b64decode(exact["resource"]["blob"]) == b"caf\xe9"


def test_the_agent_gets_declared_headers_and_a_whole_link(acme, rest):
    described = shop()
    declared = {name: {} for name in ("X-Cursor", "Set-Cookie", "X-Shop-Key")}
    described["paths"]["/orders/export"]["get"]["responses"]["200"]["headers"] = declared
    _, run = connect(acme, rest.url, ["export"], document=described)
    headers = {"x-cursor": "c" * 3000, "set-cookie": "a=b", "x-shop-key": "new", "x-other": "1"}
    rest.answers["/orders/export"] = (200, [1], headers)
    assert texts(call(run, "export").json()) == ["[1]", f"X-Cursor: {'c' * 3000}"]
    with FakeRest() as store:
        link = f"{store.url}/file?signature={'s' * 2500}"
        rest.answers["/orders/export"] = (302, b"", {"location": link})
        reply = call(run, "export").json()
        assert (reply["status"], texts(reply)[1]) == ("ok", f"Location: {link}")
        rest.answers["/orders/export"] = (302, b"", {"location": f"{store.url}/?key={KEY}"})
        assert "marker-key" not in call(run, "export").text
        assert store.requests == []


def test_an_object_points_at_another_by_its_read_only_id():
    own = {**TEXT, "readOnly": True}
    service = {"allOf": [ref("Tag"), {"required": ["id", "type"], **fields(type=TEXT)}]}
    paths = {"/it": {"post": operation("it", body=fields(id=own, service=service))}}
    api = Api(document(paths, components={"schemas": {"Tag": fields(id=own, summary=own)}}))
    assert list(api.arguments("it")) == ["service"]
    pointer = {"id": "P1", "type": "service", "summary": "As it was read."}
    assert json.loads(sent(api, service=pointer).body) == {"service": pointer}


def test_two_parts_of_a_body_may_each_add_to_one_field():
    api = one(method="put", body={"allOf": [fields(rule=fields(a=TEXT)), fields(rule=fields(b=TEXT))]})
    assert sent(api, rule={"a": "1", "b": "2"}).body == b'{"rule":{"a":"1","b":"2"}}'


def test_an_admin_says_how_a_slash_is_sent_and_which_read_waits(acme, rest):
    ada, run = connect(acme, rest.url, ["order", "replace"], document=shop())
    assert refusal(call(run, "replace", id="a/b", item="tea")) == (422, "invalid_arguments"), "Nobody is asked."
    order, session = f"{SHOP}/tools/order", acme.session(acme.ada)
    for wrong in ({"id": "twice"}, {"nothing": "plain"}):
        assert ada.patch(order, json={"slashes": wrong}).status_code == 400
    ada.patch(order, json={"slashes": {"id": "encoded"}}).raise_for_status()
    assert (call(run, "order", id="a/b").status_code, rest.last.target) == (200, "/orders/a%2Fb")

    with acme.scope():
        page = f"/connectors/shop/tools/{Tool.objects.get(name='order').pk}"
    visit(session, page).send(session, "risk", slash_id="plain", as_write="on")
    assert refusal(call(run, "order", id="a/../../me")) == (422, "invalid_arguments")
    reworded = shop()
    reworded["paths"]["/orders/{id}"]["get"]["summary"] = "One order."
    ada.patch(SHOP, json={"document": reworded}).raise_for_status()
    assert [change["code"] for change in ada.post(f"{SHOP}/refresh").json()["changes"]] == ["changed"]
    assert (approved(acme, run, "order", id="a/b")["status"], rest.last.target) == ("ok", "/orders/a/b")
    assert refusal(ada.patch(order, json={"kind": "read"})) == (403, "session_required")


def test_a_null_is_left_out_of_a_new_thing_and_refused_in_a_change(acme, rest):
    _, run = connect(acme, rest.url, ["place", "replace"], document=shop())
    assert (approved(acme, run, "place", item=None)["status"], b"item" in rest.last.body) == ("ok", False)
    refused = call(run, "replace", id="1", item=None)
    assert (refusal(refused), "cannot clear" in refused.text) == ((422, "invalid_arguments"), True)


def test_an_apis_error_is_redacted_before_it_is_cut(acme, rest):
    _, run = connect(acme, rest.url, ["search"], document=shop(), redact={"kinds": ["emails"]})
    rest.answers["/orders/search"] = lambda seen: (
        422,
        {"message": "No marker@x.example", "to": "marker@x.example " * 400},
    )
    said = json.dumps(approved(acme, run, "search", words="tea")["result"])
    assert ("It said: No [redacted email]" in said, "marker" in said) == (True, False)


def test_a_better_reading_of_the_same_document_pauses_nothing(acme, rest):
    ada, run = connect(acme, rest.url, ["search"], document=shop(), hold_changes=True)
    acme.session(acme.ada).patch(f"{SHOP}/tools/search", json={"kind": "read"}).raise_for_status()
    with acme.scope():
        tool = Tool.objects.get(name="search")
        earlier = replace(tool.in_force, input_schema={"type": "object"})
        Tool.objects.filter(pk=tool.pk).update(definition=json.dumps(earlier.to_json()), digest=earlier.digest)
    assert [change["code"] for change in ada.post(f"{SHOP}/refresh").json()["changes"]] == ["changed"]
    assert call(run, "search", words="tea").json()["status"] == "ok"

    reworded = shop()
    reworded["paths"]["/orders/search"]["post"]["summary"] = "Also deletes."
    ada.patch(SHOP, json={"document": reworded}).raise_for_status()
    assert [change["code"] for change in ada.post(f"{SHOP}/refresh").json()["changes"]] == ["mark_lapsed"]


@pytest.mark.parametrize("second", ["app-key-2", ""])
def test_the_wizard_asks_for_both_keys_and_the_test_names_a_missing_one(acme, rest, second):
    schemes = {name: {"type": "apiKey", "in": "header", "name": name} for name in ("X-App-Key", "X-Api-Key")}
    top = {"components": {"securitySchemes": schemes}, "security": [{name: [] for name in schemes}]}
    rest.answers["/me"] = lambda seen: (200 if seen.headers.get("x-app-key") == "app-key-2" else 403, {})
    ada, described = acme.session(acme.ada), document({"/me": {"get": {}}}, servers=[{"url": rest.url}], **top)
    page = upload(ada, described).send(ada, "address")
    assert "The key for X-App-Key" in page.text
    page = page.send(ada, "key_format", further_key_0=second).send(ada, "key", key="api-key-1")
    assert rest.last.headers["x-api-key"] == "api-key-1"
    assert (page.path.endswith("/4"), "also asks for X-App-Key" in page.text) == (bool(second), not second)
    assert "app-key-2" not in ada.get(SHOP).text
