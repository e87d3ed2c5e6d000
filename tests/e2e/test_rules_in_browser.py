from playwright.sync_api import expect

from tests.connectors.broker.policy.conftest import sample_tools
from tests.e2e.browser import check_page
from tests.fakes.mcp import FakeMcp
from tests.support.agents import open_run, waiting
from tests.support.connectors import add_connector


def test_an_admin_mends_tries_and_saves_a_rule_that_then_holds_a_read(acme, open_as):
    with FakeMcp(sample_tools(), key={"company-key"}) as fake:
        add_connector(acme, fake.url, name="Acme CRM")
        page = open_as(acme, acme.ada, "/rules")
        page.get_by_role("link", name="Add your first rule").click()
        page.get_by_role("link", name="Exports need approval").click()
        page.get_by_label("Name").fill("Large pages")
        page.get_by_label("Condition").fill('tool == "search"\n&& argumnts.limit > 100')
        page.get_by_role("button", name="Save rule").click()
        expect(page.get_by_role("alert")).to_contain_text("Line 2, column 4: There is no variable called argumnts.")

        page.get_by_label("Condition").fill('tool in ["search", "exprot"]\n&& arguments.limit > 100')
        page.get_by_label("Tool", exact=True).fill("search")
        page.get_by_label("Arguments").fill('{"limit": 500}')
        page.get_by_role("button", name="Try it").click()
        expect(page.get_by_text("so the call would wait for approval")).to_be_in_viewport()
        page.get_by_text("What the rule saw").click()
        check_page(page, "rule-editor")
        page.get_by_role("button", name="Save rule").click()
        expect(page.get_by_text("Did you mean export?")).to_be_visible()
        check_page(page, "rules")

        call = waiting(open_run(acme.api(acme.ada)).call("search", {"limit": 500}))
        page.goto(f"{acme.url}/approvals/{call['approval']['id']}")
        expect(page.get_by_text("The rule Large pages")).to_be_visible()
