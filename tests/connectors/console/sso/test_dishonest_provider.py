"""Nothing that a provider sends is believed unchecked, and nothing that it names is reached past the guard."""

import logging
import time

import jwt

from tests.fakes import network
from tests.fakes.oidc import CLIENT_ID, signed
from tests.guarantees.markers import Places, new_marker
from tests.people.browsing import who
from tests.support.sso import Directory, leave_for_provider, newcomer, refusal_in, set_up, sign_in


def test_only_a_token_for_this_sign_in_is_taken(acme, provider):
    email, now, browser = newcomer(), time.time(), acme.client()
    false_claims = [
        ({"iss": f"{provider.url}/other"}, "another issuer"),
        ({"iss": provider.url[:-1]}, "another issuer"),
        ({"aud": "other"}, "another client"),
        ({"aud": [CLIENT_ID, "other"]}, "another client"),
        ({"azp": "other"}, "another client"),
        ({"nonce": "other"}, "another sign-in"),
        ({"nonce": None}, "another sign-in"),
        ({"exp": now - 120}, "expired"),
        ({"exp": None}, "missing"),
        ({"iat": now + 3600}, "future"),
        ({"sub": "a\0"}, "subject"),
    ]
    for claims, cause in false_claims:
        sign_in(acme, provider, email, browser, **claims)
        assert (browser.refusal, cause in browser.reply.text) == ("invalid_id_token", True), claims
    false_signatures = [
        lambda claims: signed(claims, key="other"),
        lambda claims: signed(claims, kid="unknown"),
        lambda claims: jwt.encode(claims, None, "none", {"kid": "ours"}),
        lambda claims: jwt.encode(claims, jwt.utils.base64url_decode("a" * 44), "HS256", {"kid": "shared"}),
        lambda claims: None,
    ]
    for provider.sign in false_signatures:
        assert sign_in(acme, provider, email, browser).refusal == "invalid_id_token"
    provider.sign, provider.details = signed, {"sub": "other", "email": email}
    assert sign_in(acme, provider, email, browser, email=None).refusal == "invalid_id_token"
    assert (who(browser), acme.events("person_changed")) == (None, [])

    provider.details = {"sub": email, "email": f" {email.upper()} "}
    assert who(sign_in(acme, provider, email, browser, email=None, iat=now + 30)) == email


def test_an_answer_works_once_in_the_browser_and_organisation_that_asked(acme, globex, provider):
    set_up(globex, globex.gus, provider).raise_for_status()
    browser, ours, theirs = acme.client(), acme.organisation.slug, globex.organisation.slug

    def answer():
        away = leave_for_provider(browser, f"/sso/{ours}?next=//elsewhere.sample.example/")
        return provider.approve(away.headers["location"], sub="one", email=newcomer())

    assert refusal_in(acme.client().get(answer())) == "unknown_state"
    assert refusal_in(browser.get(answer().replace(ours, theirs))) == "unknown_state"
    assert refusal_in(browser.get(answer() + "&iss=other")) == "wrong_issuer"
    declined = browser.get(answer() + "&error=<b>denied")
    assert (refusal_in(declined), "&lt;b&gt;denied" in declined.text) == ("provider_declined", True)
    begun = answer()
    set_up(acme, acme.ada, provider, client_id="next").raise_for_status()
    assert refusal_in(browser.get(begun)) == "unknown_state"
    assert "/token" not in provider.paths

    callback = answer()
    assert browser.get(callback).headers["location"] == "/"
    assert refusal_in(browser.get(callback)) == "unknown_state"


def test_broken_answers_are_explained(acme, provider):
    browser = acme.client()
    for path, reply, cause in [
        ("/token", (200, b"<html>"), "not a JSON object"),
        ("/token", (200, {}), "no access token"),
        ("/token", (500, []), "status 500"),
        ("/token", (200, b" " * 2_000_000), "larger than the limit"),
        ("/token", (307, b"", (b"location", acme.url.encode())), "has moved"),
        ("/keys", (200, {"keys": [7]}), "not signed with a key"),
    ]:
        provider.replies = {path: reply}
        assert cause in sign_in(acme, provider, newcomer(), browser).reply.text, reply[0]
    assert who(browser) is None


def test_every_request_passes_the_egress_guard(acme, provider, monkeypatch):
    monkeypatch.setitem(network.names, "inside.sample.example", ["10.1.2.3"])
    inside = "https://inside.sample.example"
    network.dialled.clear()
    reply = set_up(acme, acme.ada, provider, issuer=inside)
    assert "10.1.2.3" in reply.json()["fields"]["issuer"][0]
    for endpoint in ("token_endpoint", "jwks_uri", "userinfo_endpoint"):
        provider.configuration = {endpoint: inside}
        browser = sign_in(acme, provider, newcomer(), email=None)
        assert (browser.refusal, "10.1.2.3" in browser.reply.text) == ("provider_failed", True)
    assert {ip for ip, _ in network.dialled} == {"127.0.0.1"}
    for provider.configuration in ({"authorization_endpoint": "javascript:x"}, {"issuer": inside}, {"jwks_uri": 7}):
        assert refusal_in(leave_for_provider(acme.client(), f"/sso/{acme.organisation.slug}")) == "provider_failed"


def test_the_client_secret_and_a_scim_token_turn_up_nowhere(acme, provider, caplog):
    places, admin = Places(acme), acme.session(acme.ada)
    markers = {"secret": new_marker(), "token": (directory := Directory(acme, acme.ada)).token["token"]}
    caplog.set_level(logging.DEBUG)
    logging.root.addHandler(places)
    try:
        form = {"issuer": provider.url, "client_id": CLIENT_ID, "client_secret": markers["secret"]}
        assert places.watch(admin).post("/organisation/sso/provider", data=form).status_code == 400
        assert admin.post("/organisation/sso/provider", data={**form, "groups_claim": "groups"}).status_code == 302
        email = newcomer()
        places.watch(directory.http)
        assert directory.add(email, password=markers["secret"]).status_code == 201
        refused = sign_in(acme, provider, email, places.watch(acme.client()))
        assert "does not accept the client ID and secret" in refused.reply.text
        provider.secret = markers["secret"]
        assert who(sign_in(acme, provider, email, refused)) == email
        for page in ("/api/sso", "/api/scim-tokens", "/organisation/sso/provider", "/organisation/scim"):
            admin.get(page).raise_for_status()
    finally:
        logging.root.removeHandler(places)
    assert places.holding(markers) == {}
