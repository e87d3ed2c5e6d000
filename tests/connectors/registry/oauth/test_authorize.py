"""Signing in: finding the service, having a client, and an answer that only its own browser can use."""

from datetime import timedelta
from urllib.parse import parse_qsl, urlsplit

import pytest
from django.utils import timezone

from connectors.clients.models import Credential
from connectors.registry.models import Connector
from connectors.registry.oauth.clients import setup_of
from people.models import Revision
from tests.connectors.registry.oauth.signing_in import (
    CONNECTOR,
    ENTERED,
    OWN,
    answer_for,
    connect,
    draft,
    live,
    make_live,
    ok,
    own_key,
    run_revocations,
    whoami,
)
from tests.fakes import network
from tests.fakes.mcp import FakeMcp, Status, tool
from tests.fakes.oauth import FakeSignIn
from tests.support.agents import open_run, refusal
from tests.support.connectors import add_connector
from tests.support.door import path_of
from vault.models import Key, OAuthGrant, PendingSignIn


def test_each_person_signs_in_through_one_registration_and_calls_as_themselves(acme, ada, fake, service):
    live(ada, fake.url)
    alice = acme.session(acme.alice)
    assert refusal(acme.api(acme.alice).post(f"{OWN}/authorize")) == (403, "session_required")
    assert refusal(acme.session(acme.alice, recent=False).post(f"{OWN}/authorize"))[1] == "reauthentication_required"
    assert refusal(alice.post(f"{CONNECTOR}/authorize")) == (403, "admin_required")
    assert refusal(ada.post(f"{CONNECTOR}/authorize")) == (400, "key_not_wanted")
    assert "takes no pasted key" in alice.put(OWN, json={"key": "pasted"}).text

    assert connect(alice, "alice").headers["location"] == "/profile/connections#key-acme-crm"
    assert [whoami(open_run(acme.api(person))) for person in (acme.alice, acme.ada)] == ["alice", "ada"]
    assert refusal(open_run(acme.api(acme.ben)).call("whoami")) == (403, "personal_key_missing")
    shown = own_key(alice)
    assert (shown["status"], shown["account"], shown["scopes"]) == ("added", "alice@vendor.example", ["read"])
    [client], asked = service.seen("register"), service.seen("authorize")[-1]
    assert client["redirect_uris"] == [asked["redirect_uri"]] == [ok(ada.get(CONNECTOR))["oauth_redirect_uri"]]
    assert (asked["code_challenge_method"], asked["resource"]) == ("S256", fake.url)


def test_an_answer_saves_nothing_unless_it_is_the_right_one_in_the_right_browser(acme, globex, ada, fake, service):
    live(ada, fake.url)
    other = draft(ada, fake.url, name="Other")
    alice = acme.session(acme.alice)

    def said(browser, address):
        return browser.get(address, follow_redirects=True).text

    for browser in (acme.session(acme.ben), acme.session(acme.alice)):
        answer = answer_for(alice, "alice")
        assert "begun in another browser" in said(browser, answer)
        assert "has been used" in said(alice, answer)
    answer = answer_for(alice, "alice")
    assert globex.session(globex.gus).get(answer).status_code == 404
    assert "/accounts/login/" in acme.client().get(answer).headers["location"]
    with acme.scope():
        PendingSignIn.objects.update(expires_at=timezone.now() - timedelta(seconds=1))
    assert "minutes old" in said(alice, answer)
    for change, words in [
        (lambda url: f"{other['oauth_redirect_uri']}?{urlsplit(url).query}", "Nothing was saved"),
        (lambda url: f"{url}.evil.example", "another sign-in service"),
        (lambda url: url.partition("&iss=")[0], "does not say which"),
        (lambda url: f"{url}&error=access_denied&error_description=<b>No</b>", "It said: &lt;b&gt;No"),
    ]:
        assert words in said(alice, change(answer_for(alice, "alice")))
    assert len(service.seen("authorization_code")) == 1

    fake.fail("tools/list", Status(401))
    assert "its test failed" in said(alice, answer_for(alice, "alice"))
    assert run_revocations(acme) == [("not_saved", "revoked")]
    answer = answer_for(alice, "alice")
    ok(ada.patch(CONNECTOR, json={"oauth_client": ENTERED}))
    assert "Nothing was saved" in said(alice, answer)
    with acme.scope():
        assert [key.person for key in Key.objects.all()] == [acme.ada]


