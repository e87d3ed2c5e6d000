"""How arguments become a request, and what they can never do to it."""

from urllib.parse import unquote

import jsonschema_rs
import pytest

from connectors.registry.schemas.compiler import validator_for
from connectors.upstream.openapi.request_body import ArgumentError
from tests.connectors.upstream.openapi.judges import as_received
from tests.connectors.upstream.openapi.support import TEXT, Api, document, fields, operation, parameter, ref

LIST, OBJECT = ["blue", "black"], {"R": 1, "G": 2}


def one(*parameters, path="/it", method="get", **rest):
    return Api(document({path: {method: operation("it", *parameters, **rest)}}))


# As in the table of style examples in the OpenAPI specification, 3.0.4.
@pytest.mark.parametrize(
    ("place", "style", "explode", "text", "listed", "mapped"),
    [
        ("path", "simple", False, "blue", "blue,black", "R,1,G,2"),
        ("path", "simple", True, "blue", "blue,black", "R=1,G=2"),
        ("path", "label", False, ".blue", ".blue,black", ".R,1,G,2"),
        ("path", "label", True, ".blue", ".blue.black", ".R=1.G=2"),
        ("path", "matrix", False, ";c=blue", ";c=blue,black", ";c=R,1,G,2"),
        ("path", "matrix", True, ";c=blue", ";c=blue;c=black", ";R=1;G=2"),
        ("query", "form", False, "c=blue", "c=blue,black", "c=R,1,G,2"),
        ("query", "form", True, "c=blue", "c=blue&c=black", "R=1&G=2"),
        ("query", "spaceDelimited", False, "c=blue", "c=blue%20black", "c=R%201%20G%202"),
        ("query", "pipeDelimited", False, "c=blue", "c=blue%7Cblack", "c=R%7C1%7CG%7C2"),
        ("query", "deepObject", True, "c=blue", "c%5B0%5D=blue&c%5B1%5D=black", "c%5BR%5D=1&c%5BG%5D=2"),
        ("header", "simple", False, "blue", "blue,black", "R,1,G,2"),
        ("header", "simple", True, "blue", "blue,black", "R=1,G=2"),
        ("cookie", "form", False, "c=blue", "c=blue,black", "c=R,1,G,2"),
    ],
)
def test_every_style(place, style, explode, text, listed, mapped):
    api = one(parameter("c", place, {}, style=style, explode=explode), path="/{c}" if place == "path" else "/")
    for value, written in (("blue", text), (LIST, listed), (OBJECT, mapped)):
        request = api.request("it", {"c": value})
        in_header = dict(request.headers).get({"header": b"c", "cookie": b"Cookie"}.get(place), b"").decode()
        assert (in_header or request.target.lstrip("/?")) == written


@pytest.mark.parametrize(
    ("spelling", "query"),
    [(None, "a,b"), ("csv", "a,b"), ("ssv", "a%20b"), ("tsv", "a%09b"), ("pipes", "a%7Cb"), ("multi", "a&c=b")],
)
def test_every_collection_format_of_version_2(spelling, query):
    listed = {"name": "c", "in": "query", "type": "array", "items": TEXT, "collectionFormat": spelling}
    api = Api({"swagger": "2.0", "paths": {"/it": {"get": operation("it", listed)}}})
    assert api.request("it", {"c": ["a", "b"]}).target == f"/it?c={query}"


def test_an_array_of_enumerated_strings_keeps_its_type_values_and_default():
    schema = {"type": "array", "items": {"type": "string", "enum": ["new", "paid"]}, "default": ["new"]}
    api = one(parameter("status", schema=schema, explode=False))
    assert api.arguments("it") == {"status": schema}
    assert api.request("it", {"status": ["new", "paid"]}).target == "/it?status=new,paid"


def test_a_body_that_reaches_itself_through_an_array_makes_a_usable_tool():
    node = fields(name=TEXT, children={"type": "array", "items": ref("Node")})
    api = Api(document({"/it": {"post": operation("it", body=ref("Node"))}}, components={"schemas": {"Node": node}}))
    checker = jsonschema_rs.validator_for(api.tools["it"].input_schema)
    assert checker.is_valid({"children": [{"children": [{"name": "leaf"}]}]})
    assert not checker.is_valid({"children": [{"children": [{"name": 7}]}]})
    assert api.request("it", {"children": [{"name": "a"}]}).body == b'{"children":[{"name":"a"}]}'


@pytest.fixture(scope="module")
def files():
    name = parameter("name", "path")
    paths = {"/files/{name}/text": {"get": operation("text", name)}, "/files/{name}": {"get": operation("file", name)}}
    return Api(document(paths | {"/files/all": {"get": operation("all")}}))


@pytest.mark.parametrize("name", ["a?b", "a b", "#general", "a#b", "...", "100%", "é", "@evil.example", "a;b"])
def test_a_path_argument_is_one_encoded_segment(files, name):
    nothing, first, segment, last = files.request("text", {"name": name}).target.split("/")
    assert (nothing, first, unquote(segment), last) == ("", "files", name, "text")
    assert not set(segment) & set("?# ;@")


