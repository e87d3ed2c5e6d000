"""Seeded trials of the readers that have none beside their feature. Each gives a value or its own refusal."""

import asyncio
import copy
import hmac
import json
import random
from base64 import b64encode
from contextlib import suppress
from datetime import UTC, datetime
from types import SimpleNamespace

import httpx
import pytest
from hypothesis import example, given, seed, settings
from hypothesis import strategies as st

from audit import checkpoints
from connectors.broker.webhooks import signatures
from connectors.registry.models import Connection
from connectors.registry.tools.definitions import read_listing
from connectors.registry.validators import clean_key
from connectors.upstream import payload
from connectors.upstream.google.curated import mail_parts, times
from connectors.upstream.google.discovery.documents import read_api
from connectors.upstream.google.discovery.tools import method_tool
from connectors.upstream.google.errors import GoogleError
from connectors.upstream.mask import Mask
from connectors.upstream.mcp.failures import rpc_failure
from connectors.upstream.mcp.questions import question_in
from connectors.upstream.mcp.session import messages_in, progress_in
from connectors.upstream.openapi.results import ApiAnswer, read_result
from connectors.upstream.source import SAMPLING
from connectors.upstream.yaml_nodes import slips_near
from people.api import json as api_json
from people.errors import Invalid, Unauthenticated
from tests.connectors.upstream.openapi.test_properties import ODDITIES, slots
from tests.edges.inventing import EXAMPLES, SEED
from vault.secret import Secret

ROUNDS = 60 * EXAMPLES


def quickly(test):
    return seed(SEED)(settings(max_examples=ROUNDS, database=None, deadline=None)(test))


def made_of(*pieces):
    return st.lists(st.sampled_from(pieces), max_size=14).map("".join)


def depth_of(value):
    if not isinstance(value, dict | list):
        return 0
    return 1 + max(map(depth_of, value.values() if isinstance(value, dict) else value), default=0)


@quickly
@given(st.lists(st.sampled_from("[{"), min_size=58, max_size=70), made_of("[", "{", '"', "\\", "é"))
def test_json_is_refused_exactly_when_it_nests_too_deep(openers, text):
    value = text
    for opener in openers:
        value = [text, value] if opener == "[" else {text: value}
    assert payload.deeper_than(value, 64) == (depth_of(value) > 64)
    if depth_of(value) > 64:
        with pytest.raises(Invalid, match="limit of 64 levels"):
            api_json.load(json.dumps(value))
    else:
        assert api_json.load(json.dumps(value).encode("utf-8-sig")) == value


@quickly
@given(
    st.lists(made_of("\\ud800", "\\uDC00", "\\\\", "a").map('"{}"'.format) | made_of("1", "e", "999", "-", "NaN")),
    made_of("", "9" * 5000, "\ufeff", "\0", "]"),
)
def test_whatever_json_is_taken_can_be_written_again(items, tail):
    source = f"[{','.join(items[:3])}]{tail}".encode()
    assert payload.decode(payload.encode(payload.decode(source))) == payload.decode(source)
    with suppress(Invalid):
        assert json.dumps(api_json.load(source), ensure_ascii=False, allow_nan=False).encode()


_ID = {"location": "path", "type": "string", "required": True, "pattern": "^a+$", "default": "a"}
_SIZE = {"location": "query", "type": "integer", "minimum": "1", "enum": ["1"], "repeated": True, "description": "A."}
_METHOD = {"id": "tasks.put", "path": "v1/{id}", "httpMethod": "PUT", "scopes": ["a"], "request": {"$ref": "Task"}}
DISCOVERY = {
    "name": "tasks",
    "version": "v1",
    "title": "Tasks",
    "rootUrl": "https://tasks.googleapis.com/",
    "resources": {"tasks": {"methods": {"put": {**_METHOD, "parameters": {"id": _ID, "size": _SIZE}}}}},
    "schemas": {"Task": {"type": "object", "properties": {"parts": {"type": "array", "items": {"$ref": "Task"}}}}},
}


