from playwright.sync_api import expect

from tests.e2e.browser import check_page
from tests.fakes.mcp import FakeMcp, tool
from tests.support.connectors import add_connector
from tests.support.door import about, door_for


def test_a_read_waits_until_its_person_starts_a_new_chat(acme, open_as):
    with FakeMcp([tool("leads")]) as crm, FakeMcp([tool("lookup", None)]) as web:
        add_connector(acme, crm.url, key=None, label="confidential")
        add_connector(acme, web.url, key=None, name="Web")
        page = open_as(acme, acme.ada, "/connectors/web/tools")
        page.get_by_role("link", name="lookup", exact=True).click()
        expect(page.get_by_label("Reaches outside")).to_be_checked()
        page.get_by_label("Mark as a read").check()
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#tool-lookup")).to_contain_text("Reaches outside")

        door = door_for(acme, acme.ada)
        door.call("acme-crm__leads")
        held = about(door.call("web__lookup", {"q": "Initech owes 49,500"}))
        page.goto("/why?agent=sales-assistant&tool=conn.web.lookup")
        page.get_by_role("link", name="Explain it for their MCP clients").click()
        expect(page.get_by_text("This call would wait for approval")).to_be_visible()

        page.goto(f"/approvals/{held['approval']['id']}")
        expect(page.get_by_text("lookup at Web reaches outside the company")).to_be_visible()
        page.get_by_role("link", name="Start afresh").click()
        check_page(page, "new-chat")
        page.get_by_role("button", name="I have started a new chat").click()
        expect(page.get_by_text("Nothing to forget")).to_be_visible()
        assert about(door.call("web__lookup"))["status"] == "ok"
