"""Documents as people save them, and those that cannot be used."""

import gzip
import json

import pytest
import yaml

from connectors.upstream.errors import TimedOut
from connectors.upstream.openapi.importer import outline_document
from connectors.upstream.openapi.parser import DocumentError
from connectors.upstream.source import Limits
from tests.connectors.upstream.openapi.support import Api, document, fields, operation, parameter

CLEAN = """\
openapi: "3.0"
info: {title: Café, version: "1.10"}
paths:
  /orders:
    get:
      operationId: list
      summary: |
        Lists orders.
        Newest first.
      parameters:
        - {name: since, in: query, schema: {type: string, default: "2024-02-29"}}
        - {name: country, in: query, schema: {type: string, enum: ["NO", "on", "1.10", "007", "12:30", "true"]}}
      responses:
        "200": {description: OK, content: {text/csv: {}}}
"""
AS_JSON = json.dumps(yaml.safe_load(CLEAN), indent=2, ensure_ascii=False)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace('"', ""),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        CLEAN.replace("in: query", 'in: " Query"').replace("type: string", "type: String"),
        f"# Exported today\n---\n{CLEAN}...\n",
        AS_JSON,
        AS_JSON.replace("\n", "\r\n").encode("utf-8-sig"),
        f"\n\n{AS_JSON.replace('  ', chr(9))}\n",
    ],
    ids=["unquoted", "crlf", "bom", "utf-16", "capitals", "markers", "json", "json-bom-crlf", "json-tabs"],
)
def test_however_it_was_saved_the_tools_are_the_same(saved):
    clean, api = Api(CLEAN), Api(saved)
    assert (api.tools, api.outline.about) == (clean.tools, clean.outline.about)
    assert api.arguments("list")["country"]["enum"] == ["NO", "on", "1.10", "007", "12:30", "true"]
    assert (api.tools["list"].route["accept"], api.outline.about["version"]) == ("text/csv", "1.10")


def test_missing_and_repeated_ids_give_names_that_do_not_depend_on_the_order():
    paths = {"/a/{id}": {"get": {}}, "/b": {"get": operation("same")}, "/c": {"get": operation("same")}}
    paths |= {"/d e": {"get": {}}, "/d+e": {"get": {}}}
    api = Api(document(paths))
    assert (list(api.tools)[:3], len(api.tools)) == (["get_a_by_id", "same_get_b", "same_get_c"], 5)
    assert Api(document(dict(reversed(paths.items())))).tools == api.tools


@pytest.mark.parametrize(
    "saved",
    [
        "openapi: 3.0.0\npaths:\n  /a: {get: {}}\n  /b: {get: {}}\n  /a: {post: {}}\n",
        '{"openapi": "3.0.0", "paths": {"/a": {"get": {}}, "/b": {"get": {}}, "/a": {"post": {}}}}',
    ],
)
def test_a_path_written_once_for_each_method_keeps_them_all(saved):
    assert list(Api(saved).tools) == ["get_a", "post_a", "get_b"]


@pytest.mark.parametrize(
    ("top", "url", "servers"),
    [
        ({"servers": [{"url": "/v2/"}]}, "https://shop.example/docs/api.json", ["https://shop.example/v2"]),
        ({"servers": [{"url": "v2"}]}, "https://shop.example/docs/api.json", ["https://shop.example/docs/v2"]),
        ({"servers": [{"url": "/v2"}]}, "", ["/v2"]),
        ({}, "https://shop.example/api.json", ["https://shop.example"]),
        (
            {"servers": [{"url": "https://{r}.x.example", "variables": {"r": {"default": "eu"}}}]},
            "",
            ["https://eu.x.example"],
        ),
        ({"openapi": None, "swagger": "2.0", "host": "x.example", "basePath": "/v1"}, "", ["https://x.example/v1"]),
    ],
)
def test_servers(top, url, servers):
    api = Api(document({"/a": {"get": operation("a")}}, **top), url=url)
    assert (api.outline.about["servers"], api.request("a", {}, "/base").target) == (servers, "/base/a")


def test_an_outside_reference_is_reported_and_never_fetched(rest, tmp_path):
    (file := tmp_path / "order.json").write_text(json.dumps(fields()))
    references = [file.as_uri(), f"{rest.url}/order.json"]
    paths = {f"/{n}": {"post": operation(f"n{n}", body={"$ref": f"{it}#/a"})} for n, it in enumerate(references)}
    api = Api(document(paths | {"/own": {"get": operation("own", parameter("q"))}}))
    assert (list(api.tools), api.outline.about["outside_references"], rest.requests) == (["own"], references, [])
    assert ["never fetched" in reason for reason in api.left_out.values()] == [True, True]


def test_a_parameter_with_no_known_place_is_not_dropped_in_silence():
    api = Api(document({"/a": {"post": operation("a", parameter("order", "body"))}}))
    assert api.left_out == {"a": 'Its parameter order is "in: body", which is no known place.'}


LAUGHS = "a0: &a0 ha\n" + "".join(f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 9)}]\n" for n in range(1, 12))
UNUSABLE = {
    "is empty": " \n",
    "not an OpenAPI document: it has no openapi": '{"name": "a package"}',
    "web page": "<!doctype html>",
    "Postman": '{"info": {}, "item": []}',
    "of version 1.2": '{"swaggerVersion": "1.2"}',
    "JSON at line 2": '{\n"openapi": 3.0.0}',
    "is compressed": gzip.compress(AS_JSON.encode(), mtime=0),
    "zip archive": b"PK\x03\x04\x14\0",
    "is a PDF": b"%PDF-1.7\n%\xe2\xe3",
    "begins with a comment": f"// Exported today\n{AS_JSON}",
    "Line 1 is a Markdown fence": f"```yaml\n{CLEAN}```",
    "Line 1 holds a no-break space": CLEAN.replace(": ", ":\u00a0", 1),
    "YAML at line 3.* Line 3 holds a tab": "openapi: 3.0.0\npaths:\n\t/a: {}",
    r"not UTF-8 text \(line 2\)": b"openapi: 3.0.0\ntitle: caf\xe9",
    "control character at line 2": "openapi: 3.0.0\ntitle: \x07",
    r"aliases are expanded \(line 9\)": LAUGHS,
    "alias at line 1": "a: &a [*a]",
    "200 levels at line 1": "a: " + "[" * 300,
    r"200 levels\.": "[" * 100_000,
    "paths must be an object": '{"openapi": "3.0.0", "paths": ["/a"]}',
}


@pytest.mark.parametrize("cause", UNUSABLE)
def test_what_cannot_be_used_is_refused_with_the_cause(cause):
    with pytest.raises(DocumentError, match=cause):
        Api(UNUSABLE[cause])


def test_many_references_to_one_large_part_end_at_the_time_limit():
    many, top = [f"/{n}" for n in range(20_000)], {"x-large": dict.fromkeys(map(str, range(20_000)))}
    references = {key: {"$ref": "#/x-large"} for key in many}
    with pytest.raises(TimedOut, match=r"limit of 0\.2 seconds"):
        outline_document(json.dumps(document(references, **top)).encode(), "", 10**7, 0.2)
    one_operation = document({"/a": {"post": operation("a", body=fields(**references))}}, **top)
    with pytest.raises(TimedOut, match=r"limit of 0\.2 seconds"):
        Api(one_operation, limits=Limits(listing_seconds=0.2))