def test_a_discovery_document_with_any_part_out_of_place_is_read_or_refused():
    read = 0
    for place in range(len(list(slots(DISCOVERY)))):
        for oddity in [*ODDITIES, "1e999"]:
            document = copy.deepcopy(DISCOVERY)
            node, key = list(slots(document))[place]
            node[key] = oddity
            with suppress(GoogleError):
                api = read_api(payload.decode(json.dumps(document).encode()))
                assert b"\\u0000" not in json.dumps(api.to_json(), ensure_ascii=False).encode()  # As it is stored.
                kept, left_out = read_listing([method_tool(it).definition for it in api.methods], in_use=set())
                assert len(kept) + len(left_out) == len(api.methods)
                assert api.bundle
                read += 1
    assert read > 100


_ASKS = {"message": "Which?", "requestedSchema": {"type": "object"}, "mode": "form", "url": "https://a.example"}
_SAMPLES = {"messages": [{"role": "user", "content": {"type": "text", "text": "Hi"}}], "maxTokens": 5}
_NEEDS = {"code": -32021, "message": "No.", "data": {"requiredCapabilities": {"sampling": {}}}}
FROM_A_SERVER = [
    {"method": "elicitation/create", "params": _ASKS},
    {"method": "sampling/createMessage", "params": _SAMPLES},
    {"method": "notifications/progress", "params": {"progressToken": 1, "progress": 1, "total": 2, "message": "A"}},
    {"id": 1, "error": _NEEDS},
]


def test_a_servers_message_with_any_part_out_of_place_is_read_or_passed_over():
    asked = progressed = 0
    for place in range(len(list(slots(FROM_A_SERVER)))):
        for oddity in ODDITIES:
            batch = copy.deepcopy(FROM_A_SERVER)
            node, key = list(slots(batch))[place]
            node[key] = oddity
            for message in asyncio.run(messages_in(json.dumps(batch).encode(), {})):
                question = question_in(message, ("form", "url", SAMPLING))
                progress = progress_in(message)
                assert api_json.dump([question, progress])
                assert rpc_failure(message.get("error"), Mask([])).message.isprintable()
                asked, progressed = asked + bool(question), progressed + bool(progress)
    assert min(asked, progressed) > 100


@quickly
@given(st.lists(made_of("a", ": ", "\t", "\r"), min_size=1, max_size=6), st.integers(1, 9))
def test_a_slip_is_reported_on_its_own_line(lines, noticed):
    tabs = [number for number, line in enumerate(lines, 1) if "\t" in line and noticed - 1 <= number <= noticed]
    assert slips_near("\n".join(lines), noticed) == "".join(f" Line {it} holds a tab: use spaces." for it in tabs)


CHARSETS = ["utf-8", "utf-16", "utf-7", "iso-2022-jp", "idna", "punycode", "unicode_escape", "hex", "undefined", "\0"]
CONTENT_TYPES = made_of("; charset=", "; charset*=", "; charset*0=", "'", '"', "%ff", *CHARSETS)
MARKUP = made_of(
    *("<a href=", "http://a", ">", "</a>", "<!", "[", "--", "<script>", "</", "<?", "&#", "9" * 5000, ";", "x"),
    *("\\ud800", "+2AA-", "\x1b$B", "\xff"),
)


@quickly
@given(made_of("=?", "?=", "?q?", "?b?", "=ff", "=0A", "2AA", "+", "\\ud800", " ", "\n", "*", *CHARSETS))
def test_any_mail_header_is_one_line_of_text(value):
    read = mail_parts.header({"headers": [{"name": "Subject", "value": value}]}, "subject")
    assert len(read.splitlines()) <= 1


@quickly
@given(CONTENT_TYPES, MARKUP)
@example("; charset*=; charset*0=", "&#" + "9" * 5000)
def test_any_mail_body_is_read(parameters, body):
    part = {"mimeType": "text/html", "headers": [{"name": "Content-Type", "value": f"text/html{parameters}"}]}
    assert mail_parts.readable(b"Hello " + body.encode("latin-1"), part) or "utf-16" in parameters


