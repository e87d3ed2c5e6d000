import random
from datetime import timedelta

from playwright.sync_api import expect

from tests.e2e.browser import check_page
from tests.support.usage import count, put_on_record


def test_from_the_charts_to_one_connectors_refusals(acme, open_as):
    chance = random.Random(1)
    for _ in range(150):
        put_on_record(
            acme,
            chance.randint(1, 6),
            connector=chance.choice(["crm", "crm", "wiki", "billing"]),
            agent=chance.choice([acme.agent.slug, "helper"]),
            outcome=chance.choices(["ok", "tool_error", "refused"], [8, 1, 2])[0],
            ms=chance.lognormvariate(5, 0.7),
            ago=timedelta(hours=chance.randrange(23)),
        )
    put_on_record(acme, 3, agent=acme.agent.slug, outcome="answered")
    count(acme)
    page = open_as(acme, acme.ada, "/")
    page.get_by_role("link", name="Usage").click()
    expect(page.get_by_role("img", name="over time. Highest")).to_have_count(3)
    expect(page.locator("#tokens")).to_contain_text("1,200")
    check_page(page)
    page.get_by_role("link", name="wiki").click()
    page.get_by_role("link", name="7 days").click()
    page.get_by_text("Show the charts as a table").click()
    expect(page.locator("details.pb-usage-steps tbody tr")).to_have_count(7)
    expect(page.locator("#connector tbody tr")).to_have_count(1)
    check_page(page, "usage-filtered")
    page.get_by_role("link", name="See them in the audit log").click()
    expect(page.locator("tbody tr").first).to_contain_text("wiki")
