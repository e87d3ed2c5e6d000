"""A single sign-on session reaches one organisation, even for an operator who is an admin of another."""

import re
from io import StringIO
from urllib.parse import urlsplit

from django.core.management import call_command

from people import credentials
from people.models import User
from tests.guarantees.routes import accounts_routes
from tests.people import browsing
from tests.people.browsing import who
from tests.support.factories import PersonFactory
from tests.support.oauth import OAuthClient
from tests.support.sso import newcomer, set_up, sign_in


def also_in(tenant, person):
    with tenant.scope():
        return PersonFactory(user=person.user, role="admin")


def login_link(tenant, *arguments):
    printed, browser = StringIO(), tenant.client()
    call_command("login-link", *arguments, stdout=printed)
    browsing.submit(browser, printed.getvalue().strip())
    return browser


def test_it_reaches_nothing_else(acme, globex, provider):
    also_in(globex, acme.alice)
    User.objects.filter(pk=acme.alice.user_id).update(is_staff=True, is_superuser=True)
    by_password, consent = acme.session(acme.alice), OAuthClient(globex).request()
    assert by_password.get("/admin/").status_code == 200
    assert by_password.get("/oauth/authorize", params=consent).status_code == 200

    browser = sign_in(acme, provider, acme.alice.email, by_password)
    home = browser.get(f"/?org={globex.organisation.slug}").text
    assert [text for text in (acme.alice.email, "Globex", "/admin/", "(sso") if text in home] == [acme.alice.email]
    assert browser.get("/api/organisation").json()["name"] == "Acme"
    assert browser.get("/oauth/authorize", params=consent).status_code == 403
    assert browser.post("/oauth/authorize", params=consent, data={"answer": "allow"}).status_code == 403
    assert browser.get("/oauth/authorize", params=OAuthClient(acme).request()).status_code == 200
    closed = {f"/{route.pattern}" for route in accounts_routes()} | {"/admin/", "/admin/people/user/"}
    for path in closed - {"/accounts/login/", "/accounts/logout/", "/accounts/reauthenticate/"}:
        assert browser.get(path).status_code == browser.post(path).status_code == 403, path
    assert "/accounts/2fa" not in browser.get("/profile").text

    browser.post("/accounts/logout/")
    assert who(browser) is None
    assert (acme.events("signed_out")[-1].actor, globex.events("signed_in")) == (acme.alice.email, [])


def test_requiring_it(acme, globex, provider, monkeypatch):
    admin, required, slug = acme.session(acme.ada), {"required": True}, acme.organisation.slug
    assert admin.put("/api/sso/required", json=required).json()["code"] == "would_lock_out"
    sign_in(acme, provider, acme.ada.email, admin)
    admin.patch("/api/sso", json={"client_secret": provider.secret}).raise_for_status()
    assert admin.put("/api/sso/required", json=required).json()["code"] == "would_lock_out"
    alice, token = acme.session(acme.alice), acme.api(acme.alice)
    assert sign_in(acme, provider, acme.ada.email, admin).put("/api/sso/required", json=required).json() == required
    assert set_up(acme, acme.ada, provider).json()["code"] == "sso_required"
    assert admin.patch("/api/sso", json={"client_id": "other", "client_secret": "x"}).json()["code"] == "would_lock_out"

    assert (who(admin), who(alice), who(token)) == (acme.ada.email, None, acme.alice.email)
    way_in = urlsplit(re.search(r'href="(/sso/[^"]+)"', alice.get("/inbox").text)[1])
    assert sign_in(acme, provider, acme.alice.email, alice, f"?{way_in.query}").reply.headers["location"] == "/inbox"
    assert who(alice) == acme.alice.email

    also_in(globex, acme.ben)
    ben = acme.session(acme.ben)
    assert ben.get(f"/?org={slug}").headers["location"].startswith(f"/sso/{slug}?")
    assert ben.get("/api/organisation").json()["name"] == "Globex"
    consent = OAuthClient(acme).request()
    way_in = urlsplit(ben.post("/oauth/authorize", params=consent, data={"answer": "allow"}).headers["location"])
    assert (way_in.path, acme.events("client_changed")) == (f"/sso/{slug}", [])
    back = sign_in(acme, provider, acme.ben.email, ben, f"?{way_in.query}").reply.headers["location"]
    assert "Let this client act as you?" in ben.get(back).text

    recovered = login_link(acme, acme.ada.email)
    assert who(recovered) == acme.ada.email
    with monkeypatch.context() as later:
        later.setattr(credentials, "RECOVERY_SECONDS", 0)
        assert who(recovered) is None
    recovered.headers["X-CSRFToken"] = recovered.cookies["csrftoken"]
    assert recovered.delete("/api/sso").status_code == 204
    assert (who(alice), who(acme.session(acme.alice))) == (None, acme.alice.email)


def test_an_admin_without_a_password_has_a_way_back(acme, provider):
    email = newcomer()
    acme.session(acme.ada).post("/api/invitations", json={"emails": [email], "role": "admin"}).raise_for_status()
    assert sign_in(acme, provider, email).delete("/api/sso").json()["code"] == "would_lock_out"
    recovered = login_link(acme, email, "--organisation", acme.organisation.slug)
    assert (who(recovered), recovered.get("/accounts/password/set/").status_code) == (email, 403)


def test_who_may_set_it_up_and_what_they_may_type(acme, provider):
    for client, code in [
        (acme.api(acme.ada), "session_required"),
        (acme.session(acme.ada, recent=False), "reauthentication_required"),
        (acme.session(acme.max), "admin_required"),
    ]:
        assert client.patch("/api/sso", json={"creates_members": False}).json()["code"] == code
        assert client.post("/api/scim-tokens", json={"name": "New"}).json()["code"] == code
        assert client.delete("/api/sso").json()["code"] == code
    admin, provider.issuer = acme.session(acme.ada), f"{provider.url}/tenant/"
    pasted = f" {provider.issuer}.well-known/openid-configuration\n"
    saved = set_up(acme, acme.ada, provider, issuer=pasted, domains=["@Sample.example; b.example,"]).json()
    assert (saved["issuer"], saved["domains"]) == (provider.issuer, ["b.example", "sample.example"])
    for change, field in [
        ({"client_id": "other"}, "client_secret"),
        ({"domains": []}, "domains"),
        ({"domains": ["https://sample.example"]}, "domains"),
        ({"issuer": provider.url}, "issuer"),
    ]:
        assert list(admin.patch("/api/sso", json=change).json()["fields"]) == [field]
    assert acme.events("sso_changed")[-1].data["after"]["client_secret"] == "replaced"
    assert acme.client().get("/sso?organisation= Acme Ltd ").headers["location"] == "/sso/acme-ltd?next=%2F"
