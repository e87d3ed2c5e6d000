"""Whatever a document holds, it is imported or refused with a cause. Whatever an argument holds, it stays in place."""

import copy
import json
import random
from contextlib import suppress
from pathlib import Path
from urllib.parse import parse_qsl, unquote, urlsplit

import jsonschema_rs
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.demo.fakes import helpdesk
from connectors.registry.tools.truncation import STANDARD_CAPS, serve
from connectors.upstream.openapi.parser import DocumentError, parse
from connectors.upstream.openapi.request_body import ArgumentError
from tests.connectors.upstream.openapi.support import TEXT, Api, document, fields, operation, parameter, ref

quickly = settings(max_examples=150, derandomize=True, database=None, deadline=None)
HELPDESK = Path(helpdesk.__file__).with_name("helpdesk.yaml").read_bytes()
ROUNDS = 400

_FILE = {"type": "string", "format": "binary"}
_FLOW = {"authorizationUrl": "/in", "tokenUrl": "https://x.example/token", "scopes": {"read": ""}}
_PARTS = {
    "schemas": {
        "Pet": {"oneOf": [ref("Cat")], "discriminator": {"propertyName": "kind"}, **fields(kind=TEXT)},
        "Cat": {"allOf": [ref("Pet"), fields(age={"type": "integer", "minimum": 0, "nullable": True, "enum": [1]})]},
    },
    "securitySchemes": {"in": {"type": "oauth2", "flows": {"authorizationCode": _FLOW}}},
}
_FORM = {"media_type": "multipart/form-data", "encoding": {"tags": {"style": "form", "contentType": "text/plain"}}}
_UPLOAD = operation("up", body=fields(file=_FILE, tags={"type": "array", "items": _FILE}), **_FORM)
_PUT = operation("put", parameter("id", "path"), parameter("v", "header", {"default": "1"}), body=ref("Cat"))
_FIELDS = [{"name": "f", "in": "formData", "type": "array", "items": TEXT}, {"name": "b", "in": "body", "schema": TEXT}]
SEEDS = [
    yaml.safe_load(HELPDESK),
    document({"/pets/{id}": {"put": _PUT, "post": _UPLOAD, "servers": [{"url": "/b"}]}}, components=_PARTS),
    {
        "swagger": "2.0",
        "host": "x.example",
        "consumes": ["application/json"],
        "securityDefinitions": {"in": {"type": "oauth2", "flow": "accessCode", **_FLOW}},
        "paths": {"/a": {"post": operation("a", _FIELDS[0]), "put": operation("b", _FIELDS[1])}},
    },
]
ODDITIES = [None, True, -1, 1e400, 10**40, "", "\0", "\ud800", "{", "//[", "#/", [], [[]], [None], {}, {"": {}}]
ODDITIES += [{"$ref": to} for to in ("#", "#/paths", "#/components/schemas/Pet", "#/openapi", "other.json", 7)]


def slots(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from slots(node[key])


def spoiled(chance):
    root = json.loads(json.dumps(chance.choice(SEEDS)))
    for _ in range(chance.randint(1, 4)):
        (node, key), (other, its_key) = chance.choices(list(slots(root)), k=2)
        value = copy.deepcopy(chance.choice([chance.choice(ODDITIES), other[its_key]]))
        borrows_key = isinstance(node, dict) and isinstance(its_key, str) and chance.random() < 0.4
        node[its_key if borrows_key else key] = value
    return root


def check(content):
    with suppress(DocumentError):
        api = Api(content)
        # As the database will take them.
        stored = json.dumps([api.outline.about, api.outline.operations, api.left_out], ensure_ascii=False).encode()
        assert b"\\u0000" not in stored
        for tool in api.tools.values():
            assert jsonschema_rs.meta.is_valid(serve(tool, STANDARD_CAPS).input_schema)
            with suppress(ArgumentError):
                assert api.request(tool.name, {"id": "1"}, "/v1").target.startswith("/v1/")
        return len(api.tools)
    return 0


def test_a_document_with_parts_out_of_place_is_imported_or_refused():
    assert sum(check(spoiled(random.Random(seed))) > 0 for seed in range(ROUNDS)) > ROUNDS * 0.8


@quickly
@given(
    st.integers(0, len(HELPDESK)),
    st.integers(0, 30),
    st.binary(max_size=4) | st.text("&*!|>%@:-?[{'\"\n\t ").map(str.encode),
)
def test_a_damaged_file_is_imported_or_refused(at, lost, gained):
    check(HELPDESK[:at] + gained + HELPDESK[at + lost :])


words = st.text(st.characters(exclude_categories=["Cs"]), max_size=12)
# PyYAML writes YAML 1.1, which leaves 1e3 unquoted and would merge a key of two angle brackets.
texts = words.filter(lambda word: word != "<<" and word.strip("+-.0123456789eE"))
values = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**18), 10**18) | texts,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(texts, inner, max_size=3),
    max_leaves=8,
)


@quickly
@given(values)
def test_yaml_and_json_read_back_what_was_written(value):
    for written in (yaml.safe_dump({"it": value}), json.dumps({"it": value})):
        assert parse(written.encode(), 10**6) == {"it": value}


ANYWHERE = Api(
    document({"/a/{p}/b": {"get": operation("it", parameter("p", "path"), parameter("q"), parameter("h", "header"))}})
)
hostile = st.lists(st.sampled_from([*"/\\.?#&=;%@ \r\n", "..", "%2f", "%2e", "a"]) | words, max_size=4).map("".join)


@quickly
@given(st.sampled_from("pqh"), hostile)
def test_an_argument_stays_in_its_place(name, value):
    arguments = {"p": "1", "q": "2", "h": "3", name: value}
    with suppress(ArgumentError):
        request = ANYWHERE.request("it", arguments, "/v1")
        sent = urlsplit(request.target)
        assert [unquote(part) for part in sent.path.split("/")] == ["", "v1", "a", arguments["p"], "b"]
        assert arguments["p"] not in (".", "..")
        assert parse_qsl(sent.query, keep_blank_values=True) == [("q", arguments["q"])]
        assert [header for header, said in request.headers if not set(said) & set(b"\r\n\0")] == [b"Accept", b"h"]
