import asyncio
import json
from datetime import timedelta
from urllib.parse import urlsplit

import pytest
from django.core.cache import cache
from django.utils import timezone
from hypothesis import given
from hypothesis import settings as examples
from hypothesis import strategies as st
from oauth2_provider.models import Application

from config import settings as real_settings
from connectors.clients import registration
from connectors.clients.addresses import read_resource, redirect_refusal, resource_of
from connectors.clients.tasks import sweep_clients
from tests.fakes import network, tls
from tests.fakes.server import serve
from tests.support.oauth import CALLBACK, OAuthClient

DOCUMENT = "https://app.example/client.json"
PUBLIC = "93.184.216.34"
"""Never dialled: the tests' dialler routes it to loopback."""


def test_metadata_is_open_to_any_origin_and_confirms_no_name(acme):
    browser = acme.client(headers={"Origin": "https://app.example", "Host": "localhost"})
    for path in (f"/mcp/{acme.organisation.slug}/{acme.agent.slug}", "/mcp/nobody/nothing"):
        reply = browser.get(f"/.well-known/oauth-protected-resource{path}")
        assert reply.json() == {
            "resource": acme.url + path,
            "authorization_servers": [acme.url],
            "scopes_supported": ["ask"],
            "bearer_methods_supported": ["header"],
        }
    server = browser.get("/.well-known/oauth-authorization-server").json()
    assert (server["issuer"], server["code_challenge_methods_supported"]) == (acme.url, ["S256"])
    for name in ("token", "registration", "revocation"):
        for method, status in (("OPTIONS", 204), ("POST", 400)):
            reply = browser.request(method, server[f"{name}_endpoint"])
            assert (reply.status_code, reply.headers["Access-Control-Allow-Origin"]) == (status, "*")
    assert browser.post(server["authorization_endpoint"]).json()["code"] == "bad_origin"


@pytest.mark.parametrize(
    "uri",
    [
        "javascript:alert(1)",
        "JavaScript://a/%0aalert(1)",
        "data:text/html,a",
        "file:///a",
        "ms-msdt:/id",
        "web+app://a",
        "microsoft.windows.camera:/a",
        "http://app.example/back",
        "http://127.0.0.1.app.example/back",
        "https://app.example@other.example/",
        "https://app.example/back#part",
        "https://app.example/a https://other.example/b",
        "https://app.example/\n",
        "https:/back",
        "/back",
        "",
    ],
)
def test_a_dangerous_redirect_is_not_registered(acme, uri):
    assert (
        acme.client().post("/oauth/register", json={"redirect_uris": [uri]}).json()["error"] == "invalid_redirect_uri"
    )
    assert OAuthClient(acme, redirect_uris=[uri, CALLBACK]).registration["redirect_uris"] == [CALLBACK]


@examples(derandomize=True, deadline=None)
@given(
    st.sampled_from(["", "http://", "https://", "http://localhost", "cursor:"]), st.text("a1:/@[]%#?.\\ é", max_size=9)
)
def test_any_text_is_judged_as_a_redirect(start, rest):
    if not redirect_refusal(start + rest):
        parts = urlsplit(start + rest)
        assert parts.scheme in ("https", "cursor") or parts.hostname == "localhost"


def test_an_address_in_any_script_reads_back():
    assert (
        read_resource(resource_of("café", "営業"))
        == read_resource(resource_of("café", "営業") + "/")
        == ("café", "営業")
    )


@pytest.mark.parametrize(
    "change",
    [
        {"redirect_uris": CALLBACK},
        {"redirect_uris": [1]},
        {"redirect_uris": [CALLBACK] * 11},
        {"client_name": ["a"]},
        {"client_name": "a" * 20_000},
        {"grant_types": ["client_credentials"]},
        {"token_endpoint_auth_method": {"a": 1}},
    ],
)
def test_bad_metadata_is_refused(acme, change):
    reply = acme.client().post("/oauth/register", json={"redirect_uris": [CALLBACK], **change})
    assert reply.is_client_error
    assert reply.json()["error_description"]


