"""An admin sets up a server that signs in by OAuth, and connects and disconnects an account."""

import re

from playwright.sync_api import expect

from tests.connectors.registry.oauth.signing_in import consent
from tests.e2e.browser import check_page
from tests.fakes.oauth import ProtectedMcp
from vault.models import Revocation


def test_from_the_wizard_to_disconnecting(acme, open_as):
    with ProtectedMcp() as fake:
        page = open_as(acme, acme.ada, "/connectors/new?server=linear")
        page.origins.add(fake.service.url)
        check_page(page, "oauth-catalogue")
        page.get_by_label("Name").fill("Acme CRM")
        page.get_by_label("Address").fill(fake.url)
        page.get_by_role("button", name="Test and continue").click()

        expect(page.get_by_role("radio", name="OAuth")).to_be_checked()
        expect(page.get_by_label("Header or parameter")).to_be_hidden()
        page.get_by_text("Use a client that you created").click()
        check_page(page, "oauth-step-2")
        page.get_by_role("button", name="Continue").click()

        page.get_by_role("radio", name=re.compile("^Both")).check()
        check_page(page, "oauth-step-3")
        page.get_by_role("button", name="Connect and continue").click()
        page.get_by_role("link", name="Allow").click()
        expect(page.get_by_text("Connected, and found 3 tools.")).to_be_visible()

        page.goto("/connectors/acme-crm/setup/3")
        page.get_by_role("radio", name=re.compile("^Each person")).check()
        page.get_by_role("button", name="Test and continue").click()
        expect(page.get_by_role("dialog")).to_contain_text("disconnected now, even if you do not finish signing in")
        page.get_by_role("dialog").get_by_role("button", name="Cancel").click()
        page.get_by_role("radio", name=re.compile("^Both")).check()

        page.goto("/profile/connections")
        page.get_by_role("button", name="Connect Acme CRM").click()
        page.get_by_role("link", name="Allow").wait_for()
        bens = open_as(acme, acme.ben, consent(page.url, "ada"))
        expect(bens.get_by_text("begun in another browser")).to_be_visible()
        assert len(fake.service.seen("authorization_code")) == 1

        page.goto("/profile/connections")
        page.get_by_role("button", name="Connect Acme CRM").click()
        page.get_by_role("link", name="Allow").click()
        expect(page.get_by_text("Connected ada@vendor.example to Acme CRM.")).to_be_visible()
        check_page(page, "oauth-profile")
        page.get_by_role("button", name="Disconnect").click()
        page.get_by_role("dialog").get_by_role("button", name="Disconnect").click()
        expect(page.get_by_text("Not added")).to_be_visible()
        assert Revocation.objects.filter(organisation_id=acme.organisation.pk).count() == 1

        page.goto("/connectors/acme-crm/settings")
        page.get_by_role("button", name="Save settings").click()
        expect(page.get_by_text("Saved the settings.")).to_be_visible()
        expect(page.locator("#id_company_key")).to_contain_text("ada@vendor.example")
        check_page(page, "oauth-settings")
