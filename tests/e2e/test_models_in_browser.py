from playwright.sync_api import expect

from tests.e2e.browser import check_page
from tests.fakes.mcp import FakeMcp, tool
from tests.fakes.models import FakeOpenAi
from tests.support.agents import open_run, waiting
from tests.support.connectors import add_connector
from tests.support.models import answer, chat, connect_model


def test_an_admin_connects_a_local_model_and_keeps_a_tool_on_it(acme, open_as):
    tools = [tool("pay"), tool("note", "write")]
    with FakeMcp(tools) as crm, FakeOpenAi("hosted") as hosted, FakeOpenAi("local", key="own-key") as local:
        add_connector(acme, crm.url, key=None)
        connect_model(acme, hosted, agents=[acme.agent])
        page = open_as(acme, acme.ada, "/models/new")
        page.get_by_label("Name", exact=True).fill("In-house")
        page.get_by_label("Address").fill(local.url)
        page.get_by_role("textbox", name="Key").fill(local.key)
        page.get_by_label("Runs locally").check()
        page.get_by_label("Takes sensitive conversations").check()
        check_page(page, "model-form")
        page.get_by_role("button", name="Add model").click()
        page.get_by_role("button", name="Test In-house").click()
        expect(page.get_by_text("In-house called a tool and answered.")).to_be_visible()
        check_page(page, "models")

        page.goto("/connectors/acme-crm/tools")
        page.get_by_role("link", name="pay", exact=True).click()
        page.get_by_label("Sensitive").check()
        page.get_by_role("button", name="Save").click()
        expect(page.locator("#tool-pay")).to_contain_text("Sensitive")
        run = open_run(acme.api(acme.ada))
        assert answer(chat(run, run.call("pay").json())) == "local"
        page.goto(f"/approvals/{waiting(run.call('note'))['approval']['id']}")
        expect(page.get_by_text("must stay on your own machines")).to_be_visible()

        page.goto("/connectors/acme-crm/settings")
        page.get_by_label("Sensitive").check()
        page.get_by_role("button", name="Save settings").click()
        expect(page.get_by_text("Saved the settings.")).to_be_visible()
        assert acme.api(acme.ada).get("/api/connectors/acme-crm").json()["sensitive"]