@quickly
@given(made_of("2027", "0002", "9998", "-03", "-01", "T", "09:30", "24:00", "+23:59", "Z", "W", "/", "..", "\0", "UTC"))
def test_any_time_or_zone_is_read_or_refused(text):
    with suppress(GoogleError):
        assert times.moment(text, UTC).astimezone(UTC)
    with suppress(GoogleError):
        assert datetime.now(times.zone_named(text)).tzinfo


@quickly
@given(
    st.sampled_from([200, 204, 302, 404, 500, 599]),
    st.sampled_from(["", "application/json", "text/plain", "image/png"]),
    CONTENT_TYPES,
    MARKUP | made_of("{", '"error":', '"message":', "[", "]", "}", '"\\ud800"', "null", "1e999"),
)
def test_any_answer_of_a_rest_api_is_a_result(status, media_type, parameters, body):
    response = httpx.Response(status, headers={b"content-type": (media_type + parameters).encode(errors="replace")})
    answer = ApiAnswer(response, body.encode("latin-1"), Mask([]))
    result = read_result(answer, method="GET", read_only=True, text_cap=100, max_depth=4)
    assert (bool(result["content"]), result.get("isError", False)) == (True, status >= 300)
    assert api_json.dump(result)


def test_a_checkpoint_with_any_slip_is_refused_or_says_the_same(database):
    original = checkpoints.sign_end(SimpleNamespace(pk="acme", number=7, hash="ab" * 32))
    line, chance, refusals = checkpoints.to_line(original), random.Random(SEED), []
    for _ in range(4 * ROUNDS):
        at, typed = chance.randrange(len(line)), chance.choice(["", " ", "0", "-", "Z", '"', "\\ud800", "e999", "é"])
        try:
            [read] = checkpoints.from_lines(["", line[:at] + typed + line[at + chance.randrange(3) :]])
        except ValueError as error:
            refusals.append(str(error).lower())
        else:
            assert checkpoints.to_line(read) == line
    assert len(refusals) > 2 * ROUNDS
    assert all("line 2" in refusal for refusal in refusals)


KEY, BODY = b"k" * 16, b"{}"
DIGEST = hmac.digest(KEY, BODY, "sha256")
SIGNED = {DIGEST.hex(), DIGEST.hex().upper(), b64encode(DIGEST).decode()}


@quickly
@given(made_of("sha256=", "v1,", " ", "é", "=", DIGEST.hex()[:-1], *sorted(SIGNED)), made_of("1", "²", "-", ".", "é"))
def test_only_a_whole_signature_passes(value, timestamp):
    headers = {"webhook-id": timestamp, "webhook-timestamp": timestamp, "webhook-signature": value}
    with pytest.raises(Unauthenticated):
        signatures.verify_standard([KEY], headers, BODY, 1)
    if value.strip().removeprefix("sha256=") in SIGNED:
        signatures.verify_hmac([KEY], {"x-signature": value}, BODY, "X-Signature")
    else:
        with pytest.raises(Unauthenticated):
            signatures.verify_hmac([KEY], {"x-signature": value}, BODY, "X-Signature")


@quickly
@given(
    made_of(" ", "\n", "\u200b", "\xa0", "\ufeff"),
    st.sampled_from(["", "Bearer ", "authorization: BEARER "]),
    st.text(),
)
def test_a_pasted_key_loses_what_was_copied_with_it_and_always_fits_a_header(blanks, lead_in, anything):
    def cleaned(text):
        return clean_key(Secret(text), Connection(header="Authorization", key_format="bearer"), field="key").reveal()

    assert cleaned(f"{blanks}{lead_in}key-1{blanks}") == "key-1"
    with suppress(Invalid):
        assert cleaned(anything).encode("ascii").decode().isprintable()