def test_unused_registrations_give_way_and_are_swept(acme, app, monkeypatch):
    app.sign_in(acme.alice)
    monkeypatch.setattr(registration, "MOST_UNUSED", 2)
    ids = [app.id, *(OAuthClient(acme).id for _ in range(3))]
    known = Application.objects.filter(client_id__in=ids).order_by("pk").values_list("client_id", flat=True)
    assert list(known.all()) == [ids[0], *ids[2:]]
    known.exclude(client_id=ids[3]).update(updated=timezone.now() - timedelta(days=8))
    sweep_clients()
    assert list(known.all()) == [ids[0], ids[3]]


@pytest.mark.parametrize(("path", "throttle"), [("register", "oauth_register"), ("token", "oauth_token")])
def test_a_flood_is_throttled(acme, settings, path, throttle):
    assert throttle in real_settings.ACCOUNT_RATE_LIMITS
    settings.ACCOUNT_RATE_LIMITS = {throttle: "2/h/ip"}
    replies = [acme.client().post(f"/oauth/{path}") for _ in range(3)]
    cache.clear()
    assert [reply.status_code for reply in replies] == [400, 400, 429]
    assert replies[-1].headers["Retry-After"] == "60"


@pytest.fixture
def publisher(database, settings, tmp_path):
    """Serves `publisher.document` at DOCUMENT."""

    async def app(scope, receive, send):
        server.fetches += 1
        await asyncio.sleep(server.delay)
        await send({"type": "http.response.start", "status": server.status, "headers": [(b"location", b"/moved")]})
        await send({"type": "http.response.body", "body": json.dumps(server.document).encode()})

    settings.EGRESS_CA_BUNDLE, options = tls.issue(tmp_path, "app.example")
    Application.objects.filter(client_id=DOCUMENT).update(cimd_expires_at=timezone.now())
    with serve(app, **options) as server:
        server.fetches, server.delay, server.status = 0, 0, 200
        server.document = {"client_id": DOCUMENT, "client_name": "Published", "redirect_uris": [CALLBACK]}
        network.reset()
        network.names["app.example"], network.routes[PUBLIC, 443] = [PUBLIC], server.port
        yield server
    network.reset()


def test_a_published_client_needs_no_registration(acme, publisher):
    publisher.document.update(
        grant_types=["authorization_code", "urn:ietf:params:oauth:grant-type:device_code"],
        token_endpoint_auth_method="private_key_jwt",
        token_endpoint_auth_methods_supported=["none", "private_key_jwt"],
    )
    app = OAuthClient(acme, id=DOCUMENT)
    app.http.get("/oauth/authorize", params=app.request())
    app.exchange("code")
    assert publisher.fetches == 0, "A stranger made Patchbay fetch it."
    assert "published at app.example" in app.page(acme.alice).text
    assert app.refresh(app.sign_in(acme.alice)).status_code == 200
    assert publisher.fetches == 1


@pytest.mark.parametrize(
    ("document", "server", "cause"),
    [
        ({"client_id": "https://other.example/client.json"}, {}, "about another client"),
        ({"token_endpoint_auth_method": "client_secret_post"}, {}, "must support"),
        ({"padding": "a" * 20_000}, {}, "larger than the limit"),
        ({}, {"document": []}, "JSON object"),
        ({}, {"status": 404}, "status 404"),
        ({}, {"status": 302}, "redirect"),
        ({}, {"delay": 60}, "limit of 0.2 seconds"),
    ],
)
def test_a_bad_document_is_refused_with_its_cause(acme, publisher, monkeypatch, document, server, cause):
    monkeypatch.setattr(registration, "DOCUMENT_SECONDS", 0.2 if "delay" in server else 60)
    publisher.document.update(document)
    vars(publisher).update(server)
    page = OAuthClient(acme, id=DOCUMENT).page(acme.alice)
    assert (page.status_code, cause in page.text) == (400, True)


def test_a_document_is_fetched_only_from_a_public_address(acme, publisher):
    network.names["app.example"] = ["127.0.0.1"]
    page = OAuthClient(acme, id=f"https://app.example:{publisher.port}/client.json").page(acme.alice)
    assert "not at a public address" in page.text
    assert not network.dialled
