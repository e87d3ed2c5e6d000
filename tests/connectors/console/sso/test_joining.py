"""Who a provider's word lets in, and as whom."""

import time

import pytest
from django.contrib.sessions.models import Session

from people.actions.organisations import delete_organisation
from people.models import FrontEndConsent, Person, User
from people.principal import Principal
from tests.fakes.mcp import FakeMcp, tool
from tests.fakes.models import FakeOpenAi
from tests.people import browsing
from tests.people.browsing import who
from tests.support.agents import open_run
from tests.support.ask import ask, play
from tests.support.connectors import add_connector
from tests.support.factories import PASSWORD
from tests.support.models import connect_model
from tests.support.sso import Directory, newcomer, set_up, sign_in
from vault.models import Key


def me(browser):
    return browser.get("/api/me").json()["person"]


def test_a_newcomer_joins_as_a_member_and_follows_their_groups(acme, provider):
    admin, email = acme.session(acme.ada), newcomer()
    admin.post("/api/sso/groups", json={"group": " Sellers ", "team": "Sales"}).raise_for_status()
    browser = sign_in(acme, provider, email, query="?next=/inbox", name="New\nPerson", groups=["sellers", "Support", 7])
    assert browser.reply.headers["location"] == "/inbox"
    person = me(browser)
    assert (person["email"], person["name"], person["role"], person["teams"]) == (
        email,
        "New Person",
        "member",
        ["Sales"],
    )
    assert (provider.asked["code_challenge_method"], provider.used_basic) == ("S256", True)
    assert [event.type for event in acme.events(person=email)][:2] == ["person_changed", "sso_linked"]
    (signed_in,) = acme.events("signed_in")
    assert (signed_in.actor, signed_in.data) == (email, {"methods": ["sso"]})

    admin.patch(f"/api/people/{person['id']}", json={"teams": ["Sales", "Support"]}).raise_for_status()
    provider.configuration = {"token_endpoint_auth_methods_supported": ["client_secret_post"]}
    unknown = sign_in(acme, provider, email, _claim_names={"groups": "elsewhere"})
    assert (unknown.refusal, who(unknown)) == ("groups_left_out", None)
    renamed = me(sign_in(acme, provider, email, email=newcomer()))
    assert (renamed["email"], renamed["teams"], provider.used_basic) == (email, ["Support"], False)

    delete_organisation(by=Principal.of_operator(acme.organisation, "operator", "cli"))
    assert (who(browser), User.objects.filter(email__startswith=email).count()) == (None, 0)


def test_others_need_an_invitation(acme, provider):
    email = newcomer()
    assert sign_in(acme, provider, email, email_verified="false").refusal == "no_email"
    assert sign_in(acme, provider, "one@sub.sample.example").refusal == "not_a_member"
    admin = acme.session(acme.ada)
    admin.patch("/api/sso", json={"creates_members": False}).raise_for_status()
    assert sign_in(acme, provider, email).refusal == "not_a_member"
    assert [event.outcome for event in acme.events("sso_refused")] == ["no_email", "not_a_member", "not_a_member"]
    admin.post("/api/invitations", json={"emails": [email], "teams": ["Support"]}).raise_for_status()
    assert me(sign_in(acme, provider, email))["teams"] == ["Support"]
    assert admin.get("/api/invitations").json()["results"] == []


def test_an_offboarded_person_does_not_come_back_by_signing_in(acme, provider):
    email, admin = newcomer(), acme.session(acme.ada)
    browser = sign_in(acme, provider, email)
    admin.delete(f"/api/people/{me(browser)['id']}").raise_for_status()
    assert who(browser) is None
    assert browser.get("/").headers["location"].startswith("/accounts/login/")
    for claims in ({}, {"sub": "new"}, {"email": newcomer()}):
        assert sign_in(acme, provider, email, **claims).refusal == "offboarded"
    admin.post("/api/invitations", json={"emails": [email]}).raise_for_status()
    assert who(sign_in(acme, provider, email)) == email


def test_claiming_a_members_address_is_not_enough(acme, provider):
    email = acme.alice.email
    for browser in (acme.client(), acme.session(acme.alice, recent=False), acme.session(acme.ada)):
        before = who(browser)
        assert (sign_in(acme, provider, email, browser).refusal, who(browser)) == ("password_needed", before)
    sign_in(acme, provider, email, acme.session(acme.alice))
    assert me(sign_in(acme, provider, email))["id"] == acme.alice.pk
    assert sign_in(acme, provider, email, sub="other").refusal == "password_needed"
    assert who(browsing.sign_in(acme, email)) == email
    User.objects.filter(email=email).update(is_active=False)
    assert sign_in(acme, provider, email).refusal == "deactivated"


