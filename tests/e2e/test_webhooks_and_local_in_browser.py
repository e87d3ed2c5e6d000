from playwright.sync_api import expect

from tests.connectors.upstream.local.conftest import file  # noqa: F401
from tests.e2e.browser import check_page
from tests.support.local import declare, fake_server
from tests.support.webhooks import collect


def test_an_admin_adds_a_webhook_and_watches_a_delivery(acme, open_as):
    page = open_as(acme, acme.ada, "/agents/sales-assistant")
    page.get_by_role("link", name="Webhooks").click()
    page.get_by_role("link", name="Add a webhook").click()
    page.get_by_label("Name").fill("New leads")
    page.get_by_label("What should the agent do?").fill("Look the lead up, and add a note.")
    check_page(page, "webhook-new")
    page.get_by_role("button", name="Add webhook").click()
    expect(page.get_by_role("heading", name="The secret is ready")).to_be_visible()
    check_page(page, "webhook-secret")
    page.get_by_role("link", name="Done").click()
    page.get_by_role("button", name="Send a test delivery").click()
    expect(page.get_by_text("A test delivery is waiting")).to_be_visible()
    assert collect(acme.token_client("agent", agent=acme.agent))["webhook_name"] == "New leads"
    expect(page.get_by_role("link", name="What it did")).to_be_visible()
    check_page(page, "webhook")


def test_an_admin_picks_a_local_server_and_saves_its_settings(acme, open_as, file):  # noqa: F811
    servers = {"tickets": fake_server(description="The help desk"), "wiki": fake_server(key_env=None)}
    declare(file, **{acme.organisation.slug: servers})
    page = open_as(acme, acme.ada, "/connectors/new")
    page.get_by_role("link", name="Local server").click()
    page.get_by_label("Name").fill("Tickets")
    page.get_by_text("The help desk").click()
    check_page(page, "local-pick")
    page.get_by_role("button", name="Test and continue").click()
    expect(page.get_by_text("API_KEY")).to_be_visible()
    page.get_by_role("button", name="Continue").click()
    page.locator("#id_key").fill("company-key")
    page.get_by_role("button", name="Test and continue").click()
    expect(page.get_by_text("crash_writing").first).to_be_visible()

    page.goto("/connectors/tickets/settings")
    page.get_by_label("Calls per person per hour").fill("50")
    page.get_by_role("button", name="Save settings").click()
    expect(page.get_by_text("Saved the settings.")).to_be_visible()
    check_page(page, "local-settings")
    assert acme.api(acme.ada).post("/api/connectors/tickets/test").json()["ok"]
