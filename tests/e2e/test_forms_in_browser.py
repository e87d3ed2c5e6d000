from playwright.sync_api import expect

from connectors.broker.models import Rule
from connectors.registry.models import Connector
from connectors.toolsets.models import Toolset
from tests.connectors.console.pages.connectors.browsing import CRM
from tests.connectors.console.pages.connectors.test_wizard import agents_field, to_step_five, to_step_three
from tests.e2e.browser import screenshot
from tests.support.connectors import add_connector


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).click()


def test_a_stale_page_neither_approves_nor_undoes_what_another_person_did(acme, open_as, fake_crm):
    client = acme.session(acme.max)
    last = to_step_five(client, fake_crm, acting_for="on")
    last.send(client, agents_field(last))
    with acme.scope():
        toolset = f"{CRM}/toolsets/{Toolset.objects.get().pk}"
    admin, manager = open_as(acme, acme.ada, CRM), open_as(acme, acme.max, f"{CRM}/tools")

    manager.get_by_role("switch", name="update_lead").check()
    press(manager, "Save switches")
    press(admin, "Make live")
    expect(admin.get_by_text("Tool update_lead: was off, now on (write")).to_be_visible()
    screenshot(admin, "changed-since-shown")
    with acme.scope():
        assert Connector.objects.get().state == "draft"

    admin.goto(toolset)
    manager.goto(toolset)
    manager.get_by_text("Limit it to some teams or roles").click()
    manager.get_by_label("Sales", exact=True).check()
    manager.get_by_label("Name").fill("Leads")
    press(manager, "Save")
    admin.get_by_label("Name").fill("Prospects")
    press(admin, "Save")
    expect(admin.locator("#id_name_error")).to_contain_text("changed to “Leads” while this page was open")
    screenshot(admin, "conflict")
    press(admin, "Save")
    with acme.scope():
        assert Toolset.objects.values_list("name", "teams__name").get() == ("Prospects", "Sales")

    admin.goto(CRM)
    press(admin, "Make live")
    expect(admin.get_by_text("Acme CRM is live")).to_be_visible()


def test_unsaved_input_is_neither_lost_nor_saved_by_accident(acme, open_as, fake_crm):
    add_connector(acme, fake_crm.url, label="personal", acting_for=True)
    page, asked = open_as(acme, acme.ada, f"{CRM}/settings"), []
    page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.dismiss()))

    page.locator("#id_acting_for").uncheck()
    page.locator("#id_company_key").fill("company-key")
    with page.expect_event("dialog"):
        page.get_by_role("button", name="Refresh tools").click(no_wait_after=True)
    expect(page.locator("form[aria-busy]")).to_have_count(0)
    press(page, "Save settings")
    expect(page.get_by_label("Use what I typed before")).to_be_checked()
    screenshot(page, "kept-key")
    page.get_by_label("I understand").check()
    press(page, "Save settings")
    expect(page.get_by_text("Connected, and found")).to_be_visible()

    page.goto("/rules/new")
    page.get_by_label("Name").fill("Everything")
    page.get_by_label("Condition").fill("true")
    page.locator("#id_tool").fill("conn.acme-crm.search_leads")
    page.keyboard.press("Enter")
    expect(page.get_by_text("What the rule saw")).to_be_visible()
    with acme.scope():
        assert not Rule.objects.exists()
    assert asked == ["beforeunload"]


def test_the_wizard_offers_to_keep_a_key_only_under_a_choice_that_keeps_it(acme, open_as, fake_crm):
    ada = acme.session(acme.ada)
    to_step_three(ada, fake_crm).send(ada, "key", key="company-key")
    page = open_as(acme, acme.ada, f"{CRM}/setup/3")
    offer = page.get_by_text("Leave the field empty to keep it")
    expect(offer).to_be_visible()
    page.get_by_role("radio", name="Each person").check()
    expect(offer).to_be_hidden()