def test_without_a_client_or_the_public_address_the_refusal_names_the_admins_job(acme, ada, fake, service, settings):
    service.metadata["registration_endpoint"] = None
    made = draft(ada, fake.url)
    missing = ada.post(f"{OWN}/authorize")
    assert refusal(missing) == (409, "oauth_client_missing")
    assert made["oauth_redirect_uri"] in missing.json()["message"]
    theirs = {"name": "Max's", "address": fake.url, "key_format": "oauth", "oauth_client": ENTERED}
    assert refusal(acme.api(acme.max).post("/api/connectors", json=theirs)) == (403, "admin_required")

    shown = ok(ada.patch(CONNECTOR, json={"oauth_client": {**ENTERED, "scopes": [" read, export\n"]}}))
    assert shown["oauth_client"] == {"client_id": "entered", "scopes": ["read", "export"]}
    connect(ada, "ada")
    assert own_key(ada)["scopes"] == ["read", "export"]

    fake.service = FakeSignIn()
    moved = ada.post(f"{OWN}/authorize")
    fake.service.server.stop()
    fake.service = service
    assert (refusal(moved), "another sign-in service" in moved.text) == ((409, "oauth_client_missing"), True)

    settings.PUBLIC_URL = "https://patchbay.example"
    elsewhere = ada.post(f"{OWN}/authorize")
    assert (refusal(elsewhere), "PATCHBAY_PUBLIC_URL" in elsewhere.text) == ((409, "oauth_client_missing"), True)
    with acme.scope():
        setup = setup_of(Connector.objects.get())
    described = ok(acme.client().get(urlsplit(setup.metadata_url).path))
    assert (described["client_id"], described["redirect_uris"]) == (setup.metadata_url, [setup.redirect_uri])


def test_the_wizard_shows_both_issuers_and_takes_endpoints_instead(acme, ada, fake, service):
    service.metadata["issuer"] = "https://login.vendor.example"
    step = "/connectors/acme-crm/setup/2"
    ada.post("/connectors/new", data={"name": "Acme CRM", "address": fake.url})
    page = ada.post(step, data={"key_format": "oauth"}).text
    assert service.url in page
    assert "https://login.vendor.example" in page
    entered = ada.post(step, data={"key_format": "oauth", **ENTERED, **service.endpoints})
    assert entered.headers["location"].endswith("/setup/3")
    ok(ada.patch(CONNECTOR, json={"key_mode": "each_person"}))
    connect(ada, "ada")
    assert own_key(ada)["status"] == "added"


def test_every_address_that_a_server_or_an_admin_names_passes_the_egress_guard(acme, ada, fake, service, monkeypatch):
    draft(ada, fake.url)
    refused = ada.patch(CONNECTOR, json={"oauth_client": {**service.endpoints, "token_endpoint": "https://10.0.0.7/t"}})
    assert refusal(refused) == (400, "address_refused")
    monkeypatch.setitem(network.names, "inside.vendor.example", ["10.0.0.7"])
    service.metadata["registration_endpoint"] = "https://inside.vendor.example/register"
    assert "private" in ada.post(f"{OWN}/authorize").json()["message"]
    assert "10.0.0.7" not in dict(network.dialled)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"oauth_client": {"client_secret": "s"}}, "client id"),
        ({"oauth_client": {"client_id": "a", "client_secret": "two\nlines"}}, "line break"),
        ({"oauth_client": {"authorization_endpoint": "https://a.example"}}, "token endpoint"),
        ({"oauth_client": {"token_endpoint": "javascript:alert(1)"}}, "not usable"),
        ({"oauth_client": {"scopes": '"read"'}}, "no quotes"),
        ({"oauth_client": {"grant": "password"}}, "client_credentials"),
        ({"oauth_client": {"grant": "client_credentials"}, "key_mode": "both"}, "as the company"),
        ({"oauth_client": {"client_id": "a"}, "key_format": "bearer"}, "key format"),
        ({"oauth_client": "a"}, "oauth_client"),
        ({"company_key": "entered-secret"}, "no pasted key"),
    ],
)
def test_a_client_that_cannot_work_is_refused_with_the_cause(shared_admin, settings, words):
    body = {"name": "New", "address": "https://mcp.vendor.example", "key_format": "oauth", **settings}
    reply = shared_admin.post("/api/connectors", json=body)
    assert (reply.status_code, words in reply.text) == (400, True), reply.text


def test_one_patchbay_signs_in_to_anothers_door(acme, ada, globex):
    def far_tokens():
        with globex.scope():
            return Credential.objects.filter(kind="refresh", spent=False).count()

    with FakeMcp([tool("echo")]) as far:
        add_connector(globex, far.url, name="Far", key=None)
        draft(ada, acme.url + path_of(globex))
        gus, url = globex.session(globex.gus), ok(ada.post(f"{OWN}/authorize"))["url"]
        allowed = gus.post("/oauth/authorize", params=dict(parse_qsl(urlsplit(url).query)), data={"answer": "allow"})
        ada.get(allowed.headers["location"])
        make_live(ada)
        run = open_run(acme.api(acme.ada))
        assert ok(run.call("far__echo", {"a": 1}))["result"]["content"][0]["text"] == '{"a": 1}'
        with globex.scope():
            Credential.objects.filter(kind="access").update(expires_at=timezone.now())
            Revision.advance([globex.organisation.pk])  # The door remembers a token until something changes.
        assert ok(run.call("far__echo"))["status"] == "ok"
    assert [event.person for event in globex.events("connector_called")] == [globex.gus.email] * 2
    with acme.scope():
        assert OAuthGrant.objects.get().version == 2
    assert far_tokens() == 1
    ok(ada.delete(OWN))
    assert run_revocations(acme) == [("removed_by_owner", "revoked")]
    assert far_tokens() == 0