@pytest.mark.parametrize("name", ["a/text", "a\\b", "a%2Fb", "..", ".", "%2e%2E", "..;x", "", " ", "all", "ALL", "\0"])
def test_a_path_argument_that_could_reach_another_operation_is_refused(files, name):
    with pytest.raises(ArgumentError):
        files.request("file", {"name": name})


def test_no_argument_sets_the_key_or_steers_the_request():
    steering = ["Authorization", "Host", "X-Forwarded-Host", "X-HTTP-Method-Override", "Cookie", "x-own", "X-Team"]
    listed = [parameter(name, "header") for name in (*steering, "X-Note")]
    paths = {"/it": {"get": operation("it", *listed, parameter("api_key"), parameter("filter", schema={}))}}
    api = Api(document(paths), header="X-Own", key_format="raw", extra_headers=(("x-team", "sales"),))
    assert list(api.arguments("it")) == ["X-Note", "filter"]
    for arguments in ({"X-Note": "a\r\nX-Own: mine"}, {"filter": {"api_key": "x"}}, {"filter": {"_method": "DELETE"}}):
        with pytest.raises(ArgumentError):
            api.request("it", arguments)


def test_an_operations_own_server_is_followed_only_beneath_the_address():
    paths = {
        "/a": {"get": operation("beneath", servers=[{"url": "https://api.example.com/beta"}])},
        "/b": {"get": operation("elsewhere", servers=[{"url": "https://api.example.com.other.example"}])},
    }
    api = Api(document(paths))
    assert api.request("beneath", {}).target == "/beta/a"
    assert "is served from https://api.example.com.other.example" in api.left_out["elsewhere"]


def test_a_multipart_body_carries_files_and_fields():
    body = fields(file={"type": "string", "format": "binary"}, note=TEXT, meta=fields(a=TEXT))
    api = one(method="post", body=body, media_type="multipart/form-data")
    file = {"base64": "AP8=", "filename": 'a"\r\n.png', "media_type": "image/png"}
    received = as_received(api.request("it", {"file": file, "note": "é\r\n--", "meta": {"a": "b"}}))
    assert (received.files["file"].read(), received.files["file"].mimetype) == (b"\x00\xff", "image/png")
    assert received.form.to_dict() == {"note": "é\r\n--", "meta": '{"a":"b"}'}
    received.close()


FILE, NULL = {"type": "string", "format": "binary"}, {"type": "null"}


@pytest.mark.parametrize(
    ("schema", "value", "sent"),
    [
        ({"anyOf": [FILE, NULL]}, {"base64": "AP8="}, [b"\x00\xff"]),
        ({"allOf": [FILE], "description": "A scan.", "nullable": True}, "a", [b"a"]),
        ({"anyOf": [{"type": "array", "items": FILE}, NULL]}, ["a", "b"], [b"a", b"b"]),
        ({"type": "array", "items": FILE, "nullable": True}, None, []),
    ],
)
def test_a_file_that_is_optional_or_wrapped_is_still_sent_as_a_file(schema, value, sent):
    api = one(method="post", body=fields(file=schema), media_type="multipart/form-data")
    assert jsonschema_rs.is_valid(api.tools["it"].input_schema, {"file": value})
    received = as_received(api.request("it", {"file": value}))
    assert [file.read() for file in received.files.getlist("file")] == sent
    received.close()


@pytest.mark.parametrize(
    ("schema", "good", "bad"),
    [
        ({"oneOf": [{**TEXT, "format": "date"}, {**TEXT, "format": "date-time"}]}, "2024-02-29", 7),
        ({"oneOf": [ref("Id"), fields(id={"enum": ["me"]})]}, {"id": "me"}, {"id": 7}),
        ({"type": "object", "oneOf": [{"required": ["a"]}, {"not": {"required": ["a"]}}]}, {"a": 1}, 7),
        ({"oneOf": [{"required": ["a"]}, {"required": ["b"]}]}, {"a": 1}, {"a": 1, "b": 2}),
        ({"allOf": [ref("Row"), {"required": ["id", "name"]}]}, {"name": "A"}, {}),
        ({"allOf": [ref("Row")], "required": ["id", "name"]}, {"name": "A"}, {}),
    ],
)
def test_what_only_the_api_checks_never_makes_a_good_value_fail(schema, good, bad):
    named = {"Id": fields(id={**TEXT, "format": "uuid"}), "Row": fields(id={**TEXT, "readOnly": True}, name=TEXT)}
    api = Api(document({"/it": {"post": operation("it", body=fields(it=schema))}}, components={"schemas": named}))
    validator = validator_for(api.tools["it"].input_schema)
    assert (validator.is_valid({"it": good}), validator.is_valid({"it": bad})) == (True, False)


def test_a_body_field_and_a_parameter_may_share_a_name():
    api = one(parameter("id", "path"), path="/{id}", method="put", body=fields(id=TEXT))
    request = api.request("it", {"id": "old", "body_id": "new"})
    assert (request.target, request.body) == ("/old", b'{"id":"new"}')
