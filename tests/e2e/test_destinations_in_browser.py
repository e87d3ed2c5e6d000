from playwright.sync_api import expect

from people.alerts import raise_alert
from tests.e2e.browser import check_page
from tests.fakes.destinations import Splunk
from tests.support.destinations import deliver


def test_an_admin_adds_a_destination_and_mends_its_token(acme, open_as):
    page = open_as(acme, acme.ada, "/destinations")
    with Splunk("right-token") as splunk:
        page.get_by_role("link", name="Add a destination").click()
        check_page(page, "destination-kinds")
        page.get_by_role("link", name="Splunk").click()
        page.get_by_role("textbox", name="Name").fill("Security")
        page.get_by_label("Address").fill(splunk.url)
        page.get_by_label("Token").fill("wrong-token")
        check_page(page, "destination-new")
        page.get_by_role("button", name="Add destination").click()
        expect(page.get_by_text("Added Security")).to_be_visible()
        deliver(acme)
        page.get_by_role("button", name="Send a test").click()
        expect(page.get_by_text("The test failed. It answered with status 403.")).to_be_visible()
        expect(page.get_by_text("2 events behind")).to_be_visible()
        check_page(page, "destination")

        page.get_by_role("link", name="Change", exact=True).click()
        page.get_by_label("Token").fill("Splunk right-token ")
        page.get_by_role("button", name="Save").click()
        expect(page.get_by_text("Saved Security.")).to_be_visible()
        with acme.scope():
            raise_alert("connector_failing", "sample", "Acme CRM is failing", body="It refuses connections.")
        deliver(acme)
    page.goto("/destinations")
    expect(page.get_by_text("Up to date")).to_be_visible()
    check_page(page, "destinations")
