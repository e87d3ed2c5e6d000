"""An admin sets Google Workspace up, and two people use it with their own accounts."""

import re

import pytest
from playwright.sync_api import expect

from connectors.demo.fakes.google.app import FakeGoogle
from connectors.demo.fakes.google.samples import ALICE, ALICE_HOME, BEN
from tests.connectors.registry.oauth.signing_in import ok, run_revocations
from tests.connectors.upstream.google.office import Office, client_at, consent
from tests.e2e.browser import check_page
from tests.fakes.server import serve
from tests.support.agents import open_run, waiting

SLUG = "google"


@pytest.fixture
def fake():
    fake = FakeGoogle()
    with serve(fake) as server:
        fake.url = server.url
        yield fake


def test_an_admin_sets_it_up(acme, open_as, fake):
    page = open_as(acme, acme.ada, "/connectors/new")
    page.get_by_role("link", name="Google Workspace").click()
    page.get_by_label("Address of a stand-in").fill(fake.url)
    page.get_by_label("Gmail").select_option("Read and write")
    page.get_by_label("Sheets").select_option("Off")
    check_page(page, "google-step-1")
    page.get_by_role("button", name="Test and continue").click()

    expect(page.get_by_text("Gmail API, Google Calendar API, Google Docs API, Google Drive API.")).to_be_visible()
    expect(page.get_by_text("auth/gmail.modify")).to_be_visible()
    redirect_uri = page.get_by_text("/oauth/callback/").inner_text()
    client = client_at(fake)
    page.get_by_label("Client id").fill(client["client_id"])
    page.get_by_label("Client secret").fill(client["client_secret"])
    check_page(page, "google-step-2")
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Continue without").click()

    page.get_by_role("button", name="Everything").click()
    expect(page.get_by_role("switch", name="send_message")).to_be_checked()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("button", name="Continue").click()
    page.get_by_role("checkbox", name="Sales assistant").check()
    page.get_by_role("button", name="Save and make live").click()

    page.get_by_role("link", name="Google", exact=True).click()
    page.get_by_label("Limit whom agents can reach").check()
    page.get_by_label("Outbound allowlist").fill("acme.example")
    page.get_by_label("Other APIs to read optional").fill("Tasks v1")
    page.get_by_role("button", name="Save and refresh tools").click()
    expect(page.get_by_text("auth/tasks.readonly")).to_be_visible()
    check_page(page, "google-tab")
    page.get_by_role("link", name="Settings").click()
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_text("Saved the settings.", exact=True)).to_be_visible()
    saved = ok(acme.api(acme.ada).get("/api/connectors/google-workspace"))
    assert (saved["state"], saved["oauth_redirect_uri"]) == ("live", redirect_uri)
    assert (saved["writable"], saved["added_apis"], saved["outbound_allowlist"]) == (
        ["gmail"],
        ["tasks:v1"],
        ["acme.example"],
    )


def connect(page, email, alias):
    page.get_by_label("Alias").fill(alias)
    page.get_by_role("button", name=re.compile("^Connect an")).click()
    page.get_by_label(email).check()
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_text(f"Connected {email} to Google.")).to_be_visible()


def search(run, account):
    found = ok(run.call("search_files", {"query": "plan", "account": account}, connector=SLUG))
    merged = found["result"]["structuredContent"]
    return {it["account"]: [file["name"] for file in it["files"]] for it in merged["results"]}, merged["partial"]


def test_two_people_and_three_accounts(acme, open_as, fake):
    Office(acme, fake)
    alice, ben = (open_as(acme, person, "/profile/connections") for person in (acme.alice, acme.ben))
    for page in (alice, ben):
        page.origins.add(fake.url)

    begun = ok(acme.session(acme.alice).post(f"/api/me/connector-keys/{SLUG}/authorize", json={}))
    ben.goto(consent(begun["url"], ALICE))
    expect(ben.get_by_text("Nothing was saved")).to_be_visible()
    assert not acme.events("connector_key_added")

    connect(alice, ALICE, "Work")
    connect(alice, ALICE_HOME, "home")
    connect(ben, BEN, "")
    hers, his = open_run(acme.api(acme.alice)), open_run(acme.api(acme.ben))
    assert search(hers, "*") == ({"home": ["Holiday plan"], "work": ["Alice's Q1 plan"]}, False)
    assert search(his, "*") == ({"ben": ["Ben's territory plan"]}, False)

    mail = {"account": "home", "to": [BEN], "subject": "Lunch", "body": "At one?"}
    call = waiting(hers.call("send_message", mail, connector=SLUG))
    alice.goto(call["approval"]["url"])
    expect(alice.get_by_text(ALICE_HOME)).to_be_visible()
    check_page(alice, "google-approval")
    assert not [request for request in fake.requests if request.verb == "POST"]
    alice.get_by_role("button", name="Approve").click()
    assert hers.read(call, wait=30)["status"] == "ok"
    assert [request.email for request in fake.requests if request.verb == "POST"] == [ALICE_HOME]

    fake.sign_in.revoke(ALICE_HOME)
    assert search(hers, "*") == ({"work": ["Alice's Q1 plan"]}, True)
    alice.goto("/profile/connections")
    expect(alice.get_by_role("button", name="Connect again home")).to_be_visible()
    check_page(alice, "google-profile")
    alice.get_by_role("button", name="Diagnose").click()
    expect(alice.get_by_text("All works")).to_have_count(1)
    check_page(alice, "google-diagnosis")

    ben.get_by_role("button", name="Disconnect ben").click()
    ben.get_by_role("dialog").get_by_role("button", name="Disconnect").click()
    expect(ben.get_by_text("Disconnected ben.")).to_be_visible()
    assert run_revocations(acme) == [("removed_by_owner", "revoked")]
    assert fake.sign_in.revoked == [ALICE_HOME, BEN]
