"""Okta's thin ID tokens, and confirming that it is you where the provider is Google."""

import re

import pytest
from django.core.management import call_command

from connectors.console.sso import mailed_codes
from connectors.console.sso.claims import with_details
from tests.fakes.mcp import FakeMcp, tool
from tests.people.browsing import mails_to, submit, who
from tests.support.connectors import add_connector
from tests.support.factories import PASSWORD
from tests.support.sso import newcomer, sign_in

CONFIRM = "?confirm=1&next=/profile"


@pytest.fixture
def google(provider, monkeypatch):
    provider.vendor = "google"
    for module in ("claims", "oidc"):
        monkeypatch.setattr(f"connectors.console.sso.{module}.GOOGLE", provider.issuer)
    return provider


@pytest.fixture
def adds_key(acme):
    with FakeMcp([tool("find")]) as fake:
        path = f"/api/me/connector-keys/{add_connector(acme, fake.url, key_mode='both').slug}"

        def add(browser):
            reply = browser.put(path, json={"key": "key-alice"}, headers={"X-CSRFToken": browser.cookies["csrftoken"]})
            assert reply.is_success or reply.json()["code"] == "reauthentication_required"
            return reply.is_success

        yield add


def mail_code(browser, email):
    submit(browser, browser.reply.headers["location"])
    return re.search(r"\w{4}-\w{4}-\w{4}", mails_to(email)[-1].body)[0]


def test_userinfo_is_asked_whether_the_address_is_verified(acme, provider):
    provider.vendor, email = "okta", newcomer()
    assert sign_in(acme, provider, email, email_verified=False).refusal == "no_email"
    assert who(sign_in(acme, provider, email)) == email
    provider.replies["/userinfo"] = 503, {}
    assert sign_in(acme, provider, newcomer()).refusal == "provider_failed"
    assert who(sign_in(acme, provider, email)) == email


@pytest.mark.parametrize(
    ("token", "details", "verified"),
    [
        ({"email": "A@x"}, {"email": "a@x", "email_verified": True}, True),
        ({"email": "a@x"}, {"email": "b@x", "email_verified": True}, False),
        ({"email_verified": True}, {"email": "b@x", "email_verified": False}, False),
        ({"email": "a@x", "email_verified": False}, {"email": "a@x", "email_verified": True}, False),
    ],
)
def test_verified_counts_only_for_the_address_beside_it(token, details, verified):
    assert with_details(token, details)["email_verified"] is verified


def test_a_mailed_code_proves_what_a_silent_round_trip_does_not(acme, google, adds_key, monkeypatch):
    email, page = newcomer(), f"/sso/{acme.organisation.slug}/confirm?next=%2Fprofile"
    browser = sign_in(acme, google, email)
    assert "confirm=1" in browser.post(page).headers["location"]
    assert mails_to(email) == []

    sign_in(acme, google, email, browser, CONFIRM, email=newcomer())
    other, copy = sign_in(acme, google, email, query=CONFIRM), acme.client()
    copy.cookies.update(browser.cookies)
    assert (browser.reply.headers["location"], adds_key(browser)) == (page, False)
    others, code = mail_code(other, email), mail_code(browser, email)
    submit(browser, page, code=others)
    assert "wrong or has expired" in browser.get(page).text
    with monkeypatch.context() as later:
        later.setattr(mailed_codes, "CODE_SECONDS", 0)
        submit(browser, page, code=code)
    assert not adds_key(browser)

    submit(browser, page, code=f" {code.lower().replace('-', ' ')}\n")
    assert browser.get(page).headers["location"] == "/profile"
    assert (adds_key(browser), adds_key(other), who(copy)) == (True, False, None)
    assert acme.events("signed_in")[-1].data == {"methods": ["mailed_code"]}


def test_with_no_mail_a_login_link_or_a_password_is_the_proof(acme, google, adds_key, settings, capsys):
    settings.EMAIL_BACKEND, email = "django.core.mail.backends.dummy.EmailBackend", newcomer()
    browser = sign_in(acme, google, email, query=CONFIRM)
    assert "for a login link" in browser.get(browser.reply.headers["location"]).text
    call_command("login-link", email, organisation=acme.organisation.slug)
    submit(browser, re.search(r"http://\S+", capsys.readouterr().out)[0])
    assert adds_key(browser)

    email = acme.alice.email
    sign_in(acme, google, email, acme.session(acme.alice))
    assert not adds_key(sign_in(acme, google, email, acme.session(acme.ben)))
    browser = sign_in(acme, google, email, query=CONFIRM)
    away = submit(browser, browser.reply.headers["location"], password="").headers["location"]
    del browser.headers["X-CSRFToken"]
    back = submit(browser, away, login=email, password=PASSWORD).headers["location"]
    assert back == f"/sso/{acme.organisation.slug}?next=%2Fprofile"
    assert adds_key(sign_in(acme, google, email, browser))


def test_any_provider_that_gives_no_time_gives_no_proof(acme, provider):
    browser = sign_in(acme, provider, newcomer(), query=CONFIRM, auth_time=None)
    assert "Mail me a code" in browser.get(browser.reply.headers["location"]).text