def test_another_provider_inherits_neither_sessions_nor_keys(acme, provider):
    with FakeMcp([tool("find")]) as fake:
        connector, email = add_connector(acme, fake.url, key_mode="both"), newcomer()
        own_key = f"/api/me/connector-keys/{connector.slug}"
        browser = sign_in(acme, provider, email, auth_time=time.time() - 3600)
        assert browser.put(own_key, json={"key": "key-alice"}).json()["code"] == "reauthentication_required"
        away = browser.get("/accounts/reauthenticate/?next=/profile/connections").headers["location"]
        query = away.removeprefix(f"/sso/{acme.organisation.slug}")
        assert sign_in(acme, provider, email, browser, query, auth_time=time.time() - 3600).refusal == "not_recent"
        assert sign_in(acme, provider, email, browser, query).reply.headers["location"] == "/profile/connections"
        assert (provider.asked["prompt"], provider.asked["max_age"]) == ("login", "0")
        browser.put(own_key, json={"key": "key-alice"}).raise_for_status()
    assert sign_in(acme, provider, email, sub="other").refusal == "other_identity"
    person = me(browser)["id"]
    with acme.scope():
        assert Key.objects.filter(person=person).exists()
        provider.issuer = f"{provider.url}/other"
        set_up(acme, acme.ada, provider, issuer=provider.issuer).raise_for_status()
        assert who(browser) is None
        assert me(sign_in(acme, provider, email))["id"] == person
        assert not Key.objects.filter(person=person).exists()


def test_whoever_borrows_a_person_through_another_provider_reads_nothing_and_keeps_nothing(acme, provider):
    email, real, admin = newcomer(), provider.url, acme.session(acme.ada)
    admin.post("/api/invitations", json={"emails": [email], "role": "admin", "teams": ["Sales"]}).raise_for_status()
    owner = sign_in(acme, provider, email)
    with FakeOpenAi() as model:
        connect_model(acme, model, agents=[acme.agent])
        play(model)
        conversation = ask(owner, "Something private").path
    assert "Something private" in owner.get(conversation).text

    provider.issuer = f"{real}/other"
    set_up(acme, acme.ada, provider, issuer=provider.issuer).raise_for_status()
    borrower = sign_in(acme, provider, email, auth_time=time.time())
    assert borrower.get(conversation).status_code == 404
    token = borrower.post("/api/tokens", json={"name": "Kept", "kind": "person"}).raise_for_status().json()["token"]
    front_end = acme.token_client("vouch", agents=[acme.agent]).token.pk
    borrower.put(f"/api/me/front-ends/{front_end}").raise_for_status()
    provider.issuer = real
    back = {"issuer": real, "client_secret": provider.secret}
    borrower.patch("/api/sso", json=back).raise_for_status()
    assert who(borrower) == who(acme.client(token)) == email

    assert who(sign_in(acme, provider, email)) == email
    assert (who(borrower), who(acme.client(token))) == (None, None)
    with acme.scope():
        assert not FrontEndConsent.objects.exists()


def test_a_first_sign_in_leaves_what_a_front_end_began(acme, provider):
    email, directory = newcomer(), Directory(acme, acme.ada)
    directory.add(email).raise_for_status()
    with acme.scope():
        Person.objects.get(email=email).teams.add(acme.sales)
    run = open_run(acme.token_client("vouch", agents=[acme.agent]), person=email)
    assert who(sign_in(acme, provider, email)) == email
    assert run.tools() == []


def test_a_session_lasts_twelve_hours(acme, provider):
    session = Session.objects.get(pk=sign_in(acme, provider, newcomer()).cookies["sessionid"])
    assert session.expire_date.timestamp() == pytest.approx(time.time() + 12 * 3600, abs=60)


def test_the_address_stays_free_for_its_owner(acme, globex, provider):
    claimed, provisioned = newcomer(), newcomer()
    Directory(acme, acme.ada).add(provisioned).raise_for_status()
    for email in (claimed, provisioned):
        through_acme, owner = sign_in(acme, provider, email), globex.client()
        globex.session(globex.gus).post("/api/invitations", json={"emails": [email]}).raise_for_status()
        link = browsing.mailed_link(email)
        assert through_acme.get(link).status_code == through_acme.post(link).status_code == 403
        assert browsing.submit(owner, link, password=PASSWORD).status_code == 302
        assert owner.get(f"/?org={acme.organisation.slug}").status_code == 200
        assert through_acme.get(f"/?org={globex.organisation.slug}").status_code == 200
        reached = [browser.get("/api/organisation").json()["name"] for browser in (owner, through_acme)]
        assert reached == ["Globex", "Acme"]
        with acme.scope():
            assert Person.objects.get(email=email).user.email != email
