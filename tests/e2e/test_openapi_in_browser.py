from playwright.sync_api import expect

from connectors.demo.fakes.helpdesk import DOCUMENT_PATH, FakeHelpdesk
from tests.e2e.browser import check_page
from tests.fakes.server import serve


def press(page, name):
    page.wait_for_load_state()
    page.get_by_role("button", name=name).click()


def test_an_admin_goes_from_a_document_to_a_working_call(acme, open_as):
    with serve(FakeHelpdesk()) as server:
        page = open_as(acme, acme.ada, "/connectors/new")
        page.get_by_role("link", name="REST API").click()
        page.locator("#id_document").set_input_files(
            {"name": "api.yaml", "mimeType": "application/yaml", "buffer": b"openapi: 3.0.0\npaths: [\n"}
        )
        press(page, "Read the document")
        expect(page.get_by_text("not valid YAML at line 3").first).to_be_visible()
        check_page(page, "openapi-document")
        page.get_by_label("Or the document's address").fill(f" {server.url}{DOCUMENT_PATH} ")
        press(page, "Read the document")
        expect(page.get_by_label("Address")).to_have_value(f"{server.url}/helpdesk/v1")
        check_page(page, "openapi-address")
        press(page, "Test and continue")
        expect(page.get_by_label("Header or parameter")).to_have_value("X-Helpdesk-Key")
        check_page(page, "openapi-sign-in")
        press(page, "Continue")
        page.locator("#id_key").fill("company-key")
        press(page, "Test and continue")

        page.get_by_role("link", name="pick operations by tag or search").click()
        page.wait_for_url("**/operations")
        page.get_by_label("Tag", exact=True).select_option("tickets")
        expect(page.get_by_role("button", name="Pick only these 6")).to_be_visible()
        page.get_by_role("searchbox", name="Search operations").fill("get")
        expect(page.get_by_role("button", name="Pick only these 2")).to_be_visible()
        check_page(page, "openapi-operations")
        press(page, "Pick only these 2")
        expect(page.get_by_text("2 of 7 are picked")).to_be_visible()
        page.get_by_role("link", name="Go on with the setup").click()
        press(page, "Turn on reads")
        expect(page.locator("[data-tool-status]")).to_contain_text("2 of 2 on")
        check_page(page, "openapi-tools")
        press(page, "Continue")
        page.wait_for_url("**/setup/toolsets")
        press(page, "Continue")
        press(page, "Save and make live")
        page.get_by_label("I understand").check()
        press(page, "Save and make live")

        page.wait_for_url("**/connectors/acme-help-desk")
        expect(page.locator("#try-tool")).to_have_value("get_ticket")
        page.get_by_label("id", exact=True).fill("2")
        press(page, "Make the call")
        expect(page.locator("#answer")).to_contain_text("Cannot export the quarterly report")
        page.get_by_role("link", name="Document", exact=True).click()
        check_page(page, "openapi-import-again")
