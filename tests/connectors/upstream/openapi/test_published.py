"""Documents that vendors published, and validators that others wrote."""

import json
import socket
from dataclasses import replace
from urllib.parse import unquote

import jsonschema_rs
import pytest

from connectors.registry.tools.truncation import STANDARD_CAPS, serve
from tests.connectors.upstream.openapi.judges import judge_for, verdicts
from tests.connectors.upstream.openapi.published import OPERATIONS, STRIPE, imported

SLACK, TWILIO = "slack-2.0.json.gz", "twilio-api-v2010.yaml.gz"

pytestmark = pytest.mark.filterwarnings("ignore:jsonschema.RefResolver")  # bravado-core's use of it.


@pytest.fixture(autouse=True)
def _no_validator_fetches_a_schema(monkeypatch):
    monkeypatch.setattr(socket, "getaddrinfo", lambda host, *_, **__: pytest.fail(f"Something looked up {host}."))


@pytest.mark.parametrize("name", OPERATIONS)
def test_every_operation_is_a_tool_within_the_caps_or_has_a_reason(name):
    api = imported(name)
    assert len(api.tools) + len(api.left_out) == len(api.outline.operations) == OPERATIONS[name]
    assert list(api.left_out) == (["PostFiles"] if name == STRIPE else [])
    assert all("served from https://files.stripe.com" in reason for reason in api.left_out.values())
    for tool in api.tools.values():
        shown = serve(tool, STANDARD_CAPS)
        assert 0 < len(shown.description) <= STANDARD_CAPS.description
        assert len(json.dumps(shown.input_schema, separators=(",", ":"), ensure_ascii=False).encode()) <= 16 * 1024
        assert shown.input_schema["properties"].keys() == tool.input_schema["properties"].keys(), tool.name
        assert jsonschema_rs.meta.is_valid(shown.input_schema), tool.name


@pytest.mark.parametrize("name", OPERATIONS)
@pytest.mark.slow
def test_an_independent_validator_accepts_every_operations_request(name):
    found = verdicts(name)
    assert len(found) == OPERATIONS[name]
    assert {tool: reason for tool, reason in found.items() if reason} == {}


@pytest.mark.parametrize(
    ("name", "tool", "arguments", "right", "wrong"),
    [
        ("petstore-3.0.yaml", "findPetsByStatus", {"status": "sold"}, "sold", "lost"),
        ("petstore-2.0.json", "listPets", {"limit": 7}, "7", "seven"),
        ("notion.json", "post-search", {"page_size": 7}, "7", '"seven"'),
        (SLACK, "chat_postMessage", {"channel": "C1"}, "channel", "chanel"),
        (TWILIO, "CreateMessage", {"AccountSid": "AC" + "0" * 32, "To": "+1555"}, "To", "Too"),
        (STRIPE, "PostCustomers", {"address": {"city": "Oslo"}, "balance": 7}, "=7", "=seven"),
    ],
)
def test_each_validator_objects_to_a_spoiled_request(name, tool, arguments, right, wrong):
    api, judge = imported(name), judge_for(name)
    route, request = api.tools[tool].route, api.request(tool, arguments, judge.base)
    body = request.body.replace(right.encode(), wrong.encode())
    assert judge.objection(route, request) == ""
    assert judge.objection(route, replace(request, target=request.target.replace(right, wrong), body=body))


def test_stripes_create_a_customer_shows_its_real_fields():
    api = imported(STRIPE)
    shown = serve(api.tools["PostCustomers"], STANDARD_CAPS).input_schema["properties"]
    assert {"email", "name", "phone", "metadata", "shipping", "tax_id_data"} <= shown.keys()
    assert "email address" in shown["email"]["description"]
    assert "postal_code" in json.dumps(shown["address"])
    arguments = {"email": "a+b@example.com", "metadata": {"plan": "A & B"}, "preferred_locales": ["nb"]}
    assert unquote(api.request("PostCustomers", arguments).body.decode().replace("&", "\n")).split("\n") == [
        "email=a+b@example.com",
        "metadata[plan]=A & B",
        "preferred_locales[0]=nb",
    ]


def test_the_suggested_way_of_signing_in():
    suggested = [imported(name).outline.about["sign_ins"][0]["key_format"] for name in (STRIPE, TWILIO, SLACK)]
    assert suggested == ["bearer", "basic", "oauth"]


def test_a_credential_is_never_an_argument():
    slack, petstore = imported(SLACK), imported("petstore-3.0.yaml")
    assert [name for name in slack.tools if "token" in slack.arguments(name)] == []
    assert list(petstore.arguments("deletePet")) == ["petId"]


def test_notions_version_header_is_sent_unasked():
    assert b"Notion-Version" in dict(imported("notion.json").request("get-self", {}).headers)


def test_twilios_comparing_names_are_respelled_for_models_and_sent_as_they_were():
    request = imported(TWILIO).request("ListMessage", {"AccountSid": "AC1", "DateSent_lt": "2024-02-29"})
    assert request.target == "/2010-04-01/Accounts/AC1/Messages.json?DateSent%3C=2024-02-29"
