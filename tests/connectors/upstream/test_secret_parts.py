import hashlib
import json
from base64 import b64encode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from connectors.upstream.credentials import Credentials
from connectors.upstream.secret_parts import MARK, with_marks, without_marks, without_secrets
from connectors.upstream.source import Caller, Endpoint
from vault.secret import Secret

BASE = "https://crm.example/mcp"


def shown(address, **options):
    return with_marks(address, lambda parts: hashlib.sha256(repr(parts).encode()).hexdigest(), **options)


def mask_of(key=None, address=BASE, **endpoint):
    return Credentials(Endpoint("", "mcp", address, **endpoint), Caller("", key and Secret(key))).mask


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("api-version=2024-10-21-preview&v=2&read_only=true&toolsets=repos,issues&empty=", None),
        ("project_ref=abcdefghijklmnopqrst&region=eu-west-1&debug", None),
        ("token=admin&format=json", "token=*&format=json"),
        ("k=Zk93hT&appid=0123456789abcdef", "k=*&appid=*"),
        ("API%5FKEY=abc&x=a%20b%2Bc9", "API%5FKEY=*&x=*"),
        ("c2VjcmV0MQ==", "*"),
        ("sig=c2VjcmV0MQ==&9f8e7d6c5b4a", "sig=*&*"),
    ],
)
def test_what_an_address_shows(query, expected):
    assert MARK.sub("*", shown(f"{BASE}?{query}")) == f"{BASE}?{expected or query}"


def test_a_user_and_a_secret_path_are_hidden():
    assert MARK.sub("*", shown("https://me:pw@crm.example/a@b")) == "https://*@crm.example/a@b"
    assert MARK.sub("*", shown(f"{BASE}/s3cret?v=1", whole=True)) == "https://crm.example/*"
    assert without_secrets(f"{BASE}?v=1&token=abc") == f"{BASE}?v=1"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.sampled_from(["token", "v", "=", "=", "&", "&", "2", "Zk93hT", "%3D", "?", "+"])), st.booleans())
def test_marks_stand_for_their_secrets_at_that_address_alone(pieces, whole):
    address = f"{BASE}?{''.join(pieces)}"
    marked = shown(address, whole=whole)
    assert without_marks(marked, address) == address
    assert shown(marked, whole=whole) == marked
    elsewhere = marked.replace("crm.example", "crm.example.test")
    assert without_marks(elsewhere, address) == elsewhere


def test_a_mark_does_not_move_to_another_parameter():
    typed = f"{BASE}?echo=[hidden]&token=[hidden]"
    assert without_marks(typed, f"{BASE}?token=Zk93hT") == f"{BASE}?echo=[hidden]&token=Zk93hT"


def test_ordinary_words_stay():
    said = {"role": "admin", "n": 2, "text": "Her role is admin. Run ollama serve, in production since 2023-06-01."}
    headers = (("X-Version", "2"), ("X-Env", "production"), ("anthropic-version", "2023-06-01"))
    for mask in (
        mask_of("admin:admin", key_format="basic"),
        mask_of("ollama", key_format="bearer", extra_headers=headers),
        mask_of(address=f"{BASE}?token=admin"),
    ):
        assert mask.value(said) == said


@pytest.mark.parametrize(
    "echo",
    [
        "x-api-key: ollama",
        "HTTP_X_API_KEY=ollama",
        "Authorization: Bearer%20ollama",
        json.dumps(json.dumps({"X-Api-Key": "ollama"})),
        {"X-Api-Key": "ollama"},
        {"x-api-key": ["ollama"]},
        [["x-api-key", "ollama"]],
        {"name": "x-api-key", "value": "ollama"},
        b64encode(b"ollama").decode(),
    ],
)
def test_a_word_is_hidden_when_encoded_or_beside_its_name(echo):
    masked = json.dumps(mask_of("ollama", key_format="raw", header="x-api-key").value(echo))
    assert ("[hidden]" in masked, "ollama" in masked) == (True, False)


@pytest.mark.parametrize(
    "key", ["hunter2", "supersecret", "xkqzjvbw", "abcdefghijklmnop", "483920", "kEyWord", "a-key"]
)
def test_what_is_no_word_is_hidden_by_itself(key):
    assert mask_of(key, key_format="bearer").text(f"It is {key}.") == "It is [hidden]."


def test_the_parts_of_headers_and_addresses_are_hidden():
    headers = (("X-Second", "Bearer t0ken-one"), ("Cookie", "a=c00kie-one; lang=en"))
    mask = mask_of(address=f"{BASE}/p4th-key/sse?t=a%2Fb%2Bc9", extra_headers=headers, secret_address=True)
    assert mask.text("t0ken-one c00kie-one p4th-key a/b+c9 a%2Fb%2Bc9 en sse") == f"{'[hidden] ' * 5}en sse"
    assert mask_of("admin:admin", key_format="basic").text("admin:admin YWRtaW46YWRtaW4=") == "[hidden] [hidden]"


def test_a_header_that_names_a_tenant_or_an_account_rewrites_no_result():
    said = {"url": "https://acme-corp.desk.example/7", "account": 4815162, "owner": "ada@acme.example"}
    headers = (("X-Tenant", "acme-corp"), ("Harvest-Account-Id", "4815162"), ("X-User-Email", "ada@acme.example"))
    mask = mask_of("k3y-one", key_format="bearer", extra_headers=(*headers, ("X-Tenant-Key", "k3y-two")))
    assert mask.also([]).value(said) == said
    assert mask.text("x-tenant: acme-corp, k3y-two") == "x-tenant: [hidden], [hidden]"
    assert mask_of("acme-corp", key_format="bearer", extra_headers=headers).text("acme-corp") == "[hidden]"


@pytest.mark.parametrize("filler", ["X", "api_token", "x-oauth-basic"])
def test_a_key_that_is_sent_as_the_user_name_is_hidden(filler):
    mask = mask_of(f"Zk93hTq7LmP2vB8xWc4d:{filler}", key_format="basic")
    assert mask.text(f"Unknown {filler} Zk93hTq7LmP2vB8xWc4d.") == f"Unknown {filler} [hidden]."


def test_a_user_name_beside_a_real_password_stays():
    assert mask_of("service-account-01:hunter2", key_format="basic").text("service-account-01") == "service-account-01"
