"""The wizard, the settings and the profile of a connector that signs in by OAuth, as a browser sends them."""

from urllib.parse import parse_qs, urlsplit

from tests.connectors.console.pages.connectors.browsing import CRM, press, visit
from tests.connectors.registry.oauth.signing_in import (
    CONNECTOR,
    ENTERED,
    OWN,
    answer_for,
    consent,
    live,
    ok,
    own_key,
    run_revocations,
    whoami,
)
from tests.support.agents import open_run


def second_step(browser, fake):
    return visit(browser, "/connectors/new").send(browser, "address", name="Acme CRM", address=fake.url)


def leaves_for(page):
    assert "Taking you to" in page.text, page.text
    return page.reply.headers["Refresh"].removeprefix("0; url=")


def allow(browser, page, account):
    return visit(browser, consent(leaves_for(page), account))


def test_a_manager_sets_up_a_server_that_takes_new_clients_and_may_try_again_after_saying_no(acme, fake, service):
    manager = acme.session(acme.max)
    second = second_step(manager, fake)
    assert "client_secret" not in second.form("key_format")["fields"]
    third = second.send(manager, "key_format")
    [state] = parse_qs(urlsplit(leaves_for(third.send(manager, "key_mode", key_mode="each_person"))).query)["state"]
    callback = ok(manager.get(CONNECTOR))["oauth_redirect_uri"]
    refused = visit(manager, f"{callback}?error=access_denied&state={state}&iss={service.url}")
    assert (refused.path, "Access was not granted" in refused.text) == (f"{CRM}/setup/3", True)
    fourth = allow(manager, refused.send(manager, "key_mode", key_mode="company"), "company")
    assert (fourth.path, "found 3 tools" in fourth.text) == (f"{CRM}/setup/4", True)
    assert visit(manager, f"{CRM}/setup/3").send(manager, "key_mode").path == f"{CRM}/setup/4"
    assert service.live_accounts() == ["company"]


def test_an_admin_enters_a_client_where_none_can_be_registered_and_mends_its_secret(ada, fake, service):
    service.metadata["registration_endpoint"] = None
    asked = second_step(ada, fake).send(ada, "key_format")
    assert ok(ada.get(CONNECTOR))["oauth_redirect_uri"] in asked.text
    assert "has no OAuth client yet" in asked.text
    third = asked.send(ada, "key_format", client_id="\ufeff entered\r\n", client_secret="mistyped")
    refused = allow(ada, third.send(ada, "key_mode"), "company")
    assert "check its id and secret" in refused.text
    third = visit(ada, f"{CRM}/setup/2").send(ada, "key_format", client_secret="\u00a0entered-secret\r\n")
    assert allow(ada, third.send(ada, "key_mode"), "company").path == f"{CRM}/setup/4"


def test_client_credentials_leave_nothing_to_choose_and_nowhere_to_go(ada, fake, service):
    second = second_step(ada, fake)
    ok(ada.patch(CONNECTOR, json={"key_format": "oauth", "key_mode": "each_person"}))
    third = second.send(ada, "key_format", grant="client_credentials", client_id="entered", client_secret="mistyped")
    assert third.path == f"{CRM}/setup/3", third.text
    assert "Each person" not in third.text
    assert "check its id and secret" in third.send(ada, "key_mode").text
    third = visit(ada, f"{CRM}/setup/2").send(ada, "key_format", **ENTERED)
    assert third.send(ada, "key_mode").path == f"{CRM}/setup/4"
    assert [grant.scopes for grant in service.grants] == [["read"]]


def test_settings_keep_the_grants_until_the_way_of_signing_in_changes(acme, ada, fake, service):
    def save(**changes):
        page = visit(ada, f"{CRM}/settings").send(ada, "key_format", **changes)
        assert "Saved the settings" in page.text, page.text

    live(ada, fake.url, key_mode="company", oauth_client={**ENTERED, **service.endpoints, "scopes": "read"})
    save(), save(scopes="read export"), save(client_secret="entered-secret")
    assert whoami(open_run(acme.api(acme.ben))) == "company"

    replaced = allow(ada, press(ada, f"{CRM}/connect"), "other")
    assert (replaced.path, "other@vendor.example" in replaced.text) == (f"{CRM}/settings", True)
    assert "Needs attention" in press(ada, f"{CRM}/disconnect").text
    allow(ada, press(ada, f"{CRM}/connect"), "third")
    save(key_format="bearer")
    assert run_revocations(acme) == [(why, "revoked") for why in ("replaced", "disconnected", "endpoint_changed")]
    assert (service.live_accounts(), ok(ada.get(CONNECTOR))["oauth_client"]) == ([], {})


def test_an_odd_answer_from_the_service_is_explained_and_saves_nothing(acme, ada, fake, service):
    live(ada, fake.url)
    alice = acme.session(acme.alice)
    bearer = {"access_token": "token", "token_type": "Bearer"}
    for fault in [
        (200, []),
        (200, {"error": "bad_verification_code"}),
        (200, {**bearer, "access_token": "two\r\nlines"}),
        (200, {**bearer, "access_token": "\u20ac"}),
        (200, {**bearer, "token_type": "mac"}),
        (200, {**bearer, "expires_in": 10**400, "scope": {"a": 1}, "id_token": 7}),
        (200, {**bearer, "expires_in": "nan", "refresh_token": ["a"]}),
        (400, {"error": ["a"], "error_description": "\x00"}),
        (429, None),
    ]:
        service.faults["token"] = [fault]
        page = visit(alice, answer_for(alice, "alice"))
        assert (page.status, "Acme CRM was not connected" in page.text) == (200, True), fault
    for query in ("", "state=%ff", "state=a&state=b"):
        assert "Nothing was saved" in visit(alice, f"{ok(ada.get(CONNECTOR))['oauth_redirect_uri']}?{query}").text
    assert own_key(alice)["status"] == "missing"
    for name in ("authorization_endpoint", "token_endpoint", "registration_endpoint", "issuer"):
        for value in ("javascript:alert(1)", 7, "http://["):
            service.metadata = {name: value}
            assert alice.post(f"{OWN}/authorize").status_code != 500, service.metadata


def test_a_person_is_asked_to_connect_and_never_for_a_key_that_does_not_exist(acme, ada, fake):
    live(ada, fake.url)
    for path in ("/", "/my-agents"):
        text = visit(acme.session(acme.alice), path).text
        assert ("Connect your account at Acme CRM" in text, "Add your key" in text) == (True, False)


def test_a_step_that_nobody_could_sign_in_after_destroys_no_key(ada, fake, service):
    third = second_step(ada, fake).send(ada, "key_format")
    allow(ada, third.send(ada, "key_mode", key_mode="company"), "company")
    service.metadata["registration_endpoint"] = None
    refused = visit(ada, f"{CRM}/setup/3").send(ada, "key_mode", key_mode="each_person")
    assert ("has no OAuth client yet" in refused.text, ok(ada.get(CONNECTOR))["has_company_key"]) == (True, True)
